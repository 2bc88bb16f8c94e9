"""The rows that a picture shows: all of them, or a sample that stands for them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pla_flow import Array, Dataset, KeptModel, Matrix, Model, dense, is_sparse

MOST_POINTS = 2000
_MOST_CELLS = 4_000_000


@dataclass(frozen=True)
class Points:
    X: Matrix  # as the trainer saw them
    raw: Matrix
    y: Array  # class indices
    held_out: Array
    rows: Array  # positions among the training or the test rows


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
        self.kept, self.against_rest = kept, against_rest
        names = kept.train.class_names
        self.class_names = names if against_rest is None else ("the rest", names[against_rest])
        parts = [(kept.train, kept.raw_train, ringed)]
        if with_test and kept.test and kept.raw_test:
            parts.append((kept.test, kept.raw_test, ()))
        self.total = sum(len(data) for data, _, _ in parts)
        if not kept.train.features.sparse:
            most = min(most, max(300, _MOST_CELLS // kept.train.width))
        chosen = [
            np.union1d(_sample(self.labels(data), most / self.total), np.array(extra, int)) for data, _, extra in parts
        ]
        schema = kept.preparation.schema
        self.in_raw_space = len(schema.features) <= 2 and not schema.categories and not schema.texts
        X = _stacked([data.part(rows) for (data, _, _), rows in zip(parts, chosen, strict=True)])
        raw = X
        if self.in_raw_space:
            raw = np.vstack(
                [
                    dense(schema.align(r.take(rows)).numbers.whole())
                    for (_, r, _), rows in zip(parts, chosen, strict=True)
                ]
            )
            self.in_raw_space = bool(np.isfinite(raw).all())  # an imputed row has no place among the raw ones
        y = np.concatenate([self.labels(data)[rows] for (data, _, _), rows in zip(parts, chosen, strict=True)])
        held_out = np.repeat([False, True][: len(chosen)], list(map(len, chosen)))
        self.points = Points(X, raw, y, held_out, np.concatenate(chosen))

    def labels(self, data: Dataset) -> Array:
        return data.y if self.against_rest is None else (data.y == self.against_rest).astype(int)

    def errors(self, model: Model, data: Dataset) -> int:
        """Count a model's errors on all the rows, shown or not."""
        return int(np.count_nonzero(self.kept.classify(data, model)[0] != self.labels(data)))

    def position_of(self, training_row: int) -> int:
        return int(np.argmax(self.points.rows == training_row))

    @property
    def note(self) -> str:
        shown = len(self.points.y)
        note = f"{shown:,} of {self.total:,} rows are shown; errors are counted on all. " * (shown < self.total)
        if any(result["fold"] is not None for result in self.kept.results):
            note += "This is the fit on all rows, and not one of the folds. "
        return (note + "This is the first repeat." * (self.kept.repeats > 1)).strip()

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


def _sample(y: Array, share: float) -> Array:
    """A random share of the rows, and a few of any class that it would miss."""
    if share >= 1:
        return np.arange(len(y))
    rows = np.random.default_rng(0).choice(len(y), max(1, int(share * len(y))), replace=False)
    sizes = np.bincount(y)
    scarce = np.flatnonzero(np.bincount(y[rows], minlength=len(sizes)) < np.minimum(sizes, 3))
    return np.concatenate([rows, *(np.flatnonzero(y == label)[:3] for label in scarce)])


def _stacked(parts: list[Matrix]) -> Matrix:
    if not all(map(is_sparse, parts)):
        return np.vstack([dense(part) for part in parts])
    from scipy.sparse import vstack

    return vstack(parts, format="csr")
