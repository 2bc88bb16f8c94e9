"""Refuses a table whose number columns have a cell that does not fit."""

from pla_flow import DataError
from pla_flow.toolkit import choices_of
from pla_flow_plugins.loaders.tabular.columns import numbers
from pla_flow_plugins.loaders.tabular.columns.reading import FileReading, Reading
from pla_flow_plugins.loaders.tabular.columns.totals import is_called_total


def check_numbers(reading: Reading) -> dict[int, str]:
    """Refuse the first cell of a number column that is no number, or is in another unit. Give the columns' units."""
    numeric = reading.numeric()
    for file in reading.files:
        faults = {at: fault for at in numeric if (fault := numbers.first_fault(file.evidence_of(at), file.mark_of(at)))}
        if faults:
            raise _not_a_number(reading, file, faults)
    units = {at: _shared_unit(reading, at) for at in numeric}
    if reading.context.like:
        for at in units.keys() & reading.roles.features.keys():
            _check_unit(reading, at, units[at])
    return units


def _shared_unit(reading: Reading, at: int) -> str:
    file_by_unit: dict[str, FileReading] = {}
    for file in reading.files:
        evidence = file.evidence_of(at)
        if any(spelling.unit is not None for spelling in evidence.numbers):  # zeros have no unit
            file_by_unit[numbers.usual_unit(evidence)] = file
    if len(file_by_unit) > 1:
        (one, first), (other, second), *_ = file_by_unit.items()
        raise DataError(
            f"{second.source.name}: column {reading.columns.names[at]!r} is in {other or 'no unit'}, and in "
            f"{first.source.name} it is in {one or 'none'}. Convert one."
        )
    return next(iter(file_by_unit), "")


def _not_a_number(reading: Reading, file: FileReading, faults: dict[int, numbers.Fault]) -> DataError:
    """Name the earliest of the columns' faults."""
    source = file.source
    at = min(faults, key=lambda column: faults[column].example.line)
    name = reading.columns.names[at]
    line, text = faults[at].example
    message = f"{source.place(line, name)}: {text[:60]!r} {faults[at].what}."

    first_cells = source.sample[0] if source.sample else []
    is_units = text in map(str.strip, first_cells) and not any(map(str.isdigit, "".join(first_cells)))
    is_whole_row = sum(fault.example.line == line for fault in faults.values()) > 1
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
        if examples := [
            example for spelling, example in file.evidence_of(at).examples.items() if spelling.unit == unit
        ]:
            raise DataError(
                f"{file.source.place(min(examples).line, reading.roles.features[at])} is in {unit or 'no unit'}, "
                f"and in training was in {spec.unit or 'none'}. Convert it."
            )
