"""Refuses a table whose cells do not fit their columns."""

from pla_flow import DataError
from pla_flow_plugins.loaders.tabular import judging
from pla_flow_plugins.loaders.tabular.reading import FileReading, Reading
from pla_flow_plugins.loaders.tabular.totals import is_called_total


def check_numbers(reading: Reading) -> dict[str, str]:
    """Refuse the first cell of a number column that is no number. Give the columns' units."""
    numeric = reading.numeric()
    for file in reading.files:
        faults = {at: fault for at in numeric if (fault := judging.first_fault(file.evidence_of(at), file.mark_of(at)))}
        if faults:
            raise _not_a_number(reading, file, faults)
    units = {at: _shared_unit(reading, at) for at in numeric}
    return {reading.roles.features[at]: unit for at, unit in units.items() if unit and at in reading.roles.features}


def _shared_unit(reading: Reading, at: int) -> str:
    file_by_unit: dict[str, FileReading] = {}
    for file in reading.files:
        evidence = file.evidence_of(at)
        if any(spelling.unit is not None for spelling in evidence.numbers):  # zeros have no unit
            file_by_unit[judging.usual_unit(evidence)] = file
    if len(file_by_unit) > 1:
        (one, first), (other, second), *_ = file_by_unit.items()
        raise DataError(
            f"{second.source.name}: column {reading.columns.names[at]!r} is in {other or 'no unit'}, and in "
            f"{first.source.name} it is in {one or 'none'}. Convert one."
        )
    return next(iter(file_by_unit), "")


def _not_a_number(reading: Reading, file: FileReading, faults: dict[int, judging.Fault]) -> DataError:
    """Name the earliest of the columns' faults."""
    source = file.source
    at = min(faults, key=lambda column: faults[column].example.line)
    name = reading.columns.names[at]
    line, text = faults[at].example
    message = f"{source.place(line, name)}: {text[:60]!r} {faults[at].what}."

    first_cells = source.sample[0] if source.sample else []
    is_units = text in map(str.strip, first_cells) and not any(map(_has_digit, first_cells))
    is_whole_row = sum(fault.example.line == line for fault in faults.values()) > 1
    is_no_data = is_whole_row or is_units or is_called_total(source, line)
    if not (source.can_skip and is_no_data):
        message += f" Correct it, or set `missing: [{text[:60]!r}]` if it means no value"
        message += "." if reading.context.like else f", or `text: [{name!r}]` if the column holds categories."
    return DataError(message + source.way_to_skip(line))


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def check_units(reading: Reading, units: dict[str, str], largest: dict[int, float]) -> None:
    """Hold new rows to the training data's units. `largest` has the size of each column that was in percent."""
    for at, name in reading.roles.features.items():
        then = reading.unit_in_training(at)
        now = units.get(name, "")
        compared = now.lower() if reading.memory.get("numbers_by_value") and then else now
        if judging.changed_unit(then, compared, all_below_1=0 < largest.get(at, 0) <= 1):
            file = next(file for file in reading.files if not file.evidence_of(at).is_empty)
            examples = file.evidence_of(at).examples
            first = min(example for spelling, example in examples.items() if spelling.unit == now)
            raise DataError(
                f"{file.source.place(first.line, name)} is in {now or 'no unit'}, and in training was in "
                f"{then or 'none'}. Convert it."
            )
