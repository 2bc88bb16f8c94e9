"""The model of several classes that two-class models make together."""

import numpy as np

from pla_flow.components.model import LinearModel, Model, hyperplane_of
from pla_flow.data.arrays import Array, Matrix
from pla_flow.data.features import Features


class OneVsRest(Model, name="one_vs_rest"):
    """One two-class model for each class; the highest score wins."""

    models: list[Model]

    def decision_function(self, X: Matrix) -> Array:
        return np.column_stack([model.decision_function(X) for model in self.models])

    def score_features(self, features: Features) -> Array:
        return np.column_stack([model.score_features(features) for model in self.models])

    def as_linear(self) -> LinearModel | None:
        planes = [plane for model in self.models if (plane := hyperplane_of(model))]
        if len(planes) < len(self.models):
            return None
        return LinearModel(np.array([plane.weights for plane in planes]), np.array([plane.bias for plane in planes]))

    def through_json(self) -> "OneVsRest":
        return OneVsRest([model.through_json() for model in self.models])
