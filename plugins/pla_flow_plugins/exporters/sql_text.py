"""Values, names and expressions as SQL."""

import math
from collections.abc import Iterable

_MOST_ADDED = 50


def number(value: float) -> str:
    """With an exponent, it is a float and not a decimal."""
    if math.isnan(value):
        return "NULL"
    spelt = repr(float(value))
    if "e" not in spelt:
        spelt += "e0"
    return f"({spelt})" if spelt.startswith("-") else spelt


def text(value: str) -> str:
    return _quoted(value, "'")


def name(identifier: str) -> str:
    return _quoted(identifier, '"')


def _quoted(value: str, quote: str) -> str:
    return quote + value.replace(quote, quote + quote).replace("\0", "") + quote


def select(columns: Iterable[str]) -> str:
    return "SELECT\n    " + ",\n    ".join(columns)


def total(parts: list[str]) -> str:
    """In groups, since databases limit how deep an expression may be."""
    if len(parts) > _MOST_ADDED:
        parts = [total(parts[start : start + _MOST_ADDED]) for start in range(0, len(parts), _MOST_ADDED)]
    return "(" + "\n      + ".join(parts) + ")"


def lookup(subject: str, effects: dict[str, float], otherwise: str) -> str:
    cases = "".join(f"\n        WHEN {text(value)} THEN {number(effect)}" for value, effect in effects.items())
    return f"CASE {subject}{cases}\n        ELSE {otherwise} END"


def first_true(conditions: list[str], values: list[str]) -> str:
    cases = [f"WHEN {condition} THEN {value}" for condition, value in zip(conditions, values, strict=True)]
    return f"CASE {' '.join(cases)} END"
