"""Reads the files of one table in batches. It starts again if a guess from the first rows turns out to be wrong."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from pla_flow import Array, Context, DataError, TextColumn
from pla_flow.toolkit import ColumnSpec, is_postcode, listing
from pla_flow_plugins.loaders.tabular import arrow
from pla_flow_plugins.loaders.tabular.columns import numbers
from pla_flow_plugins.loaders.tabular.columns.evidence import MOST_CATEGORIES, Codes, Evidence, Examiner
from pla_flow_plugins.loaders.tabular.columns.roles import assign_roles, name_columns, places_in
from pla_flow_plugins.loaders.tabular.formats.row_source import as_typed
from pla_flow_plugins.loaders.tabular.options import ColumnOptions, GridOptions
from pla_flow_plugins.loaders.tabular.source import Batch, CellSource, ReadAgain, StoredAs, Want
from pla_flow_plugins.loaders.tabular.threads import in_order_of_tasks


class ReadBatch(NamedTuple):
    """A batch, with its columns by their position among the names. `Batches` has the same methods."""

    file: "FileReading"
    lines: Array
    columns: dict[int, Array | Codes]
    carried: dict[str, Array]

    def matrix(self, columns: list[int]) -> Array:
        return np.array([self.columns[at] for at in columns]).reshape(len(columns), len(self.lines)).T

    def different(self, column: int) -> list[str]:
        return [*(cell or "" for cell in self._codes(column).values.to_pylist()), ""]  # a null's -1 points to the last

    def by_row(self, column: int, lookup: Array) -> Array:
        return np.asarray(lookup[self._codes(column).indices])

    def text(self, column: int, name: str, spec: ColumnSpec) -> TextColumn:
        codes = self._codes(column)
        return TextColumn.of(name, [(codes.values, codes.indices)], keeps_addresses=spec.keeps_addresses)

    def _codes(self, column: int) -> Codes:
        codes = self.columns[column]
        assert isinstance(codes, Codes)
        return codes


class BatchSink(Protocol):
    def start(self) -> None:
        """Forget any batches so far."""

    def add(self, batch: ReadBatch) -> None: ...

    def different_values(self, column: int) -> int | None: ...


@dataclass(eq=False)
class FileReading:
    """What is known of one file. Each file has its own decimal marks."""

    source: CellSource
    places: Sequence[int | None] = ()
    mark: str = "."  # of the columns that have none in `marks`
    marks: dict[int, str] = field(default_factory=dict)
    # A proof is kept for the next reading, in which a cell such as -999,0 may be missing and so prove nothing.
    proved: dict[int, str] = field(default_factory=dict)
    evidence: dict[int, Evidence] = field(default_factory=dict)  # by place in the file

    def evidence_of(self, column: int) -> Evidence:
        place = self.places[column]
        return self.evidence[place] if place in self.evidence else Evidence()

    def place_of(self, column: int) -> int:
        """Where a column that is in use stands in this file."""
        place = self.places[column]
        assert place is not None
        return place

    def mark_of(self, column: int) -> str:
        return self.marks.get(column, self.mark)


class Reading:
    def __init__(self, sources: list[CellSource], options: ColumnOptions, context: Context) -> None:
        self.options = options
        self.context = replace(context, like=context.like and context.like.needed())
        self.checks_for_totals = isinstance(options, GridOptions) and not options.last_row_is_data
        self._plain = options.with_missing(ColumnSpec("number"))
        self.files = [FileReading(source) for source in sources]
        self.first = sources[0]
        header = self.first.header
        nameless = [at for at in range(self.first.width) if not (header and header[at])]
        # The columns with no name in which no cell has been seen yet.
        self._empty = {at for at in nameless if not any(at < len(row) and row[at].strip() for row in self.first.sample)}
        self._lay_out()

    def _lay_out(self) -> None:
        self.columns = name_columns(self.first, self._empty, self.context.like, labelled=self.context.labelled)
        self.roles = roles = assign_roles(self.columns, self.first, self.options, self.context)
        labels = [at for at in (roles.label, roles.checked_label) if at is not None]
        # Whether a column is read as text, where that is not for its cells to decide.
        self._settled = {at: True for at, name in roles.features.items() if is_postcode(name)}
        self._settled |= dict.fromkeys(roles.carried.values() if self.context.labelled else (), True)
        self._settled |= {at: spec.kind != "number" for at, spec in roles.given.items()}
        self._settled |= dict.fromkeys(labels, True)
        used = [*roles.features, *labels]
        if roles.weight is not None:
            self._settled[roles.weight] = False
            used.append(roles.weight)
        self.is_text = {
            at: self._settled[at] if at in self._settled else numbers.seems_text(self.first, self.columns.places[at])
            for at in used
        }
        self.too_varied: set[int] = set()  # text columns that are left out, whatever their other cells hold
        for file in self.files:
            file.places = places_in(file.source, self.first, self.columns)
            if absent := [self.columns.names[at] for at in (*used, *roles.carried.values()) if file.places[at] is None]:
                raise DataError(
                    f"{file.source.name} lacks columns that {self.first.name} has: {listing(absent)}. "
                    "Add them, leave them out with `ignore`, or narrow `path`."
                )
            numeric = list(map(file.place_of, self.numeric()))
            seen = numbers.sample_mark(file.source, numeric)
            trained = (self._mark_from_training(file, at) for at in self.numeric())
            file.mark = self._stated_mark(file) or seen or next(trained, None) or "."
            file.marks = {}

    def stored(self, column: int) -> StoredAs | None:
        return self.first.stored.get(self.columns.places[column])

    def numeric(self) -> list[int]:
        """The columns that are read as numbers."""
        return [at for at, is_text in self.is_text.items() if not is_text]

    def number_spec(self, column: int) -> ColumnSpec:
        """How a column's cells are read, if they are numbers."""
        given = self.roles.given.get(column)
        return given if given and given.kind == "number" else self._plain

    def evidence_of(self, column: int) -> Evidence:
        if len(self.files) == 1:
            return self.files[0].evidence_of(column)
        total = Evidence()
        for file in self.files:
            total.add(file.evidence_of(column))
        return total

    def run(self, sink: BatchSink) -> None:
        """The sink gets no more batches once a cell is found that does not fit."""
        while True:
            try:
                self._read(sink)
            except ReadAgain:
                self._lay_out()
                continue
            if filled := {at for at in self._empty if not self.files[0].evidence.get(at, Evidence()).is_empty}:
                self._empty -= filled
                self._lay_out()
            elif not self._revise_kinds(sink) and not self._revise_marks():
                return

    def _read(self, sink: BatchSink) -> None:
        sink.start()
        fits = True
        for number, file in enumerate(self.files):
            file.evidence = {}
            wants = self._wants(file)
            tasks = (partial(self._convert, file, tuple(wants), make) for make in file.source.batches(wants, file.mark))
            for batch, evidence in in_order_of_tasks(tasks):
                for place, found in evidence.items():
                    if place in file.evidence:
                        file.evidence[place].add(found)
                    else:
                        file.evidence[place] = found
                fits = fits and not any(
                    numbers.has_unreadable(evidence[file.place_of(at)], file.mark_of(at)) for at in self.numeric()
                )
                if fits:
                    sink.add(batch)
                self._drop_too_varied(file, wants)
                self.context.progress((number + file.source.share_read()) / len(self.files))

    def _wants(self, file: FileReading) -> list[Want]:
        wants = [Want.NOTHING] * file.source.width
        if file.source is self.first:
            for spare in self._empty:
                wants[spare] = Want.TEXT
        for at, is_text in self.is_text.items():
            if at in self.too_varied:
                continue
            place = file.place_of(at)
            if is_text:
                wants[place] = Want.TEXT
            elif at in file.marks or self.options.not_missing:  # the parser has one mark, and the usual missing words
                wants[place] = Want.NUMBERS
            else:
                wants[place] = numbers.number_want(file.source, place, file.mark)
        for at in self.roles.carried.values():  # no parser may convert these
            wants[file.place_of(at)] = Want.TEXT if self.is_text.get(at, True) else Want.NUMBERS
        return wants

    def _convert(
        self, file: FileReading, wants: Sequence[Want], make: Callable[[], Batch]
    ) -> tuple[ReadBatch, dict[int, Evidence]]:
        lines, cells = make()
        column_at = {place: at for at, place in enumerate(file.places)}
        only_carried = set(self.roles.carried.values()) - self.is_text.keys()
        known = self.roles.features if self.context.like else ()  # the model says what these hold
        from_text = file.source.layout.separator is not None
        columns: dict[int, Array | Codes] = {}
        evidence = {}
        for place, want in enumerate(wants):
            at = column_at.get(place, -1)
            if want == Want.TEXT and at in known and place not in self._empty:
                evidence[place], columns[at] = Evidence(), Codes(*arrow.coded(cells[place].text))
            elif want != Want.NOTHING and at not in only_carried:
                examiner = Examiner(lines, self.number_spec(at), parsed_from_text=from_text)
                evidence[place], columns[at] = examiner.examine(cells[place], want, file.mark_of(at))
        carried = {name: as_typed(cells[file.place_of(at)]) for name, at in self.roles.carried.items()}
        return ReadBatch(file, lines, columns, carried), evidence

    def _drop_too_varied(self, file: FileReading, wants: list[Want]) -> None:
        if len(wants) >= 10 * MOST_CATEGORIES:  # looking at each column after each batch would cost more than it saves
            return
        for at in self.roles.features.keys() - self.roles.required:
            if self.is_text[at] and file.evidence_of(at).too_many_words:
                self.too_varied.add(at)
                wants[file.place_of(at)] = Want.NOTHING

    def _revise_kinds(self, sink: BatchSink) -> bool:
        """Say whether a column must be read again. Numbers with words among them need not be: they are refused."""
        again = False
        for at in self.roles.features.keys() - self._settled.keys() - self.too_varied:
            evidence = self.evidence_of(at)
            is_text = not numbers.holds_numbers(evidence, self.stored(at), sink.different_values(at))
            if is_text != self.is_text[at] and not evidence.is_empty:
                self.is_text[at] = is_text
                again |= is_text or not evidence.word_cells
                if not is_text:
                    self._settled[at] = False
        return again

    def _revise_marks(self) -> bool:
        """Say whether a file must be read again."""
        changed = [self._revise_marks_of(file) for file in self.files if not self._stated_mark(file)]
        return any(changed)

    def _revise_marks_of(self, file: FileReading) -> bool:
        """A column's own cells prove its mark. If they do not, the file's other columns do, and then training."""
        numeric = {at: file.evidence_of(at) for at in self.numeric()}
        file.proved |= {at: mark for at, evidence in numeric.items() if (mark := numbers.proved_mark(evidence))}
        proved = {at: mark for at, mark in file.proved.items() if at in numeric}
        shared = set(proved.values())
        usual = shared.pop() if len(shared) == 1 else None
        is_as_in_training = bool(proved) and all(self.number_spec(at).decimal == mark for at, mark in proved.items())
        marks = {}
        changed = False
        for at, evidence in numeric.items():
            trained = self.number_spec(at).decimal if is_as_in_training else None
            marks[at] = proved.get(at) or trained or usual or self._mark_for_doubt(file, at, evidence)
            if marks[at] != file.mark_of(at) and any(spelling.has_fraction for spelling in evidence.numbers):
                changed = True
        commonest = "," if list(marks.values()).count(",") > len(marks) / 2 else "."
        file.mark = usual or commonest
        file.marks = {at: mark for at, mark in marks.items() if mark != file.mark}
        return changed

    def _stated_mark(self, file: FileReading) -> str | None:
        return self.options.decimal or file.source.decimal

    def _mark_from_training(self, file: FileReading, column: int) -> str | None:
        """Give the training file's decimal mark, unless this file has a new separator that suggests the other mark."""
        mark = self.number_spec(column).decimal
        separator = file.source.layout.separator
        suggests_other_mark = (mark, separator) in ((".", ";"), (",", ",")) and file.source.width > 1
        if suggests_other_mark and self.context.like and separator != self.context.like.layout.separator:
            return None
        return mark

    def _mark_for_doubt(self, file: FileReading, column: int, evidence: Evidence) -> str:
        if mark := self._mark_from_training(file, column):
            return mark
        doubt = numbers.doubtful_cell(evidence, file.source.layout.separator, self.number_spec(column).decimal)
        if doubt and not evidence.first_word:
            raise DataError(
                f"{file.source.place(doubt.line, self.columns.names[column])}: {doubt.text!r} could have a decimal "
                'mark or a thousands mark. Set `decimal: "."` or `decimal: ","`.'
            )
        return "."
