"""The rules beside the perceptron, given orders, continuing, and cycles."""

import math

import numpy as np
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.version import Version
from scipy.sparse import csr_array, random_array
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.svm import SVC

import pla_flow
from pla_flow.components.registry import Registry
from pla_flow.sklearn import Classifier
from problems import problems
from rule_checks import FORMS, RETURNS, assert_matches_naive
from support import inline, plaflow, refusal, result, run_dir, stored, workflow, write

RULES = ["passive_aggressive", "adaline", "pegasos", "winnow", "logistic"]
XOR = inline([[0, 0], [0, 1], [1, 0], [1, 1]], [-1, 1, 1, -1])
RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 5))
Y = np.where(X @ [2, -1, 0.5, 0, 0] + RNG.logistic(size=120) > 0.3, 1, -1)


@pytest.mark.slow_except("interpreted")
@pytest.mark.parametrize("returns", RETURNS)
@pytest.mark.parametrize("name", RULES)
@settings(max_examples=8)
@given(problems(["reals"]), st.sampled_from(["cyclic", "shuffle"]), st.sampled_from(FORMS))
def test_each_rule_is_held_to_the_naive_loop(either_way, name, returns, problem, order, form):
    options = {"order": order, "max_epochs": 3} | ({"eta": 0.01} if name in ("adaline", "winnow") else {})
    rows = (np.array(problem[0]) / max(1, np.abs(problem[0]).max())).tolist()
    assert_matches_naive(Registry().find("trainer", name).cls, rows, problem[1], options, form, returns)


@pytest.mark.parametrize(
    ("trainer", "options", "peer"),
    [
        ("adaline", {"eta": 0.01}, {"loss": "squared_error", "learning_rate": "constant", "eta0": 0.01}),
        ("passive_aggressive", {"x0": 0, "C": 0.3}, {"learning_rate": "pa1", "eta0": 0.3, "fit_intercept": False}),
        (
            "passive_aggressive",
            {"x0": 0, "C": 0.3, "variant": 2},
            {"learning_rate": "pa2", "eta0": 0.3, "fit_intercept": False},
        ),
    ],
)
def test_the_weights_are_scikit_learns(trainer, options, peer):
    found = result(
        load=inline(X.tolist(), Y.tolist()), train={"use": trainer, "order": "cyclic", "max_epochs": 7, **options}
    )
    theirs = SGDClassifier(penalty=None, shuffle=False, tol=None, max_iter=7, **peer)
    if trainer == "passive_aggressive" and Version(sklearn.__version__) < Version("1.8"):  # `eta0` is not yet its C
        loss = {"pa1": "hinge", "pa2": "squared_hinge"}[peer["learning_rate"]]
        settings = {"fit_intercept": False, "shuffle": False, "tol": None, "max_iter": 7}
        theirs = sklearn.linear_model.PassiveAggressiveClassifier(C=peer["eta0"], loss=loss, **settings)
    theirs.fit(X, Y)
    assert [*found["weights"], found["bias"]] == pytest.approx([*theirs.coef_[0], *theirs.intercept_], abs=1e-9)


def test_winnow_doubles_and_halves_two_weights_for_each_feature():
    rows = (X > 0).astype(float)
    up, down = np.ones(6), np.ones(6)
    for x, label in zip(np.column_stack([rows, np.ones(120)]), Y, strict=True):
        if label * (x @ (up - down)) <= 1e-9:  # so that rounding decides no tie
            up, down = up * 3.0 ** (label * x), down / 3.0 ** (label * x)
    model = pla_flow.fit("winnow", rows, Y, eta=math.log(3), order="cyclic", max_epochs=1, margin=1e-9).model
    assert [*model.weights, model.bias] == pytest.approx(up - down, abs=1e-9)


def test_logistic_reaches_logistic_regression():
    model, theirs = pla_flow.fit("logistic", X, Y, l2=3, max_epochs=2000).model, LogisticRegression(C=1 / 3).fit(X, Y)
    assert [*model.weights, model.bias] == pytest.approx([*theirs.coef_[0], *theirs.intercept_], abs=0.01)


@pytest.mark.parametrize("name", [*RULES, "least_squares"])
def test_the_defaults_work_on_standardised_rows_that_are_sorted_by_class(name):
    rows, y = load_breast_cancer(return_X_y=True)
    order = np.argsort(y[::2], kind="stable")
    model = pla_flow.fit(name, rows[::2][order], y[::2][order], transform="standardize").model
    assert np.mean(model.predict(rows[1::2]) == y[1::2]) > 0.93


@pytest.mark.parametrize(("name", "options"), [("adaline", {"max_epochs": 1}), ("adaline", {}), ("winnow", {"eta": 9})])
def test_divergence_is_an_error_with_its_way_out(name, options):
    said = refusal(1, load=inline((30 * X).tolist(), Y.tolist()), train={"use": name, **options})
    assert "standardize" in said and "lower the step size" in said


@pytest.mark.parametrize(
    "rows", [X, np.column_stack([X, X[:, 0]]), X[:3], random_array((2500, 2100), density=0.004, rng=0)]
)
def test_least_squares_is_the_pseudo_inverse(rows):
    y = np.resize([1, -1, -1], rows.shape[0])
    full = np.column_stack([csr_array(rows).toarray(), np.ones(len(y))])
    model = pla_flow.fit("least_squares", rows, y).model
    w = np.append(model.weights, model.bias)
    if len(y) > 1000:
        assert np.abs(full.T @ (full @ w - y)).max() < 1e-5
    else:
        assert w == pytest.approx(np.linalg.pinv(full) @ y, abs=1e-9)
        assert pla_flow.fit("pla", rows, y, init="least_squares", max_updates=0).model.weights == pytest.approx(w[:-1])


@pytest.mark.parametrize("seed", range(6))
def test_max_margin_is_the_hard_margin_machine(seed):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(300, 2 + 3 * seed)) + 20
    scores = (rows - 20) @ rng.normal(size=rows.shape[1])
    rows, y = rows[np.abs(scores) > 0.3], scores[np.abs(scores) > 0.3] > 0
    fit, theirs = pla_flow.fit("max_margin", rows, y), SVC(kernel="linear", C=1e8, tol=1e-8).fit(rows - 20, y)
    assert fit.details["widest"] and fit.model.weights == pytest.approx(theirs.coef_[0], abs=2e-3)
    assert fit.details["margin"] == pytest.approx(1 / np.linalg.norm(theirs.coef_), rel=1e-3)


def test_a_given_order_counts_all_the_training_rows():
    order, weights = [5, 0, 0, 3, 9, 2], [1, 1, 1, 0, 1, 1, 1, 1, 1, 1]
    fit = pla_flow.fit("adaline", X[:10], Y[:10], row_weights=weights, order=order, max_epochs=2)
    visited = [at for at in order if weights[at]]
    same = pla_flow.fit("adaline", X[visited], Y[visited], order="cyclic", max_epochs=2)
    assert fit.model.weights.tolist() == same.model.weights.tolist() and fit.epochs == 2


def test_rows_that_an_order_leaves_out_still_count_against_convergence():
    found = result(load=XOR, train={"use": "pla", "order": [0, 1, 2]})
    assert (found["converged"], found["train"]["errors"]) == (False, 1)


@pytest.mark.parametrize(("text", "cause"), [("0,1\n2,x", "line 2"), ("1 2 3 4", "no position 4"), ("", "empty")])
def test_a_bad_order_file_is_refused(text, cause):
    assert cause in refusal(
        1 if "4" in text else 2, load=XOR, train={"use": "pla", "order": {"file": write("order.txt", text)}}
    )


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("order", ["cyclic", "shuffle_once", "shuffle", "random"])
@pytest.mark.parametrize("name", [*RULES, "pla", "averaged", "pocket", "multiclass"])
def test_partial_fit_goes_on_exactly(name, order, classes):
    y = (Y > 0) + (X[:, 3] > 0.5) * (classes - 2)
    stepwise, whole = Classifier(name, {"order": order}), Classifier(name, {"order": order, "max_epochs": 4}).fit(X, y)
    for _ in range(4):
        stepwise.partial_fit(X, y, classes=np.unique(y))
    assert stepwise.coef_.tolist() == whole.coef_.tolist() and stepwise.intercept_.tolist() == whole.intercept_.tolist()


@pytest.mark.parametrize("order", ["cyclic", "restart", "shuffle_once", [3, 1, 0, 2]])
def test_a_cycle_is_reported_with_its_true_period(either_way, order):
    train = {"use": "pla", "order": order, "max_epochs": 50, "init": [7, -5, 3]}
    done = plaflow("run", workflow(load=XOR, train=train))
    cycle = stored("runs/flow/latest/metrics.json")["results"][0]["details"]["cycle"]
    assert f"every {cycle['updates']} updates" in done.stderr
    earlier, later = (
        result(load=XOR, train=train | {"max_epochs": None, "max_updates": count})
        for count in (60, 60 + cycle["updates"])
    )
    assert (earlier["weights"], earlier["bias"]) == (later["weights"], later["bias"])


@pytest.mark.parametrize(("load", "order"), [(XOR, "shuffle"), ({"use": "line"}, "cyclic")])
def test_no_cycle_is_claimed_without_proof(load, order):
    assert "cycle" not in result(load=load, train={"use": "pla", "order": order})["details"]


def test_separability_is_through_the_origin_for_a_trainer_with_no_bias():
    run = run_dir(load=inline([[1], [2]], [-1, 1]), train="pla", sweep={"train.pla.x0": [0, 1]}, report="separability")
    without, with_bias = stored(run / "separability.json")["results"]
    assert (without["separable"], with_bias["separable"]) == (False, True)
    assert without["witness_weights"] == pytest.approx([2 / 3, 1 / 3])


@pytest.mark.parametrize(
    ("load", "converges"),
    [
        ({"use": "semicircles"}, True),
        ({"use": "semicircles", "gap": -5}, False),
        ({"use": "circles"}, False),
        ({"use": "blobs", "centres": [[9, 0], [0, 9], [-9, -9]]}, True),
    ],
)
def test_the_generators_draw_their_shapes(load, converges):
    assert result(load=load | {"n": 400}, train="pla")["converged"] == converges
    assert result(load=load, train={"use": "dual", "kernel": "rbf", "gamma": 0.5})["converged"]


def test_inline_columns_are_named():
    run = run_dir(load=XOR | {"columns": ["a", "b", "xor"]}, train="pla")
    assert stored(run / "models/pla.json")["features"] == ["a", "b"]
    assert "3 different names" in refusal(load=XOR | {"columns": ["a", "a", "b"]}, train="pla")
