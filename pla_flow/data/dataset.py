"""Rows of numbers with their labels, as plugins give and get them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from pla_flow.data.arrays import Array, Matrix, dense, read_only
from pla_flow.data.features import Features, Selection, features_of
from pla_flow.data.frames import framed, is_arrow_table, is_frame
from pla_flow.data.rows import Boundary, RowInfo, Source
from pla_flow.errors import DataError
from pla_flow.text.names import default_names


class Dataset:
    """Read-only feature rows and their labels.

    A loader gives `y` as the labels themselves or, with `class_names`, as indices into them. A missing
    cell is NaN. A text column holds indices into `categories[its name]`.

    >>> data = Dataset([[1.5, 0], [2.5, 1]], ["no", "yes"], feature_names=["hours", "breaks"])
    >>> data.X.shape, data.feature_names
    ((2, 2), ('hours', 'breaks'))
    """

    features: Features
    feature_names: tuple[str, ...]
    y: Array
    class_names: tuple[str, ...]
    info: RowInfo
    categories: Mapping[str, tuple[str, ...]] = {}
    gives_sparse = False  # whether `X` may be sparse though the data did not come so

    def __init__(
        self,
        X: Any,
        y: Any = None,
        *,
        feature_names: Sequence[str] | None = None,
        class_names: Sequence[str] = (),
        rows: Any = None,
        row_weights: Any = None,
        boundary: Boundary = None,
        categories: Mapping[str, Sequence[str]] | None = None,
        source: Source | None = None,
    ) -> None:
        if feature_names is None and (is_frame(X) or is_arrow_table(X)):
            X = framed(X)
            feature_names = list(X.columns) if X.columns.is_unique and X.columns.inferred_type == "string" else None
        features = features_of(X)
        count, width = features.shape
        numbers = None if rows is None else _one_per_row(rows, count, "row numbers")
        weights = None if row_weights is None else _one_per_row(row_weights, count, "weights", float)
        vars(self).update(
            features=features,
            feature_names=_names(feature_names, width),
            y=np.zeros(0, np.int64) if y is None else _one_per_row(y, count, "labels"),
            class_names=tuple(class_names),
            info=RowInfo(count, source or Source(), numbers, weights, boundary),
            categories={name: tuple(values) for name, values in (categories or {}).items()},
        )

    @classmethod
    def of(
        cls, features: Features, feature_names: tuple[str, ...], y: Array, class_names: tuple[str, ...], info: RowInfo
    ) -> Self:
        """Put parts together that are already checked."""
        data = object.__new__(cls)
        vars(data).update(
            features=features, feature_names=feature_names, y=read_only(y), class_names=class_names, info=info
        )
        return data

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a Dataset is read-only, so `{name}` cannot be set. Use a variable of your own.")

    def __len__(self) -> int:
        return self.info.count

    def __repr__(self) -> str:
        return f"<Dataset: {len(self):,} rows, {self.width:,} features, classes {self.class_names}>"

    @cached_property
    def X(self) -> Matrix:
        """The feature rows as one matrix. `part` and `map` need less memory."""
        return self.features.compact() if self.gives_sparse else self.features.whole()

    @cached_property
    def number_places(self) -> Array:
        """The features that are neither one-hot coded nor words."""
        return self.features.number_places

    @property
    def width(self) -> int:
        return len(self.feature_names)

    @property
    def rows(self) -> Array:
        return self.info.numbers

    @property
    def positions(self) -> Array:
        return self.info.positions

    @property
    def row_weights(self) -> Array | None:
        return self.info.weights

    @property
    def boundary(self) -> Boundary:
        return self.info.boundary

    @property
    def source(self) -> Source:
        return self.info.source

    def part(self, rows: Selection) -> Matrix:
        """Give the features of some rows."""
        return self.features.part(rows)

    def map(self, function: Callable[[Matrix], Array]) -> Array:
        """Give `function(X)` for a function that answers row by row, without building X whole."""
        return self.features.map(function)

    def take(self, rows: Selection) -> Self:
        """Give the rows at these ascending positions. Memory-mapped features stay where they are."""
        y = self.y[rows] if len(self.y) else self.y
        other = self.of(self.features.take(rows), self.feature_names, y, self.class_names, self.info.take(rows))
        vars(other)["categories"] = self.categories
        return other

    def densified(self) -> Self:
        return self.of(features_of(dense(self.X)), self.feature_names, self.y, self.class_names, self.info)

    def as_compact(self) -> Self:
        """Give the same rows, with an `X` that is sparse if they have one-hot columns."""
        other = self.of(self.features, self.feature_names, self.y, self.class_names, self.info)
        vars(other)["gives_sparse"] = True
        return other


class ClassDataset(Dataset):
    """Its `y` holds class indices. Transforms, reporters and multiclass trainers get this."""

    def against_rest(self, index: int) -> Dataset:
        """Give the rows as a two-class trainer gets them: `y` is +1 for this class, and -1 for the others."""
        name = self.class_names[index]
        names = self.class_names if len(self.class_names) == 2 else (f"not {name}", name)
        signs = (self.y == index).view(np.int8) * 2 - 1
        return Dataset.of(self.features, self.feature_names, signs.astype(np.int64), names, self.info)


def _one_per_row(values: Any, count: int, what: str, dtype: type | None = None) -> Array:
    array: Array = np.asarray(values, dtype=dtype)
    if array.shape != (count,):
        raise DataError(f"{count:,} rows need a flat list of {count:,} {what}, but its shape is {array.shape}")
    return read_only(array)


def _names(given: Sequence[str] | None, width: int) -> tuple[str, ...]:
    if given is None:
        return default_names(width)
    names = tuple(map(str, given))
    if len(set(names)) != width or len(names) != width:
        raise DataError(f"{width} features need {width} different names, not {len(set(names))}")
    return names
