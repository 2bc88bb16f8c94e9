"""What a trainer learns: the interface, and the hyperplane."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from pla_flow.components.stored import Stored
from pla_flow.data.arrays import Array, Matrix
from pla_flow.data.dataset import Dataset
from pla_flow.data.features import Features, features_of
from pla_flow.errors import DataError, StepError


class Explanation(NamedTuple):
    parts: list[tuple[str, list[list[str]]]]  # some sentences, and a table whose first row is its heading
    data: dict[str, Any]  # for --json


class Model(Stored):
    """Scores rows. With two classes a row gets one score, and with more it gets one score for each class."""

    kind: ClassVar[str] = "model"
    takes_gaps: ClassVar[bool] = False  # True if it can score a missing number, which is NaN
    needs_sequences: ClassVar[bool] = False  # True if a row's label depends on the other rows of its sequence

    def decision_function(self, X: Matrix) -> Array:
        raise NotImplementedError(f"{type(self).__name__} needs a method decision_function(self, X)")

    def score_features(self, features: Features) -> Array:
        """Score stored rows. Override it if the model can do that without first making them a matrix."""
        return features.map(self.decision_function)

    def score_with(self, others: Sequence[Model], features: Features) -> Array:
        """Give a column of scores for this model and for each of the others. Override it if they can share work."""
        return np.column_stack([model.score_features(features) for model in (self, *others)])

    def label_sequences(self, data: Dataset) -> tuple[Array, Array]:
        """For a model that `needs_sequences`: give each row's class index, and its score for each class."""
        raise NotImplementedError(f"{type(self).__name__} needs a method label_sequences(self, data)")

    def explanation(self, features: Sequence[str], classes: Sequence[str], only: str | None) -> Explanation | None:
        """Say what `explain` shows, if the model is not a sum over columns. `only` is the one class to show."""
        return None

    def as_linear(self) -> LinearModel | None:
        """Give the hyperplanes that score as this model does, if there are any."""
        return None

    def constant_term(self) -> Any:
        """Give the bias, or one for each class, if the model has one."""
        return linear.bias if (linear := self.as_linear()) else None

    def tie_is_positive(self) -> bool:
        """Whether a score of exactly 0 predicts the positive class."""
        return False

    def decide(self, scores: Array) -> Array:
        """Turn scores into -1 and +1, or into class indices."""
        if scores.ndim == 2:
            return np.asarray(scores.argmax(axis=1))
        return np.where(scores >= 0 if self.tie_is_positive() else scores > 0, 1, -1)

    def predict(self, X: Matrix) -> Array:
        return self.decide(self.decision_function(X))


class LinearModel(Model, name="linear"):
    """A hyperplane. With a row of weights and a bias for each class, the highest score wins.

    >>> LinearModel([1, 7], bias=-16).decision_function(np.array([[1.0, 4.0], [0.0, 1.0]])).tolist()
    [13.0, -9.0]
    """

    weights: Array
    bias: Any = 0.0
    tie: str = "negative"

    def __post_init__(self) -> None:
        self.weights = np.array(self.weights, dtype=np.float64)
        if self.weights.ndim == 1:
            self.bias = float(self.bias)
        else:
            self.bias = np.zeros(len(self.weights)) + self.bias

    def decision_function(self, X: Matrix) -> Array:
        return self.score_features(features_of(X))

    def score_features(self, features: Features) -> Array:
        if features.shape[1] != self.weights.shape[-1]:
            raise DataError(f"the model takes rows of {self.weights.shape[-1]} features, not {features.shape[1]}")
        with np.errstate(over="ignore", invalid="ignore"):
            if self.weights.ndim == 1:
                return np.asarray(features.dot(self.weights) + self.bias)
            return np.asarray(np.column_stack([features.dot(row) for row in self.weights]) + self.bias)

    def as_linear(self) -> LinearModel:
        return self

    def tie_is_positive(self) -> bool:
        return self.tie == "positive"

    def reduced(self) -> LinearModel:
        """If two classes each have their own weights, give the one hyperplane between them."""
        if self.weights.ndim == 2 and len(self.weights) == 2:
            return LinearModel(self.weights[1] - self.weights[0], self.bias[1] - self.bias[0])
        return self


def hyperplane_of(model: Model) -> LinearModel | None:
    """Give the weights that results show: one vector for two classes, else one for each class."""
    return linear.reduced() if (linear := model.as_linear()) else None


def classify(model: Model, data: Dataset) -> tuple[Array, Array]:
    """Give each prepared row's class index and its scores: one score with two classes, else one for each class."""
    if model.needs_sequences:
        chosen, scores = model.label_sequences(data)
    else:
        chosen, scores = None, np.asarray(model.score_features(data.features), dtype=np.float64)
    if scores.shape[:1] != (len(data),) or scores.ndim > 2:
        raise StepError(
            f"{type(model).__name__}.decision_function must return one score for each of the "
            f"{len(data)} rows, or one column for each class, not the shape {scores.shape}"
        )
    if not np.isfinite(scores).all():
        raise overflow(data, int(np.argwhere(~np.isfinite(scores))[0, 0]))
    indices = np.maximum(model.decide(scores), 0) if chosen is None else chosen
    return indices, scores[:, 1] - scores[:, 0] if scores.shape[1:] == (2,) else scores


def overflow(data: Dataset, row: int) -> StepError:
    """The error for a row whose score is not finite."""
    return StepError(
        f"{data.info.place(row)}: the score overflowed or is not a number. "
        "Scale the features (`transform: standardize`) or lower the step size."
    )
