"""Notices new rows whose columns are blank, or far from what training saw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pla_flow.data.arrays import Array, dense
from pla_flow.data.schema import Schema
from pla_flow.data.table import MISSING, Table
from pla_flow.text.names import normalised

_SAMPLE_CELLS = 500_000
_USUALLY_FILLED, _NEARLY_ALL = 0.7, 0.85


class ColumnRange(NamedTuple):
    filled: float  # the share of the training rows
    low: float | None = None  # of a number column
    high: float | None = None
    # Values that stand for equal parts of a number column, or the share of each of the schema's categories.
    typical: Sequence[float] = ()

    def limits(self) -> tuple[float, float]:
        """Far outside is by half the range or, among numbers of one sign, under a fifth of the smallest."""
        if self.low is None or self.high is None or self.low == self.high:
            return -np.inf, np.inf
        margin = self.high / 2 - self.low / 2
        low, high = self.low - margin, self.high + margin
        return max(low, self.low / 5) if self.low > 0 else low, min(high, self.high / 5) if self.high < 0 else high


def column_ranges(table: Table, schema: Schema) -> dict[str, ColumnRange]:
    """Sparse columns have none: there, a column that is absent from a batch is usual."""
    if table.numbers.sparse:
        return {}
    step = 1 + len(table) // max(1000, _SAMPLE_CELLS // len(table.names))
    sample = table.take(np.arange(0, len(table), step)) if step > 1 else table
    sample, parts = schema.align(sample), 40 if len(table.names) <= 1000 else 6
    X = dense(sample.numbers.whole()).T
    X = np.sort(np.where(np.isfinite(X), X, np.nan), axis=1)
    counts = (~np.isnan(X)).sum(axis=1)
    places = np.concatenate([[0], (np.arange(parts) + 0.5) / parts, [1]]) * np.maximum(counts - 1, 0)[:, None]
    picked = np.take_along_axis(X, places.round().astype(int), axis=1).tolist()
    ranges = {
        name: ColumnRange(round(count / len(sample), 4), values[0], values[-1], values[1:-1])
        if count
        else ColumnRange(0)
        for name, count, values in zip(sample.number_names, counts.tolist(), picked, strict=True)
    }
    shares = {column.name: (column.counts() / len(sample)).round(5).tolist() for column in sample.categories}
    for name, count in _filled_text(sample).items():
        ranges[name] = ColumnRange(round(count / len(sample), 4), typical=shares.get(name, ()))
    return ranges


def _filled_text(table: Table) -> dict[str, int]:
    return {
        column.name: int(column.counts()[np.array([value != MISSING for value in column.values], bool)].sum())
        for column in table.categories
    } | {column.name: column.filled() for column in table.texts}


def filled_columns(table: Table) -> list[str]:
    """Give the columns that have a value in some row."""
    if table.numbers.sparse:
        return []
    blank = np.ones(len(table.number_names), bool)
    for start in range(0, len(table), 1000):
        blank &= np.isnan(table.numbers.part(slice(start, start + 1000))).all(axis=0)
        if not blank.any():
            break
    numbers = [name for name, is_blank in zip(table.number_names, blank.tolist(), strict=True) if not is_blank]
    return numbers + [name for name, count in _filled_text(table).items() if count]


@dataclass
class Drift:
    """Adds up batches of new rows."""

    ranges: dict[str, ColumnRange]
    rows: int = 0
    _names: tuple[str, ...] = ()
    _limits: Array = field(init=False)
    _counts: Array = field(init=False)  # each column's filled cells, and those that are far outside

    def add(self, table: Table, as_loaded: Table) -> None:
        """`table` is in the training data's order and coding, where a blank may be an unseen value too."""
        if not self.ranges or table.numbers.sparse:
            return
        if not self.rows:
            self._names = (*table.number_names, *_filled_text(table))
            limits = [self.ranges.get(name, ColumnRange(0)).limits() for name in table.number_names]
            self._limits, self._counts = np.reshape(limits, (-1, 2)).T, np.zeros((2, len(self._names)), np.int64)
        X, (low, high) = table.numbers.whole(), self._limits
        as_read = {normalised(name): count for name, count in _filled_text(as_loaded).items()}
        filled = [as_read.get(normalised(name), len(table)) for name in self._names[X.shape[1] :]]
        unseen = [count - known for count, known in zip(filled, _filled_text(table).values(), strict=True)]
        self._counts[0] += np.array([*(len(X) - np.isnan(X).sum(axis=0)), *filled], int)
        self._counts[1] += np.array([*((X < low) | (X > high)).sum(axis=0), *unseen], int)  # noqa: SIM300
        self.rows += len(table)

    def findings(self) -> Iterator[str]:
        for name, filled, far in zip(self._names, *self._counts.tolist(), strict=True) if self.rows else ():
            then = self.ranges.get(name, ColumnRange(0))
            if not filled and then.filled >= _USUALLY_FILLED:
                yield f"column {name!r} is all blank, and was filled in {then.filled:.0%} of the training rows"
            elif far >= _NEARLY_ALL * filled > 0 and then.filled:
                usual = "values" if then.low is None else f"range, {then.low:g} to {then.high:g}"
                yield f"in column {name!r}, {far:,} of {filled:,} values lie far outside the training {usual}"
