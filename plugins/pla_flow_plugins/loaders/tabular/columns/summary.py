"""Says how a table was read: for the user, and for a model to read later files alike."""

from collections.abc import Sequence
from dataclasses import replace

from pla_flow import Source
from pla_flow.toolkit import listing
from pla_flow_plugins.loaders.tabular.columns.reading import Reading

_MOST_NOTES = 20


def source_of(name: str, reading: Reading, notes: Sequence[str] = ()) -> Source:
    first = reading.first
    names = reading.columns.names
    label = reading.roles.label
    several = len(reading.files) > 1
    read_as = dict(first.read_as)
    if first.can_skip:
        read_as["decimal"] = reading.files[0].mark
    all_notes = [*notes, *_notes_of_files(reading), *_notes_on_extra_columns(reading)]
    skipped = {key: hint for file in reading.files for key, hint in file.source.layout().skipped.items()}
    return Source(
        name=name if several else first.name,
        unit=first.unit,
        label=None if label is None else names[label],
        columns=tuple(names),
        named=first.header is not None,
        read_as=read_as,
        notes=(*reading.columns.notes, *all_notes[:_MOST_NOTES]),
        layout=replace(first.layout(), skipped=skipped),
        files=tuple(file.source.name for file in reading.files) if several else (),
    )


def _notes_of_files(reading: Reading) -> list[str]:
    if len(reading.files) == 1:
        return reading.first.notes()
    return [f"{file.source.name}: {note}" for file in reading.files for note in file.source.notes()]


def _notes_on_extra_columns(reading: Reading) -> list[str]:
    if reading.context.like or not reading.context.labelled:
        return []
    notes = []
    for file in reading.files[1:]:
        used = set(file.places)
        if extra := [name for at, name in enumerate(file.source.header or ()) if name and at not in used]:
            notes.append(f"{file.source.name}: left out, since {reading.first.name} lacks them: {listing(extra)}.")
    return notes
