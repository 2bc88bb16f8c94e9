"""Training in batches gives the same model, whatever their size."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from pla_flow.sklearn import Classifier

rng = np.random.default_rng(0)
X = rng.normal(size=(1000, 2))
Y = (rng.random(1000) < 1 / (1 + np.exp(-X @ [2, -1]))).astype(int)


def in_batches(size, X, y, **options):
    model = Classifier("logistic", options)
    for start in range(0, len(y), size):
        model.partial_fit(X[start : start + size], y[start : start + size], classes=np.unique(y))
    return np.column_stack([model.coef_, model.intercept_])


FLAGS = (X[:150] > 0.5).astype(float)  # many zeros, and equal rows side by side


@pytest.mark.slow_except("flags", "frame")
@pytest.mark.parametrize(
    ("rows", "y", "options"),
    [
        (X, Y, {}),
        (FLAGS, Y[:150], {"order": "cyclic", "l2": 5}),
        (csr_array(FLAGS), Y[:150] + Y[150:300], {}),
        (pd.DataFrame(FLAGS, columns=["a", "b"]), Y[:150], {"returns": "last"}),
    ],
    ids=["numbers", "flags", "sparse, three classes", "frame"],
)
def test_the_size_of_the_batches_does_not_change_logistic(rows, y, options):
    whole = in_batches(len(y), rows, y, **options)
    for size in (10, 1):
        assert in_batches(size, rows, y, **options) == pytest.approx(whole, rel=1e-12)


def test_a_stream_shares_the_penalty_among_the_rows_so_far(either_way):
    w, squares, counts = np.zeros((3, 3))
    for row, label in zip(np.column_stack([FLAGS, np.ones(150)]), 2 * Y[:150] - 1, strict=True):
        counts += row != 0
        slope = label / (1 + np.exp(label * row @ w)) * row - (row != 0) * [1, 1, 0] * w / np.maximum(1, counts)
        squares += slope**2
        w += 0.3 * slope / np.sqrt(squares + 1e-12)
    assert in_batches(40, FLAGS, Y[:150], returns="last")[0] == pytest.approx(w)


def test_a_later_batch_of_weight_0_is_passed_over():
    weights = np.arange(1, 31) % 3
    whole, stepwise = Classifier("logistic").partial_fit(X[:30], Y[:30], [0, 1], weights), Classifier("logistic")
    for row in range(30):
        stepwise.partial_fit(X[[row]], Y[[row]], [0, 1], weights[[row]])
    assert stepwise.coef_.tolist() == whole.coef_.tolist()


def test_one_table_given_again_makes_the_epochs_of_a_fit():
    model = Classifier("logistic")
    for _ in range(3):
        model.partial_fit(X, Y, classes=[0, 1])
    assert model.coef_.tolist() == Classifier("logistic", {"max_epochs": 3}).fit(X, Y).coef_.tolist()


def test_a_category_that_the_first_batch_lacked_is_refused():
    rows = pd.DataFrame({"city": ["Bonn", "Graz", "Oslo"] * 20, "x": X[:60, 0]})
    y = (rows.city == "Oslo").to_numpy(int)
    is_early = (rows.city != "Oslo").to_numpy()
    model = Classifier("logistic").partial_fit(rows[is_early], y[is_early], classes=[0, 1])
    before = model.decision_function(rows[is_early]).tolist()
    with pytest.raises(ValueError, match=r"column 'city' has 'Oslo'.*first batch that has every category"):
        model.partial_fit(rows, y)
    assert model.decision_function(rows[is_early]).tolist() == before

    model = Classifier("logistic").partial_fit(rows[:6], y[:6], classes=[0, 1])
    for start in range(6, 60, 2):
        model.partial_fit(rows[start : start + 2], y[start : start + 2])
    assert model.predict(rows).tolist() == y.tolist()


def test_class_weight_is_refused():
    with pytest.raises(ValueError, match="sample_weight"):
        Classifier("logistic", {"class_weight": "balanced"}).partial_fit(X, Y, classes=[0, 1])
