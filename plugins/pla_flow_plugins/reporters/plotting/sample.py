"""The rows that a picture shows: all of them, or a sample that stands for them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pla_flow import Array, Dataset, KeptModel, Matrix, Model, Table, dense, is_sparse
from pla_flow_plugins.reporters.fits import THE_REST
from pla_flow_plugins.reporters.plotting.labels import paragraph

MOST_POINTS = 2000
_MOST_CELLS = 4_000_000
FIRST_REPEAT = "This is the first repeat."


@dataclass(frozen=True)
class Points:
    X: Matrix  # as the trainer saw them
    raw: Matrix
    y: Array  # class indices
    held_out: Array
    rows: Array  # positions among the training or the test rows


@dataclass(frozen=True)
class _Part:
    """The training or the test rows, and which of them are shown."""

    data: Dataset
    raw: Table
    rows: Array
    held_out: bool


class PlotSample:
    """With `against_rest`, the classes are that one and all others. The `ringed` training rows are always in it."""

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
        share = most / self.total
        parts = [_Part(kept.train, kept.raw_train, _sample(self.labels(kept.train), share, ringed), held_out=False)]
        if test and kept.raw_test:
            parts.append(_Part(test, kept.raw_test, _sample(self.labels(test), share), held_out=True))

        raw = self._raw_numbers(parts)
        self.in_raw_space = raw is not None
        X = _stacked([part.data.part(part.rows) for part in parts])
        self.points = Points(
            X=X,
            raw=X if raw is None else raw,
            y=np.concatenate([self.labels(part.data)[part.rows] for part in parts]),
            held_out=np.concatenate([np.full(len(part.rows), part.held_out) for part in parts]),
            rows=np.concatenate([part.rows for part in parts]),
        )

    def _raw_numbers(self, parts: list[_Part]) -> Array | None:
        """Give the rows before any transform, if they can be drawn as they are."""
        schema = self.kept.preparation.schema
        if len(schema.features) > 2 or schema.categories or schema.texts:
            return None
        raw = np.vstack([dense(schema.align(part.raw.take(part.rows)).numbers.whole()) for part in parts])
        return raw if np.isfinite(raw).all() else None  # an imputed row has no place among the raw ones

    @property
    def needs_projection(self) -> bool:
        return not self.in_raw_space and self.kept.train.width > 2

    def labels(self, data: Dataset) -> Array:
        return data.y if self.against_rest is None else (data.y == self.against_rest).astype(int)

    def errors(self, model: Model, data: Dataset) -> int:
        """Count a model's errors on all the rows, shown or not."""
        return int(np.count_nonzero(self.kept.classify(data, model)[0] != self.labels(data)))

    def position_of(self, training_row: int) -> int:
        return int(np.argmax(self.points.rows == training_row))

    @property
    def note(self) -> str:
        notes = []
        if (shown := len(self.points.y)) < self.total:
            notes.append(f"{shown:,} of {self.total:,} rows are shown; errors are counted on all.")
        if any(result["fold"] is not None for result in self.kept.results):
            notes.append("This is the fit on all rows, and not one of the folds.")
        if self.kept.repeats > 1:
            notes.append(FIRST_REPEAT)
        return paragraph(notes)

    @cached_property
    def spread(self) -> tuple[Array, Array]:
        """The two directions in which the rows spread most, by power iteration."""
        X = self.points.X / (abs(self.points.X).max() or 1)
        mean = np.ravel(X.mean(axis=0))
        directions = np.random.default_rng(0).standard_normal((X.shape[1], 2))
        for _ in range(12):
            along = X @ directions - mean @ directions
            directions = np.linalg.qr(X.T @ along)[0]
        return directions[:, 0], directions[:, 1]


def _sample(y: Array, share: float, required: tuple[int, ...] = ()) -> Array:
    """A random share of the rows, a few of any class that it would miss, and the required ones, in order."""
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
