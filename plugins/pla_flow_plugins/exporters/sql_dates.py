"""SQL that reads dates, in steps as `sql_cells` does. The databases share no date function, so it uses arithmetic.

Column 0 ends as the text `d0`, such as 2024-12-31 23:59, the number of its day `x0`, and `m0` for a missing cell.
"""

import re
from datetime import datetime
from itertools import product

from pla_flow import DataError
from pla_flow.toolkit import CALENDAR_VALUES, ColumnSpec, without_clock
from pla_flow_plugins.exporters import sql_text as sql
from pla_flow_plugins.exporters.sql_cells import DIGITS, Step, as_text, lower, pattern

_WIDTHS = {"Y": [4], "y": [2], "m": [2, 1], "d": [2, 1]}
_ZONES = ("", "Z", " UTC", "+99", "-99", "+9999", "-9999", "+99:99", "-99:99")
_UTC = ("Z", " UTC", "+00", "-00", "+0000", "-0000", "+00:00", "-00:00")
_PATTERNS = [f"9999-99-99{space}99:99{seconds}" for space in " T" for seconds in ("", ":99", ":99.9")]


def date_steps(spec: ColumnSpec, column: str, at: int) -> list[Step]:
    _require_iso(spec)
    cell, text, year, missing = f"c{at}", f"d{at}", f"y{at}", f"m{at}"
    zone = f"ltrim(substr({text}, 12), '0123456789:.')"
    is_known = sql.among(pattern(zone), _ZONES) + (f" AND NOT {sql.among(zone, _UTC)}" if spec.is_local else "")
    no_zone = sql.case({is_known: f"substr({text}, 1, length({text}) - length({zone}))"})
    short_hour = f"substr({text}, 1, 11) || '0' || substr({text}, 12)"
    padded = sql.case({f"length({text}) = 10": f"{text} || ' 00:00'", f"substr({text}, 13, 1) = ':'": short_hour}, text)
    # Years begin in March here, so that a leap day is the last of its year.
    month, day = _field(text, 6), _field(text, 9)
    march_year = f"{_field(text, 1, 4)} - CASE WHEN {month} <= 2 THEN 1 ELSE 0 END"
    leap_days = f"{_quotient(year, 4)} - {_quotient(year, 100)} + {_quotient(year, 400)}"
    day_number = f"365 * {year} + {leap_days}\n+ {_quotient(f'(({month} + 9) % 12 * 153 + 2)', 5)} + {day}"
    is_missing = sql.among(lower(cell), sorted(spec.missing_words))
    year_if_valid = sql.case({_has_iso_pattern(text): sql.case({_is_in_range(text): march_year})})
    return [
        {cell: as_text(column)},
        {text: _as_iso(spec, cell), missing: is_missing},
        {text: no_zone, missing: missing},
        {text: padded, missing: missing},
        {text: text, year: year_if_valid, missing: missing},
        {text: text, f"x{at}": sql.case({f"{year} IS NOT NULL": day_number}), missing: missing},
    ]


def _require_iso(spec: ColumnSpec) -> None:
    """SQL sees a DATE column as text such as 2001-02-03, so the column's own format must not read that otherwise."""
    try:
        if spec.read("2001-02-03 04:05:06") == spec.read(datetime(2001, 2, 3, 4, 5, 6)):
            return
    except ValueError:
        pass
    raise DataError(f"SQL cannot read dates in the format {spec.date_format!r}")


def _as_iso(spec: ColumnSpec, cell: str) -> str:
    """Rewrite a day in the column's own format, if that is three numbers as in 31.12.2024 or 1/5/24."""
    found = re.fullmatch(r"%([Yymd])([./-]?)%([md])\2%([Yymd])", without_clock(spec.date_format))
    if not found or sorted("".join(found.group(1, 3, 4)).lower()) != ["d", "m", "y"]:
        return cell
    fields, mark = found.group(1, 3, 4), found[2]
    rewritten = {}
    for widths in product(*(_WIDTHS[field] if mark else _WIDTHS[field][:1] for field in fields)):
        parts, start = {}, 1
        for field, width in zip(fields, widths, strict=True):
            parts[field] = ("'0' || " if width == 1 else "") + f"substr({cell}, {start}, {width})"
            start += width + len(mark)
        year = parts.get("Y") or _with_century(parts["y"], spec.last_year)
        like = mark.join("_" * width for width in widths)
        fits = f"replace({cell}, 'T', ' ') || ' ' LIKE '{like} %' AND {cell} NOT LIKE '____-__-__%'"
        rewritten[fits] = f"{year} || '-' || {parts['m']} || '-' || {parts['d']} || substr({cell}, {len(like) + 1})"
    return sql.case(rewritten, cell)


def _with_century(year: str, last_year: int) -> str:
    century, last = divmod(last_year, 100)
    return f"CASE WHEN {year} <= '{last:02}' THEN '{century}' ELSE '{century - 1}' END || {year}"


def _has_iso_pattern(text: str) -> str:
    return f"trim(substr({text}, 22), {DIGITS}) = '' AND {sql.among(pattern(f'substr({text}, 1, 21)'), _PATTERNS)}"


def _is_in_range(text: str) -> str:
    year, month = _field(text, 1, 4), _field(text, 6)
    is_leap = f"{year} % 4 = 0 AND ({year} % 100 <> 0 OR {year} % 400 = 0)"
    last_day = sql.case({f"{month} IN (4, 6, 9, 11)": "30", f"{month} <> 2": "31", is_leap: "29"}, "28")
    clock = f"{_field(text, 12)} < 24 AND substr({text}, 15, 1) < '6' AND substr({text}, 18, 1) < '6'"
    return f"{year} > 0 AND {month} BETWEEN 1 AND 12\nAND {clock}\nAND {_field(text, 9)} BETWEEN 1 AND {last_day}"


def _field(text: str, start: int, width: int = 2) -> str:
    return f"CAST(substr({text}, {start}, {width}) AS INTEGER)"


def _quotient(whole: str, divisor: int) -> str:
    """Divide and round down. A plain / does that in SQLite and PostgreSQL, but not in DuckDB."""
    return f"({whole} - {whole} % {divisor}) / {divisor}"


def calendar_part(part: str, at: int) -> str:
    """Give one of `CALENDAR_VALUES[part]`, or "" for a missing date."""
    text = f"d{at}"
    # Day 1 is 1 March of the year 0, which was a Wednesday.
    place = {"weekday": f"(x{at} + 1) % 7", "hour": _field(text, 12), "month": f"{_field(text, 6)} - 1"}
    values = {str(index): sql.text(value) for index, value in enumerate(CALENDAR_VALUES[part])}
    value = sql.case(values, of=(place | {"day": f"{_field(text, 9)} - 1"})[part])
    return sql.case({f"m{at}": "''", f"x{at} IS NOT NULL": value})


def days_between(first: int, second: int, at: int) -> Step:
    """Give the days from one date to another as the number `x` with this place."""
    are_read = f"x{first} + x{second} IS NOT NULL"
    days = f"x{second} - x{first} + ({_seconds(f'd{second}')}\n- {_seconds(f'd{first}')}) / 86400"
    is_missing = f"m{first} AND (m{second} OR x{second} IS NOT NULL) OR m{second} AND x{first} IS NOT NULL"
    return {f"x{at}": sql.case({are_read: days}), f"m{at}": is_missing}


def _seconds(text: str) -> str:
    seconds = f"CAST('0' || substr({text}, 18) AS DOUBLE PRECISION)"
    return f"(3600 * {_field(text, 12)} + 60 * {_field(text, 15)} + {seconds})"
