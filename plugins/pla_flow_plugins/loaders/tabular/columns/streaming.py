"""Hands a table's rows on a batch at a time, for `predict`."""

import numpy as np

from pla_flow import Array, Context, DataError, PlaflowError, Source, Table, TableSink
from pla_flow.toolkit import ColumnSpec, RowInfo, listing
from pla_flow_plugins.loaders.tabular.columns.building import first_row_with, specs_for_new_rows, table_of
from pla_flow_plugins.loaders.tabular.columns.checks import check_numbers
from pla_flow_plugins.loaders.tabular.columns.reading import ReadBatch, Reading
from pla_flow_plugins.loaders.tabular.columns.summary import source_of
from pla_flow_plugins.loaders.tabular.columns.totals import condensed, refuse_totals
from pla_flow_plugins.loaders.tabular.options import ColumnOptions
from pla_flow_plugins.loaders.tabular.source import CellSource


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
    return source_of(name, reading, [note] if forwarder.first_blank else [])


class _Forwarder:
    def __init__(self, reading: Reading, sink: TableSink) -> None:
        self._reading = reading
        self._sink = sink

    def start(self) -> None:
        self._specs: dict[CellSource, dict[int, ColumnSpec]] = {}
        self.sums: dict[CellSource, Array] = {}  # each file's numbers so far, condensed
        self.first_blank = ""  # the place of a row that may be no data, such as one of dashes for units
        self.error: PlaflowError | None = None  # held until it is sure that the rows were read rightly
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
        if self._reading.options.checks_for_totals():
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
    if not blank.any():
        return None
    for column in table.categories:
        blank &= np.array([not value for value in column.values])[column.codes]
    return int(blank.argmax()) if blank.any() else None
