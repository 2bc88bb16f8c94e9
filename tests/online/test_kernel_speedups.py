"""Tiles, windows and shared kernel values make the dual form faster. None of them may change a bit."""

import pickle
from itertools import accumulate

import numpy as np
import pytest

import pla_flow
from pla_flow import DotKernel
from pla_flow.online.dual import cache
from pla_flow_plugins.trainers.kernels.distance import Rbf


def in_order(terms):
    """Add along the last axis, from left to right."""
    return np.add.accumulate(terms, axis=-1)[..., -1]


def gram(X, Z, kernel):
    if kernel == "poly":
        base = 0.1 * np.array([in_order(Z * x) for x in X]) + 1
        return base * base * base
    return np.vectorize(Rbf(gamma=0.1).from_distance2)([in_order((Z - x) * (Z - x)) for x in X])


def rows(count, width, classes=2, filled=0.4):
    rng = np.random.default_rng(count)
    X = rng.normal(size=(count, width)) * (rng.random((count, width)) < filled)
    return X, (X[:, :classes] + rng.normal(0, 0.1, (count, classes))).argmax(axis=1)


def naive_updates(K, y, epochs):
    sums, bias, updates = np.zeros(len(y)), 0.0, []
    for t, i in enumerate(list(range(len(y))) * epochs):
        if y[i] * (sums[i] + bias) <= 0:
            sums, bias = sums + y[i] * K[i], bias + y[i]
            updates.append((t, i))
    return updates


@pytest.mark.parametrize("kernel", ["poly", "rbf"])
@pytest.mark.parametrize(("count", "width", "new"), [(9, 1, 3), (30, 7, 8), (41, 18, 21), (30, 90, 32), (12, 430, 9)])
@pytest.mark.parametrize("filled", [0.25, 1])
def test_each_class_scores_as_a_naive_loop_does(either_way, kernel, count, width, new, filled):
    X, y = rows(count, max(3, width), 3, filled)
    X, Z = X[:, :width], rows(new, max(3, width))[0][:, :width]
    options = {"kernel": kernel, "gamma": 0.1, "degree": 3, "max_epochs": 2}
    last, vote = (pla_flow.fit("dual", X, y, returns=r, **options).model.decision_function(Z) for r in ("last", "vote"))
    K, with_new = gram(X, X, kernel), gram(X, Z, kernel)
    for index in range(3):
        signs = np.where(y == index, 1.0, -1.0)
        times, updated = map(list, zip(*naive_updates(K, signs, 2), strict=True))
        alpha = np.bincount(updated, signs[updated], count)
        assert last[:, index].tolist() == (in_order(with_new.T * alpha) + alpha.sum()).tolist()

        voters = zip(accumulate(with_new[updated] * signs[updated, None]), np.cumsum(signs[updated]), strict=True)
        verdicts = [np.where(sums + bias > 0, 1, -1) for sums, bias in voters]
        assert vote[:, index].tolist() == (np.diff([*times, 2 * count]) @ verdicts).tolist()


def test_many_wide_rows_get_the_updates_of_a_naive_loop():
    X, y = rows(1100, 32)
    signs = 2.0 * y - 1
    updated = [i for _, i in naive_updates(gram(X, X, "poly"), signs, 8)]
    fit = pla_flow.fit("dual", X, y, kernel="poly", gamma=0.1, degree=3, max_epochs=8)
    assert fit.epochs > 6 and fit.details["alpha"].tolist() == np.bincount(updated, minlength=1100).tolist()


@pytest.mark.parametrize("room", [1 << 28, 200_000], ids=["cached", "cache full"])
@pytest.mark.parametrize(
    ("trainer", "options"),
    [
        ("dual", {"kernel": "poly", "degree": 4, "order": "shuffle", "max_epochs": 50}),
        ("dual", {"kernel": "linear", "order": "shuffle", "max_epochs": 7, "returns": "average"}),
        ("voted", {"kernel": "laplacian", "order": "shuffle_once", "max_epochs": 2}),
        ("passive_aggressive", {"kernel": "rbf", "gamma": 0.05, "order": "shuffle", "max_epochs": 2}),
        ("dual", {"kernel": "poly", "early_stopping": True, "max_epochs": 3}),
    ],
)
def test_windows_change_nothing(monkeypatch, trainer, options, room):
    X, y = rows(1150, 33, 3)
    monkeypatch.setattr(cache, "CACHE_BYTES", room)
    fits = [pla_flow.fit(trainer, X, y, **options)]
    monkeypatch.setattr("pla_flow.online.dual.state._WINDOWS_FROM_ROWS", 10**9)
    fits.append(pla_flow.fit(trainer, X, y, **options))
    windowed, plain = ((f.updates, f.mistakes, f.stop, f.model.decision_function(X[:50]).tolist()) for f in fits)
    assert windowed == plain


def test_an_overflow_inside_a_window_is_refused():
    X, y = rows(1100, 32)
    X[700] = 1e200
    with pytest.raises(pla_flow.StepError, match=r"row 701.*overflowed"):
        pla_flow.fit("dual", X, y, kernel="poly")


def test_classes_share_kernel_values(monkeypatch):
    monkeypatch.setenv("PLAFLOW_JIT", "never")
    calls = []

    class Counted(DotKernel, name="counted"):
        def from_dot(self, dot):
            calls.append(dot)
            return (dot + 1) * (dot + 1)

    X, y = rows(40, 5, 4)
    fit = pla_flow.fit("dual", X, y, kernel=Counted, returns="vote", max_updates=30, max_epochs=4)
    alphas = np.array([part["details"]["alpha"] for part in fit.details["classes"]])
    support = np.count_nonzero(alphas.any(axis=0))
    assert support < np.count_nonzero(alphas) < fit.updates
    # Each class also checks its finished model on the training rows.
    assert len(calls) == (support + np.count_nonzero(alphas)) * 40
    calls.clear()
    fit.model.predict(X[:7])
    assert len(calls) == support * 7


def test_a_gap_is_not_hidden_by_a_zero():
    model = pla_flow.fit("dual", [[1.0, 0], [-1, 0]], [1, 0], kernel="poly").model.model
    assert np.isnan(model.decision_function(np.array([[1, np.nan], [1, 5]]))).tolist() == [True, False]


def test_a_model_that_has_scored_can_be_pickled():
    X, y = rows(40, 12, 3, 0.25)
    model = pla_flow.fit("dual", X, y, kernel="poly", max_epochs=2).model
    scores = model.decision_function(X)
    assert pickle.loads(pickle.dumps(model)).decision_function(X).tolist() == scores.tolist()
