import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog, minimize

import pla_flow
from problems import problems
from support import EXAMPLES, inline, plaflow, run_dir, stored, workflow


def verdicts(*arguments, train=None, **keys):
    folder = run_dir(*arguments, train=train or {"use": "pla", "max_updates": 0}, report="separability", **keys)
    return stored(folder / "separability.json")["results"]


@pytest.mark.slow
@given(problems(), st.sampled_from([1, 1000]), st.booleans())
def test_each_answer_verifies_by_itself(problem, stretch, with_total):
    X, y = np.array(problem[0])[:, :4], np.array(problem[1])
    X[:, 0] *= stretch
    if with_total:
        X = np.column_stack([X, X.sum(axis=1)])
    [found] = verdicts(load=inline(X.tolist(), y.tolist()))
    Z = np.column_stack([X, np.ones(len(X))]) * y[:, None]
    assert found["separable"] == linprog(np.zeros(Z.shape[1]), -Z, -np.ones(len(Z)), bounds=(None, None)).success
    if not found["separable"]:
        rows, shares = found["witness_rows"], np.array(found["witness_weights"])
        assert len(rows) <= X.shape[1] + 2 and shares.min() > 0 and shares.sum() == pytest.approx(2)
        assert shares @ Z[rows] == pytest.approx(0, abs=1e-9 * stretch)
        return
    w = np.array([*found["weights"], found["bias"]])
    assert (Z @ w).min() / np.linalg.norm(w) == pytest.approx(found["margin"]) and found["widest"]
    if stretch == 1:
        rule = {"type": "ineq", "fun": lambda v: Z @ v - 1}
        other = minimize(lambda v: v @ v, 2 * w / found["margin"] + 0.01, constraints=rule).x
        assert (Z @ other).min() / np.linalg.norm(other) <= found["margin"] * (1 + 1e-6)
        for order in ("cyclic", "restart", "random"):
            fit = pla_flow.fit("pla", X, y, order=order, max_epochs=10**8)
            assert fit.converged and fit.updates <= found["mistake_bound"] + 1e-6


def test_the_six_points_and_the_iris_recipe():
    for file, changes, expected in [
        ("six_points.yaml", [], (4.242641, 0.1856953, 522)),
        ("iris.yaml", ["--set", "split="], (10.38749, 0.4316853, 579.01)),
    ]:
        folder = run_dir(EXAMPLES / file, "--set", "report=separability", *changes)
        [found] = stored(folder / "separability.json")["results"]
        assert (found["radius"], found["margin"], found["mistake_bound"]) == pytest.approx(expected, rel=1e-4)
        assert found["trainers"][0]["outside_theorem"] == "its `init`" and (folder / "separability-pla.png").exists()


def test_one_point_with_both_labels_is_the_witness():
    [found] = verdicts(load=inline([[0, 0], [1, 2], [5, 5], [1, 2]], [0, 0, 1, 1]))
    assert (found["separable"], found["witness_rows"], found["witness_weights"]) == (False, [1, 3], [1, 1])


def test_witness_rows_count_in_the_loaded_data_and_there_is_a_result_for_each_class():
    from sklearn.datasets import load_iris

    results, iris = verdicts(load="iris", split={"test": 20}), load_iris()
    assert [found["separable"] for found in results[:2]] == [True, False] and len(results) == 3
    rows, signs = results[1]["witness_rows"], np.where(iris.target == 1, 1, -1)
    assert (results[1]["witness_weights"] * signs[rows]) @ iris.data[rows] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("X", [[[0], [1], [1 + 2**-52], [5]], [[1e200], [2e200], [3e200], [4e200]]])
def test_it_admits_doubt(X):
    [found] = verdicts(load=inline(X, [0, 0, 1, 1]))
    assert found["separable"] is None and "cannot tell" in found["verdict"]


@pytest.mark.parametrize(("labels", "expected"), [([0, 1, 1], "will converge"), ([0, 1, 0], "No number of epochs")])
def test_the_terminal_says_whether_more_epochs_could_help(labels, expected):
    file = workflow(
        load=inline([[10], [11], [12]], labels), train={"use": "pla", "max_epochs": 5}, report="separability"
    )
    assert expected in plaflow("run", file).stderr
