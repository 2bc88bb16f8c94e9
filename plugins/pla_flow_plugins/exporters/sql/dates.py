"""SQL that reads dates, in steps as `cells` does. The databases share no date function, so it uses arithmetic.

Column 0 ends as the text `d0`, such as 2024-12-31 23:59, the number of its day `x0`, and `m0` for a missing cell.
"""

import re
from datetime import datetime
from itertools import product
from string import digits as DIGITS

from pla_flow import DataError
from pla_flow.toolkit import CALENDAR_VALUES, ColumnSpec, without_clock
from pla_flow_plugins.exporters.sql.cells import lower, pattern, unpadded
from pla_flow_plugins.exporters.sql.dialects import SqlDialect
from pla_flow_plugins.exporters.sql.syntax import Step, case

_WIDTHS = {"Y": [4], "y": [2], "m": [2, 1], "d": [2, 1]}
_ZONES = ("", "Z", " UTC", "+99", "-99", "+9999", "-9999", "+99:99", "-99:99")
_UTC = ("Z", " UTC", "+00", "-00", "+0000", "-0000", "+00:00", "-00:00")
_PATTERNS = [f"9999-99-99{space}99:99{seconds}" for space in " T" for seconds in ("", ":99", ":99.9")]


def date_steps(sql: SqlDialect, spec: ColumnSpec, column: str, at: int) -> list[Step]:
    _require_iso(spec)
    cell, text, year, missing = f"c{at}", f"d{at}", f"y{at}", f"m{at}"
    zone = sql.ltrim(f"substr({text}, 12)", DIGITS + ":.")
    is_known = sql.among(pattern(sql, zone), _ZONES) + (f" AND NOT ({sql.among(zone, _UTC)})" if spec.is_local else "")
    no_zone = case({is_known: f"substr({text}, 1, {sql.length(text)} - {sql.length(zone)})"})
    midnight = sql.joined(text, "' 00:00'")
    short_hour = sql.joined(f"substr({text}, 1, 11)", "'0'", f"substr({text}, 12)")
    padded = case({f"{sql.length(text)} = 10": midnight, f"substr({text}, 13, 1) = ':'": short_hour}, text)
    # Years begin in March here, so that a leap day is the last of its year.
    month, day = _field(sql, text, 6), _field(sql, text, 9)
    march_year = f"{_field(sql, text, 1, 4)} - CASE WHEN {month} <= 2 THEN 1 ELSE 0 END"
    leap_days = f"{_quotient(year, 4)} - {_quotient(year, 100)} + {_quotient(year, 400)}"
    day_number = f"365 * {year} + {leap_days}\n+ {_quotient(f'(({month} + 9) % 12 * 153 + 2)', 5)} + {day}"
    is_missing = sql.among(lower(sql, cell), sorted(spec.missing_words))
    year_if_valid = case({_has_iso_pattern(sql, text): case({_is_in_range(sql, text): march_year})})
    return [
        {cell: unpadded(sql, column)},
        {text: _as_iso(sql, spec, cell), missing: is_missing},
        {text: no_zone, missing: missing},
        {text: padded, missing: missing},
        {text: text, year: year_if_valid, missing: missing},
        {text: text, f"x{at}": case({f"{year} IS NOT NULL": sql.as_integer(day_number)}), missing: missing},
    ]


def _require_iso(spec: ColumnSpec) -> None:
    """SQL sees a DATE column as text such as 2001-02-03, so the column's own format must not read that otherwise."""
    try:
        if spec.read("2001-02-03 04:05:06") == spec.read(datetime(2001, 2, 3, 4, 5, 6)):
            return
    except ValueError:
        pass
    raise DataError(f"SQL cannot read dates in the format {spec.date_format!r}")


def _as_iso(sql: SqlDialect, spec: ColumnSpec, cell: str) -> str:
    """Rewrite a day in the column's own format, if that is three numbers as in 31.12.2024 or 1/5/24."""
    found = re.fullmatch(r"%([Yymd])([./-]?)%([md])\2%([Yymd])", without_clock(spec.date_format))
    if not found or sorted("".join(found.group(1, 3, 4)).lower()) != ["d", "m", "y"]:
        return cell
    fields, mark = found.group(1, 3, 4), found[2]
    spaced = sql.joined(sql.replaced(cell, {"T": " "}), "' '")
    rewritten = {}
    for widths in product(*(_WIDTHS[field] if mark else _WIDTHS[field][:1] for field in fields)):
        parts, start = {}, 1
        for field, width in zip(fields, widths, strict=True):
            part = f"substr({cell}, {start}, {width})"
            parts[field] = sql.joined("'0'", part) if width == 1 else part
            start += width + len(mark)
        year = parts.get("Y") or sql.joined(_century(parts["y"], spec.last_year), parts["y"])
        like = mark.join("_" * width for width in widths)
        fits = f"{spaced} LIKE '{like} %' AND {cell} NOT LIKE '____-__-__%'"
        rewritten[fits] = sql.joined(year, "'-'", parts["m"], "'-'", parts["d"], f"substr({cell}, {len(like) + 1})")
    return case(rewritten, cell)


def _century(year: str, last_year: int) -> str:
    century, last = divmod(last_year, 100)
    return f"CASE WHEN {year} <= '{last:02}' THEN '{century}' ELSE '{century - 1}' END"


def _has_iso_pattern(sql: SqlDialect, text: str) -> str:
    start, rest = f"substr({text}, 1, 21)", f"substr({text}, 22)"
    return f"{sql.has_only(rest, DIGITS)} AND {sql.among(pattern(sql, start), _PATTERNS)}"


def _is_in_range(sql: SqlDialect, text: str) -> str:
    year, month, day = _field(sql, text, 1, 4), _field(sql, text, 6), _field(sql, text, 9)
    is_leap = f"{year} % 4 = 0 AND ({year} % 100 <> 0 OR {year} % 400 = 0)"
    last_day = case({f"{month} IN (4, 6, 9, 11)": "30", f"{month} <> 2": "31", is_leap: "29"}, "28")
    clock = f"{_field(sql, text, 12)} < 24 AND substr({text}, 15, 1) < '6' AND substr({text}, 18, 1) < '6'"
    return f"{year} > 0 AND {month} BETWEEN 1 AND 12\nAND {clock}\nAND {day} BETWEEN 1 AND {last_day}"


def _field(sql: SqlDialect, text: str, start: int, width: int = 2) -> str:
    return sql.as_integer(f"substr({text}, {start}, {width})")


def _quotient(whole: str, divisor: int) -> str:
    """Divide and round down. A plain / does that in SQLite and PostgreSQL, but not in DuckDB or MySQL."""
    return f"({whole} - {whole} % {divisor}) / {divisor}"


def calendar_levels(part: str) -> list[str]:
    """Give the values of a part of a date, and "" for a missing date."""
    return [*CALENDAR_VALUES[part], ""]


def calendar_part(sql: SqlDialect, part: str, date: int, at: int) -> Step:
    """Give a date's place among the `calendar_levels`, from 1, as `x` with the number `at`."""
    text = f"d{date}"
    places = {
        "weekday": f"(x{date} + 1) % 7 + 1",  # day 1 is 1 March of the year 0, which was a Wednesday
        "hour": f"{_field(sql, text, 12)} + 1",
        "day": _field(sql, text, 9),
        "month": _field(sql, text, 6),
    }
    return {f"x{at}": case({f"m{date}": str(len(calendar_levels(part))), f"x{date} IS NOT NULL": places[part]})}


def days_between(sql: SqlDialect, first: int, second: int, at: int) -> Step:
    """Give the days from one date to another, as `x` and `m` with the number `at`."""
    are_read = f"x{first} + x{second} IS NOT NULL"
    days = f"(86400e0 * (x{second} - x{first}) + {_seconds(sql, f'd{second}')}\n- {_seconds(sql, f'd{first}')}) / 86400"
    is_missing = f"m{first} AND (m{second} OR x{second} IS NOT NULL) OR m{second} AND x{first} IS NOT NULL"
    return {f"x{at}": case({are_read: days}), f"m{at}": is_missing}


def _seconds(sql: SqlDialect, text: str) -> str:
    seconds = sql.as_double(sql.joined("'0'", f"substr({text}, 18)"))
    return f"(3600 * {_field(sql, text, 12)} + 60 * {_field(sql, text, 15)} + {seconds})"
