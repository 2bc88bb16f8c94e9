"""Models: the interface, the hyperplane, and one-vs-rest."""

from typing import Any, ClassVar

import numpy as np

from pla_flow.core.arrays import Array, Matrix, is_sparse, row_blocks
from pla_flow.core.errors import DataError
from pla_flow.core.stored import Stored


class Model(Stored):
    """Scores rows: one number a row for two classes, or one column a class."""

    kind: ClassVar[str] = "model"

    def decision_function(self, X: Matrix) -> Array:
        raise NotImplementedError(f"{type(self).__name__} needs a method decision_function(self, X)")

    def decide(self, scores: Array) -> Array:
        """Turn scores into -1 and +1, or into class indices. Zero is negative unless `tie` says positive."""
        if scores.ndim == 2:
            return np.asarray(scores.argmax(axis=1))
        return np.where(scores >= 0 if getattr(self, "tie", None) == "positive" else scores > 0, 1, -1)

    def predict(self, X: Matrix) -> Array:
        return self.decide(self.decision_function(X))


class LinearModel(Model, name="linear"):
    """A hyperplane. With a row of weights and a bias for each class, the highest score wins."""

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
        X = X if is_sparse(X) else np.asarray(X)
        if X.ndim != 2 or X.shape[1] != self.weights.shape[-1]:
            raise DataError(f"the model takes rows of {self.weights.shape[-1]} features, not the shape {X.shape}")
        with np.errstate(over="ignore", invalid="ignore"):
            if self.weights.ndim == 1:
                return np.asarray(_sums_in_order(X, self.weights) + self.bias)
            return np.asarray(np.column_stack([_sums_in_order(X, row) for row in self.weights]) + self.bias)


class OneVsRest(Model, name="one_vs_rest"):
    """One two-class model for each class; the highest score wins."""

    models: list[Model]

    def decision_function(self, X: Matrix) -> Array:
        return np.column_stack([model.decision_function(X) for model in self.models])

    def through_json(self) -> "OneVsRest":
        return OneVsRest([model.through_json() for model in self.models])


def hyperplane(model: Model) -> tuple[Array, Any] | None:
    """Give a model's weights and bias if it has them: a row for each class when there are more than two."""
    if isinstance(model, OneVsRest):
        planes = [plane for part in model.models if (plane := hyperplane(part))]
        return (np.array([p[0] for p in planes]), np.array([p[1] for p in planes])) if planes else None
    weights, bias = getattr(model, "weights", None), getattr(model, "bias", None)
    if weights is None or bias is None:
        return None
    weights = np.asarray(weights)
    if weights.ndim == 2 and len(weights) == 2:
        return weights[1] - weights[0], float(bias[1] - bias[0])
    return weights, bias


def _sums_in_order(X: Matrix, weights: Array) -> Array:
    """Add each row's products from left to right. `X @ weights` adds in an order that depends on the CPU."""
    if is_sparse(X):
        X = X.tocsr()
        products = type(X)((X.data * weights[X.indices], X.indices, X.indptr), shape=X.shape)
        return np.asarray(products @ np.ones(len(weights)))
    sums = np.zeros(len(X))
    for rows in row_blocks(*X.shape):
        products = X[rows] * weights
        if len(products) > 32 * len(weights):
            total = sums[rows]
            for column in products.T:
                total += column
        else:
            sums[rows] += np.add.accumulate(products, axis=1, out=products)[:, -1]
    return sums
