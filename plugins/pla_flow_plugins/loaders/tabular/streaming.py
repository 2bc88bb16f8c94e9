"""Hands a table's rows on a batch at a time, for `predict`."""

import numpy as np

from pla_flow import Array, CategoryColumn, Context, DataError, PlaflowError, Source, Table, TableSink, TextColumn
from pla_flow.toolkit import RowInfo, features_of, listing, normalised
from pla_flow_plugins.loaders.tabular.categories import speller_for
from pla_flow_plugins.loaders.tabular.checks import check_numbers, check_units
from pla_flow_plugins.loaders.tabular.evidence import Codes
from pla_flow_plugins.loaders.tabular.options import ColumnOptions
from pla_flow_plugins.loaders.tabular.reading import Converted, Reading
from pla_flow_plugins.loaders.tabular.source import CellSource
from pla_flow_plugins.loaders.tabular.summary import source_of
from pla_flow_plugins.loaders.tabular.totals import is_called_total


def read_in_batches(
    name: str, sources: list[CellSource], options: ColumnOptions, context: Context, sink: TableSink
) -> Source:
    reading = Reading(sources, options, context)
    forwarder = _Forwarder(reading, sink)
    reading.run(forwarder)
    check_units(reading, check_numbers(reading), forwarder.largest)
    if forwarder.error:
        raise forwarder.error
    notes = []
    if options.checks_for_totals() and any(is_called_total(source, source.last_row.line) for source in sources):
        notes.append("The last row looks like totals, and is predicted like any other.")
    if forwarder.first_blank:
        notes.append(f"{forwarder.first_blank} is the first row with no value in any feature. It is predicted too.")
    return source_of(name, reading, notes=notes)


class _Forwarder:
    def __init__(self, reading: Reading, sink: TableSink) -> None:
        self._reading = reading
        self._sink = sink
        self._spelt: dict[int, dict[str, str]] = {}
        self.largest: dict[int, float] = {}
        self.first_blank = ""  # the place of a row that may be no data, such as one of dashes for units
        self.error: PlaflowError | None = None  # held until it is sure that the rows were read rightly

    def start(self) -> None:
        self._spelt.clear()
        self.largest.clear()
        self.first_blank = ""
        self.error = None
        self._sink.start()

    def different_values(self, column: int) -> None:
        return None

    def add(self, batch: Converted) -> None:
        if self.error is None:
            try:
                self._check_labels(batch)
                self._sink.add(self._table_of(batch))
            except PlaflowError as error:
                self.error = error

    def _table_of(self, batch: Converted) -> Table:
        roles = self._reading.roles
        numbers: dict[str, Array] = {}
        categories, texts = [], []
        for at, name in roles.features.items():
            cells = batch.columns[at]
            if not isinstance(cells, Codes):
                numbers[name] = cells
                if self._reading.unit_in_training(at) == "%":
                    self.largest[at] = max(self.largest.get(at, 0), np.nanmax(np.abs(cells), initial=0))
            elif roles.is_prose.get(at):
                texts.append(TextColumn.of(name, [(cells.values, cells.indices)]))
            else:
                values = self._values(at, cells)
                categories.append(CategoryColumn(name, cells.indices % len(values), tuple(values), len(numbers)))
        X = np.array(list(numbers.values())).reshape(len(numbers), len(batch.lines)).T
        source = batch.file.source
        if not self.first_blank and (row := _first_blank_row(X, categories, texts)) is not None:
            self.first_blank = f"{source.unit.capitalize()} {batch.lines[row]}"
            if len(self._reading.files) > 1:
                self.first_blank += f" of {source.name}"
        info = RowInfo(len(batch.lines), Source(source.name, source.unit), batch.lines, cells=batch.carried)
        return Table(features_of(X), tuple(numbers), tuple(categories), None, info, tuple(texts))

    def _values(self, at: int, cells: Codes) -> list[str]:
        """Give each different cell's value, and last that of a null."""
        spell = speller_for(self._reading, at)
        known = self._spelt.setdefault(at, {})
        if len(known) > 100_000:
            known.clear()
        different = [*cells.values.to_pylist(), ""]
        for cell in different:
            if cell not in known:
                known[cell] = spell(cell or "")
        return [known[cell] for cell in different]

    def _check_labels(self, batch: Converted) -> None:
        """With no names to go by, a column too many would be taken for the label, and shift all the others."""
        if (at := self._reading.roles.checked_label) is None or not isinstance(cells := batch.columns[at], Codes):
            return
        labels = self._reading.memory["labels"]
        known = {normalised(label).rstrip(".") for label in ["", *labels]}
        values = self._values(at, cells)
        strange = np.array([normalised(value).rstrip(".") not in known for value in values])[cells.indices]
        if strange.any():
            row = int(strange.argmax())
            raise DataError(
                f"{batch.file.source.place(batch.lines[row])}: {values[cells.indices[row]]!r} stands where the "
                f"training file had its label, and is none of {listing(labels)}. With no header, a file needs the "
                "training file's columns, with or without the label. Add a header, or remove the extra column."
            )


def _first_blank_row(X: Array, categories: list[CategoryColumn], texts: list[TextColumn]) -> int | None:
    blank = np.isnan(X).all(axis=1)
    for text in texts:
        blank &= np.diff(text.starts) == 0
    if not blank.any():
        return None
    for column in categories:
        blank &= np.array([not value for value in column.values])[column.codes]
    return int(blank.argmax()) if blank.any() else None
