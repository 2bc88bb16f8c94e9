"""The SQL that is the same in every dialect."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

Step: TypeAlias = dict[str, str]  # one SELECT: the SQL of each result, by its name

_MOST_ADDED = 50
_MOST_BRANCHES = 6
_QUOTED_OR_BREAK = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\n""")


def number(value: float) -> str:
    """With an exponent, it is a float and not a decimal."""
    if math.isnan(value):
        return "NULL"
    spelt = repr(float(value))
    if "e" not in spelt:
        spelt += "e0"
    return f"({spelt})" if spelt.startswith("-") else spelt


def quoted(value: str, quote: str) -> str:
    return quote + value.replace(quote, quote + quote).replace("\0", "") + quote


def select(step: Step) -> str:
    named = [alias if value == alias else f"{value} AS {alias}" for alias, value in step.items()]
    return "SELECT\n" + ",\n".join(map(_indented, named))


def carried(step: Step) -> Step:
    """Pass the results of a step on, unchanged."""
    return {name: name for name in step}


def total(parts: list[str]) -> str:
    """Add in groups, since databases limit how deep an expression may be."""
    if len(parts) > _MOST_ADDED:
        return total([total(parts[start : start + _MOST_ADDED]) for start in range(0, len(parts), _MOST_ADDED)])
    return "(" + "\n+ ".join(parts) + ")"


def case(results: Mapping[str, str], otherwise: str = "NULL", *, of: str = "") -> str:
    """Give the result of the first true condition or, with `of`, of the first value that equals it."""
    if not results:
        return otherwise
    lines = [f"WHEN {condition} THEN {result}" for condition, result in results.items()]
    if otherwise != "NULL":
        lines.append(f"ELSE {otherwise}")
    return f"CASE {of}".rstrip() + "\n" + "\n".join(map(_indented, lines)) + " END"


def search(x: str, limits: Sequence[str], results: Sequence[str]) -> str:
    """Give the result of the first of the rising limits that `x` does not pass. One more result is for all above.

    The cases are nested, so that a long list takes few comparisons. NULL gives the last result.
    """
    if len(set(results)) == 1:
        return results[0]
    size = math.ceil(len(results) / _MOST_BRANCHES)
    starts = range(0, len(results), size)
    *lower, highest = (search(x, limits[at : at + size], results[at : at + size]) for at in starts)
    branches = [f"WHEN {x} <= {limit} THEN {own}" for limit, own in zip(limits[size - 1 :: size], lower, strict=False)]
    return f"CASE {' '.join(branches)} ELSE {highest} END"


def _indented(code: str) -> str:
    """Indent each line, but add nothing to a quoted name or text that has a line break."""
    return "  " + _QUOTED_OR_BREAK.sub(lambda found: "\n  " if found[0] == "\n" else found[0], code)
