"""Gives each column of a training table its spec, once the whole table is read. docs/data.md lists the same steps."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np

from pla_flow import DataError
from pla_flow.toolkit import (
    MISSING_WORDS,
    ColumnSpec,
    Kind,
    RowInfo,
    choices_of,
    closest_spec,
    date_specs,
    dates_option,
    in_order,
    is_postcode,
    normalised,
    read_dates,
    text_of,
    with_date_format,
)
from pla_flow_plugins.loaders.tabular.columns import left_out, numbers
from pla_flow_plugins.loaders.tabular.columns.batches import Batches
from pla_flow_plugins.loaders.tabular.columns.building import first_row_with
from pla_flow_plugins.loaders.tabular.columns.evidence import MOST_CATEGORIES
from pla_flow_plugins.loaders.tabular.columns.reading import Reading
from pla_flow_plugins.loaders.tabular.columns.roles import SPLIT_KEY
from pla_flow_plugins.loaders.tabular.source import StoredAs

_BY_TYPE = "its type in the file"


class Inference:
    def __init__(self, reading: Reading, batches: Batches, info: RowInfo, units: dict[int, str]) -> None:
        self._reading = reading
        self._roles = reading.roles
        self._batches = batches
        self._info = info
        self._units = units
        self._number_spec = cache(self._new_number_spec)  # a wide table's columns share a few
        self.notes: list[str] = []

    def feature_spec(self, at: int) -> ColumnSpec:
        if not self._reading.is_text[at]:
            return self._of_numbers(at)
        if at in self._roles.given:
            return self._as_given(at, self._roles.given[at])
        if at in self._roles.required:
            return self._of_required_text(at)
        return self._of_optional_text(at)

    def label_spec(self, at: int) -> ColumnSpec:
        like = self._reading.context.like
        known = like.label_spec if like else None
        spec = self._reading.options.with_missing(known or ColumnSpec("category", "the label", is_label=True))
        spec = self._checked(at, self._categories(at, spec)[0])
        return replace(spec, values=tuple(in_order(set(spec.values) - {""})))

    def _spec(self, kind: Kind, reason: str) -> ColumnSpec:
        return self._reading.options.with_missing(ColumnSpec(kind, reason))

    def _name(self, at: int) -> str:
        return self._reading.columns.names[at]

    def _of_numbers(self, at: int) -> ColumnSpec:
        reading = self._reading
        if at not in self._roles.required and (why := self._why_not_numbers(at)):
            if why == left_out.DATES:
                cells = list(map(text_of, np.unique(self._batches.numbers(at)).tolist()))
                return self._left_out_dates(why, left_out.spread(cells), packed=True)
            return ColumnSpec("left out", why)
        if at in self._list_like and at not in self._roles.given:
            raise self._list_or_number(at)
        reason = "`numbers`" if at in self._roles.given else _BY_TYPE if reading.stored(at) else "its cells"
        decimal = reading.options.decimal or (reading.files[0].mark_of(at) if self._has_proved_mark else None)
        evidence = reading.evidence_of(at)
        return self._number_spec(reason, decimal, self._units[at], evidence.is_flag and not evidence.is_empty)

    def _new_number_spec(self, reason: str, decimal: str | None, unit: str, is_flag: bool) -> ColumnSpec:
        return replace(self._spec("number", reason), decimal=decimal, unit=unit, is_flag=is_flag)

    @cached_property
    def _has_proved_mark(self) -> bool:
        return any(numbers.proved_mark(self._reading.files[0].evidence_of(at)) for at in self._reading.numeric())

    @cached_property
    def _with_different_numbers(self) -> set[int]:
        return self._batches.columns_of_different_numbers()

    def _why_not_numbers(self, at: int) -> str | None:
        evidence = self._reading.evidence_of(at)
        if evidence.is_empty:
            return "empty"
        named = self._reading.first.header is not None
        is_one_of_several = len(self._roles.features) > 1
        first = at == 0 and is_one_of_several
        read_values = partial(self._batches.numbers, at)
        if why := left_out.why_not_numbers(self._name(at), evidence, read_values, named=named, first=first):
            return why
        is_bare = not evidence.has_fractions and not self._units[at]
        if is_bare and is_one_of_several and at in self._with_different_numbers:
            return left_out.why_not_unique_numbers(read_values(), first=first and named)
        return None

    @cached_property
    def _list_like(self) -> set[int]:
        """The columns whose commas could stand between choices. One with a plain decimal comma clears them all."""
        file = self._reading.files[0]
        places = {at: file.place_of(at) for at, mark in file.proved.items() if mark == ","}
        columns = ([row[place] for row in file.source.sample if place < len(row)] for place in places.values())
        return set(places) if all(map(numbers.could_be_lists, columns)) else set()

    def _list_or_number(self, at: int) -> DataError:
        line, cell = self._reading.evidence_of(at).first_proving(",")
        cell = cell.replace(".", ",")  # the parser may have read it already
        return DataError(
            f"{self._reading.first.place(line, self._name(at))}: {cell!r} could be a list of choices, or a number "
            f'with a decimal comma. Set `lists: [{self._name(at)!r}]` or `decimal: ","`.'
        )

    def _as_given(self, at: int, spec: ColumnSpec) -> ColumnSpec:
        if spec.kind == "category" and not spec.as_typed:
            return self._checked(at, self._categories(at, spec)[0])
        if spec.kind == "date":
            return self._of_dates(at, spec)
        if spec.kind == "list":
            rows_by_choice: Counter[str] = Counter()
            for cell, rows in self._batches.tally(at).rows_by_cell().items():
                rows_by_choice.update(dict.fromkeys(choices_of(cell), rows))
            return self._with_values(at, spec, rows_by_choice)[0]
        return spec

    def _of_required_text(self, at: int) -> ColumnSpec:
        """A column that is named under `features` is never left out, unless the split goes by it."""
        if left_out.are_dates(self._reading.evidence_of(at), or_times=False):
            return self._of_dates(at, self._spec("date", "its cells"))
        if at in self._roles.carried.values():
            return self._spec("left out", SPLIT_KEY)
        tally = self._batches.tallies[at]
        filled = [cell for cell in tally.cells if cell.strip()]
        is_varied = len(filled) > min(MOST_CATEGORIES, (tally.counts.sum() - tally.rows_with("")) / 2)
        if is_varied and left_out.are_sentences(filled, fewest_words=3):
            return self._spec("text", "sentences that are mostly different")
        return self._of_categories(at, self._categories(at)[0])

    def _of_optional_text(self, at: int) -> ColumnSpec:
        reading, batches = self._reading, self._batches
        evidence = reading.evidence_of(at)
        if evidence.is_empty and reading.stored(at) is None:
            return ColumnSpec("left out", "empty")
        is_too_varied = at in batches.overflowed or at in reading.too_varied
        spec, rows_by_value = (None, None) if is_too_varied else self._categories(at)
        why = left_out.why_not_text(self._name(at), evidence, rows_by_value, len(batches))
        if why is None:
            assert spec is not None
            return self._of_categories(at, spec)
        if why in (left_out.AN_ID, left_out.ADDRESSES):
            return ColumnSpec("left out", why)
        self._refuse_unknown_sign(at, could_be_categories=False)
        seen = list(evidence.words) or ([evidence.first_word.text] if evidence.first_word else [])
        if why == left_out.DATES_OR_TIMES:
            return self._left_out_dates(why, seen, packed=False)
        is_prose = (len(seen) > 1 or evidence.too_many_words) and left_out.are_sentences(seen)
        return ColumnSpec("left out", why, holds="text" if is_prose else None)

    def _left_out_dates(self, why: str, cells: Sequence[str], *, packed: bool) -> ColumnSpec:
        can_be_read = bool(date_specs(cells, self._spec("date", ""), packed=packed))
        return ColumnSpec("left out", why, holds="date" if can_be_read else None)

    def _of_dates(self, at: int, spec: ColumnSpec) -> ColumnSpec:
        cells = list(self._batches.tally(at).rows_by_cell())
        spec = self._with_format(at, spec, cells)
        if not read_dates(left_out.spread(cells), spec).zones.any():
            return spec
        moments = read_dates(cells, spec)
        return replace(spec, is_local=bool(moments.zones[~np.isnan(moments.seconds)].all()))

    def _with_format(self, at: int, spec: ColumnSpec, cells: list[str]) -> ColumnSpec:
        """If no format reads all the cells, give the best. Building the table then names a cell that does not fit."""
        if at in self._roles.date_formats:
            return with_date_format(cells, spec, self._roles.date_formats[at])
        found = date_specs(cells, spec, packed=True)
        if len(found) > 1:
            name = self._name(at)
            choices = " or ".join(f"`{dates_option(name, one.date_format)}`" for one in found)
            example = next(cell for cell in cells if not spec.is_missing(cell))
            raise DataError(
                f"column {name!r}: dates such as {example!r} can be read in more than one way. Set {choices}."
            )
        return found[0] if found else closest_spec(cells, spec) or spec

    def _categories(self, at: int, spec: ColumnSpec | None = None) -> tuple[ColumnSpec, Counter[str]]:
        spec = spec or self._spec("category", self._why_categories(at))
        return self._with_values(at, spec, self._batches.tally(at).rows_by_cell())

    def _with_values(self, at: int, spec: ColumnSpec, rows_by_cell: dict[str, int]) -> tuple[ColumnSpec, Counter[str]]:
        """Give the spec with its values, and how many rows have each. `yes` and `Yes` get their commoner spelling."""
        reading = self._reading
        stored = reading.stored(at)
        if spec.kind == "category" and any(file.mark == "," for file in reading.files):
            spec = replace(spec, decimal=",")
        # In a format that has a null of its own, NA is a value.
        has_nulls = stored in (StoredAs.TEXT, StoredAs.CATEGORIES) or (
            reading.first.has_nulls and not reading.context.like
        )
        speller = replace(spec, not_missing=tuple(MISSING_WORDS)) if has_nulls else spec
        lowers_truths = stored != StoredAs.CATEGORIES and not spec.is_label
        totals: Counter[str] = Counter()
        for cell, rows in rows_by_cell.items():
            value = speller.spelling(cell)
            totals[value.lower() if lowers_truths and value.lower() in ("true", "false") else value] += rows

        match_case = reading.options.match_case
        is_exact = match_case or (match_case is None and stored == StoredAs.CATEGORIES)
        commonest: dict[str, str] = {}
        rows_by_value: Counter[str] = Counter()
        for value in sorted(totals, key=lambda value: (-totals[value], value)):
            usual = value if is_exact else commonest.setdefault(normalised(value), value)
            rows_by_value[usual] += totals[value]
        if not match_case:
            self._merge_full_stops(at, rows_by_value)
        return replace(spec, values=tuple(rows_by_value)), rows_by_value

    def _merge_full_stops(self, at: int, rows_by_value: Counter[str]) -> None:
        """`yes.` beside `yes` is one value. Some programs end each line with a full stop, and some people do."""
        stems = {value: normalised(value.rstrip(".")) for value in rows_by_value if value.endswith(".")}
        usual = {normalised(value): value for value in rows_by_value if value.strip(".")} if stems else {}
        strays = {value: usual[stem] for value, stem in stems.items() if stem in usual}
        for stray, value in strays.items():
            rows_by_value[value] += rows_by_value.pop(stray)
        if strays:
            self.notes.append(
                f"In {self._name(at)!r}, {stray!r} is read as {value!r}. If a full stop counts, set `match_case: true`."
            )

    def _why_categories(self, at: int) -> str:
        evidence = self._reading.evidence_of(at)
        if self._reading.stored(at):
            return _BY_TYPE
        if is_postcode(self._name(at)):
            return "a postcode, by its name"
        if numbers.has_bands(evidence):
            return "bands of numbers"
        return "its cells" if evidence.word_cells else "codes such as 007 or 1A"

    def _of_categories(self, at: int, spec: ColumnSpec) -> ColumnSpec:
        if self._reading.stored(at) != StoredAs.CATEGORIES and not is_postcode(self._name(at)):
            self._refuse_unknown_sign(at, could_be_categories=True)
        return self._checked(at, spec)

    def _checked(self, at: int, spec: ColumnSpec) -> ColumnSpec:
        """Ask about `y` beside `Y`, since single letters may really differ. Mention an NA that is read as a value."""
        if self._reading.context.like:
            return spec
        if self._reading.options.match_case is None and any(len(value) == 1 for value in spec.values):
            spellings = map(spec.spelling, self._batches.different(at))
            is_stray = [len(spelt) == 1 and spelt not in spec.values for spelt in spellings]
            if found := first_row_with(self._batches, at, is_stray):
                row, cell = found
                raise DataError(
                    f"{self._info.place(row)}, column {self._name(at)!r}: {spec.spelling(cell)!r} stands beside "
                    f"{spec.category(cell)!r}. Set `match_case: false` if they are the same, or `match_case: true` "
                    "if they differ."
                )
        if self._reading.first.has_nulls:  # a program may have copied NA from a text file, where it meant no value
            unsure = MISSING_WORDS - {"", *map(str.casefold, self._reading.options.not_missing)}
            self.notes += [
                f"In {self._name(at)!r}, {value!r} is a value, since it is not null. "
                f"If it means no value, set `missing: [{value!r}]`."
                for value in spec.values
                if value.casefold() in unsure
            ]
        return spec

    def _refuse_unknown_sign(self, at: int, *, could_be_categories: bool) -> None:
        """Prices with a sign that is not known would otherwise pass for text."""
        name = self._name(at)
        for file in self._reading.files:
            evidence = file.evidence_of(at)
            sign = numbers.unknown_sign(evidence.words, could_be_categories=could_be_categories)
            if sign is None or evidence.first_word is None:
                continue
            line, text = evidence.first_word
            message = f"{file.source.place(line, name)}: {text!r} looks like a number, "
            message += f"but {sign!r} is no known currency or unit."
            if not sign.isascii():
                message += " If the file has another sign there, set `encoding`, as in cp1252."
            message += f" Remove it from the column, or set `ignore: [{name!r}]`."
            if could_be_categories:
                message += f" If the column holds categories, set `text: [{name!r}]`."
            raise DataError(message)
