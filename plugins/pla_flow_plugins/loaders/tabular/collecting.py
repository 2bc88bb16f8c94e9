"""Builds the Table from all its batches, leaving out what is no feature."""

from dataclasses import replace
from functools import partial

import numpy as np

from pla_flow import Array, CategoryColumn, Context, DataError, Table, TextColumn
from pla_flow.toolkit import Labels, RowInfo, allocate, features_of, in_order, listing, take_rows
from pla_flow_plugins.loaders.tabular.batches import Batches
from pla_flow_plugins.loaders.tabular.categories import Merged, merge
from pla_flow_plugins.loaders.tabular.checks import check_numbers, check_units, source_of, speller_for
from pla_flow_plugins.loaders.tabular.evidence import MOST_CATEGORIES
from pla_flow_plugins.loaders.tabular.options import ColumnOptions
from pla_flow_plugins.loaders.tabular.reading import Reading
from pla_flow_plugins.loaders.tabular.roles import (
    AN_ID,
    are_sentences,
    ends_in_sums,
    is_called_total,
    unknown_sign,
    why_not_numbers,
    why_not_text,
)
from pla_flow_plugins.loaders.tabular.source import CellSource

_MOST_REMEMBERED_LABELS = 1000


class _OnlyProse(Exception):
    """There is no feature but free text, which is then used without being asked for."""

    def __init__(self, columns: list[str]) -> None:
        self.columns = tuple(columns)


def read_whole(name: str, sources: list[CellSource], options: ColumnOptions, context: Context) -> Table:
    try:
        reading = Reading(sources, options, context)
        batches = Batches(reading)
        reading.run(batches)
        try:
            return _Builder(name, reading, batches).table()
        except _OnlyProse as found:
            reading = Reading(sources, options, replace(context, as_text=found.columns))
            reading.run(batches := Batches(reading))
            return _Builder(name, reading, batches).table()
    except DataError as error:
        is_placed = str(error).startswith(tuple(source.name for source in sources))
        notes = sources[0].notes() if len(sources) == 1 else []
        raise DataError("\n".join([str(error) if is_placed else f"{name}: {error}", *notes])) from None


class _Builder:
    def __init__(self, name: str, reading: Reading, batches: Batches) -> None:
        self._name, self._reading, self._batches = name, reading, batches
        self._names, self._roles, self._options = reading.columns.names, reading.roles, reading.options
        self._ignored, self._repeated_ids = dict(reading.roles.ignored), list[str]()
        self._texts, self._prose = list[TextColumn](), list[str]()

    def table(self) -> Table:
        reading, batches, roles = self._reading, self._batches, self._roles
        units = check_numbers(reading)
        if not len(batches):
            raise DataError(f"{self._name} has a header but no rows of data")
        files = allocate(len(batches), np.int32) if len(reading.files) > 1 else None
        if files is not None:
            files[:] = np.repeat(np.arange(len(reading.files), dtype=np.int32), batches.rows_by_file)
        self._info = RowInfo(len(batches), source_of(self._name, reading, {}, {}, []), batches.lines(), files=files)
        numeric, categories = self._features()
        weights = None if roles.weight is None else batches.numbers(roles.weight)
        X = batches.matrix(numeric)
        if reading.context.like:
            in_percent = {
                at: j for j, at in enumerate(numeric) if reading.memory.get("units", {}).get(roles.features[at]) == "%"
            }
            check_units(reading, units, {at: np.nanmax(np.abs(X[:, j]), initial=0) for at, j in in_percent.items()})
        self._check_for_totals(X)
        names = tuple(roles.features[at] for at in numeric)
        cells = {name: np.concatenate(parts) for name, parts in batches.carried.items()}
        table = Table(
            features_of(X),
            names,
            tuple(categories),
            None,
            replace(self._info, weights=weights, cells=cells),
            tuple(self._texts),
        )
        table, notes = (table, []) if roles.label is None else self._labelled(table, roles.label)
        memory = {"units": units} | (
            {"labels": table.class_names} if len(table.class_names) <= _MOST_REMEMBERED_LABELS else {}
        )
        source = source_of(self._name, reading, self._ignored, memory, notes)
        return replace(
            table,
            info=replace(
                table.info, source=replace(source, prose=tuple(self._prose), repeated_ids=tuple(self._repeated_ids))
            ),
        )

    def _features(self) -> tuple[list[int], list[CategoryColumn]]:
        reading, batches, roles = self._reading, self._batches, self._roles
        numeric, categories, is_named = list[int](), [], reading.first.header is not None
        for at, name in roles.features.items():
            evidence, why = reading.evidence_of(at), None
            if self._is_prose(at):
                self._texts.append(batches.text(at, name))
                continue
            for codes in batches.uncoded.pop(at, []):
                batches.add_codes(at, codes)
            if at not in roles.required and evidence.is_empty and reading.stored(at) is None:
                why = "empty"
            elif not reading.is_text[at] and at not in roles.required:
                first = at == 0 and len(roles.features) > 1
                why = (
                    "empty"
                    if evidence.is_empty
                    else why_not_numbers(name, partial(batches.numbers, at), named=is_named, first=first)
                )
            elif at in batches.overflowed or at in reading.too_varied:
                why = why_not_text(name, evidence, None, len(batches))
            if why is None and reading.is_text[at]:
                merged = self._merged(at)
                counts = np.bincount(merged.lookup, batches.vocabularies[at].counts, len(merged.values))
                totals = dict(zip(merged.values, counts.astype(int).tolist(), strict=True))
                why = None if at in roles.required else why_not_text(name, evidence, totals, len(batches))
                if why is None:
                    categories.append(self._column(at, merged, name, len(numeric)))
            elif why is None:
                numeric.append(at)
            if why == AN_ID:
                self._repeated_ids += [name] * self._repeats(at)
            elif why and reading.is_text[at]:
                self._refuse_prices(at)
                seen = list(evidence.words) or [evidence.first_word.text if evidence.first_word else ""]
                self._prose += [name] * (are_sentences(seen) and (len(seen) > 1 or evidence.too_many_words))
            self._ignored |= {at: why} if why else {}
        if not numeric and not categories and not self._texts:
            if self._prose:
                raise _OnlyProse(self._prose)
            left = listing(f"{self._names[at]} ({why})" for at, why in self._ignored.items())
            way_out = f"Left out: {left}. Name some with `features`." if left else "Check the file's `separator`."
            raise DataError(f"there is no feature column beside the label. {way_out}")
        return numeric, categories

    def _is_prose(self, at: int) -> bool:
        """A column that is named under `features` is free text if its cells have words, and are mostly different."""
        if not self._reading.is_text[at] or (is_prose := self._roles.is_prose.get(at, False)) is False:
            return False
        known = self._batches.vocabularies[at]
        filled = [cell for cell in known.cells if cell.strip()]
        rows = known.counts.sum() - known.counts[known.cells[""]] if "" in known.cells else known.counts.sum()
        return is_prose or ((len(filled) > MOST_CATEGORIES or len(filled) > rows / 2) and are_sentences(filled, 3))

    def _repeats(self, at: int) -> bool:
        if at in self._batches.number_at:
            ids = self._batches.numbers(at)
            return len(np.unique(ids, equal_nan=False)) < 0.95 * len(ids)
        words = self._reading.evidence_of(at).words
        return len(words) < 0.95 * words.total()

    def _refuse_prices(self, at: int) -> None:
        for file in self._reading.files:
            evidence, name = file.evidence_of(at), self._names[at]
            if (sign := unknown_sign(evidence)) and (first := evidence.first_word):
                misread = "" if sign.isascii() else " If the file has another sign there, set `encoding`, as in cp1252."
                raise DataError(
                    f"{file.source.place(first.line, name)}: {first.text!r} looks like a number, but {sign!r} is no "
                    f"known currency or unit.{misread} Remove it from the column, or set `ignore: [{name!r}]`."
                )

    def _merged(self, at: int) -> Merged:
        return merge(self._batches.vocabularies[at], speller_for(self._reading, at), self._options.match_case)

    def _column(self, at: int, merged: Merged, name: str, after: int) -> CategoryColumn:
        if merged.clash and not self._reading.context.like:
            rare, usual = merged.clash
            spell = speller_for(self._reading, at)
            is_rare = np.array([spell(cell) == rare for cell in self._batches.vocabularies[at].cells])
            raise DataError(
                f"{self._place(int(self._batches.codes(at, is_rare).argmax()), at)}: {rare!r} stands beside {usual!r}. "
                "Set `match_case: false` if they are the same, or `match_case: true` if they differ."
            )
        return CategoryColumn(name, self._batches.codes(at, merged.lookup), tuple(merged.values), after)

    def _place(self, row: int, column: int) -> str:
        return f"{self._info.place(row)}, column {self._names[column]!r}"

    def _check_for_totals(self, X: Array) -> None:
        if not self._options.checks_for_totals() or not self._reading.context.labelled:
            return
        ends = np.cumsum(self._batches.rows_by_file).tolist()
        for file, start, end in zip(self._reading.files, [0, *ends], ends, strict=False):
            line, cells = file.source.last_row
            titled = is_called_total(cells) and not self._is_a_category(cells, len(ends))
            if end - start > 2 and (titled or ends_in_sums(X[start:end])):
                raise DataError(
                    f"{file.source.place(line)} looks like a row of totals. To leave it out, set `skip_lines: [-1]`. "
                    "If it is data, set `last_row_is_data: true`."
                )

    def _is_a_category(self, cells: list[str], files: int) -> bool:
        """Whether the word that calls a row a total stands in other rows too."""
        titles = {cell for cell in cells if is_called_total([cell])}
        vocabularies = self._batches.vocabularies.values()
        return any(
            known.counts[known.cells[title]] > files for known in vocabularies for title in titles & known.cells.keys()
        )

    def _labelled(self, table: Table, at: int) -> tuple[Table, list[str]]:
        label, notes = self._column(at, self._merged(at), self._names[at], 0), []
        lacking = _is_missing(label)
        if self._options.drop_missing:
            lacking |= table.numbers.map(lambda X: np.isnan(X).any(axis=1))
            lacking |= False if table.info.weights is None else np.isnan(table.info.weights)
            for column in table.categories:
                lacking |= _is_missing(column)
            if lacking.all():
                raise DataError("`drop_missing` leaves no rows. Use `ignore` for a mostly empty column, or `impute`.")
        elif lacking.any():
            raise self._missing_label(int(lacking.argmax()), at)
        if lacking.any():
            notes.append(f"Dropped {lacking.sum():,} of {len(table):,} rows for their missing cells.")
            rows = np.flatnonzero(~lacking)
            table, label = table.take(rows), replace(label, codes=label.codes[rows])
            table = replace(table, info=table.info.counted_afresh())
        classes = in_order(value for value, count in zip(label.values, label.counts(), strict=True) if count)
        place_of = {name: place for place, name in enumerate(classes)}
        indices = take_rows(np.array([place_of.get(value, 0) for value in label.values], np.int64), label.codes)
        return replace(table, labels=Labels(indices, tuple(classes))), notes

    def _missing_label(self, row: int, at: int) -> DataError:
        cells = list(self._batches.vocabularies[at].cells)
        typed = cells[int(self._batches.codes(at, np.arange(len(cells), dtype=np.int32))[row])].strip()
        files = self._info.files
        source = self._reading.files[0 if files is None else files[row]].source
        is_default = self._options.label is None and not self._reading.context.like and source.can_skip
        is_total = self._info.numbers[row] == source.last_row[0] and is_called_total(source.last_row[1])
        return DataError(
            f"{self._place(row, at)}: the label is missing."
            + " Fill it in, or set `drop_missing: true`." * (not is_total)
            + f" If {typed!r} is a class, set `not_missing: [{typed!r}]`." * any(map(str.isalpha, typed))
            + " This is the last column: if another is the label, name it with `label`." * is_default
            + source.way_to_skip(int(self._info.numbers[row]))
        )


def _is_missing(column: CategoryColumn) -> Array:
    return column.codes == column.values.index("") if "" in column.values else np.zeros(len(column.codes), bool)
