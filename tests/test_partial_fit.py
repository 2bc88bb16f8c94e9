"""Training in batches gives nearly the same model, whatever their size."""

import numpy as np
import pandas as pd
import pytest

from pla_flow.sklearn import Classifier

rng = np.random.default_rng(0)
X = rng.normal(size=(1000, 2))
Y = (rng.random(1000) < 1 / (1 + np.exp(-X @ [2, -1]))).astype(int)


def in_batches(size, **options):
    model = Classifier("logistic", {"order": "cyclic", **options})  # a shuffle would differ with the size
    for start in range(0, len(X), size):
        model.partial_fit(X[start : start + size], Y[start : start + size], classes=[0, 1])
    return model


@pytest.mark.parametrize("size", [10, 1])
def test_the_size_of_the_batches_hardly_changes_logistic(size):
    whole, batched = in_batches(1000), in_batches(size)
    assert batched.coef_ == pytest.approx(whole.coef_, rel=0.1)
    assert np.abs(batched.predict_proba(X) - whole.predict_proba(X)).mean() < 0.02


def test_without_a_penalty_the_size_of_the_batches_changes_nothing():
    assert in_batches(10, l2=0).coef_.tolist() == in_batches(1000, l2=0).coef_.tolist()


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
