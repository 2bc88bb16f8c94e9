"""The adapter's `coef_` and `feature_importances_` line up with the columns of X."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectFromModel

from pla_flow.sklearn import Classifier

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "id": np.arange(200) + 1,
        "signal": RNG.normal(size=200),
        "noise": RNG.normal(size=200),
        "c": RNG.choice(["a", "b"], 200),
    }
)
NUMBERS = FRAME[["id", "signal", "noise"]]
Y = FRAME["signal"] > 0


@pytest.mark.parametrize("X", [FRAME, NUMBERS])
@pytest.mark.parametrize("steps", [(), "standardize", "bins"])
def test_selection_keeps_the_column_with_the_signal(X, steps):
    selector = SelectFromModel(Classifier("logistic", transform_steps=steps)).fit(X, Y)
    assert selector.get_feature_names_out().tolist() == ["signal"]


@pytest.mark.parametrize("X", [NUMBERS, NUMBERS.to_numpy()])
@pytest.mark.parametrize("steps", [(), ["impute", "standardize"]])
def test_coef_is_in_the_order_of_the_input_with_0_for_a_column_left_out(X, steps):
    model = Classifier("logistic", load={"features": [2, 1]}, transform_steps=steps).fit(X, Y)
    noise, signal = model.fit_.model.weights
    assert model.coef_.tolist() == [[0, signal, noise]]
    assert model.feature_importances_.argsort().tolist() == [0, 2, 1]


@pytest.mark.parametrize(("X", "steps"), [(FRAME, ()), (FRAME, "minmax"), (NUMBERS, "bins"), (NUMBERS, "polynomial")])
def test_coef_is_absent_when_the_features_are_not_the_columns(X, steps):
    model = Classifier("logistic", transform_steps=steps).fit(X, Y)
    assert not hasattr(model, "coef_")
    assert hasattr(model, "feature_importances_") == (steps != "polynomial")
