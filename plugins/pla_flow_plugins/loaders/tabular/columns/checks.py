"""Refuses a table that has a cell that does not fit its column of numbers, or a last row of totals."""

import re
from collections.abc import Callable

import numpy as np

from pla_flow import Array, DataError
from pla_flow.toolkit import choices_of, row_blocks
from pla_flow_plugins.loaders.tabular.columns import numbers
from pla_flow_plugins.loaders.tabular.columns.reading import FileReading, Reading
from pla_flow_plugins.loaders.tabular.source import CellSource

_TOTAL = re.compile(r"(grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|合计|总计|итого", re.IGNORECASE)
_PARTS = 16


def check_numbers(reading: Reading) -> dict[int, str]:
    """Refuse the first cell of a number column that is no number, or is in another unit. Give the columns' units."""
    numeric = reading.numeric()
    for file in reading.files:
        faults = [(fault, at) for at in numeric for fault in numbers.faults(file.evidence_of(at), file.mark_of(at))]
        if faults:
            raise _not_a_number(reading, file, faults)
    units = {at: _shared_unit(reading, at) for at in numeric}
    if reading.context.like:
        for at in units.keys() & reading.roles.features.keys():
            _check_unit(reading, at, units[at])
    return units


def _shared_unit(reading: Reading, at: int) -> str:
    file_by_unit = {
        unit: file for file in reading.files if (unit := numbers.usual_unit(file.evidence_of(at))) is not None
    }
    if len(file_by_unit) > 1:
        (one, first), (other, second), *_ = file_by_unit.items()
        raise DataError(
            f"{second.source.name}: column {reading.columns.names[at]!r} is in {other or 'no unit'}, and in "
            f"{first.source.name} it is in {one or 'none'}. Convert one."
        )
    return next(iter(file_by_unit), "")


def _not_a_number(reading: Reading, file: FileReading, faults: list[tuple[numbers.Fault, int]]) -> DataError:
    """Name the earliest of the columns' faults."""
    source = file.source
    line = min(fault.example.line for fault, _ in faults)
    on_that_line = [(fault, at) for fault, at in faults if fault.example.line == line]
    fault, at = on_that_line[0]
    name = reading.columns.names[at]
    text = fault.example.text
    message = f"{source.place(line, name)}: {text[:60]!r} {fault.what}."

    first_cells = source.sample[0] if source.sample else []
    is_units = text in map(str.strip, first_cells) and not any(map(str.isdigit, "".join(first_cells)))
    is_whole_row = any(column != at for _, column in on_that_line)
    is_no_data = is_whole_row or is_units or is_called_total(source, line)
    if not (source.can_skip and is_no_data):
        message += f" Correct it, or set `missing: [{text[:60]!r}]` if it means no value"
        message += "." if reading.context.like else f", or `text: [{name!r}]` if the column holds categories."
        if not reading.context.like and sum(choice.strip().isdigit() for choice in choices_of(text)) > 1:
            message += f" If each cell is a list of choices, set `lists: [{name!r}]`."
    return DataError(message + source.way_to_skip(line))


def _check_unit(reading: Reading, at: int, unit: str) -> None:
    spec = reading.number_spec(at)
    if not (unit or spec.unit) or spec.takes_unit(unit, largest=reading.evidence_of(at).largest):
        return
    for file in reading.files:
        if examples := [cell for spelling, cell in file.evidence_of(at).examples.items() if spelling.unit == unit]:
            raise DataError(
                f"{file.source.place(min(examples).line, reading.roles.features[at])} is in {unit or 'no unit'}, "
                f"and in training was in {spec.unit or 'none'}. Convert it."
            )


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
    sums = np.add.reduceat(X[:-1], starts)
    has_gaps = np.isnan(sums).any(axis=0)
    cells = X[:-1, has_gaps]
    sums[:, has_gaps] = np.add.reduceat(np.where(np.isnan(cells), 0, cells), starts)
    return np.vstack([sums, X[-1]])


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
