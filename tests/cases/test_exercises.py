"""Exercises that are done by hand: given weights, a row or two, and one update."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

import pla_flow
from support import result

ONE_UPDATE = {"init": [0.2, 0.3, -0.5], "eta": 0.5, "max_steps": 1}
BY_CLASS = {"init": [[0, 2, 1], [1, 0, 3], [0, 1, 0]], "max_steps": 1, "tie": "first"}


def test_one_update_on_one_row_in_python():
    fit = pla_flow.fit("pla", [[0, 1]], [1], **ONE_UPDATE)
    assert (fit.model.weights.tolist(), fit.model.bias, fit.mistakes) == ([0.3, 0], 0.7, 1)
    assert fit.model.predict([[0, 1], [-9, 0]]).tolist() == [1, -1]
    model = pla_flow.fit("pla", [[0, 1]], [1], init=[0.3, 0.5, -0.2], x0=-1, eta=0.5, max_steps=1).model
    assert [*model.weights, model.bias] == pytest.approx([0.5, 0.3, 0.2])


@pytest.mark.parametrize(
    ("label", "more", "weights"),
    [
        ("+1", {}, [0.3, 0]),
        (-1, {}, [0.3, -0.5]),
        (0, {}, [0.3, -0.5]),
        ("spam", {"classes": ["ham", "spam"]}, [0.3, 0]),
        ("spam", {"positive": "spam"}, [0.3, 0]),
    ],
)
def test_one_update_on_one_row_in_a_workflow(label, more, weights):
    found = result(load={"use": "inline", "rows": [[0, 1, label]], **more}, train={"use": "pla", **ONE_UPDATE})
    assert found["weights"] == weights


def test_one_update_of_three_classes():
    model = pla_flow.fit("multiclass", [[1, 2]], ["c"], load={"classes": ["a", "b", "c"]}, **BY_CLASS).model
    assert (model.weights.tolist(), model.bias.tolist()) == ([[2, 1], [-1, 1], [2, 2]], [0, 0, 1])


@pytest.mark.parametrize(
    ("trainer", "y", "options", "expected"),
    [
        ("pla", [1], {}, "only one class.*`init`"),
        ("pla", ["spam"], ONE_UPDATE, "Name all 2 with `classes"),
        ("multiclass", [2], BY_CLASS, "Name all 3 with `classes"),
        ("multiclass", list("abcd"), BY_CLASS, "3 lists of weights for 4 classes.*a, b, c"),
        ("multiclass", list("ab"), {"init": [[0, 1, 2], [0, 1]]}, "the class 'b' has 2 numbers, and needs 3"),
    ],
)
def test_an_exercise_that_is_unclear_is_refused(trainer, y, options, expected):
    with pytest.raises(pla_flow.DataError, match=expected):
        pla_flow.fit(trainer, [[0, 1]] * len(y), y, **options)


def test_a_tie_that_the_first_class_wins_rightly_needs_no_update():
    fit = pla_flow.fit("multiclass", [[1, 0], [0, 1], [0, -1]], [0, 1, 2], tie="first", x0=0)
    assert (fit.converged, fit.updates, fit.model.weights[:, 0].tolist()) == (True, 2, [0, 0, 0])


@pytest.mark.parametrize(("epochs", "steps"), [(0.1, 7), (2.5, 175), (0.001, 1)])
def test_a_share_of_an_epoch(epochs, steps):
    X, y = np.random.default_rng(0).normal(size=(70, 2)), np.arange(70) % 2
    fit = pla_flow.fit("adaline", X, y, max_epochs=epochs)
    assert (fit.updates, fit.stop) == (steps, "max_epochs")


TRAINING = """
import json, numpy as np, pla_flow
X = np.random.default_rng(0).integers(-99, 99, (200, 5)) / 64
names = "pla pegasos mira arow logistic winnow ftrl".split()
print(json.dumps([pla_flow.fit(name, X, X[:, 0] > X[:, 1], max_epochs=3).model.weights.tolist() for name in names]))
"""


def test_only_rules_that_call_exp_depend_on_the_cpu():
    env = os.environ | {"PLAFLOW_JIT": "never"}
    usual, older = (
        json.loads(subprocess.check_output([sys.executable, "-c", TRAINING], env=env | more))
        for more in ({}, {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA"})
    )
    assert usual[:4] == older[:4]
    np.testing.assert_allclose(usual[4:], older[4:], rtol=1e-10)
