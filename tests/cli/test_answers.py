"""What a run says in the terminal, and what `report` does to its page."""

import re
from pathlib import Path

import numpy as np
import pytest

import pla_flow
from support import EXAMPLES, latest, plaflow, predictions, run_dir, stored, workflow, write

OF_TRAINING = re.compile("converge|update|epoch")


def loans(name="loans.csv", rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 2))
    bad = rng.random(rows) < 1 / (1 + np.exp(3 - 0.7 * X.sum(axis=1)))
    lines = [f"{a:.4f},{b:.4f},{'bad' if is_bad else 'good'}" for (a, b), is_bad in zip(X, bad, strict=True)]
    return {"use": "csv", "path": write(name, "\n".join(["debt,rate,loan", *lines])), "positive": "bad"}


def said(**keys):
    return plaflow("run", workflow(**keys)).output


def drafted(file, *arguments):
    first = plaflow("new", "workflow", file, "-o", "flow.yaml").output
    return first, plaflow("run", "flow.yaml", "--set", "report=[metrics]", *arguments).output


def test_a_drafted_run_answers_in_a_few_lines():
    first, output = drafted(loans()["path"])
    lines = list(filter(None, output.splitlines()))
    assert len(lines) <= 10 and max(map(len, lines)) <= 100
    assert not OF_TRAINING.search(output)
    assert not set(lines) & set(first.splitlines())
    [row] = stored(latest() / "metrics.json")["summary"]
    low, high = row["held_out"]["auc_interval"]
    assert lines[1].startswith(f"additive  {row['test.auc']['mean']:.4f}  {low:.3f} to {high:.3f}")
    assert "`threshold: balanced_accuracy`" in output and "no better" not in output
    assert lines[1] in plaflow("runs", "show", latest()).output
    assert f"{row['test.auc']['mean']:.4f} AUC" in plaflow("runs", "list").output


@pytest.mark.parametrize("threshold", [0.1, 0.45])
def test_the_counts_are_those_of_predict_and_a_threshold_is_not_advised_again(threshold):
    test = loans("test.csv", 1000, seed=1)["path"]
    output = said(load=loans(), test={"use": "csv", "path": test}, train="logistic", threshold=threshold)
    is_bad = np.array([line.endswith("bad") for line in test.read_text().splitlines()[1:]])
    flagged = np.array([row["prediction"] == "bad" for row in predictions(latest(), test)])
    assert (
        f"It finds {sum(flagged & is_bad)} of the {sum(is_bad)} test rows of class 'bad', "
        f"and wrongly flags {sum(flagged & ~is_bad)} of the other {sum(~is_bad)}."
    ) in output
    assert "`threshold" not in output
    if threshold == 0.45:
        scores = pla_flow.load_model(latest()).decision_function(
            np.loadtxt(test, str, delimiter=",")[1:, :2].astype(float)
        )
        assert f"hold {is_bad[np.argsort(-scores)[:100]].sum() / is_bad.sum():.0%} of that class" in output


def test_many_classes_get_macro_f1_and_the_worst_classes():
    rows = [f"{at % 4 * 10 + at % 7 / 10},{'abcd'[at % 4] if at % 23 else 'rare'}" for at in range(400)]
    load = {"use": "csv", "path": write("kinds.csv", "\n".join(["x,kind", *rows]))}
    output = said(load=load, split={"test": 0.5}, train="additive", report="metrics")
    [result] = stored(latest() / "metrics.json")["results"]
    assert re.search(rf"macro-F1.*\nadditive +{result['test']['f1']:.4f}", output)
    assert f"test rows for 'rare' (0 of {sum(result['test']['confusion'][4])})." in output


@pytest.mark.parametrize("train", ["least_squares", "logistic", "averaged", {"use": "pla", "max_epochs": 1}])
def test_convergence_is_left_out_for_a_trainer_that_does_not_aim_at_it(train):
    run = run_dir(load=loans(rows=100), train=train)
    assert not OF_TRAINING.search(said(load=loans(rows=200), train=train))
    compared = plaflow("runs", "compare", run, latest()).output
    assert "train.accuracy" in compared and not OF_TRAINING.search(compared.replace(str(Path.cwd()), ""))


def test_a_single_pass_gives_its_mistakes():
    output = said(load=loans(rows=200), train={"use": "pla", "max_epochs": 1}, report="metrics")
    assert f"It made {stored(latest() / 'metrics.json')['results'][0]['updates']} mistakes in its one pass" in output


def test_a_comparison_on_a_users_file_names_the_tie():
    train = [{"use": "pla", "max_epochs": 3}, "logistic", "least_squares"]
    output = " ".join(said(load=loans(), split={"test": 0.5}, train=train).split())
    assert re.search(r"By AUC on the test rows, .* tie", output)
    assert output.count("did not converge") == 1 and output.count("`threshold") == 1


@pytest.mark.slow
def test_notes_that_repeat_are_one_note():
    done = plaflow("run", EXAMPLES / "rules.yaml", "--set", "repeat=2", "--set", "report=[metrics]")
    assert "averaged, passive_aggressive, adaline, pegasos and logistic did not converge" in done.stderr
    assert done.stdout.split()[:4] == ["trainer", "converged", "updates", "epochs"]


def test_the_additive_trainer_names_its_columns_pairs_and_directions():
    train = {"use": "additive", "max_columns": 2, "pairs": [["debt", "rate"]], "monotone": {"debt": "up"}}
    output = said(load=loans(rows=400), train=train)
    assert "only these columns: debt, rate." in output and "in pairs: debt with rate." in output
    assert "Higher values of debt speak for the positive class." in output


def test_a_notebook_shows_the_answer_as_text():
    load = loans() | {"path": write("odd.csv", Path("loans.csv").read_text().replace("loan", "<b>"))}
    shown = pla_flow.run(workflow(load=load, split={"test": 0.3}, train="least_squares"))._repr_html_()
    assert "It finds" in shown and "&lt;b&gt;" in shown and "<b>" not in shown and "converged" not in shown


def test_the_boundary_and_the_player_count_with_the_threshold():
    train = {"use": "averaged", "max_epochs": 2}
    report = [{"use": "boundary", "format": "svg"}, "metrics", "html"]
    load = {"use": "blobs", "n": 120, "centres": [[-1, -1], [1, 1]]}
    run = run_dir(load=load, split={"test": 40}, train=train, threshold={"recall": 0.3}, report=report)
    [result] = stored(run / "metrics.json")["results"]
    wrong = {part: result[part]["errors"] for part in ("train", "test")}
    assert wrong["test"] > 8  # without the threshold, there are about three
    title = f"{wrong['train']} training errors in 80, {wrong['test']} test errors in 40"
    assert title in (run / "boundary-averaged.svg").read_text(encoding="utf-8")
    assert f"the model returned: {wrong['train']} errors" in (run / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("has_page_at_first", [True, False])
def test_a_later_report_rebuilds_the_page(has_page_at_first):
    steps = {"load": loans(rows=200), "split": {"test": 0.5}, "train": "least_squares"}
    run = run_dir(**steps, report=["html" if has_page_at_first else "metrics"])
    if not has_page_at_first:
        assert "report.html" not in plaflow("report", run, "metrics").stdout
        plaflow("report", run, "html")
    before = (run / "report.html").read_bytes()
    assert "report.html" in plaflow("report", run, "thresholds").stdout
    assert (run / "report.html").read_bytes() != before
    assert "Nothing has changed" in plaflow("run", "flow.yaml", "--if-changed").stderr


def test_a_page_that_cannot_be_rebuilt_does_not_fail_the_report():
    run = run_dir(load=loans(rows=200), train="least_squares", report="html")
    loans(rows=300)
    assert "page does not show the new report" in plaflow("report", run, "metrics").stderr


def test_the_comparison_figure_uses_the_same_rule():
    report = {"use": "comparison", "format": "svg"}
    run = run_dir(load=loans(), split={"test": 0.5}, train=["logistic", "least_squares"], report=report)
    figure = (run / "comparison.svg").read_text(encoding="utf-8")
    assert "By AUC on the test rows" in figure and " tie" in figure and "updates" not in figure
