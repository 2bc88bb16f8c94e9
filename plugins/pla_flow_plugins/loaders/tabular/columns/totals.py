"""Recognises a last row that sums the others up."""

import re
from collections.abc import Callable

import numpy as np

from pla_flow import Array, DataError
from pla_flow.toolkit import row_blocks
from pla_flow_plugins.loaders.tabular.source import CellSource

_TOTAL = re.compile(r"(grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|合计|总计|итого", re.IGNORECASE)
_PARTS = 16


def refuse_totals(source: CellSource, X: Array, is_a_category: Callable[[str], bool]) -> None:
    """`X` has the file's numbers. A word such as Total does not count if it is one of a column's categories."""
    titles = _titles(source.last_row.cells)
    is_titled = bool(titles) and not any(map(is_a_category, titles))
    if len(X) > 2 and (is_titled or _ends_in_sums(X)):
        raise DataError(
            f"{source.place(source.last_row.line)} looks like a row of totals. To leave it out, set "
            "`skip_lines: [-1]`. If it is data, set `last_row_is_data: true`."
        )


def condensed(X: Array) -> Array:
    """Give a few rows that `refuse_totals` judges as it would judge these: some partial sums, and the last row."""
    if len(X) <= 2 * _PARTS:
        return X
    starts = np.arange(_PARTS) * (len(X) - 1) // _PARTS
    return np.vstack([np.add.reduceat(np.where(np.isnan(X[:-1]), 0, X[:-1]), starts), X[-1]])


def is_called_total(source: CellSource, line: int) -> bool:
    """Whether this line is the file's last row, and has a word such as Total."""
    return line == source.last_row.line and bool(_titles(source.last_row.cells))


def _titles(cells: list[str]) -> set[str]:
    return {cell for cell in cells if _TOTAL.fullmatch(cell.strip(" :"))}


def _ends_in_sums(X: Array) -> bool:
    filled = np.flatnonzero(np.abs(X[-1]) > 0)
    if len(X) < 6 or not all(_ends_in_its_sum(X[:, at]) for at in filled):
        return False
    # In one column alone, a small sum comes about by chance.
    return len(filled) > 1 or any(abs(X[-1, at]) > 3 * np.nanmax(np.abs(X[:-1, at]), initial=0) for at in filled)


def _ends_in_its_sum(values: Array) -> bool:
    total = sum(np.nansum(values[rows]) for rows in row_blocks(len(values) - 1, 1))
    return bool(abs(total - values[-1]) <= 1e-6 * abs(values[-1]) and np.count_nonzero(values) >= 5)
