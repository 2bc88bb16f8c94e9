"""Reads a column of text as numbers, all cells at once.

Cells that differ only in their digits have one pattern, such as `$9,999.99`. A column has few patterns,
so each is judged in Python, and Arrow converts the digits.
"""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from pla_flow import Array
from pla_flow.toolkit import is_number, read_number
from pla_flow_plugins.loaders.tabular import arrow

_DIGITS = b"0123456789"
_AS_NINES = bytes.maketrans(_DIGITS, b"9" * 10)
_INFINITE = re.compile(r"\s*[+-]?inf(inity)?\s*", re.IGNORECASE)
_MAY_BE_A_NUMBER = re.compile(r"\d|inf", re.IGNORECASE)
_LEADING_ZERO = re.compile(r"\s*0\d+\s*", re.ASCII)
_COUNTRY_CODE = re.compile(r"\s*\+9( ?\d){9,14}\s*", re.ASCII)
_EXPONENT_OR_POWER = re.compile(r"\d[eE][+-]?\d|[^\W\d_]\d|[^\W\d_]\.")


class Spelling(NamedTuple):
    """What a number's spelling says of its column."""

    # The decimal mark that it proves. `1.234` and `1,234` prove none, but read differently under the two.
    mark: Literal["", ".", ",", "1.234", "1,234"]
    unit: str | None = ""  # None for a zero, which needs none
    attached: bool = False  # whether letters follow the digits with no space, as in 1A
    leading_zero: bool = False
    long: bool = False  # whether it is a whole number of two digits or more
    country_code: bool = False  # whether it could be a phone number such as +4930123456

    @property
    def has_fraction(self) -> bool:
        return self.mark != ""

    def reads_under(self, mark: str) -> bool:
        return self.mark != ("," if mark == "." else ".")


class ReadNumbers(NamedTuple):
    values: Array  # NaN where the cell is no number under the mark
    indices: Array  # each cell's index among the spellings
    spellings: list[Spelling | None]  # None for what is no number


@lru_cache(1 << 14)
def _spelling_of(pattern: str) -> Spelling | None:
    if not _MAY_BE_A_NUMBER.search(pattern):
        return None
    if _INFINITE.fullmatch(pattern):
        return Spelling("", None)
    pattern = re.sub(r"(?<=[^\W\d_][ms])9|(?<=[\d ][ms])9\b", "2", pattern)  # m2 and s2
    point, comma = read_number(pattern, "."), read_number(pattern, ",")
    if not (read := point or comma):
        return None
    attached = read.unit.isalpha() and re.search(r"\d[^\W\d_]+\s*$", pattern) is not None
    if point == comma:
        leading_zero = _LEADING_ZERO.fullmatch(pattern) is not None
        country_code = _COUNTRY_CODE.fullmatch(pattern) is not None
        return Spelling("", read.unit, attached, leading_zero, long="99" in pattern, country_code=country_code)
    if point and comma:
        return Spelling("1,234" if "," in pattern else "1.234", read.unit, attached)
    return Spelling("." if point else ",", read.unit, attached)


def convert(strings: arrow.Strings, mark: str) -> ReadNumbers:
    data, offsets = arrow.bytes_of(strings)
    indices, patterns = arrow.coded(arrow.strings_of(_patterns(data, offsets), offsets))
    texts = patterns.to_pylist()
    spellings = list(map(_spelling_of, texts))
    readable = np.array([spelling is not None and spelling.reads_under(mark) for spelling in spellings])
    values = np.full(len(indices), np.nan)
    plain = readable & np.array([mark == "." and is_number(text) for text in texts])
    unusual = readable & ~plain & np.array([_is_unusual(text) for text in texts])
    for chosen, function in ((plain, _plain), (readable & ~plain & ~unusual, _by_digits), (unusual, _one_by_one)):
        if chosen.all():
            values = function(strings, indices, texts, mark)
        elif chosen.any():
            rows = np.flatnonzero(chosen[indices])
            values[rows] = function(strings.take(arrow.as_arrow(rows)), indices[rows], texts, mark)
    return ReadNumbers(values, indices, spellings)


def _patterns(data: bytes, offsets: Array) -> Array:
    """Every digit becomes 9, except a zero that starts a number: 0,123 and 007 are not 1,123 and 107."""
    patterns = np.frombuffer(bytearray(data.translate(_AS_NINES)), np.uint8)
    zeros = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("0"))
    before = patterns[:-1]
    follows_digits = np.append(False, (before == ord("9")) | (before == ord(".")) | (before == ord(",")))
    follows_digits[offsets[offsets < len(data)]] = False
    patterns[zeros[~follows_digits[zeros]]] = ord("0")
    return patterns


def _is_unusual(pattern: str) -> bool:
    """Whether it has an exponent, digits or marks that are not ASCII, or a unit with a digit or a point in it."""
    return (
        bool(_EXPONENT_OR_POWER.search(pattern))
        or "9" not in pattern.replace("0", "9")
        or bool(re.search(r"[^\D09]|[，．]", pattern))
    )


def _plain(strings: arrow.Strings, indices: Array, patterns: list[str], mark: str) -> Array:
    return arrow.as_numpy(strings.cast(pa.float64()), np.float64, np.nan)


def _by_digits(strings: arrow.Strings, indices: Array, patterns: list[str], mark: str) -> Array:
    """Keep the digits and the decimal mark, and take the sign from the pattern."""
    kept = _DIGITS + mark.encode()
    others = bytes(set(range(256)) - set(kept))
    data, _ = arrow.bytes_of(strings)
    data = data.translate(bytes.maketrans(b",", b"."), delete=others)
    lengths = np.array([sum(map(pattern.count, f"09{mark}")) for pattern in patterns], np.int32)
    values = _plain(arrow.strings_of(data, arrow.offsets_of(lengths[indices])), indices, patterns, mark)
    quantities = [read_number(pattern, mark) for pattern in patterns]
    signs = np.copysign(1, [quantity.value if quantity else 1.0 for quantity in quantities])
    return np.asarray(values * signs[indices])


def _one_by_one(strings: arrow.Strings, indices: Array, patterns: list[str], mark: str) -> Array:
    def value_of(text: str) -> float:
        if _INFINITE.fullmatch(text):
            return np.inf
        quantity = read_number(text, mark)
        return quantity.value if quantity else np.nan

    codes, different = arrow.coded(strings)
    return np.asarray(np.array([value_of(text) for text in different.to_pylist()])[codes])
