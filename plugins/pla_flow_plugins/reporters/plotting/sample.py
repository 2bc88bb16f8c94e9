"""The rows that a picture shows: all of them, or a random sample if there are too many."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pla_flow import Array, Dataset, KeptModel, Matrix, Model, Table, dense, is_sparse
from pla_flow_plugins.reporters.fits import THE_REST
from pla_flow_plugins.reporters.plotting.labels import paragraph
from pla_flow_plugins.reporters.plotting.palette import GREY, colour_of, marker_of

MOST_POINTS = 2000
_MOST_CELLS = 4_000_000
FIRST_REPEAT = "This is the first repeat."


class SamplePoints(NamedTuple):
    X: Matrix  # as the trainer saw them
    raw: Matrix  # before the transforms if those values can be drawn, otherwise X
    y: Array  # class indices
    held_out: Array
    rows: Array  # positions among the training or the test rows


class PlotSample:
    """With `against_rest`, there are two classes: that class and the rest. The `ringed` rows are always shown."""

    def __init__(
        self,
        kept: KeptModel,
        *,
        with_test: bool = False,
        against_rest: int | None = None,
        ringed: tuple[int, ...] = (),
        most: int = MOST_POINTS,
    ) -> None:
        self.kept = kept
        self.against_rest = against_rest
        names = kept.train.class_names
        self.class_names = names if against_rest is None else (THE_REST, names[against_rest])

        test = kept.test if with_test and kept.raw_test else None
        self.total = len(kept.train) + (len(test) if test else 0)
        if not kept.train.features.sparse:
            most = min(most, max(300, _MOST_CELLS // kept.train.width))
        training_rows = _sample(self.labels(kept.train), most / self.total, ringed)
        parts = [(kept.train, kept.raw_train, training_rows)]
        if test and kept.raw_test:
            parts.append((test, kept.raw_test, _sample(self.labels(test), most / self.total)))

        raw = self._raw_numbers(table.take(rows) for _, table, rows in parts)
        self.in_raw_space = raw is not None
        X = _stacked([data.part(rows) for data, _, rows in parts])
        y = np.concatenate([self.labels(data)[rows] for data, _, rows in parts])
        held_out = np.arange(len(y)) >= len(training_rows)
        self.points = SamplePoints(
            X, X if raw is None else raw, y, held_out, np.concatenate([rows for *_, rows in parts])
        )

    def _raw_numbers(self, tables: Iterable[Table]) -> Array | None:
        """Return the rows before the transforms, if they are one or two numbers and none is missing."""
        schema = self.kept.preparation.schema
        if len(schema.features) > 2 or schema.categories or schema.texts or schema.dates:
            return None
        raw = np.vstack([dense(schema.align(table).numbers.whole()) for table in tables])
        return raw if np.isfinite(raw).all() else None

    @property
    def needs_projection(self) -> bool:
        """More than two features need a projection. So do rows with gaps, which have a score but no coordinates."""
        return not self.in_raw_space and (self.kept.train.width > 2 or self.filled is not self.points.X)

    @cached_property
    def filled(self) -> Matrix:
        """The points, with each gap at its column's mean. In sparse data, a gap is 0."""
        X = self.points.X
        if not (gaps := np.isnan(X.data if is_sparse(X) else X)).any():
            return X
        if is_sparse(X):
            return type(X)((np.nan_to_num(X.data), X.indices, X.indptr), shape=X.shape)
        return np.where(gaps, np.nansum(X, axis=0) / np.maximum((~gaps).sum(axis=0), 1), X)

    def labels(self, data: Dataset) -> Array:
        return data.y if self.against_rest is None else (data.y == self.against_rest).astype(int)

    def colour_of(self, index: int) -> str:
        """A class keeps its own colour against the rest, and the rest are grey."""
        if self.against_rest is None:
            return colour_of(index)
        return colour_of(self.against_rest) if index else GREY

    def marker_of(self, index: int) -> str:
        if self.against_rest is None:
            return marker_of(index)
        return marker_of(self.against_rest) if index else "."

    def errors(self, model: Model, data: Dataset) -> int:
        """Count a model's errors on all the rows, including those that are not shown."""
        return int(np.count_nonzero(self.kept.classify(data, model)[0] != self.labels(data)))

    def position_of(self, training_row: int) -> int:
        return int(np.argmax(self.points.rows == training_row))

    @property
    def note(self) -> str:
        notes = []
        if (shown := len(self.points.y)) < self.total:
            notes.append(f"{shown:,} of {self.total:,} rows are shown. Errors are counted on all rows.")
        if any(result["fold"] is not None for result in self.kept.results):
            notes.append("This model was trained on all rows, not on one of the folds.")
        if self.kept.repeats > 1:
            notes.append(FIRST_REPEAT)
        return paragraph(notes)

    @cached_property
    def spread(self) -> tuple[Array, Array]:
        """The two directions in which the rows spread most, by power iteration."""
        X = self.filled / (abs(self.filled).max() or 1)
        mean = np.ravel(X.mean(axis=0))
        directions = np.random.default_rng(0).standard_normal((X.shape[1], 2))
        for _ in range(12):
            along = X @ directions - mean @ directions
            directions = np.linalg.qr(X.T @ along)[0]
        return directions[:, 0], directions[:, -1]


def _sample(y: Array, share: float, required: tuple[int, ...] = ()) -> Array:
    """Choose a random share of the rows. Add the required rows, and a few rows of each rare class."""
    if share >= 1:
        return np.arange(len(y))
    rows = np.random.default_rng(0).choice(len(y), max(1, int(share * len(y))), replace=False)
    sizes = np.bincount(y)
    scarce = np.flatnonzero(np.bincount(y[rows], minlength=len(sizes)) < np.minimum(sizes, 3))
    of_scarce = [np.flatnonzero(y == label)[:3] for label in scarce]
    return np.union1d(np.concatenate([rows, *of_scarce]), np.array(required, int))


def _stacked(parts: list[Matrix]) -> Matrix:
    if not all(map(is_sparse, parts)):
        return np.vstack([dense(part) for part in parts])
    from scipy.sparse import vstack

    return vstack(parts, format="csr")
