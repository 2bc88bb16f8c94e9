"""Facts about a model's training that several reporters need."""

from typing import Any

import numpy as np

from pla_flow import Array, Fit, KeptModel, LinearModel, Matrix, Model
from pla_flow.toolkit import counted

THE_REST = "the rest"


def fits_of(kept: KeptModel) -> list[Fit[Model]]:
    """Return the one fit, or with one-vs-rest the fit of each class."""
    return list(kept.fit.parts) or [kept.fit]


def single_score(scores: Array) -> Array:
    """If each of two classes has its own score, return their difference."""
    return scores[:, 1] - scores[:, 0] if scores.shape[1:] == (2,) else scores


class _WithThreshold(Model):
    """Subtracts the threshold from each score, so that the boundary is at a score of 0, as for any other model."""

    model: Model
    threshold: float

    def decision_function(self, X: Matrix) -> Array:
        return single_score(np.asarray(self.model.decision_function(X))) - self.threshold

    def score_features(self, features: Any) -> Array:
        return single_score(np.asarray(self.model.score_features(features))) - self.threshold

    def as_linear(self) -> LinearModel | None:
        if not (linear := self.model.as_linear()):
            return None
        plane = linear.reduced()
        return LinearModel(plane.weights, plane.bias - self.threshold, "positive")

    def tie_is_positive(self) -> bool:
        return True


def returned_model(kept: KeptModel, against_rest: int | None = None) -> Model:
    """Return the model that predicts as the run does, or with `against_rest` the model of that one class."""
    if against_rest is not None:
        return kept.fit.parts[against_rest].model
    threshold = kept.decision.threshold
    return kept.fit.model if threshold is None else _WithThreshold(kept.fit.model, threshold)


def work_of(fit: Fit[Model]) -> str:
    return f"{counted(fit.updates, 'update')} in {counted(fit.epochs, 'epoch')}"


def ending_of(fit: Fit[Model]) -> str:
    return "converged" if fit.converged else "did not converge"
