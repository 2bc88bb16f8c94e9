"""Notices new rows whose columns are blank, or far from what training saw."""

from collections.abc import Iterator, Mapping

import numpy as np

from pla_flow.cells.spelling import column_key
from pla_flow.data.ranges import ColumnRange
from pla_flow.data.table import Table

_USUALLY_FILLED = 0.7
_NEARLY_ALL = 0.85
_UNKNOWN = ColumnRange(0)


class Drift:
    """Counts each column's filled and unusual cells, over batches of new rows."""

    def __init__(self, ranges: Mapping[str, ColumnRange]) -> None:
        self._ranges = ranges
        self._names: tuple[str, ...] = ()
        self._lows = self._highs = np.zeros(0)  # of the number columns
        self._filled = self._far = np.zeros(0, np.int64)  # cells of each column

    def add(self, table: Table, as_loaded: Table) -> None:
        """`table` is `as_loaded` after `Schema.align`, where a blank and an unseen category can look the same."""
        if not self._ranges or table.numbers.sparse:
            return
        known = table.filled_text_cells()
        if not self._names:
            self._start(table.number_names, tuple(known))
        X = table.numbers.whole()
        as_read = {column_key(name): count for name, count in as_loaded.filled_text_cells().items()}
        filled = [as_read.get(column_key(name), len(table)) for name in known]
        unseen = [count - seen for count, seen in zip(filled, known.values(), strict=True)]
        outside = np.less(X, self._lows) | np.greater(X, self._highs)
        self._filled += np.array([*(len(X) - np.isnan(X).sum(axis=0)), *filled], int)
        self._far += np.array([*outside.sum(axis=0), *unseen], int)

    def _start(self, numbers: tuple[str, ...], others: tuple[str, ...]) -> None:
        self._names = numbers + others
        limits = [self._ranges.get(name, _UNKNOWN).limits() for name in numbers]
        self._lows, self._highs = np.reshape(limits, (-1, 2)).T
        self._filled, self._far = np.zeros((2, len(self._names)), np.int64)

    def findings(self) -> Iterator[str]:
        for name, filled, far in zip(self._names, self._filled.tolist(), self._far.tolist(), strict=True):
            then = self._ranges.get(name, _UNKNOWN)
            if not filled and then.filled >= _USUALLY_FILLED:
                yield f"column {name!r} is all blank, and was filled in {then.filled:.0%} of the training rows"
            elif far >= _NEARLY_ALL * filled > 0 and then.filled:
                usual = "values" if then.low is None else f"range, {then.low:g} to {then.high:g}"
                yield f"in column {name!r}, {far:,} of {filled:,} values lie far outside the training {usual}"
