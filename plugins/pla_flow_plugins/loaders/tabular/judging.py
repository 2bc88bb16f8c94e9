"""Decides, from a whole column's evidence, whether it holds numbers, with which mark and in which unit."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from pla_flow.toolkit import MONEY
from pla_flow_plugins.loaders.tabular.evidence import Evidence, Example
from pla_flow_plugins.loaders.tabular.source import Stored
from pla_flow_plugins.loaders.tabular.spellings import Spelling

_ORDINALS = {"st", "nd", "rd", "th"}
_MAGNITUDES = set("KMBGT")
_MONEY = re.compile(MONEY)
_MOST_STRAY_WORDS = 20


class Fault(NamedTuple):
    example: Example
    what: str


def holds_numbers(evidence: Evidence, stored: Stored | None, different: int | None) -> bool:
    """Whether it is a column of numbers, even if some cells spoil it. `different` counts its values, if known."""
    if stored == Stored.TEXT:  # believed, unless it can only be measurements
        return evidence.has_fractions and not evidence.word_cells
    if stored is not None:
        return stored == Stored.NUMBERS
    codes = _code_suffixes(evidence)
    numbers = sum(count for spelling, count in evidence.numbers.items() if spelling.unit not in codes)
    words = evidence.word_cells + evidence.numbers.total() - numbers
    if not words:
        return evidence.has_fractions or not any(spelling.leading_zero for spelling in evidence.numbers)
    if not numbers or evidence.too_many_words:
        return False
    fractions = sum(count for spelling, count in evidence.numbers.items() if spelling.has_fraction)
    if (evidence.stored_fractions or fractions > numbers / 2) and numbers >= words / 4:
        return True  # codes have no fractions
    if codes or (len(evidence.words) > _MOST_STRAY_WORDS and words > numbers / 10):
        return False
    return numbers >= words or (different or 0) > 3 * len(evidence.words) + 3


def _code_suffixes(evidence: Evidence) -> set[str]:
    """1st and 2nd, or 1A and 1B, are codes and not quantities."""
    suffixes = {
        spelling.unit
        for spelling in evidence.numbers
        if spelling.attached and spelling.unit and not spelling.has_fraction
    }
    if not suffixes:
        return suffixes
    codes = {suffix for suffix in suffixes if suffix.lower() in _ORDINALS}
    letters = {suffix for suffix in suffixes if len(suffix) == 1 and suffix.isupper()}
    if len(letters) > 1 and not letters <= _MAGNITUDES:
        codes |= letters
    return codes


def proved_mark(evidence: Evidence) -> str | None:
    points = evidence.cells_proving(".")
    commas = evidence.cells_proving(",")
    if not points and not commas:
        return None
    return "." if points >= commas else ","


def doubtful_cell(evidence: Evidence, separator: str | None, before: str | None) -> Example | None:
    """Give a cell that the two marks read differently, unless it is plain that `1.234` has a decimal point."""
    among_whole_numbers = any(spelling.long for spelling in evidence.numbers)
    may_group = separator == ";" or before == "," or (separator not in (",", None) and among_whole_numbers)
    doubtful = ("1,234", "1.234") if may_group else ("1,234",)
    return min((example for spelling, example in evidence.examples.items() if spelling.mark in doubtful), default=None)


def usual_unit(evidence: Evidence) -> str:
    if not any(spelling.unit for spelling in evidence.numbers):
        return ""
    units: Counter[str] = Counter()
    for spelling, count in evidence.numbers.items():
        if spelling.unit is not None:
            units[spelling.unit] += count
    return max(sorted(units), key=lambda unit: units[unit], default="")


def first_fault(evidence: Evidence, mark: str) -> Fault | None:
    """Give the first cell that keeps a column from being numbers."""
    return min(_faults(evidence, mark, usual_unit(evidence)), default=None)


def _faults(evidence: Evidence, mark: str, unit: str) -> Iterator[Fault]:
    if evidence.first_word:
        yield Fault(evidence.first_word, "is not a number")
    if evidence.infinite:
        yield Fault(evidence.infinite, "is infinite")
    for spelling, example in evidence.examples.items():
        if not spelling.reads_under(mark):
            yield Fault(example, f"is not a number with the decimal mark {mark!r}, which the column has")
        elif not _fits_unit(spelling, unit):
            yield Fault(example, "has another unit than the other numbers")


def _fits_unit(spelling: Spelling, unit: str) -> bool:
    return spelling.unit is None or spelling.unit == unit


def changed_unit(then: str, now: str, *, all_below_1: bool) -> bool:
    """A number with no unit is taken to be in training's. Only a currency's sign may be new."""
    if not now:
        return then == "%" and all_below_1
    if not then:
        return _MONEY.fullmatch(now) is None
    return now != then


def has_unreadable(evidence: Evidence, mark: str) -> bool:
    if evidence.first_word or evidence.infinite:
        return True
    return not all(spelling.reads_under(mark) for spelling in evidence.numbers)
