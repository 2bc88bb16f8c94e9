"""Reads the column that a split goes by, and gives each row its key: a group's number, a date or a plain number."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from pla_flow.cells.dates import ISO
from pla_flow.cells.spec import ColumnSpec
from pla_flow.cells.spelling import is_number, normalised
from pla_flow.data.arrays import Array, distinct
from pla_flow.data.date_formats import closest_spec, date_specs, read_dates, with_date_format
from pla_flow.data.row_hashes import text_hashes
from pla_flow.data.rows import RowInfo
from pla_flow.errors import DataError
from pla_flow.text.formats import json_line
from pla_flow.text.names import find_name

_MOST_DAYS = 50_000  # more different numbers than this are not days of a calendar
_MOSTLY = 0.8
_LONGEST_MONTH = 31
_TWO_SHORT_FIELDS = re.compile(r"\d\d?\.\d\d?")
_NO_YEAR = "the cells look like days with no year, so their order is unknown. Add the year, unless they lie in one year"


def with_groups(info: RowInfo, column: str, own_hashes: Array | None = None) -> RowInfo:
    """Give each row the key of its group. A row whose cell is missing is a group of its own.

    For a stable split, pass each row's own hash. A key is then the hash of the group's name, so it does not depend on
    the other rows.
    """
    values, codes = distinct(info.cells[column])
    names = np.array(group_names(values, _spec_of(info, column)), dtype=object)
    if own_hashes is not None:
        return replace(info, cells={}, keys=np.where((names == "")[codes], own_hashes, text_hashes(names)[codes]))
    numbers = distinct(names)[1][codes]
    blank = np.flatnonzero((names == "")[codes])
    numbers[blank] = len(values) + np.arange(len(blank))
    return replace(info, cells={}, keys=np.unique(numbers, return_inverse=True)[1])


def group_names(cells: Iterable[object], spec: ColumnSpec) -> list[str]:
    """Give cells of one group the same name, such as `Ulm` and `ULM`, or `7` and `7.0`. A missing cell gets ""."""
    spec = replace(spec, kind="category")
    return [normalised(spec.spelling(cell)) for cell in cells]


def with_times(info: RowInfo, column: str, *, needs_dates: bool = False) -> RowInfo:
    """Give each row its time as its key: a `datetime64` in UTC, or a number. Refuse a column of unclear order."""
    times = _TimeColumn(info, column)
    if needs_dates or not times.is_numbers or not times.orders_as_numbers():
        return times.as_dates(exactly=needs_dates)
    times.refuse_days_without_year()
    return replace(info, cells={}, keys=times.numbers()[times.codes], keys_are_times=True)


def with_whole_sequences(info: RowInfo, own_hashes: Array | None = None) -> RowInfo:
    """Give all rows of a sequence one key. With times, that is the time of its first row."""
    sequences = info.sequences
    assert sequences
    if info.keys is None:
        return replace(info, keys=sequences.keys if own_hashes is None else sequences.of_first_row(own_hashes))
    keys = sequences.of_first_row(info.keys)
    if not info.keys_are_times and (differs := keys != info.keys).any():
        raise DataError(
            f"{info.place(int(differs.argmax()))}: `split.group` is blank, or changes inside a sequence. "
            "Name a column that has one value for each whole sequence."
        )
    return replace(info, keys=keys)


def as_datetimes(seconds: Array) -> Array:
    return np.asarray((np.asarray(seconds) * 1e6).round().astype("datetime64[us]"))


def _spec_of(info: RowInfo, column: str) -> ColumnSpec:
    specs = info.source.specs
    at = find_name(column, list(specs), columns=True)
    return ColumnSpec() if at is None else list(specs.values())[at]


def _ranks(keys: Array) -> Array:
    return np.asarray(np.unique(keys, return_inverse=True)[1])


class _TimeColumn:
    def __init__(self, info: RowInfo, name: str) -> None:
        self.info, self.name = info, name
        values, self.codes = distinct(info.cells[name])
        self.texts = [value.strip() for value in values]
        self.spec = replace(_spec_of(info, name), kind="date")
        self.has_format = self.spec.date_format != ISO  # from the loader
        self.is_numbers = not self.has_format and all(map(is_number, self.texts))

    def numbers(self) -> Array:
        numbers = np.array(self.texts, float)
        self._refuse_any(np.isin(numbers, self.spec.missing_numbers), "needs a time in each row")
        return numbers

    def orders_as_numbers(self) -> bool:
        """Whether sorting the cells as numbers puts them in time order. It does for 20240131, but not for 12.2022."""
        if len(self.texts) > _MOST_DAYS:
            return True
        specs = date_specs(self.texts, self.spec, packed=True)
        if not specs and (closest := closest_spec(self.texts, self.spec)) and "%Y" in closest.date_format:
            specs = [closest]
        for spec in specs:
            dates = self._dates(spec)
            read = ~np.isnat(dates)
            if read.mean() >= _MOSTLY and (_ranks(dates[read]) != _ranks(self.numbers()[read])).any():
                return False
        return True

    def refuse_days_without_year(self) -> None:
        """As numbers, 30.12 and 31.12 would come after 01.01. But 1.5 and 2.5 have one order in every reading."""
        if all(map(_TWO_SHORT_FIELDS.fullmatch, self.texts)):
            if len({text.partition(".")[2] for text in self.texts}) == 1:
                return
            formats = ["%d.%m", "%m.%d"]
        elif all(len(text) == 4 for text in self.texts) and any(text.startswith("0") for text in self.texts):
            formats = ["%d%m", "%m%d"]
        else:
            return
        in_leap_year = [f"{text} 2024" for text in self.texts]
        specs = {format: replace(self.spec, date_format=f"{format} %Y") for format in formats}
        if fitting := [format for format in formats if not read_dates(in_leap_year, specs[format]).unreadable.any()]:
            raise self._doubt(
                f"{_NO_YEAR} or are plain numbers (the format `unix seconds`)", [*fitting, "unix seconds"]
            )

    def as_dates(self, *, exactly: bool) -> RowInfo:
        """Accept ambiguous dates if every reading gives the same order, unless the dates are needed `exactly`."""
        if self.has_format:
            specs = [with_date_format(self.texts, self.spec, self.spec.date_format)]
        else:
            specs = date_specs(self.texts, self.spec, packed=True) or [closest_spec(self.texts, self.spec) or self.spec]
        dates, *others = map(self._dates, specs)
        formats = [spec.date_format for spec in specs]
        if np.isnat(dates).any():
            self._refuse_unread(np.isnat(dates), specs[0])
        if any(exactly or (_ranks(other) != _ranks(dates)).any() for other in others):
            raise self._doubt("the dates can be read in several ways, such as with the day or the month first", formats)
        if self.is_numbers:
            self._check_numbers_are_dates(formats)
        self._check_year(dates, formats[0])
        if not self.has_format:
            self._check_years_are_not_days(dates, formats[0])
        source = self.info.source
        if others:
            note = f"The dates in {self.name!r} are ambiguous, but their order is not. They are read as {formats[0]}."
            source = replace(source, notes=(*source.notes, note))
        return replace(self.info, source=source, cells={}, keys=dates[self.codes], keys_are_times=True)

    def _dates(self, spec: ColumnSpec) -> Array:
        moments = read_dates(self.texts, spec)
        return as_datetimes(moments.seconds - moments.zones)

    def _check_numbers_are_dates(self, formats: list[str]) -> None:
        if "%y" in formats[0]:
            cause = "the cells could be dates or plain numbers. The format `unix seconds` orders them as numbers"
            raise self._doubt(cause, [*formats, "unix seconds"])
        months = {text.partition(".")[2] for text in self.texts}
        if formats == ["%Y.%m"] and "1" in months and "10" not in months:
            raise self._doubt("the month .1 could be an October that has lost its 0. Correct it if so", formats)

    def _check_year(self, dates: Array, format: str) -> None:
        """Days with no year are taken to lie in one year, unless they are closer together around New Year."""
        if re.search("%[YyG]", format) or not re.search("%[mbBj]", format):
            return
        days = np.unique(dates.astype("datetime64[D]")).astype(int)
        if np.diff(days).max(initial=0) > max(_LONGEST_MONTH, 365 - np.ptp(days)):
            raise DataError(
                f"{self.info.source.name}, column {self.name!r}: the format {format} under `dates` has no year, and "
                "the days seem to go on past New Year. `split.time` cannot order them, so add the year to the cells."
            )

    def _check_years_are_not_days(self, dates: Array, format: str) -> None:
        """`Dec 30` could be a day, or December 2030. If there are more different years than months, suspect days."""
        if "%y" not in format or "%d" in format:
            return
        years, months = map(np.unique, np.divmod(dates.astype("datetime64[M]").astype(int) + 1970 * 12, 12))
        if len(years) > len(months) and np.isin(years % 100, range(1, _LONGEST_MONTH + 1)).all():
            raise self._doubt(f"{_NO_YEAR} or are months with a year", [format.replace("%y", "%d"), format])

    def _doubt(self, cause: str, formats: list[str]) -> DataError:
        options = " or ".join(f"`{dates_option(self.name, format)}`" for format in formats)
        return DataError(f"{self.info.source.name}, column {self.name!r}: {cause}. Under `load`, add {options}.")

    def _refuse_unread(self, unread: Array, spec: ColumnSpec) -> None:
        is_number_cell = np.array([is_number(text) for text in self.texts])
        if unread.mean() > 1 - _MOSTLY and 0.5 <= is_number_cell.mean() < 1 and not self.has_format:
            self._refuse_any(~is_number_cell, "needs a number here, as in the other rows")
        self._refuse_any(unread & np.array([spec.is_missing(text) for text in self.texts]), "needs a time in each row")
        option = dates_option(self.name, "%d/%m/%Y")
        self._refuse_any(
            unread,
            f"needs a date in the format {spec.date_format}",
            f"Correct it, or give the column's format under `load`, as in `{option}`.",
        )

    def _refuse_any(self, wrong: Array, need: str, way_out: str = "Correct it, or remove the row.") -> None:
        if wrong.any():
            row = int(wrong[self.codes].argmax())
            place, cell = self.info.place(row), self.texts[self.codes[row]]
            raise DataError(f"{place}, column {self.name!r}: `split.time` {need}, but the cell is {cell!r}. {way_out}")


def dates_option(column: str, format: str) -> str:
    """Spell the loader option that gives a column's format."""
    return f"dates: {json_line({column: format})}"
