from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.datasets import load_iris

import pla_flow
from support import inline, metrics, result, run_dir, stored, write

SHORT = {"use": "pla", "order": "shuffle", "max_epochs": 3}


def test_one_vs_rest_is_the_two_class_fits():
    together = result(load="iris", train=SHORT)
    names = ("setosa", "versicolor", "virginica")
    apart = [result(load={"use": "iris", "positive": name}, train=SHORT) for name in names]
    assert together["weights"] == [found["weights"] for found in apart]
    assert together["updates"] == sum(found["updates"] for found in apart)
    assert together["epochs"] == 3 and not together["converged"]
    assert [(part["class"], part["converged"]) for part in together["details"]["classes"]] == list(
        zip(names, (True, False, False), strict=True)
    )


@pytest.mark.parametrize("positive", [None, "virginica"])
def test_scores_agree_with_scikit_learn(positive):
    folder = run_dir(load={"use": "iris", "positive": positive}, train=SHORT)
    iris, model = load_iris(), pla_flow.load_model(folder)
    truth = iris.target if positive is None else iris.target == 2
    called = [list(model.classes).index(label) for label in model.predict(iris.data)]
    found = stored(folder / "metrics.json")["results"][0]["train"]
    theirs = sk.precision_recall_fscore_support(
        truth, called, average="binary" if positive else "macro", zero_division=0
    )
    assert [found[key] for key in ("precision", "recall", "f1")] == pytest.approx(theirs[:3])
    assert found["confusion"] == sk.confusion_matrix(truth, called).tolist()


def test_a_split_is_stratified_and_a_lone_row_trains():
    load = inline([[x] for x in range(41)], ["a"] * 30 + ["b"] * 10 + ["c"])
    for found in metrics(load=load, split={"test": 8}, train=SHORT, repeat=10)["results"]:
        assert [sum(row) for row in found["test"]["confusion"]] == [6, 2, 0]


def test_folds_test_each_row_once_and_the_kept_model_has_all_rows():
    folder = run_dir(load="iris", split={"folds": 4}, train={"use": "pla", "max_epochs": 3})
    results = stored(folder / "metrics.json")["results"]
    assert [found["fold"] for found in results] == [0, 1, 2, 3]
    assert np.sum([found["test"]["confusion"] for found in results], axis=(0, 2)).tolist() == [50] * 3
    whole = result(load="iris", train={"use": "pla", "max_epochs": 3})
    assert pla_flow.load_model(folder).weights.tolist() == whole["weights"]


def test_other_trainers_and_sweep_points_change_no_number():
    common = {"load": {"use": "line", "noise": 0.1}, "split": {"test": 0.3}, "repeat": 3}
    alone = metrics(train=SHORT, **common)["results"]
    among = metrics(train=[{"use": "pocket", "max_updates": 9}, SHORT], sweep={"train.pocket.eta": [1, 2]}, **common)
    assert [found for found in among["results"] if found["trainer"] == "pla"] == alone
    assert len({str(found["weights"]) for found in alone}) == 3
    assert [row["params"] for row in among["summary"]] == [{"train.pocket.eta": 1}, {"train.pocket.eta": 2}, {}]


def test_a_sweep_is_its_points_run_one_by_one():
    sweep = {"load.positive": ["setosa", "virginica"], "split.test": [30, 60], "transform.polynomial.degree": [1, 2]}
    folder = run_dir(load="iris", split={"test": 1}, transform="polynomial", train=SHORT, sweep=sweep)
    assert sorted(file.stem for file in (folder / "models").iterdir()) == [f"pla-{n}" for n in range(1, 9)]
    for found in stored(folder / "metrics.json")["results"]:
        positive, rows, degree = found["params"].values()
        steps = {"split": {"test": rows}, "transform": {"use": "polynomial", "degree": degree}}
        assert found | {"params": {}} == result(load={"use": "iris", "positive": positive}, train=SHORT, **steps)


def test_the_summary_is_the_statistics_of_the_results():
    found = metrics(load="line", train=SHORT, repeat=8)
    updates = [trial["updates"] for trial in found["results"]]
    expected = {name: getattr(np, name)(updates) for name in ("mean", "std", "median", "min", "max")}
    assert found["summary"][0]["updates"] == pytest.approx(expected)


@pytest.mark.parametrize("load", ["line", "curve", {"use": "hyperplane", "dimensions": 4, "margin": 0.1}])
def test_test_points_share_the_true_boundary(load):
    name = load if isinstance(load, str) else load["use"]
    steps = {"load": load, "test": {"use": name, "n": 500}, "train": {"use": "dual", "kernel": "poly"}}
    assert metrics(repeat=5, **steps)["summary"][0]["test.accuracy"]["min"] > 0.9


def test_noise_flips_that_share_and_one_class_is_legal():
    load = {"use": "line", "slope": 0, "intercept": 2, "n": 200}
    assert result(load=load, train="pla")["train"]["confusion"] == [[0, 0], [0, 200]]
    assert sum(result(load=load | {"noise": 0.1}, train=SHORT)["train"]["confusion"][0]) == 20


def test_a_file_is_read_once():
    write("counting.py", COUNTING)
    sweep = {"load.positive": ["a", "b"]}
    run_dir(None, "--jobs", 2, plugins="counting.py", load="counting", train="pla", repeat=5, sweep=sweep)
    assert Path("reads").read_text() == "x"


COUNTING = """
from pla_flow import Dataset, Loader, hookimpl

class Counting(Loader, name="counting"):
    def load(self, context):
        with open("reads", "a") as file:
            file.write("x")
        return Dataset([[1], [2], [8]], ["a", "a", "b"])

@hookimpl
def plaflow_components():
    return [Counting]
"""
