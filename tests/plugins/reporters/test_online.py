"""The reporter `online`."""

import numpy as np
import pandas as pd
import pytest

from support import EXAMPLES, latest, plaflow, run_dir, stored, workflow


def test_the_table_has_the_running_count_of_a_naive_loop():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 3)), rng.choice([-1, 1], 60)
    w, counts = np.zeros(4), [0]
    for x, label in zip(np.column_stack([np.ones(60), X]), y, strict=True):
        is_wrong = label * (w @ x) <= 0
        w += is_wrong * label * x
        counts.append(counts[-1] + is_wrong)
    load = {"use": "inline", "rows": np.column_stack([X, y]).tolist()}
    output = plaflow("run", workflow(load=load, train={"use": "pla", "max_epochs": 1}, report="online")).output
    assert f"Mistakes during training: {counts[-1]} for pla." in output
    table = pd.read_csv(latest() / "online.csv")
    assert table["rows"].tolist() == list(range(61))
    assert table["mean"].tolist() == table["min"].tolist() == counts and not table["std"].any()


def test_trials_of_different_lengths_give_exact_means_and_bands():
    run = run_dir(load={"use": "line", "n": 90}, train="pla", repeat=6, report=["metrics", "online"])
    results = stored(run / "metrics.json")["results"]
    assert len({result["mistake_curve"]["rows"][1] for result in results}) > 1  # their points lie differently
    table = pd.read_csv(run / "online.csv")
    for at in (len(table) // 9, len(table) // 2, -1):
        line = table.iloc[at]
        cut = {"use": "pla", "max_steps": int(line["rows"])}
        stopped = run_dir(load={"use": "line", "n": 90}, train=cut, repeat=6)
        counts = [result["mistakes"] for result in stored(stopped / "metrics.json")["results"]]
        wanted = [np.mean(counts), np.std(counts), min(counts), max(counts), 6]
        assert line[["mean", "std", "min", "max", "trials"]].tolist() == pytest.approx(wanted)
    assert line["max"] == max(result["mistakes"] for result in results)
    assert line["std"] == pytest.approx(stored(run / "metrics.json")["summary"][0]["mistakes"]["std"])


def test_it_can_be_added_later_and_names_the_trainers_without_a_curve():
    train = [{"use": "pla", "max_epochs": 2}, {"use": "pla", "id": "idle", "max_steps": 0}, "least_squares"]
    steps = {"load": "iris", "split": {"folds": 2}, "train": train}
    first, later = run_dir(**steps, report="online"), run_dir(**steps)
    assert "no curve for least_squares" in plaflow("report", later, "online").output
    assert (first / "online.csv").read_text() == (later / "online.csv").read_text()
    assert "no curve" in plaflow("run", workflow(load="line", train="least_squares", report="online")).output


def test_it_says_when_a_shuffle_hides_the_drift():
    train = [{"use": "pla", "id": order, "order": order, "max_epochs": 1} for order in ("cyclic", "shuffle")]
    for drift in (None, 90):
        flow = workflow(load={"use": "hyperplane", "drift": drift}, train=train, report="online")
        output = plaflow("run", flow).output
        assert ("shuffle: its order mixes" in output) == bool(drift) and "cyclic: its order" not in output


@pytest.mark.slow
def test_the_example_shows_the_turn_and_its_page_has_the_figure_beside_the_results():
    run = run_dir(EXAMPLES / "drift.yaml")
    table = pd.read_csv(run / "online.csv")
    assert table["trainer"].nunique() == 3 and set(table["trials"]) == {20}
    for _, line in table.groupby("trainer"):
        before, after = np.diff(np.interp([1900, 2000, 2100], line["rows"], line["mean"]))
        assert after > 1.5 * before
    page = (run / "report.html").read_text(encoding="utf-8")
    assert page.count('alt="online"') == 1
    assert page.index('id="results"') < page.index('alt="online"') < page.index('id="player"')


@pytest.mark.parametrize("trainer", ["pla", "multiclass"])
def test_the_totals_say_when_they_add_up_several_classes(trainer):
    output = plaflow("run", workflow(load="iris", train={"use": trainer, "max_epochs": 1}, report="online")).output
    assert ("are added up" in " ".join(output.split())) == (trainer == "pla")
