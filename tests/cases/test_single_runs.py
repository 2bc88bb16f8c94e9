"""Answers from textbooks and courses. docs/trainers.md credits them."""

from collections import Counter

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import Perceptron

import pla_flow
from support import EXAMPLES, metrics, result


def line_of(found):
    return found["updates"], found["weights"], found["bias"]


def test_the_iris_recipe_converges_with_a_full_grid():
    found = result(EXAMPLES / "iris.yaml")
    assert found["converged"] and found["updates"] >= 9
    assert (found["train"]["rows"], found["test"]["rows"], found["train"]["errors"]) == (100, 50, 0)


def test_the_iris_recipe_on_all_rows():
    found = result(EXAMPLES / "iris.yaml", "--set", "split=", "--set", "report=metrics")
    assert (*line_of(found), found["epochs"]) == (9, approx([0.46, -1.36]), approx(1.2), 6)


def test_the_parabola_recipe():
    pla, pocket, dual = (
        r["train"]["errors"] for r in metrics(EXAMPLES / "parabola.yaml", "--set", "report=metrics")["results"]
    )
    assert pla > pocket > dual == 0


def test_the_six_points(either_way):
    pla, pocket, dual = metrics(EXAMPLES / "six_points.yaml", "--set", "report=metrics")["results"]
    assert (*line_of(pla), pla["epochs"]) == (77, [1, 7], -16, 28)
    assert pocket["train"]["errors"] == 0
    from_zeros = result(EXAMPLES / "six_points.yaml", "--set", "train=pla", "--set", "report=metrics")
    assert line_of(dual) == line_of(from_zeros) == (74, [1, 7], -16)


def test_li_hang(data):
    steps = [{"use": name, "order": "restart"} for name in ("pla", "dual")]
    pla, dual = metrics(load={"use": "csv", "path": data / "lihang_2_1.txt"}, train=steps)["results"]
    assert line_of(pla) == line_of(dual) == (7, [1, 1], -3)
    assert dual["details"]["alpha"] == [2, 0, 5]


def test_ntu_question_15(data):
    def run(**options):
        return result(load={"use": "csv", "path": data / "hw1_15_train.dat"}, train={"use": "pla", **options})

    assert line_of(run(tie="negative")) == (45, approx([3.0841436, -1.583081, 2.391305, 4.5287635]), -3)
    assert run(tie="negative", order="restart")["updates"] == 60
    assert run(tie="positive")["updates"] == 41


def test_raschka(data):
    load = {"use": "csv", "path": data / "iris.data", "features": [0, 2]}
    load |= {"positive": "Iris-versicolor", "negative": "Iris-setosa"}
    steps = [{"use": "pla", "id": f"after{n}", "tie": "positive", "eta": 0.2, "max_epochs": n} for n in range(1, 7)]
    results = metrics(load=load, train=steps)["results"]
    assert np.diff([0, *(found["updates"] for found in results)]).tolist() == [2, 2, 3, 2, 1, 0]
    assert line_of(results[-1]) == (10, approx([-0.68, 1.82]), approx(-0.4))


def test_sonar(data):
    load = {"use": "csv", "path": data / "sonar.all-data", "positive": "M"}
    found = result(load=load, train={"use": "pla", "max_epochs": 300_000})
    assert (found["stop"], found["epochs"], found["updates"], found["bias"]) == ("converged", 275_227, 2_729_231, -219)


@pytest.mark.parametrize(("rows", "width", "eta"), [(300, 2, 1), (200, 20, 0.1), (60, 131, 0.37)])
def test_weights_are_bit_identical_to_scikit_learn(either_way, rows, width, eta):
    rng = np.random.default_rng(width)
    X, y = rng.normal(size=(rows, width)).round(1), rng.integers(0, 2, rows)
    theirs = Perceptron(eta0=eta, shuffle=False, tol=None, max_iter=7).fit(X, y)
    ours = pla_flow.fit("pla", X, y, eta=eta, max_epochs=7).model
    assert [*ours.weights, ours.bias] == [*theirs.coef_[0], *theirs.intercept_]


def test_every_order_of_three_rows_is_equally_likely():
    X, y = np.eye(3), [1, 1, -1]
    fits = (pla_flow.fit("pla", X, y, x0=0, order="shuffle", seed=seed, history="all") for seed in range(1200))
    counts = Counter(tuple(update.row for update in fit.history) for fit in fits)
    assert len(counts) == 6 and all(160 < count < 240 for count in counts.values())


def test_the_widest_line_of_the_six_points_is_level():
    found = result(EXAMPLES / "six_points.yaml", "--set", "train=max_margin", "--set", "report=metrics")
    assert (found["weights"], found["bias"]) == ([0, approx(2)], approx(-5))
