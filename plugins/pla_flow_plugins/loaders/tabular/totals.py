"""Recognises a last row that sums the others up."""

import re

import numpy as np

from pla_flow import Array, DataError
from pla_flow.toolkit import row_blocks
from pla_flow_plugins.loaders.tabular.batches import Batches
from pla_flow_plugins.loaders.tabular.reading import Reading
from pla_flow_plugins.loaders.tabular.source import CellSource

_TOTAL = re.compile(r"(grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|合计|总计|итого", re.IGNORECASE)


def refuse_totals(reading: Reading, batches: Batches, X: Array) -> None:
    if not reading.options.checks_for_totals() or not reading.context.labelled:
        return
    start = 0
    for file, count in zip(reading.files, batches.rows_by_file, strict=True):
        rows = X[start : start + count]
        start += count
        titles = _titles(file.source.last_row.cells)
        is_titled = bool(titles) and not _is_a_category(titles, batches)
        if count > 2 and (is_titled or _ends_in_sums(rows)):
            raise DataError(
                f"{file.source.place(file.source.last_row.line)} looks like a row of totals. To leave it out, set "
                "`skip_lines: [-1]`. If it is data, set `last_row_is_data: true`."
            )


def is_called_total(source: CellSource, line: int) -> bool:
    """Whether this line is the file's last row, and has a word such as Total."""
    return line == source.last_row.line and bool(_titles(source.last_row.cells))


def _titles(cells: list[str]) -> set[str]:
    return {cell for cell in cells if _TOTAL.fullmatch(cell.strip(" :"))}


def _is_a_category(titles: set[str], batches: Batches) -> bool:
    """Whether the word that calls a row a total stands in more rows than each file's last."""
    files = len(batches.rows_by_file)
    return any(vocabulary.rows_with(title) > files for vocabulary in batches.vocabularies.values() for title in titles)


def _ends_in_sums(X: Array) -> bool:
    filled = np.flatnonzero(np.abs(X[-1]) > 0)
    if len(X) < 6 or not all(_ends_in_its_sum(X[:, at]) for at in filled):
        return False
    # In one column alone, a small sum comes about by chance.
    return len(filled) > 1 or any(abs(X[-1, at]) > 3 * np.nanmax(np.abs(X[:-1, at]), initial=0) for at in filled)


def _ends_in_its_sum(values: Array) -> bool:
    total = sum(np.nansum(values[rows]) for rows in row_blocks(len(values) - 1, 1))
    return bool(abs(total - values[-1]) <= 1e-6 * abs(values[-1]) and np.count_nonzero(values) >= 5)
