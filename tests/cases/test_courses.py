"""Answers to exercises of MIT 6.86x, Utah CS 5350, Caltech's Learning From Data and Li Hang's book."""

import numpy as np
import pytest

from pla_flow.sklearn import Classifier
from support import inline, metrics, result, run_dir, stored


@pytest.mark.parametrize(
    ("train", "expected"),
    [
        ({"use": "pla"}, [3.9174, 4.164, -8]),
        ({"use": "averaged"}, [3.4782605, 3.611061, -6.373]),
        ({"use": "pegasos", "l2": 0.2, "rate": "sqrt"}, [0.7346463119, 0.6300224593, -1.2195071849]),
    ],
)
def test_mit_project_1(data, train, expected):
    load = {"use": "csv", "path": data / "more/mit_toy.tsv", "label": 0}
    found = result(load=load, train=train | {"order": {"file": data / "more/mit_toy_order.txt"}, "max_epochs": 10})
    assert [*found["weights"], found["bias"]] == pytest.approx(expected, abs=1e-9)


def test_mit_homework_1():
    run = run_dir(
        load=inline([[-1, -1], [1, 0], [-1, 10]], [1, -1, 1]),
        train={"use": "pla", "x0": 0},
        report=["metrics", "separability"],
    )
    [found], [verdict] = stored(run / "metrics.json")["results"], stored(run / "separability.json")["results"]
    assert (found["updates"], found["weights"]) == (6, [-6, 5])
    assert verdict["mistake_bound"] == pytest.approx(101) and verdict["trainers"][0]["outside_theorem"] is None


def test_utah_banknotes(data):
    load, test = ({"use": "csv", "path": data / f"more/banknote_{part}.csv"} for part in ("train", "test"))
    train = [{"use": name, "order": "cyclic", "max_epochs": 10} for name in ("averaged", "voted")]
    averaged, voted = metrics(load=load, test=test, train=train)["results"]
    assert averaged["test"]["errors"] == voted["test"]["errors"] == 7
    expected = [-406358.35084, -253467.37641, -262862.67272, -77975.50383, 317252]
    assert 8720 * np.array([*averaged["weights"], averaged["bias"]]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.slow
def test_caltech_homework_2():
    def means(n, train):
        load = {"use": "line", "domain": [-1, 1], "through": "two_points", "n": n + 1000}
        [row] = metrics(load=load, split={"test": 1000, "stratify": False}, train=train, repeat=2000)["summary"]
        return {name: value["mean"] for name, value in row.items() if isinstance(value, dict) and "mean" in value}

    found = means(100, "least_squares")
    assert 0.037 < 1 - found["train.accuracy"] < 0.042 and 0.047 < 1 - found["test.accuracy"] < 0.052
    assert 3 < means(10, {"use": "pla", "init": "least_squares", "order": "random", "max_epochs": 10**6})["updates"] < 6


def test_li_hang_example_7_1():
    found = result(load=inline([[3, 3], [4, 3], [1, 1]], [1, 1, -1]), train="max_margin")
    assert [*found["weights"], found["bias"]] == pytest.approx([0.5, 0.5, -2])
    found = result(load=inline([[10, 0], [12, 1]], [-1, 1]), train="max_margin")
    assert [*found["weights"], found["bias"], found["details"]["margin"]] == pytest.approx([0.8, 0.4, -9, 5**0.5 / 2])


def test_scikit_learn_issue_10011():
    model = Classifier("averaged", {"order": "cyclic"})
    for _ in range(4):
        model.partial_fit([[1, 2], [2, 1], [4, 5], [5, 3]], [0, 0, 1, 1], classes=[0, 1])
    assert model.coef_.tolist() == [[1.75, 2]]
