"""Which results are best or tied, as a reporter is told."""

import json

import numpy as np
import pytest

from pla_flow.toolkit import aims_to_converge, auc_interval, merged_notes
from support import EXAMPLES, metrics, plaflow, run_dir, stored, write

REPORTER = """
import json
from pla_flow import Reporter, hookimpl
from pla_flow.toolkit import rank_results, row_title

class Ranks(Reporter, name="ranks"):
    def report(self, run):
        found = rank_results(run)
        best = [row_title(row) for row in found.best]
        run.write("ranks.json", json.dumps({"measure": found.measure, "best": best, "sentence": found.sentence}))

@hookimpl
def plaflow_components():
    return [Ranks]
"""
ONE_COLUMN = {"use": "additive", "id": "narrow", "max_columns": 1}


def ranking(file=None, *arguments, **keys):
    reporter = write("ranks.py", REPORTER).resolve()
    if file:
        settings = ["--set", f"plugins={json.dumps([str(reporter)])}", "--set", "report=[ranks]"]
        return stored(run_dir(file, *settings, *arguments) / "ranks.json")
    return stored(run_dir(plugins=[reporter], report="ranks", **keys) / "ranks.json")


def loans(rows=2000):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 3))
    bad = rng.random(rows) < 1 / (1 + np.exp(3.2 - 0.8 * X.sum(axis=1)))
    lines = [f"{a:.3f},{b:.3f},{c:.3f},{'bad' if is_bad else 'good'}" for (a, b, c), is_bad in zip(X, bad, strict=True)]
    return {"use": "csv", "path": write("loans.csv", "\n".join(["a,b,c,loan", *lines])), "positive": "bad"}


def test_equal_results_are_a_tie():
    found = ranking(EXAMPLES / "six_points.yaml")
    assert found["sentence"] == "By accuracy on the training rows, all 3 tie: they are equal."
    assert found["best"] == ["pla", "pocket", "dual"]


@pytest.mark.slow
def test_repeats_on_new_rows_tell_a_tie_from_a_loss():
    found = ranking(EXAMPLES / "rules.yaml")
    assert {"logistic", "least_squares"} <= set(found["best"])
    assert "pla" not in found["best"]
    assert "within chance of each other" in found["sentence"]


def test_a_sweep_over_the_data_has_no_winner():
    found = ranking(EXAMPLES / "caltech.yaml", "--set", "repeat=3")
    assert found["best"] == []
    assert found["sentence"] == "The sweep over load.n changes the data, so these results have no winner."


@pytest.mark.parametrize("split", [{"test": 0.5}, {"folds": 5}])
def test_a_rare_class_is_judged_by_auc(split):
    found = ranking(load=loans(), split=split, train=[ONE_COLUMN, "least_squares", "logistic"])
    assert found["measure"] == "test.auc"
    assert set(found["best"]) == {"least_squares", "logistic"}


def test_a_choice_of_columns_can_have_a_winner():
    sweep = {"load.features": [["a"], ["a", "b", "c"]]}
    found = ranking(load=loans(), split={"test": 0.5}, train="least_squares", sweep=sweep)
    assert found["best"] == ['least_squares (load.features=["a", "b", "c"])']


def test_the_interval_of_the_auc_is_that_of_evaluate():
    load = loans()
    header, *lines = load["path"].read_text().splitlines()
    write("loans.csv", "\n".join([header, *lines[:1000]]))
    test = write("test.csv", "\n".join([header, *lines[1000:]]))
    run = run_dir(load=load, test={"use": "csv", "path": test}, train="least_squares")
    [model] = json.loads(plaflow("evaluate", run, test, "--json").stdout)["models"]
    assert auc_interval(stored(run / "metrics.json")["summary"][0]) == pytest.approx(model["intervals"]["auc"])


def test_which_trainers_aim_to_converge():
    once = {"use": "pla", "id": "once", "max_epochs": 1}
    train = ["pla", "pocket", "dual", once, "averaged", "least_squares", "logistic", "additive"]
    summary = metrics(load={"use": "line", "n": 20}, train=train)["summary"]
    assert [row["trainer"] for row in summary if aims_to_converge(row)] == ["pla", "pocket", "dual"]


def test_notes_that_repeat_become_one():
    summary = [{"trainer": "a", "params": {}}, {"trainer": "a", "params": {"eta": 2}}, {"trainer": "b", "params": {}}]
    notes = ["a is poor.", "Look.", "a (eta=2) is poor.", "b is poor.", "a did not stop.", "b did not stop.", "Look."]
    assert merged_notes(notes, summary) == ["Each of a, a (eta=2) and b is poor.", "Look.", "a and b did not stop."]
