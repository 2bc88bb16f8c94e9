"""A model with everything that leads up to it: columns, categories, transforms and class names."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pla_flow.core.arrays import Array, is_sparse, row_blocks
from pla_flow.core.dataset import Dataset
from pla_flow.core.errors import DataError, StepError, blame
from pla_flow.core.frames import as_dataset
from pla_flow.core.layout import Layout
from pla_flow.core.model import Model, hyperplane
from pla_flow.core.names import is_number
from pla_flow.core.stored import FittedTransform


@dataclass(frozen=True)
class Preparation:
    """The way from loaded rows to the numbers that a trainer sees, as learned from the training rows."""

    layout: Layout
    transforms: Sequence[FittedTransform] = ()

    def apply(self, data: Dataset) -> Dataset:
        data = self.layout.encode(data)
        for transform in self.transforms:
            data = transformed(data, transform)
        return data


class Predictor(Model):
    """Takes raw rows (an array, a sparse matrix or a DataFrame) and answers in the user's own labels."""

    model: Model
    preparation: Preparation
    classes: Sequence[Any]  # for two classes, the negative and then the positive
    loader: dict[str, Any] = field(default_factory=dict)  # how the training file was read

    def __repr__(self) -> str:
        return f"Predictor({self.model!r}, classes={self.classes!r})"

    @property
    def weights(self) -> Array:
        """The weights over the transformed features."""
        return self._hyperplane()[0]

    @property
    def bias(self) -> Any:
        return self._hyperplane()[1]

    def _hyperplane(self) -> tuple[Array, Any]:
        if plane := hyperplane(self.model):
            return plane
        raise AttributeError("this model is not a hyperplane, so it has no weights or bias")

    def classify(self, data: Dataset) -> tuple[Array, Array]:
        """Give each raw row's class index and its scores."""
        data = self.preparation.apply(data)
        require_finite(data, "Fill it in, or train with `transform: impute`.")
        return classify(self.model, data)

    def decision_function(self, X: Any) -> Array:
        return self.classify(as_dataset(X, like=self.preparation.layout))[1]

    def predict(self, X: Any) -> Array:
        indices = self.classify(as_dataset(X, like=self.preparation.layout))[0]
        return np.asarray(np.asarray(self.classes)[indices])


def label_values(class_names: Sequence[str]) -> list[Any]:
    """Give class names as numbers if they all are numbers."""
    if all(map(is_number, class_names)):
        return [int(name) if name.lstrip("-").isdigit() else float(name) for name in class_names]
    return list(class_names)


def transformed(data: Dataset, transform: FittedTransform) -> Dataset:
    with blame(f"the transform {type(transform).__name__}"):
        X, names = transform.apply(data.X), tuple(transform.names(data.feature_names))
    if (shape := getattr(X, "shape", None)) != (len(data), len(names)):
        raise StepError(
            f"{type(transform).__name__}.apply must return an array of {len(data)} rows and {len(names)} "
            f"columns, not {shape or type(X).__name__}. If it changes the columns, give it a method `names`."
        )
    return data.replace(X=X, feature_names=names)


def classify(model: Model, data: Dataset) -> tuple[Array, Array]:
    """Give each prepared row's class index and its scores: one a row for two classes, else one a class."""
    scores = np.asarray(data.map(model.decision_function), dtype=np.float64)
    if scores.shape[:1] != (len(data),) or scores.ndim > 2:
        raise StepError(
            f"{type(model).__name__}.decision_function must return one score for each of the "
            f"{len(data)} rows, or one column for each class, not the shape {scores.shape}"
        )
    if not np.isfinite(scores).all():
        raise overflow(data, int(np.argwhere(~np.isfinite(scores))[0, 0]))
    indices = np.maximum(model.decide(scores), 0)
    return indices, scores[:, 1] - scores[:, 0] if scores.shape[1:] == (2,) else scores


def overflow(data: Dataset, row: int) -> StepError:
    """The error for a row whose score is not finite."""
    return StepError(
        f"{data.place(row)}: the score overflowed or is not a number. "
        "Scale the features (`transform: standardize`) or lower `eta`."
    )


def require_finite(data: Dataset, way_out: str) -> None:
    """Refuse the first missing or infinite cell, by its place."""
    if (cell := _first_gap(data)) is not None:
        row, column = cell
        where = f"{data.place(row)}, column {data.feature_names[column]!r}"
        if np.isnan(data.part(np.array([row]))[0, column]):
            raise DataError(f"{where}: the value is missing (NaN). {way_out}")
        raise DataError(f"{where}: the value is infinite, or too large. Correct it or scale the features.")


def _first_gap(data: Dataset) -> tuple[int, int] | None:
    if is_sparse(X := data.storage):
        if (finite := np.isfinite(X.data)).all():
            return None
        at = finite.argmin()
        return int(np.searchsorted(X.indptr, at, side="right")) - 1, int(X.indices[at])
    for rows in row_blocks(len(data), data.width, 1 << 18):
        if not (finite := np.isfinite(data.part(rows))).all():
            row, column = np.argwhere(~finite)[0]
            return rows.start + int(row), int(column)
    return None
