"""Reads the files of one table in batches, and again if the whole columns overturn what the sample suggested."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Protocol, cast

from pla_flow import Array, Context, DataError
from pla_flow.toolkit import listing
from pla_flow_plugins.loaders.tabular import judging
from pla_flow_plugins.loaders.tabular.columns import name_columns, places_in
from pla_flow_plugins.loaders.tabular.evidence import MOST_CATEGORIES, Codes, Evidence, Missing, examine
from pla_flow_plugins.loaders.tabular.options import ColumnOptions
from pla_flow_plugins.loaders.tabular.plan import assign_roles, number_want, sample_mark, seems_text
from pla_flow_plugins.loaders.tabular.row_source import as_typed
from pla_flow_plugins.loaders.tabular.source import Batch, CellSource, ReadAgain, Stored, Want
from pla_flow_plugins.loaders.tabular.threads import in_order_of_tasks


class Converted(NamedTuple):
    """A batch, with its columns by their position among the names."""

    file: "FileReading"
    lines: Array
    columns: dict[int, Array | Codes]
    carried: dict[str, Array]


class BatchSink(Protocol):
    def start(self) -> None:
        """Forget any batches so far."""

    def add(self, batch: Converted) -> None: ...

    def different_values(self, column: int) -> int | None: ...


@dataclass
class FileReading:
    """One file's part. Each file has its own decimal marks."""

    source: CellSource
    places: Sequence[int | None] = ()
    mark: str = "."  # of the columns that have none in `marks`
    marks: dict[int, str] = field(default_factory=dict)
    evidence: dict[int, Evidence] = field(default_factory=dict)  # by place in the file

    def evidence_of(self, column: int) -> Evidence:
        return self.evidence.get(self.places[column]) or Evidence()  # type: ignore[arg-type]

    def mark_of(self, column: int) -> str:
        return self.marks.get(column, self.mark)


class Reading:
    def __init__(self, sources: list[CellSource], options: ColumnOptions, context: Context) -> None:
        self.options, self.context, self.missing = options, context, Missing(options)
        self.files, self.first = [FileReading(source) for source in sources], sources[0]
        self.memory = context.like.memory if context.like else {}
        header, width = self.first.header, self.first.width
        nameless = [at for at in range(width) if not (header and header[at])]
        # Those of the nameless columns in which no cell has been seen yet.
        self._empty = {at for at in nameless if not any(at < len(row) and row[at].strip() for row in self.first.sample)}
        self._lay_out()

    def _lay_out(self) -> None:
        options, context = self.options, self.context
        self.columns = name_columns(self.first, self._empty, context.like, context.labelled)
        self.roles = roles = assign_roles(self.columns, self.first, options, context)
        used = [*roles.features, *(at for at in (roles.label, roles.weight, roles.checked_label) if at is not None)]
        places = self.columns.places
        self.is_text = {
            at: roles.is_text[at] if at in roles.is_text else seems_text(self.first, places[at]) for at in used
        }
        self.too_varied: set[int] = set()  # text columns that are left out, whatever their other cells hold
        for file in self.files:
            file.places, file.marks = places_in(file.source, self.first, self.columns), {}
            if absent := [self.columns.names[at] for at in (*used, *roles.carried.values()) if file.places[at] is None]:
                raise DataError(
                    f"{file.source.name} lacks columns that {self.first.name} has: {listing(absent)}. "
                    "Add them, leave them out with `ignore`, or narrow `path`."
                )
            numeric = [place for at in used if not self.is_text[at] and (place := file.places[at]) is not None]
            file.mark = options.decimal or sample_mark(file.source, numeric) or self._mark_from_training(file) or "."

    def stored(self, column: int) -> Stored | None:
        return self.first.stored.get(self.columns.places[column])

    def has_declared_values(self, column: int) -> bool:
        return self.stored(column) == Stored.CATEGORIES

    def numeric(self) -> list[int]:
        """The columns that are read as numbers."""
        return [at for at, is_text in self.is_text.items() if not is_text]

    def unit_in_training(self, column: int) -> str:
        return str(self.memory.get("units", {}).get(self.roles.features[column], ""))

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
            file.evidence, wants = {}, self._wants(file)
            tasks = (partial(self._convert, file, tuple(wants), make) for make in file.source.batches(wants, file.mark))
            for batch, evidence in in_order_of_tasks(tasks):
                for place, found in evidence.items():
                    if file.evidence.setdefault(place, found) is not found:
                        file.evidence[place].add(found)
                fits = fits and self._fits(file, evidence)
                if fits:
                    sink.add(batch)
                self._drop_too_varied(file, wants)
                self.context.progress((number + file.source.share_read()) / len(self.files))

    def _wants(self, file: FileReading) -> list[Want]:
        wants = [Want.NOTHING] * file.source.width
        for spare in self._empty if file.source is self.first else ():
            wants[spare] = Want.TEXT
        for at, is_text in self.is_text.items():
            if (place := file.places[at]) is not None and at not in self.too_varied:
                own_mark = at in file.marks or self.options.not_missing
                wants[place] = (
                    Want.TEXT if is_text else Want.NUMBERS if own_mark else number_want(file.source, place, file.mark)
                )
        for at in self.roles.carried.values():  # no parser may convert these
            wants[cast(int, file.places[at])] = Want.TEXT if self.is_text.get(at, True) else Want.NUMBERS
        return wants

    def _convert(
        self, file: FileReading, wants: Sequence[Want], make: Callable[[], Batch]
    ) -> tuple[Converted, dict[int, Evidence]]:
        lines, cells = make()
        column_at = {place: at for at, place in enumerate(file.places)}
        columns, evidence, from_text = {}, {}, file.source.separator is not None
        for place, want in enumerate(wants):
            at = column_at.get(place, -1)
            if want != Want.NOTHING and (at in self.is_text or at not in self.roles.carried.values()):
                found = examine(cells[place], want, file.mark_of(at), lines, self.missing, parsed_from_text=from_text)
                evidence[place], columns[at] = found
        carried = {name: as_typed(cells[cast(int, file.places[at])]) for name, at in self.roles.carried.items()}
        return Converted(file, lines, columns, carried), evidence

    def _fits(self, file: FileReading, evidence: dict[int, Evidence]) -> bool:
        numeric = ((at, evidence.get(file.places[at])) for at, is_text in self.is_text.items() if not is_text)  # type: ignore[arg-type]
        return not any(found and judging.has_unreadable(found, file.mark_of(at)) for at, found in numeric)

    def _drop_too_varied(self, file: FileReading, wants: list[Want]) -> None:
        for at in self.roles.features.keys() - self.roles.required if len(wants) < 10 * MOST_CATEGORIES else ():
            if file.evidence_of(at).too_many_words and self.is_text[at] and (place := file.places[at]) is not None:
                self.too_varied.add(at)
                wants[place] = Want.NOTHING

    def _revise_kinds(self, sink: BatchSink) -> bool:
        """Say whether a column must be read again. One that holds numbers and words is refused as it is."""
        again = False
        for at in self.roles.features.keys() - self.roles.is_text.keys() - self.too_varied:
            evidence = self.evidence_of(at)
            is_text = not judging.holds_numbers(evidence, self.stored(at), sink.different_values(at))
            if is_text != self.is_text[at] and not evidence.is_empty:
                self.is_text[at] = is_text
                again |= is_text or not evidence.word_cells
                self.roles.is_text |= {} if is_text else {at: False}
        return again

    def _revise_marks(self) -> bool:
        """A column's own cells prove its mark. Failing that, the file's other columns do, and then training."""
        again = False
        for file in self.files if self.options.decimal is None else ():
            numeric = {at: file.evidence_of(at) for at, is_text in self.is_text.items() if not is_text}
            proved = {at: judging.proved_mark(evidence) for at, evidence in numeric.items()}
            shared = set(proved.values()) - {None}
            usual = shared.pop() if len(shared) == 1 else None
            marks = {}
            for at, evidence in numeric.items():
                own = self.memory.get("decimals", {}).get(self.roles.features.get(at))
                marks[at] = proved[at] or own or usual or self._mark_for_doubt(file, at, evidence)
                again |= marks[at] != file.mark_of(at) and any(s.has_fraction for s in evidence.numbers)
            file.mark = usual or ("," if list(marks.values()).count(",") > len(marks) / 2 else ".")
            file.marks = {at: mark for at, mark in marks.items() if mark != file.mark}
        return again

    def _mark_from_training(self, file: FileReading) -> str | None:
        """It does not hold where the separator says that this file comes from elsewhere."""
        before, separator = self.memory.get("decimal"), file.source.separator
        foreign = separator != self.memory.get("separator") and separator == {".": ";", ",": ","}.get(before or "")
        return None if foreign else before

    def _mark_for_doubt(self, file: FileReading, column: int, evidence: Evidence) -> str:
        before = self._mark_from_training(file)
        doubt = judging.doubtful_cell(evidence, file.source.separator, before)
        if doubt and not before and not evidence.first_word:
            raise DataError(
                f"{file.source.place(doubt.line, self.columns.names[column])}: {doubt.text!r} could have a decimal "
                'mark or a thousands mark. Set `decimal: "."` or `decimal: ","`.'
            )
        return before or "."
