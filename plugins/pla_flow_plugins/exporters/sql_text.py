"""Values, names and expressions as SQL that means the same in SQLite, DuckDB and PostgreSQL."""

import math
import re
from collections.abc import Iterable, Mapping

_MOST_ADDED = 50
_QUOTED_OR_BREAK = re.compile(r"""'[^']*'|"[^"]*"|\n""")


def number(value: float) -> str:
    """With an exponent, it is a float and not a decimal."""
    if math.isnan(value):
        return "NULL"
    spelt = repr(float(value))
    if "e" not in spelt:
        spelt += "e0"
    return f"({spelt})" if spelt.startswith("-") else spelt


def text(value: str | None) -> str:
    return "NULL" if value is None else _quoted(value, "'")


def name(identifier: str) -> str:
    return _quoted(identifier, '"')


def _quoted(value: str, quote: str) -> str:
    return quote + value.replace(quote, quote + quote).replace("\0", "") + quote


def among(subject: str, texts: Iterable[str]) -> str:
    return f"{subject} IN ({', '.join(map(text, texts)) or 'NULL'})"


def replaced(subject: str, changes: Mapping[str, str]) -> str:
    for old, new in changes.items():
        if old != new:
            subject = f"replace({subject}, {text(old)}, {text(new)})"
    return subject


def select(columns: Mapping[str, str]) -> str:
    named = [alias if value == alias else f"{value} AS {alias}" for alias, value in columns.items()]
    return "SELECT\n" + ",\n".join(map(_indented, named))


def total(parts: list[str]) -> str:
    """Add in groups, since databases limit how deep an expression may be."""
    if len(parts) > _MOST_ADDED:
        parts = [total(parts[start : start + _MOST_ADDED]) for start in range(0, len(parts), _MOST_ADDED)]
    return "(" + "\n+ ".join(parts) + ")"


def case(results: Mapping[str, str], otherwise: str = "NULL", *, of: str = "") -> str:
    """Give the result of the first true condition or, with `of`, of the first value that equals it."""
    if not results:
        return otherwise
    lines = [f"WHEN {condition} THEN {result}" for condition, result in results.items()]
    if otherwise != "NULL":
        lines.append(f"ELSE {otherwise}")
    return f"CASE {of}".rstrip() + "\n" + "\n".join(map(_indented, lines)) + " END"


def _indented(code: str) -> str:
    """Indent each line, but add nothing to a quoted name or text that has a line break."""
    return "  " + _QUOTED_OR_BREAK.sub(lambda found: "\n  " if found[0] == "\n" else found[0], code)
