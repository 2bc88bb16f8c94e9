"""What the scikit-learn adapter tells scikit-learn about itself."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags

from pla_flow.sklearn import Classifier
from pla_flow_plugins.transforms.impute import Impute

FILLING = ["impute", ["impute", "standardize"], ["minmax", {"use": "impute", "flag": True}], [Impute], Impute()]


@pytest.mark.parametrize("steps", [*FILLING, (), None, "standardize", ["bins"], ["polynomial"]], ids=str)
def test_allow_nan_says_whether_a_missing_number_is_taken(steps):
    X = np.random.default_rng(0).normal(size=(30, 2))
    y = X[:, 0] > 0
    X[3, 1] = np.nan
    model = Classifier("pla", {"max_epochs": 2}, transform_steps=steps)
    assert get_tags(model).input_tags.allow_nan == (steps in FILLING)
    if steps in FILLING:
        assert len(model.fit(X, y).predict(X)) == 30
    else:
        with pytest.raises(ValueError, match=r"NaN|missing"):
            model.fit(X, y)


def test_get_params_has_each_option_that_is_set():
    model = Classifier("pla", {"max_epochs": 3}).set_params(options__eta=0.5)
    assert (model.get_params()["options__eta"], model.get_params()["options__max_epochs"]) == (0.5, 3)
    assert make_pipeline(model).get_params()["classifier__options__eta"] == 0.5
    assert (
        clone(model).options == Classifier().set_params(**model.get_params()).options == {"max_epochs": 3, "eta": 0.5}
    )
