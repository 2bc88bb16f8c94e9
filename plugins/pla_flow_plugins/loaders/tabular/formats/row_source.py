"""Rows of Python values as batches of cells: for worksheets, JSON, SQLite and ARFF."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import islice, zip_longest
from typing import Any, TypeAlias

import numpy as np

from pla_flow import Array
from pla_flow.toolkit import text_of
from pla_flow_plugins.loaders.tabular import arrow
from pla_flow_plugins.loaders.tabular.source import Batch, Cells, CellSource, LastRow, Want

ValueRow: TypeAlias = tuple[int, Sequence[Any]]  # with its line

BATCH_CELLS = 1 << 17
LARGEST_EXACT = 2**53
FRACTIONS = (float, np.floating, Decimal)


@dataclass(eq=False, kw_only=True)
class RowSource(CellSource):
    """A value is a number, a text, a list or None. A number is taken as it is, so it needs no decimal mark."""

    rows: Callable[[], Iterator[ValueRow]]

    def batches(self, wants: Sequence[Want], mark: str) -> Iterator[Callable[[], Batch]]:
        rows = self.rows()
        while part := list(islice(rows, max(200, BATCH_CELLS // max(1, self.width)))):
            yield partial(batch_of, part, tuple(wants))
            if self.can_skip:
                line, values = part[-1]
                self.last_row = LastRow(line, list(map(text_of, values)))


def as_typed(cells: Cells) -> Array:
    """Give each cell as text, with "" for a missing one."""
    texts = [] if cells.text is None else cells.text.to_pylist()
    numbers = [] if cells.numbers is None else map(text_of, cells.numbers.tolist())
    return np.array([text or number or "" for text, number in zip_longest(texts, numbers)], dtype=object)


def batch_of(rows: list[ValueRow], wants: Sequence[Want]) -> Batch:
    columns = list(zip_longest(*(values for _, values in rows)))
    columns += [(None,) * len(rows)] * (len(wants) - len(columns))
    return Batch(np.array([line for line, _ in rows]), list(map(cells_of, columns, wants)))


def cells_of(values: Sequence[Any], want: Want) -> Cells:
    if want == Want.NOTHING:
        return Cells()
    kinds = set(map(type, values))
    if kinds == {str}:
        return Cells(arrow.from_texts(values))
    if want == Want.TEXT:
        return Cells(arrow.from_texts(list(map(text_of, values))))
    if kinds <= {float, type(None)}:
        return Cells(None, np.array(values, np.float64))
    if kinds <= {int, float, type(None)} and max(map(abs, filter(None, values)), default=0) <= LARGEST_EXACT:
        return Cells(None, np.array(values, np.float64))
    exact = [isinstance(value, FRACTIONS) or (type(value) is int and abs(value) <= LARGEST_EXACT) for value in values]
    numbers = np.array([value if is_exact else None for value, is_exact in zip(values, exact, strict=True)], np.float64)
    texts = ["" if is_exact else text_of(value) for value, is_exact in zip(values, exact, strict=True)]
    return Cells(arrow.from_texts(texts) if any(texts) else None, numbers)
