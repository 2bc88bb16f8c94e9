"""The rows that pass from loaders through transforms to trainers and reporters."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from pla_flow.core.arrays import Array, Matrix, as_matrix, read_only, row_blocks
from pla_flow.core.errors import DataError

if TYPE_CHECKING:
    from pla_flow.core.model import Model


@dataclass(frozen=True)
class Source:
    """Where a dataset came from and how it was read, for messages and `inspect`."""

    name: str = "the data"
    unit: str = "row"  # what Dataset.rows counts
    label: str | None = None
    columns: tuple[str, ...] = ()  # every column of a table, used or not
    named: bool = False  # whether the file itself names its columns
    ignored: Mapping[str, str] = field(default_factory=dict)  # column -> why it was left out
    read_as: Mapping[str, Any] = field(default_factory=dict)  # the options that the loader worked out
    notes: tuple[str, ...] = ()
    memory: Mapping[str, Any] = field(default_factory=dict)  # saved with the model, and given back in Layout


class Dataset:
    """Read-only feature rows and their labels.

    A loader gives `y` as the labels themselves or, with `class_names`, as indices into them. A missing
    cell is NaN. A text column holds indices into `categories[its name]`. A trainer gets finite numbers,
    and `y` as -1 and +1, or as class indices if it is multiclass.
    """

    storage: Matrix  # the matrix that holds the rows, perhaps among others
    picks: Array | None  # which rows of `storage` are ours, ascending; None for all
    y: Array
    labelled: bool
    class_names: tuple[str, ...]
    row_weights: Array | None
    boundary: Model | None  # the true boundary, where a generator knows it
    categories: Mapping[str, tuple[str, ...]]
    source: Source

    def __init__(
        self,
        X: Any,
        y: Any = None,
        *,
        feature_names: Sequence[str] | None = None,
        class_names: Sequence[str] = (),
        rows: Any = None,
        row_weights: Any = None,
        boundary: Model | None = None,
        categories: Mapping[str, Sequence[str]] | None = None,
        source: Source | None = None,
    ) -> None:
        storage = as_matrix(X)
        count, width = storage.shape
        vars(self).update(
            storage=storage,
            picks=None,
            y=np.zeros(0, np.int64) if y is None else _one_per_row(y, count, "labels"),
            labelled=y is not None,
            class_names=tuple(class_names),
            row_weights=None if row_weights is None else _one_per_row(row_weights, count, "weights", float),
            boundary=boundary,
            categories={name: tuple(values) for name, values in (categories or {}).items()},
            source=source or Source(),
        )
        if rows is not None:
            vars(self)["rows"] = _one_per_row(rows, count, "row numbers")
        if feature_names is not None:
            vars(self)["feature_names"] = names = tuple(map(str, feature_names))
            if len(set(names)) != width or len(names) != width:
                raise DataError(f"{width} features need {width} different names, not {len(set(names))}")

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a Dataset is read-only: use data.replace({name}=...)")

    def __len__(self) -> int:
        return int(self.storage.shape[0]) if self.picks is None else len(self.picks)

    def __repr__(self) -> str:
        return f"<Dataset: {len(self):,} rows, {self.width:,} features, classes {self.class_names}>"

    @property
    def width(self) -> int:
        return int(self.storage.shape[1])

    @cached_property
    def X(self) -> Matrix:
        """The feature rows. Part of a memory-mapped file is copied here; `part` and `map` copy less."""
        return self.storage if self.picks is None else read_only(np.asarray(self.storage[self.picks]))

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(f"c{position}" for position in range(self.width))

    @cached_property
    def rows(self) -> Array:
        """Each row's number in its source, from 1: for a text file, its line."""
        return read_only(self.positions + 1)

    @cached_property
    def positions(self) -> Array:
        """Each row's position in the loaded data, from 0."""
        return read_only(np.arange(len(self)))

    def place(self, row: int) -> str:
        """Name one row for a message."""
        return f"{self.source.name}, {self.source.unit} {self.rows[row]}"

    def part(self, rows: slice | Array) -> Matrix:
        """Give the features of some rows."""
        X, rows = self.storage, rows if self.picks is None else self.picks[rows]
        if not isinstance(rows, slice) and isinstance(X, np.ndarray) and X.flags.c_contiguous and X.flags.aligned:
            return np.asarray(X).take(rows, axis=0)  # several times quicker than indexing
        return X[rows]

    def map(self, function: Callable[[Matrix], Array]) -> Array:
        """Give `function(X)` for a function that answers row by row, without copying mapped data whole."""
        if not isinstance(self.storage, np.memmap):
            return function(self.storage)
        return np.concatenate([function(self.part(rows)) for rows in row_blocks(len(self), self.width, 1 << 21)])

    def replace(self, **changes: Any) -> Dataset:
        """Give a dataset with some attributes changed. `X` replaces the features."""
        other = object.__new__(Dataset)
        vars(other).update(vars(self))
        if "X" in changes:
            vars(other).pop("X", None)
            changes |= {"storage": as_matrix(changes.pop("X")), "picks": None}
        if "y" in changes:
            changes["y"] = read_only(changes["y"])
        vars(other).update(changes)
        return other

    def take(self, rows: Array) -> Dataset:
        """Give the rows at these ascending positions. Memory-mapped features stay where they are."""
        other = self.replace(
            y=self.y[rows] if self.labelled else self.y,
            rows=self.rows[rows],
            positions=self.positions[rows],
            row_weights=None if self.row_weights is None else read_only(self.row_weights[rows]),
        )
        if not isinstance(self.storage, np.memmap):
            return other.replace(X=self.part(rows))
        vars(other).pop("X", None)
        return other.replace(picks=rows if self.picks is None else self.picks[rows])

    def against_rest(self, index: int) -> Dataset:
        """Turn class indices into +1 for one class and -1 for the others."""
        name = self.class_names[index]
        names = self.class_names if len(self.class_names) == 2 else (f"not {name}", name)
        signs = (self.y == index).view(np.int8) * 2 - 1
        return self.replace(y=signs.astype(np.int64), class_names=names)


def _one_per_row(values: Any, count: int, what: str, dtype: type | None = None) -> Array:
    array: Array = np.asarray(values, dtype=dtype)
    if array.shape != (count,):
        raise DataError(f"{count:,} rows need a flat list of {count:,} {what}, but its shape is {array.shape}")
    return read_only(array)
