"""Finds the format of a column of dates, and reads a whole column at once."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from pla_flow.cells.dates import ISO, day_and_clock, plain_day, without_clock
from pla_flow.cells.spec import ColumnSpec
from pla_flow.data.arrays import Array

_EXAMPLES = 20
_LONGEST = 60  # characters in a date
_BLOCK = 1 << 14  # cells
_DAYS_IN_A_MONTH = 28

# A date's fields are `Y` (four digits), `n` (one or two) and `b` (a month's name). These are the orders they may have.
_ORDERS = {
    "Ynn": ["Ymd"],
    "nnY": ["dmY", "mdY"],
    "nnn": ["dmy", "mdy", "ymd"],
    "Ybn": ["Ybd"],
    "nbY": ["dbY"],
    "bnY": ["bdY"],
    "nbn": ["dby", "ybd"],
    "bnn": ["bdy"],
    "Yn": ["Ym"],
    "nY": ["mY"],
    "Yb": ["Yb"],
    "bY": ["bY"],
    "bn": ["by"],
}
# For dates that are digits alone, by how many there are. A first 0 may have been lost.
_PACKED = {
    4: ["%Y"],
    6: ["%Y%m", "%m%Y", "%y%m%d", "%d%m%y", "%m%d%y"],
    8: ["%Y%m%d", "%d%m%Y", "%m%d%Y"],
    10: ["%Y%m%d%H"],
    12: ["%Y%m%d%H%M"],
    14: ["%Y%m%d%H%M%S"],
}
_COUNTED_RANGES = {"spreadsheet days": (1e4, 8e4), "unix seconds": (1e8, 5e9), "unix ms": (1e11, 5e12)}
# Spellings that are more than a row of fields. `\1` is the separator that the cell has.
_SPECIAL = {
    r"\d{4}([-/ ]?)q\d": r"%Y\1Q%q",
    r"q\d([-/ ])\d{4}": r"Q%q\1%Y",
    r"\d{4}([- ]?)w\d\d?": r"%G\1W%V",
    r"\d{4}-w\d\d-\d": "%G-W%V-%u",
    r"\d{8}t\d{6}(z?)": r"%Y%m%dT%H%M%S\1",
    r"[a-z]{3} \d\d? [\d:]{8} \d{4}": "%b %d %H:%M:%S %Y",
    r"[a-z]{3} \d\d? [\d:]{8} [+-]\d{4} \d{4}": "%b %d %H:%M:%S %z %Y",
    r"\d\d/[a-z]{3}/\d{4}:[\d:]{8} [+-]\d{4}": "%d/%b/%Y:%H:%M:%S %z",
}
_FIELD = re.compile(r"([0-9]+|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)")
_SEPARATORS = re.compile(r"[-/.,' 年月日년월일]*")
# ISO text, with each digit written as 0.
_ISO_PATTERN = re.compile(rb"0000-00-00(?:[ T]00:00(?::(?P<second>00(?:\.0{1,9})?))?(?:Z|(?P<zone>[+-]00(?::00)?))?)?")
_ISO_WIDTH = 36  # more than the length of the longest ISO text


class Moments(NamedTuple):
    seconds: Array  # since 1970, by the clock that each cell shows; NaN if it is missing or unreadable
    zones: Array  # how many seconds each clock is ahead of UTC
    unreadable: Array


def date_specs(texts: Sequence[str], spec: ColumnSpec, *, packed: bool = False) -> list[ColumnSpec]:
    """Give a copy of `spec` for each format that reads all the filled cells. Several mean that the dates are ambiguous.

    With `packed`, a number can be a date too: 20240131, a spreadsheet's day number, or Unix time.

    >>> [found.date_format for found in date_specs(["01/02/2024", "03/02/2024"], ColumnSpec("date"))]
    ['%d/%m/%Y', '%m/%d/%Y']
    """
    examples = _examples(texts, spec)
    if not all(_formats_of(text, packed) for text in examples):
        return []
    specs = [found for found in _candidates(examples, spec, packed) if not read_dates(examples, found).unreadable.any()]
    if specs and specs[0].date_format != ISO:
        texts = _one_for_each_day_and_clock(texts)
    readings: dict[bytes, ColumnSpec] = {}
    for found in specs:
        if "%y" in found.date_format:
            years = np.unique(_years(read_dates(texts, found).seconds) % 100)
            if not _are_short_years(years, found.date_format):
                continue
            found = replace(found, last_year=_last_year(years))
        moments = read_dates(texts, found)
        if not moments.unreadable.any() and _has_likely_years(moments.seconds, found.date_format).all():
            readings.setdefault(moments.seconds.tobytes(), found)
    # 201109 is September 2011, and not 20 November 2009.
    return [found for found in readings.values() if "%Y" in found.date_format] or list(readings.values())


def with_date_format(texts: Sequence[str], spec: ColumnSpec, format: str) -> ColumnSpec:
    """Give `spec` a format that the user has stated. The cells say in which century a year of two digits lies."""
    spec = replace(spec, date_format=format)
    years = np.unique(_years(read_dates(texts, spec).seconds) % 100) if "%y" in format else np.zeros(0)
    return replace(spec, last_year=_last_year(years)) if len(years) else spec


def closest_spec(texts: Sequence[str], spec: ColumnSpec) -> ColumnSpec | None:
    """For a column that no format reads wholly, give the format that reads most of it, if that is half or more."""
    examples = _examples(texts, spec)

    def count_read(found: ColumnSpec) -> int:
        return int(_has_likely_years(read_dates(examples, found).seconds, found.date_format).sum())

    best = max(_candidates(examples, spec, packed=True), key=count_read, default=None)
    return best if best and 2 * count_read(best) >= len(examples) else None


def _examples(texts: Sequence[str], spec: ColumnSpec) -> list[str]:
    """The first filled cells, and some from all over the column."""
    first = islice((text for text in texts if not spec.is_missing(text)), _EXAMPLES)
    spread = (text for text in texts[:: len(texts) // _EXAMPLES + 1] if not spec.is_missing(text))
    return list(dict.fromkeys([*first, *spread]))


def _candidates(examples: list[str], spec: ColumnSpec, packed: bool) -> list[ColumnSpec]:
    formats = dict.fromkeys(format for text in examples for format in _formats_of(text, packed))
    return [replace(spec, date_format=format) for format in sorted(formats, key=lambda format: format != ISO)]


def _formats_of(text: str, packed: bool) -> list[str]:
    """Give the formats that one cell may have, by its look alone."""
    if len(text := text.strip()) > _LONGEST or not re.search(r"\d", text):
        return []
    day = plain_day(day_and_clock(text)[0])
    for pattern, format in _SPECIAL.items():
        if found := re.fullmatch(pattern, day) or re.fullmatch(pattern, plain_day(text)):
            return [found.expand(format)]
    pieces = _FIELD.split(day)
    separators, fields = pieces[::2], pieces[1::2]
    formats = list(_number_formats(day)) if packed else []
    if not separators[0] and all(map(_SEPARATORS.fullmatch, separators)):
        kinds = "".join("b" if field.isalpha() else {1: "n", 2: "n", 4: "Y"}.get(len(field), "?") for field in fields)
        for order in _ORDERS.get(kinds, []):
            formats.append("".join(f"%{field}{after}" for field, after in zip(order, separators[1:], strict=True)))
    return formats


def _number_formats(text: str) -> Iterator[str]:
    if text.isdecimal():
        yield from _PACKED.get(len(text) + len(text) % 2, [])
    if re.fullmatch(r"0[1-9]\d\d|1[012]\d\d", text):
        yield "%m%y"
    if re.fullmatch(r"\d\d?\.\d\d", text):
        yield from ("%m.%y", "%y.%m")
    if re.fullmatch(r"\d+([.,]\d+)?", text):
        number = float(text.replace(",", "."))
        yield from (format for format, (low, high) in _COUNTED_RANGES.items() if low <= number < high)


def _one_for_each_day_and_clock(texts: Sequence[str]) -> list[str]:
    """Keep one cell for each different day and time of day. A format that reads these cells reads all the others."""
    days, clocks = {}, {}
    for text in texts:
        day, clock = day_and_clock(text)
        days[day] = clocks[clock] = text
    return list({*days.values(), *clocks.values()})


def _years(seconds: Array) -> Array:
    dates = seconds[~np.isnan(seconds)].astype("datetime64[s]")
    return np.asarray(dates.astype("datetime64[Y]").astype(int) + 1970)


def _could_be_a_number(format: str) -> bool:
    return re.fullmatch(r"(%\w)+|%\w\W%\w", format) is not None and "%b" not in format


def _has_likely_years(seconds: Array, format: str) -> Array:
    """Check each date that was read, since 3.1415 is a number and not March 1415."""
    years = _years(seconds)
    return (years >= 1850) & (years <= 2150) if _could_be_a_number(format) else np.ones(len(years), bool)


def _are_short_years(years: Array, format: str) -> bool:
    """Whether these two digits can be years. With many different values, they are more likely days or decimals."""
    could_be_days = years.min() >= 1 and years.max() <= 31
    return len(years) < _DAYS_IN_A_MONTH or not (could_be_days or _could_be_a_number(format))


def _last_year(years: Array) -> int:
    """Give the latest year that two digits can stand for. It lies in the widest gap between the years that occur."""
    gaps = np.diff(years, append=years[0] + 100)
    latest = int(years[gaps.argmax()])
    return latest + (2000 if latest < 50 else 1900) + int(gaps.max()) // 2


def read_dates(texts: Sequence[str], spec: ColumnSpec) -> Moments:
    """Read each cell as `spec.moment` does, but mark those that it would refuse."""
    moments = Moments(np.full(len(texts), math.nan), np.zeros(len(texts), np.int64), np.zeros(len(texts), bool))
    if without_clock(spec.date_format) == ISO:
        for start in range(0, len(texts), _BLOCK):
            block = slice(start, start + _BLOCK)
            _read_iso(texts[block], spec, moments.seconds[block], moments.zones[block])
    if spec.is_local:  # the spec refuses some of these
        moments.seconds[moments.zones == 0] = math.nan
    for at in np.flatnonzero(np.isnan(moments.seconds)).tolist():
        try:
            moments.seconds[at], moments.zones[at] = spec.moment(texts[at])
        except ValueError:
            moments.unreadable[at] = True
    return moments


def _read_iso(texts: Sequence[str], spec: ColumnSpec, seconds: Array, zones: Array) -> None:
    """Fill in the cells that are plain ISO text, and leave the others as they are."""
    try:
        cells = np.array(texts, f"S{_ISO_WIDTH}")
    except UnicodeEncodeError:
        cells = np.array([text if text.isascii() else "" for text in texts], f"S{_ISO_WIDTH}")
    chars = cells.view(np.uint8).reshape(len(cells), _ISO_WIDTH)
    digits = chars - np.uint8(ord("0"))
    patterns = (chars - digits * (digits < 10)).view(cells.dtype)[:, 0]
    is_filled = ~np.isin(cells, [word.upper().encode() for word in spec.missing_words if word[4:5] == "-"] or [b""])
    for pattern in set(patterns[:: len(cells) // _EXAMPLES + 1].tolist()):
        if found := _ISO_PATTERN.fullmatch(pattern):
            rows = np.flatnonzero((patterns == pattern) & is_filled)
            seconds[rows], zones[rows] = _iso_moments(digits[rows], found)


def _iso_moments(digits: Array, pattern: re.Match[bytes]) -> tuple[Array, Array]:
    """Read cells of one pattern. A date that does not exist, such as 30 February, gives NaN."""

    def number(start: int, stop: int) -> Array:
        places = [at for at in range(start, stop) if pattern[0][at : at + 1] == b"0"]
        return np.asarray(digits[:, places] @ 10 ** np.arange(len(places), dtype=np.int64)[::-1])

    year, month, day, hour, minute = number(0, 4), number(5, 7), number(8, 10), number(11, 13), number(14, 16)
    second = number(*pattern.span("second")) / 10 ** len((pattern["second"] or b"")[3:])
    months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)
    is_real = (year > 0) & (month >= 1) & (month <= 12) & (days.astype(months.dtype) == months)
    is_real &= (hour < 24) & (minute < 60) & (second < 60)
    seconds = 86_400 * days.astype(np.int64) + (3600 * hour + 60 * minute + second)
    at = pattern.start("zone") if pattern["zone"] else _ISO_WIDTH
    zones = (3600 * number(at + 1, at + 3) + 60 * number(at + 4, at + 6)) * (-1 if b"-" in pattern[0][at:] else 1)
    return np.where(is_real, seconds, math.nan), zones * is_real
