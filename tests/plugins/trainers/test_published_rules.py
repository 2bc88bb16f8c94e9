"""`mira`, `arow`, `ftrl` and `multiclass` against plain loops of their papers' formulas."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import pla_flow
from pla_flow.sklearn import Classifier
from support import result

IN_TURN = {"order": "cyclic", "max_epochs": 3}


def rows_of(classes, *, whole=False):
    rng = np.random.default_rng(classes)
    X = rng.normal(size=(50, 6)) * (rng.random((50, 6)) < 0.6)
    y = (X[:, :classes] + rng.normal(0, 0.5, (50, classes))).argmax(axis=1)
    return X.round() if whole else X, y


def visits(X, y):
    return list(zip(np.column_stack([X, np.ones(len(X))]), y, strict=True)) * 3


def arow(X, y, r):
    w, variances = np.zeros(X.shape[1] + 1), np.ones(X.shape[1] + 1)
    for x, label in visits(X, 2 * y - 1):
        if (s := label * (w @ x)) < 1:
            v = variances @ x**2
            w = w + (1 - s) * label * variances * x / (v + r)
            variances = variances - (variances * x) ** 2 / (v + r)
        yield w


def ftrl(X, y, alpha, beta, l1, l2):
    z, n = np.zeros((2, X.shape[1] + 1))

    def weights():
        return np.where(abs(z) <= l1, 0, -(z - np.sign(z) * l1) / ((beta + np.sqrt(n)) / alpha + l2))

    for x, label in visits(X, y):
        w = weights()
        g = (1 / (1 + math.exp(-w @ x)) - label) * x
        z += g - (np.sqrt(n + g * g) - np.sqrt(n)) / alpha * w
        n += g * g
        yield weights()


def against_rival(X, y, size, tie):
    """Give the weights after each visit, and the number of mistakes."""
    w, states, mistakes = np.zeros((y.max() + 1, X.shape[1] + 1)), [], 0
    for x, own in visits(X, y):
        scores = w @ x
        rival = np.where(np.arange(len(w)) == own, -np.inf, scores).argmax()
        if scores.argmax() != own or (tie == "mistake" and scores[rival] == scores[own]):
            step = size(scores[rival] - scores[own], x @ x)
            w[own] += step * x
            w[rival] -= step * x
            mistakes += 1
        states.append(w.copy())
    return states, mistakes


def assert_returns(name, X, y, options, states):
    for returns, expected in (("last", states[-1]), ("average", np.mean(states, axis=0))):
        fits = [pla_flow.fit(name, form(X), y, returns=returns, **IN_TURN, **options) for form in (np.array, csr_array)]
        dense, sparse = (np.append(fit.model.weights, np.expand_dims(fit.model.bias, -1), axis=-1) for fit in fits)
        assert dense == pytest.approx(expected, abs=1e-9) and np.array_equal(dense, sparse)
    return fits[0]


@pytest.mark.slow_except("interpreted")
@pytest.mark.parametrize(
    ("loop", "options"), [(arow, {"r": 0.7}), (ftrl, {"alpha": 0.4, "beta": 0.8, "l1": 0.3, "l2": 0.2})]
)
def test_a_two_class_rule_follows_its_paper(either_way, loop, options):
    X, y = rows_of(2)
    states = list(loop(X, y, **options))
    assert_returns(loop.__name__, X, y, options, states)
    scores = np.column_stack([X, np.ones(len(X))]) @ np.transpose(states)
    pocket, vote = (pla_flow.fit(loop.__name__, X, y, returns=how, **IN_TURN, **options) for how in ("pocket", "vote"))
    assert np.sum(pocket.model.predict(X) != y) == np.sum((scores > 0) != y[:, None], axis=0).min()
    assert vote.model.decision_function(X).tolist() == np.where(scores > 0, 1, -1).sum(axis=1).tolist()


@pytest.mark.slow_except("interpreted")
@pytest.mark.parametrize("tie", ["mistake", "first"])
def test_a_multiclass_rule_follows_its_paper(either_way, tie):
    X, y = rows_of(4, whole=True)
    states, mistakes = against_rival(X, y, lambda gap, norm2: 1, tie)
    assert assert_returns("multiclass", X, y, {"tie": tie}, states).mistakes == mistakes
    X, y = rows_of(4)
    states, mistakes = against_rival(X, y, lambda gap, norm2: min(0.2, (gap + 1) / (2 * norm2)), tie)
    assert assert_returns("mira", X, y, {"tie": tie, "C": 0.2}, states).mistakes == mistakes


@pytest.mark.slow_except("interpreted")
def test_arow_adds_up_categories_in_the_order_of_the_columns(either_way):
    X, y = rows_of(2)
    frame = pd.DataFrame(X, columns=list("abcdef")).assign(b=np.where(X[:, 1] > 0, "p", "q"))
    one_hot = np.column_stack([X[:, 0], X[:, 1] > 0, X[:, 1] <= 0, X[:, 2:]])
    coded, plain = (pla_flow.fit("arow", rows, y).model.weights for rows in (frame, one_hot))
    assert coded.tolist() == plain.tolist()


def test_a_large_l1_gives_exact_zeros():
    X, y = rows_of(2)
    weights = pla_flow.fit("ftrl", X, y, l1=6, **IN_TURN).model.weights
    expected = list(ftrl(X, y, 0.1, 1, 6, 1))[-1][:-1]
    assert np.array_equal(weights == 0, expected == 0) and 0 < np.count_nonzero(weights) < len(weights)


@pytest.mark.parametrize("name", ["arow", "ftrl"])
def test_batches_continue_with_each_features_state(name):
    X, y = rows_of(2)
    stream = Classifier(name)
    for rows in (slice(20), slice(20, None)):
        stream.partial_fit(X[rows], y[rows], classes=[0, 1])
    assert stream.coef_[0].tolist() == pla_flow.fit(name, X, y, order="cyclic", max_epochs=1).model.weights.tolist()


@pytest.mark.parametrize(
    ("name", "option"),
    [("arow", {"kernel": "rbf"}), ("ftrl", {"init": "ones"}), ("mira", {"returns": "vote"}), ("pla", {"tie": "first"})],
)
def test_an_option_that_makes_no_sense_is_refused_by_name(name, option):
    with pytest.raises(pla_flow.WorkflowError, match=next(iter(option))):
        pla_flow.fit(name, *rows_of(2), **option)


@pytest.mark.parametrize("name", ["arow", "ftrl"])
@pytest.mark.slow
def test_a1a(data, name):
    load = {"use": "libsvm", "path": str(data / "a1a")}
    assert result(load=load, test={"path": str(data / "a1a.t")}, train=name)["test"]["accuracy"] >= 0.84


@pytest.mark.slow
@pytest.mark.parametrize(
    ("train", "expected"),
    [({"use": "multiclass"}, (1743, 1885)), ({"use": "mira", "C": 1, "returns": "last"}, (1889, 1816))],
)
def test_one_epoch_of_the_mnist_test_digits(data, train, expected):
    images, labels = (str(data / "more" / f"t10k-{part}-ubyte.gz") for part in ("images-idx3", "labels-idx1"))
    train = train | {"tie": "first", "x0": 0, "order": "cyclic", "max_epochs": 1}
    found = result(load={"use": "idx", "path": images, "labels": labels}, train=train, report="metrics")
    assert (found["mistakes"], found["train"]["errors"]) == expected


def test_pegasos_never_turns_its_weights_round():
    fit = pla_flow.fit("pegasos", [[1], [-1]], [1, 0], l2=100, order="cyclic", max_epochs=50, x0=0)
    assert fit.model.weights.tolist() == [0.1]  # each visit shrinks them to 0, and the last adds 1/√100
