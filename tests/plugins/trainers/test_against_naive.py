import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

import naive
import pla_flow
from problems import options, problems

pytestmark = pytest.mark.usefixtures("either_way")


def assert_same_updates(fit, steps_taken, n):
    assert (fit.stop, fit.updates, fit.epochs) == (
        steps_taken.stop,
        len(steps_taken.rows),
        math.ceil(steps_taken.steps / n),
    )
    assert [update.row for update in fit.history] == steps_taken.rows
    assert [update.epoch for update in fit.history] == [math.ceil(step / n) for step in steps_taken.update_steps]


def assert_same_line(fit, w, X, y, given):
    x0 = given.get("x0", 1)
    assert (fit.model.weights.tolist(), fit.model.bias) == (w[:-1], w[-1] * x0)
    scores = [naive.score(x, w, x0) for x in X]
    assert fit.model.decision_function(X).tolist() == scores
    assert fit.model.predict(X).tolist() == [naive.predicted(score, **given) for score in scores]
    assert fit.converged == (not any(naive.is_mistake(*pair, **given) for pair in zip(scores, y, strict=True)))


@given(problems(), options(), st.integers(0, 5), st.sampled_from([np.array, np.asfortranarray, csr_array]))
def test_pla(problem, given, seed, form):
    X, y = problem
    fit, steps_taken = (
        pla_flow.fit("pla", form(X), y, seed=seed, history="all", **given),
        naive.pla(X, y, given, seed=seed),
    )
    assert_same_updates(fit, steps_taken, len(X))
    assert_same_line(fit, steps_taken.states[-1], X, y, given)


@pytest.mark.slow_except("interpreted")
@given(problems(), options(without=["init"]))
def test_pla_from_listed_weights_on_float32(problem, given):
    X, y = np.array(problem[0], dtype=np.float32), problem[1]
    given |= {"init": [0.5 - j for j in range(X.shape[1] + 1)]}
    assert_same_line(
        pla_flow.fit("pla", X, y, **given), naive.pla(X.tolist(), y, given).states[-1], X.tolist(), y, given
    )


@given(
    problems(),
    options(keep=st.sampled_from(["first", "last"]), ratchet=st.booleans()),
    st.sampled_from(["none", "all"]),
    st.sampled_from([np.array, csr_array]),
)
def test_pocket(problem, given, history, form):
    X, y = problem
    fit = pla_flow.fit("pocket", form(X), y, history=history, **given)
    steps_taken, best = naive.pocket(X, y, given)
    assert (fit.stop, fit.updates) == (steps_taken.stop, len(steps_taken.rows))
    assert_same_line(fit, best, X, y, given)


@pytest.mark.slow_except("compiled")
@settings(max_examples=12)
@given(
    st.integers(0, 99),
    st.sampled_from([[1, 1], [0.1, 0.1], [1e-9, 1e9], [1e-120, 1e-120], [1e120, 1]]),
    options(without=["max_steps", "stop_after_correct"], keep=st.sampled_from(["first", "last"])),
    st.booleans(),
)
def test_pocket_on_enough_rows_to_rank_and_screen_them(seed, scales, given, weighted):
    rng = np.random.default_rng(seed)
    whole = rng.integers(-3, 4, (2100, 2))
    X, y = whole * np.array(scales, dtype=float), np.where((whole.sum(axis=1) > 0) ^ (rng.random(2100) < 0.1), 1, -1)
    weights = rng.integers(1, 4, 2100) if weighted else np.ones(2100, int)
    given, x0 = given | {"max_updates": 100}, given.get("x0", 1)
    w = np.array(naive.pla(X.tolist(), y.tolist(), given, weights.tolist()).states)
    scores = X[:, :1] * w[:, 0] + X[:, 1:] * w[:, 1] + w[:, 2] * x0
    errors = weights @ ((scores >= 0 if given.get("tie") == "positive" else scores > 0) != (y[:, None] > 0))
    best = w[np.flatnonzero(errors == errors.min())[-1 if given.get("keep") == "last" else 0]]
    model = pla_flow.fit("pocket", X, y, row_weights=weights if weighted else None, **given).model
    assert [*model.weights, model.bias] == [*best[:2], best[2] * x0]


def test_a_large_shuffled_training_on_wide_rows():
    """Only data beyond the CPU's cache is fetched ahead."""
    rng = np.random.default_rng(0)
    X, y = rng.integers(-2, 3, (1500, 101)) * 0.1, rng.choice([-1, 1], 1500)
    given = {"order": "shuffle", "max_epochs": 2}
    expected = naive.pla(X.tolist(), y.tolist(), given).states[-1]
    for form in (np.array, csr_array):
        model = pla_flow.fit("pla", form(X), y, **given).model
        assert [*model.weights, model.bias] == expected


@given(
    problems(["integers"]),
    options(without=["init"], eta=st.sampled_from([0.25, 2])),
    st.sampled_from([np.array, csr_array]),
)
def test_dual_makes_the_updates_of_pla_on_integers(problem, given, form):
    X, y = problem
    fit, steps_taken = pla_flow.fit("dual", form(X), y, history="all", **given), naive.pla(X, y, given)
    assert_same_updates(fit, steps_taken, len(X))
    assert_same_line(fit, steps_taken.states[-1], X, y, given)


@given(
    problems(["reals"]),
    options(
        without=["init", "margin"],
        kernel=st.sampled_from(["poly", "rbf"]),
        degree=st.integers(1, 4),
        gamma=st.sampled_from([0.05, 0.3]),
        coef0=st.sampled_from([0, 2]),
    ),
)
def test_dual_with_kernels(problem, given):
    X, y = problem
    fit, steps_taken = pla_flow.fit("dual", X, y, history="all", **given), naive.dual(X, y, given)
    assert_same_updates(fit, steps_taken, len(X))
    sums, constant, alpha = steps_taken.states[-1]
    assert fit.details["alpha"].tolist() == alpha
    assert fit.model.decision_function(X) == pytest.approx(
        np.add(sums, constant * given.get("x0", 1)), rel=1e-7, abs=1e-7
    )


def test_the_rbf_kernel_is_exp_to_the_last_bits():
    model = pla_flow.fit("dual", [[0.0], [1.0]], [1, 0], kernel="rbf", x0=0, max_updates=1).model
    x = np.linspace(0, 26.5, 3000)
    assert model.decision_function(x[:, None]) == pytest.approx([math.exp(-v * v) for v in x], rel=5e-16, abs=0)


@given(problems(["tenths"]), options(without=["init"]))
def test_dual_claims_convergence_only_for_a_model_that_is_right(problem, given):
    X, y = problem
    fit = pla_flow.fit("dual", X, y, **given)
    pairs = zip(fit.model.decision_function(X), y, strict=True)
    assert fit.converged == (not any(naive.is_mistake(*pair, **given) for pair in pairs))


@given(problems(), options(keep=st.just("last")), st.sampled_from([None, "balanced"]))
def test_weighted_rows(problem, given, class_weight):
    X, y = problem
    weights = [2.0 ** (row % 3 - 1) for row in range(len(X))]
    fit = pla_flow.fit("pocket", X, y, row_weights=weights, **given)
    assert_same_line(fit, naive.pocket(X, y, given, weights)[1], X, y, given)
    if class_weight:
        weights = [len(y) / (2 * y.count(label)) for label in y]
        given.pop("keep", None)
        fit = pla_flow.fit("pla", X, y, class_weight=class_weight, **given)
        assert_same_line(fit, naive.pla(X, y, given, weights).states[-1], X, y, given)
