"""`hyperplane` with `drift`."""

import numpy as np
import pytest

from pla_flow import Context
from pla_flow_plugins.loaders.generators import Hyperplane
from support import plaflow, result, workflow


def drawn(**options):
    return Hyperplane(**options).load(Context(stage="load"))


def degrees_between(one, other):
    return np.degrees(np.arccos(np.clip(one @ other / np.linalg.norm(one) / np.linalg.norm(other), -1, 1)))


@pytest.mark.parametrize("degrees", [30, 90, 180])
def test_a_sudden_turn_relabels_the_same_points_from_its_row_on(degrees):
    options = {"n": 4000, "dimensions": 40, "relevant": 3}
    still, turned = drawn(**options), drawn(**options, drift={"degrees": degrees, "at": 2500})
    assert np.array_equal(still.X, turned.X) and np.array_equal(still.y[:2500], turned.y[:2500])
    assert np.array_equal(turned.y[2500:], turned.X[2500:] @ turned.boundary.weights > 0)
    assert degrees_between(still.boundary.weights, turned.boundary.weights) == pytest.approx(degrees, abs=1e-5)
    assert not turned.boundary.weights[3:].any()


@pytest.mark.parametrize("margin", [0, 0.2])
def test_a_slow_turn_labels_each_row_by_the_boundary_of_its_time(margin):
    options = {"n": 3001, "dimensions": 30}
    first, turned = drawn(**options).boundary.weights, drawn(**options, drift=90, margin=margin)
    first, last = first / np.linalg.norm(first), turned.boundary.weights
    for row, (x, label) in enumerate(zip(turned.X, turned.y, strict=True)):
        angle = np.pi / 2 * row / 3000
        assert (2 * label - 1) * x @ (np.cos(angle) * first + np.sin(angle) * last) > margin - 1e-12


def test_test_rows_get_the_last_boundary():
    load = {"use": "hyperplane", "n": 400, "drift": {"degrees": 180, "at": 399}}
    assert result(load=load, test={"n": 200}, train="least_squares")["test"]["accuracy"] < 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"drift": 90, "dimensions": 1}, "to 2 or more"),
        ({"drift": 90, "relevant": 1}, "to 2 or more"),
        ({"drift": {"at": 100}}, "turns after row 100, and `n` is 100"),
        ({"drift": {"angle": 9}}, "The keys are degrees, at"),
        ({"drift": True}, "expected a number"),
    ],
)
def test_a_turn_that_cannot_be_is_refused(options, message):
    assert message in plaflow("run", workflow(load={"use": "hyperplane", **options}, train="pla"), code=2).output
