"""Reads a table, either whole or a batch at a time, and says how it was read.

Each column's spec is worked out first, unless a model has it. Then the specs are applied.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from pla_flow import Array, Context, DataError, PlaflowError, Source, Table, TableSink
from pla_flow.toolkit import ColumnSpec, RowInfo, Sequences, allocate, listing
from pla_flow_plugins.loaders.tabular.columns.batches import Batches
from pla_flow_plugins.loaders.tabular.columns.building import (
    first_row_with,
    missing_rows,
    specs_for_new_rows,
    table_of,
    with_labels,
)
from pla_flow_plugins.loaders.tabular.columns.checks import check_numbers, condensed, refuse_totals
from pla_flow_plugins.loaders.tabular.columns.identifiers import Identifiers
from pla_flow_plugins.loaders.tabular.columns.kinds import Inference
from pla_flow_plugins.loaders.tabular.columns.reading import ReadBatch, Reading
from pla_flow_plugins.loaders.tabular.columns.roles import SEQUENCE
from pla_flow_plugins.loaders.tabular.options import ColumnOptions
from pla_flow_plugins.loaders.tabular.source import CellSource

_MOST_NOTES = 20


def read_whole(name: str, sources: list[CellSource], options: ColumnOptions, context: Context) -> Table:
    try:
        return _read(name, Reading(sources, options, context))
    except DataError as error:
        message = str(error)
        if not message.startswith(tuple(source.name for source in sources)):
            message = f"{name}: {message}"
        notes = sources[0].notes() if len(sources) == 1 else []
        raise DataError("\n".join([message, *notes])) from None


def _read(name: str, reading: Reading) -> Table:
    batches = Batches(reading)
    reading.run(batches)
    pa.default_memory_pool().release_unused()  # NumPy cannot reuse what Arrow has freed
    units = check_numbers(reading)
    if not len(batches):
        raise DataError(f"{name} has a header but no rows of data")

    roles, names = reading.roles, reading.columns.names
    info = RowInfo(
        count=len(batches),
        source=_source_of(name, reading),
        given_numbers=batches.lines(),
        weights=None if roles.weight is None else batches.numbers(roles.weight),
        files=_file_of_each_row(batches),
        cells={column: np.concatenate(parts) for column, parts in batches.carried.items()},
    )
    info = _with_sequences(info) if SEQUENCE in info.cells else info
    inference = Inference(reading, batches, info, units)
    repeated_ids: tuple[str, ...] = ()
    if reading.context.like:
        specs = specs_for_new_rows(batches, roles)
    else:
        specs = roles.left_out | {at: inference.feature_spec(at) for at in roles.features}
        if roles.label is not None and not info.sequences:  # a word decides its tag, as an id would
            identifiers = Identifiers(reading, batches, specs, roles.label)
            specs |= identifiers.specs()
            repeated_ids = identifiers.repeated()
    if all(spec.kind == "left out" for spec in specs.values()):
        if prose := tuple(names[at] for at, spec in specs.items() if spec.holds == "text"):
            sources = [file.source for file in reading.files]  # free text is used when there is nothing else
            return _read(name, Reading(sources, reading.options, replace(reading.context, as_text=prose)))
        left_out = listing(f"{names[at]} ({spec.reason})" for at, spec in specs.items())
        way_out = "Check the file's `separator`." if reading.first.layout.separator else "Add one."
        if left_out:
            way_out = f"Left out: {left_out}. Name some with `features`."
        raise DataError(f"there is no feature column beside the label. {way_out}")

    table = table_of(batches, specs, roles.features, info)
    if reading.checks_for_totals:
        _refuse_totals(reading, batches, table.numbers.whole())
    notes = list[str]()
    if roles.label is not None:
        specs[roles.label] = inference.label_spec(roles.label)
        table, notes = with_labels(table, roles.label, specs[roles.label], reading, batches)
    source = replace(
        _source_of(name, reading, [*notes, *inference.notes]),
        specs={roles.features.get(at, names[at]): spec for at, spec in sorted(specs.items())},
        repeated_ids=repeated_ids,
    )
    return replace(table, info=replace(table.info, source=source))


def _with_sequences(info: RowInfo) -> RowInfo:
    """A row with a blank cell belongs to the sequence of the row above. No sequence goes on in the next file."""
    cells = dict(info.cells)
    names = [cell.strip() for cell in cells.pop(SEQUENCE)]
    files = [0] * len(names) if info.files is None else info.files.tolist()
    for first in np.unique(files, return_index=True)[1].tolist():
        if not names[first]:
            raise DataError(f"{info.place(first)}: the `sequence` column is blank. Name the first row's sequence.")
    known: dict[tuple[int, str], int] = {}
    keys = np.array([known.setdefault(key, len(known)) if key[1] else -1 for key in zip(files, names, strict=True)])
    named_rows = np.maximum.accumulate(np.where(keys < 0, 0, np.arange(len(keys))))
    return replace(info, cells=cells, sequences=Sequences(keys[named_rows]))


def _refuse_totals(reading: Reading, batches: Batches, X: Array) -> None:
    def is_a_category(word: str) -> bool:
        return any(tally.rows_with(word) > len(reading.files) for tally in batches.tallies.values())

    for file, rows in batches.rows_by_file.items():
        refuse_totals(file.source, X[:rows], is_a_category)
        X = X[rows:]


def _file_of_each_row(batches: Batches) -> Array | None:
    count = len(batches.rows_by_file)
    if count == 1:
        return None
    files = allocate(len(batches), np.int32)
    files[:] = np.repeat(np.arange(count, dtype=np.int32), list(batches.rows_by_file.values()))
    return files


def read_in_batches(
    name: str, sources: list[CellSource], options: ColumnOptions, context: Context, sink: TableSink
) -> Source:
    reading = Reading(sources, options, context)
    forwarder = _Forwarder(reading, sink)
    reading.run(forwarder)
    check_numbers(reading)

    def is_a_category(word: str) -> bool:
        return any(spec.place(word.strip()) is not None for spec in reading.roles.given.values())

    for source, X in forwarder.sums.items():
        refuse_totals(source, X, is_a_category)
    if forwarder.error:
        raise forwarder.error
    note = f"{forwarder.first_blank} is the first row with no value in any feature. It is predicted too."
    return _source_of(name, reading, [note] if forwarder.first_blank else [])


class _Forwarder:
    def __init__(self, reading: Reading, sink: TableSink) -> None:
        self._reading = reading
        self._sink = sink

    def start(self) -> None:
        self._specs: dict[CellSource, dict[int, ColumnSpec]] = {}
        self.sums: dict[CellSource, Array] = {}  # each file's numbers so far, condensed
        self.first_blank = ""  # the place of a row that may be no data, such as one of dashes for units
        self.error: PlaflowError | None = None  # it is raised at the end, because the file may yet be read again
        self._sink.start()

    def different_values(self, column: int) -> None:
        return None

    def add(self, batch: ReadBatch) -> None:
        if self.error is None:
            try:
                self._check_labels(batch)
                self._sink.add(self._table_of(batch))
            except PlaflowError as error:
                self.error = error

    def _table_of(self, batch: ReadBatch) -> Table:
        roles = self._reading.roles
        source = batch.file.source
        if source not in self._specs:
            self._specs[source] = specs_for_new_rows(batch, roles)
        info = RowInfo(len(batch.lines), Source(source.name, source.unit), batch.lines, cells=batch.carried)
        table = table_of(batch, self._specs[source], roles.features, info)
        if self._reading.checks_for_totals:
            X = condensed(table.numbers.whole())
            self.sums[source] = condensed(np.vstack([self.sums[source], X])) if source in self.sums else X
        if not self.first_blank and (row := _first_blank_row(table)) is not None:
            self.first_blank = f"{source.unit.capitalize()} {batch.lines[row]}"
            if len(self._reading.files) > 1:
                self.first_blank += f" of {source.name}"
        return table

    def _check_labels(self, batch: ReadBatch) -> None:
        """With no names to go by, a column too many would be taken for the label, and shift all the others."""
        like = self._reading.context.like
        if (at := self._reading.roles.checked_label) is None or like is None or (spec := like.label_spec) is None:
            return
        values = map(spec.category, batch.different(at))
        if found := first_row_with(batch, at, [bool(value) and spec.place(value) is None for value in values]):
            row, cell = found
            raise DataError(
                f"{batch.file.source.place(batch.lines[row])}: {cell.strip()!r} stands where the training file had its "
                f"label, and is none of {listing(spec.values)}. With no header, a file needs the training file's "
                "columns, with or without the label. Add a header, or remove the extra column."
            )


def _first_blank_row(table: Table) -> int | None:
    blank = np.isnan(table.numbers.whole()).all(axis=1)
    for text in table.texts:
        blank &= np.diff(text.starts) == 0
    for dates in table.dates:
        blank &= np.isnan(dates.seconds)
    for column in table.categories:
        blank &= missing_rows(column)
    return int(blank.argmax()) if blank.any() else None


def _source_of(name: str, reading: Reading, notes: Sequence[str] = ()) -> Source:
    first = reading.first
    names = reading.columns.names
    label = reading.roles.label
    several = len(reading.files) > 1
    read_as = dict(first.read_as)
    if first.can_skip:
        read_as["decimal"] = reading.files[0].mark
    sources = [file.source for file in reading.files]
    own_notes = [f"{source.name}: {note}" if several else note for source in sources for note in source.notes()]
    all_notes = [*notes, *own_notes, *_notes_on_extra_columns(reading)]
    skipped = {key: hint for source in sources for key, hint in source.layout.skipped.items()}
    return Source(
        name=name if several else first.name,
        unit=first.unit,
        label=None if label is None else names[label],
        columns=tuple(names),
        named=first.header is not None,
        read_as=read_as,
        notes=(*reading.columns.notes, *all_notes[:_MOST_NOTES]),
        layout=replace(first.layout, skipped=skipped),
        files=tuple(source.name for source in sources) if several else (),
    )


def _notes_on_extra_columns(reading: Reading) -> list[str]:
    if reading.context.like or not reading.context.labelled:
        return []
    notes = []
    for file in reading.files[1:]:
        used = set(file.places)
        if extra := [name for at, name in enumerate(file.source.header or ()) if name and at not in used]:
            notes.append(f"{file.source.name}: left out, since {reading.first.name} lacks them: {listing(extra)}.")
    return notes
