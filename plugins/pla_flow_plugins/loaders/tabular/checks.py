"""Refuses a table whose cells do not fit their columns, and says what a model should remember of it."""

from collections import Counter
from typing import Any

from pla_flow import DataError, Source
from pla_flow.toolkit import listing
from pla_flow_plugins.loaders.tabular import judging
from pla_flow_plugins.loaders.tabular.categories import Speller
from pla_flow_plugins.loaders.tabular.reading import FileReading, Reading
from pla_flow_plugins.loaders.tabular.roles import is_called_total


def speller_for(reading: Reading, column: int) -> Speller:
    is_label = column in (reading.roles.label, reading.roles.checked_label)
    by_value = bool(reading.memory.get("numbers_by_value"))
    mark = "," if any(file.mark == "," for file in reading.files) else "."  # whichever file comes first
    return Speller(reading.missing, reading.stored(column), mark, is_label, by_value)


def check_numbers(reading: Reading) -> dict[str, str]:
    """Refuse the first cell of a number column that is no number. Give the columns' units."""
    numeric = [at for at, is_text in reading.is_text.items() if not is_text]
    for file in reading.files:
        faults = [
            (fault, at) for at in numeric if (fault := judging.first_fault(file.evidence_of(at), file.mark_of(at)))
        ]
        if faults:
            fault, at = min(faults, key=lambda found: found[0].example.line)
            on_its_line = sum(other.example.line == fault.example.line for other, _ in faults)
            raise _not_a_number(reading, file, at, fault, whole_row=on_its_line > 1)
    units: dict[str, str] = {}
    for at in numeric:
        found = {
            judging.usual_unit(file.evidence_of(at)): file
            for file in reading.files
            if any(spelling.unit is not None for spelling in file.evidence_of(at).numbers)  # zeros have no unit
        }
        if len(found) > 1:
            (one, first), (other, second), *_ = found.items()
            raise DataError(
                f"{second.source.name}: column {reading.columns.names[at]!r} is in {other or 'no unit'}, and in "
                f"{first.source.name} it is in {one or 'none'}. Convert one."
            )
        if at in reading.roles.features and (unit := next(iter(found), "")):
            units[reading.roles.features[at]] = unit
    return units


def _not_a_number(reading: Reading, file: FileReading, at: int, fault: judging.Fault, *, whole_row: bool) -> DataError:
    source, name, (line, text) = file.source, reading.columns.names[at], fault.example
    start, skip = f"{source.place(line, name)}: {text[:60]!r} {fault.what}.", source.way_to_skip(line)
    is_total = line == source.last_row[0] and is_called_total(source.last_row[1])
    first_cells = source.sample[0] if source.sample else []
    is_units = text in map(str.strip, first_cells) and not any(map(_has_digit, first_cells))
    if skip and (whole_row or is_total or is_units):
        return DataError(start + skip)
    as_text = "" if reading.context.like else f", or `text: [{name!r}]` if the column holds categories"
    return DataError(f"{start} Correct it, or set `missing: [{text[:60]!r}]` if it means no value{as_text}.{skip}")


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def check_units(reading: Reading, units: dict[str, str], largest: dict[int, float]) -> None:
    """Hold new rows to the training data's units. `largest` has the size of each column that was in percent."""
    for at, name in reading.roles.features.items():
        then, now = reading.memory.get("units", {}).get(name, ""), units.get(name, "")
        compared = now.lower() if reading.memory.get("numbers_by_value") and then else now
        if judging.changed_unit(then, compared, all_below_1=0 < largest.get(at, 0) <= 1):
            file = next(file for file in reading.files if not file.evidence_of(at).is_empty)
            line = min(
                example for spelling, example in file.evidence_of(at).examples.items() if spelling.unit == now
            ).line
            raise DataError(
                f"{file.source.place(line, name)} is in {now or 'no unit'}, and in training was in {then or 'none'}. "
                "Convert it."
            )


def source_of(name: str, reading: Reading, ignored: dict[int, str], memory: dict[str, Any], notes: list[str]) -> Source:
    first, names, label = reading.files[0], reading.columns.names, reading.roles.label
    for file in reading.files:
        prefix = f"{file.source.name}: " * (len(reading.files) > 1)
        notes = [*notes, *(prefix + note for note in file.source.notes())]
    for file in reading.files[1:] if reading.context.labelled and not reading.context.like else ():
        used = set(file.places)
        if extra := [name for at, name in enumerate(file.source.header or ()) if name and at not in used]:
            notes = [*notes, f"{file.source.name}: left out, since {first.source.name} lacks them: {listing(extra)}."]
    proved = Counter(
        judging.proved_mark(first.evidence_of(at)) for at, is_text in reading.is_text.items() if not is_text
    )
    mark = reading.options.decimal or (first.mark if proved["."] + proved[","] else None)
    own_marks = {names[at]: own for at, own in first.marks.items() if judging.proved_mark(first.evidence_of(at))}
    remembered: dict[str, Any] = {"decimal": mark, "decimals": own_marks, "separator": first.source.separator}
    for file in reading.files:
        for key, value in file.source.memory().items():
            remembered[key] = remembered.get(key, []) + value if isinstance(value, list) else value
    return Source(
        name=name if len(reading.files) > 1 else first.source.name,
        unit=first.source.unit,
        label=None if label is None else names[label],
        columns=tuple(names),
        named=first.source.header is not None,
        ignored={names[at]: ignored[at] for at in sorted(ignored)},
        read_as=first.source.read_as | ({"decimal": first.mark} if first.source.can_skip else {}),
        notes=(*reading.columns.notes, *notes[:20]),
        memory=remembered | memory,
        files=tuple(file.source.name for file in reading.files) if len(reading.files) > 1 else (),
    )
