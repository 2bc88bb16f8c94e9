"""What each column held in the training rows. A model stores this, for explanations and to notice drift."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pla_flow.data.arrays import dense
from pla_flow.data.schema import Schema
from pla_flow.data.table import Table

_SAMPLE_CELLS = 500_000
_QUICK_SAMPLE_CELLS = 50_000
_FEWEST_SAMPLE_ROWS = 1000


class ColumnRange(NamedTuple):
    filled: float  # the share of the training rows that have a value
    low: float | None = None  # of a number column
    high: float | None = None
    # For numbers: evenly spaced quantiles. For categories: the share of each of the schema's values.
    # For texts: one number, the mean count of words in a row.
    typical: Sequence[float] = ()


def column_ranges(table: Table, schema: Schema) -> dict[str, ColumnRange]:
    """Sum up each column, from a sample of the rows.

    Sparse data gets no ranges, because a batch usually lacks most of its columns. Sequences get none either, because
    their rows cannot be judged one by one.
    """
    if table.numbers.sparse or schema.has_sequences:
        return {}
    sample = schema.align(_sample(table, _SAMPLE_CELLS))
    ranges = _number_ranges(sample)
    typical = {column.name: (column.counts() / len(sample)).round(5).tolist() for column in sample.categories}
    typical |= {column.name: [round(len(column.codes) / len(sample), 3)] for column in sample.texts}
    for name, count in sample.filled_text_cells().items():
        ranges[name] = ColumnRange(round(count / len(sample), 4), typical=typical.get(name, ()))
    return ranges


class DeferredRanges(Mapping[str, ColumnRange]):
    """Ranges that are worked out on first use, from a small sample, so that a quick fit in Python stays quick."""

    def __init__(self, table: Table, schema: Schema) -> None:
        self.sample = _sample(table, _QUICK_SAMPLE_CELLS)
        self._schema = schema

    @cached_property
    def _ranges(self) -> dict[str, ColumnRange]:
        return column_ranges(self.sample, self._schema)

    def __getitem__(self, name: str) -> ColumnRange:
        return self._ranges[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._ranges)

    def __len__(self) -> int:
        return len(self._ranges)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled model must not carry training rows."""
        return dict, (self._ranges,)


def _sample(table: Table, cells: int) -> Table:
    return table.sample(max(_FEWEST_SAMPLE_ROWS, cells // len(table.names)))


def _number_ranges(table: Table) -> dict[str, ColumnRange]:
    parts = 40 if len(table.names) <= 1000 else 6
    columns = dense(table.numbers.whole()).T
    columns = np.sort(np.where(np.isfinite(columns), columns, np.nan), axis=1)  # the gaps come last
    counts = (~np.isnan(columns)).sum(axis=1)
    quantiles = np.concatenate([[0], (np.arange(parts) + 0.5) / parts, [1]])
    places = (quantiles * np.maximum(counts - 1, 0)[:, None]).round().astype(int)
    picked = np.take_along_axis(columns, places, axis=1).tolist()
    ranges = {}
    for name, count, (low, *typical, high) in zip(table.number_names, counts.tolist(), picked, strict=True):
        ranges[name] = ColumnRange(round(count / len(table), 4), low, high, typical) if count else ColumnRange(0)
    return ranges
