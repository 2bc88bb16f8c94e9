"""Decides whether a column holds numbers, with which decimal mark and in which unit.

The first rows give a guess, so that reading can start. The whole column then confirms it or overturns it.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from pla_flow.toolkit import MISSING_WORDS, is_quantity, is_word, read_number
from pla_flow_plugins.loaders.tabular.columns.evidence import Evidence, Example
from pla_flow_plugins.loaders.tabular.source import CellSource, StoredAs, Want

_MARKS = {".": r"\.", ",": ","}
_CODE = re.compile(r"0\d+")
# Cells that a parser can read by itself: they are plain numbers, or missing.
_MISSING = "(?i:{})".format("|".join(map(re.escape, sorted(MISSING_WORDS))))
_WHOLE = re.compile(rf" *(?:-?(?:0|[1-9]\d*)|{_MISSING}) *", re.ASCII)
_PLAIN = {
    mark: re.compile(rf" *(?:-?\d*{m}?\d+(?:[eE][-+]?\d+)?|{_MISSING}) *", re.ASCII) for mark, m in _MARKS.items()
}
# A number in which the mark cannot be one for thousands.
_PROVES = {
    mark: re.compile(rf" *-?(0{m}\d+|\d+{m}(\d\d?|\d{{4,}})|\d{{4,}}{m}\d+)([eE][-+]?\d+)? *", re.ASCII)
    for mark, m in _MARKS.items()
}

_ORDINALS = {"st", "nd", "rd", "th"}
_MAGNITUDES = set("KMBGT")
_MOST_STRAY_WORDS = 20
_MOST_BANDS = 20
_BAND = re.compile(
    r"([<>≤≥]=?|under|over|below|above|(less|more) than) ?\W?\d.*|\W?\d[\d,]*[ a-z]*(-|–|to) ?\W?\d+[^-–]*"
    r"|\W?\d[\d,]*[ a-z]*(\+.*|(or|and) (more|less|over|under|up).*)",
    re.IGNORECASE,
)
_OPEN_ENDS = {"more", "less", "plus", "over", "up"}  # as in 5more
_TWO_CHOICES = re.compile(r"([1-9]\d?),([1-9]\d?)")
_AMOUNT = re.compile(r"-?(?P<before>\D{0,5}?)-?(?P<digits>\d+(?:[., ]\d{3})*(?:[.,]\d\d?)?)(?P<after>\D{0,5})")
_CENTS = re.compile(r"[.,]\d\d$")
_NO_SIGNS = ("", "v", "№", "+")
_IP_ADDRESS = re.compile(r"(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)(?:\.(?=\d)|$)){4}")
_PHONE_NUMBER = re.compile(r"\+?(?:[ ()./-]*\d){9,15}")  # a date has only 8 digits
# A spreadsheet may turn 1.5 into the date 01.05.2024, and 1.234.56 is a mistyped amount. Neither is a version.
_VERSION = re.compile(r"(?!\d\d?\.\d\d?\.\d{4}$|\d\d\.\d\d\.\d\d$|\d+(\.\d{3})+\.\d\d?$)\d+(\.\d+){2,}([-+][\w.]+)?")


class Fault(NamedTuple):
    example: Example
    what: str


def seems_text(source: CellSource, at: int) -> bool:
    if (stored := source.stored.get(at)) is not None:
        return stored != StoredAs.NUMBERS
    cells = source.sample_cells(at)
    if all(map(_PLAIN["."].fullmatch, cells)):
        return any(map(_CODE.fullmatch, cells))
    return sum(map(is_word, cells)) > sum(map(is_quantity, cells))


def sample_mark(source: CellSource, places: list[int]) -> str | None:
    """Give the decimal mark that the sample seems to have."""
    cells = [cell for at in places[:50] for cell in source.sample_cells(at) if "." in cell or "," in cell]
    points = sum(1 for cell in cells if read_number(cell, ".") and not read_number(cell, ","))
    commas = sum(1 for cell in cells if read_number(cell, ",") and not read_number(cell, "."))
    return _commoner_mark(points, commas)


def number_want(source: CellSource, at: int, mark: str) -> Want:
    """Say how much of the work the parser may do by itself."""
    cells = source.sample_cells(at)
    if all(map(_WHOLE.fullmatch, cells)):
        return Want.WHOLE_NUMBERS
    is_proved = mark == source.decimal or any(map(_PROVES[mark].fullmatch, cells))
    return Want.FRACTIONS if is_proved and all(map(_PLAIN[mark].fullmatch, cells)) else Want.NUMBERS


def holds_numbers(evidence: Evidence, stored: StoredAs | None, different: int | None) -> bool:
    """Whether it is a column of numbers, even if some cells spoil it. `different` counts its values, if known."""
    if stored == StoredAs.TEXT:  # believed, unless it can only be measurements
        return evidence.has_fractions and not evidence.word_cells
    if stored is not None:
        return stored == StoredAs.NUMBERS
    if has_bands(evidence) and (different or 0) <= _MOST_BANDS:
        return False
    if _are_ip_addresses(evidence) or _are_versions(evidence) or _are_phone_numbers(evidence):
        return False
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


def _are_ip_addresses(evidence: Evidence) -> bool:
    """Some addresses, such as 192.168.100.200, can be read as numbers. The others show what they are."""
    if not _most_words_match(evidence, _IP_ADDRESS):
        return False
    return all(_IP_ADDRESS.fullmatch(example.text) for example in evidence.examples.values())


def _are_versions(evidence: Evidence) -> bool:
    """1.2 is a version if it stands among cells such as 1.2.3, and those are too many to be typing mistakes."""
    return evidence.word_cells >= max(3, evidence.numbers.total() / 20) and _most_words_match(evidence, _VERSION)


def _are_phone_numbers(evidence: Evidence) -> bool:
    """Whether all its numbers are such as +4930123456, or long numbers stand among cells such as 555-123-4567."""
    if evidence.numbers and all(spelling.country_code for spelling in evidence.numbers):
        return True
    if evidence.has_fractions or not _most_words_match(evidence, _PHONE_NUMBER):
        return False
    quantities = (read_number(example.text, ".") for example in evidence.examples.values())
    return all(quantity and quantity.value >= 1e8 and not quantity.unit for quantity in quantities)


def _most_words_match(evidence: Evidence, pattern: re.Pattern[str]) -> bool:
    return sum(count for word, count in evidence.words.items() if pattern.fullmatch(word)) > evidence.words.total() / 2


def has_bands(evidence: Evidence) -> bool:
    """Whether its only cells that are not whole numbers are such as `13-15years`, `<9` and `5more`."""
    is_open_ended = any(spelling.unit in _OPEN_ENDS for spelling in evidence.numbers)
    if not (is_open_ended or evidence.words) or len(evidence.words) > _MOST_BANDS or evidence.has_fractions:
        return False
    return all(map(_BAND.fullmatch, evidence.words))


def could_be_lists(cells: Sequence[str]) -> bool:
    """Whether cells such as `1,2` and `1,10` could as well be lists of choices as numbers with a decimal comma."""
    with_commas = {cell.strip() for cell in cells if "," in cell}
    found = list(map(_TWO_CHOICES.fullmatch, with_commas))
    pairs = [(int(pair[1]), int(pair[2])) for pair in found if pair]
    if not pairs or len(pairs) < len(found) or not all(first < second <= 30 for first, second in pairs):
        return False
    seconds = {second for _, second in pairs}
    # No program writes both 1,2 and 1,10 as decimals. And many decimals would not all rise from one part to the other.
    has_needless_zero = min(seconds) < 10 and any(second % 10 == 0 for second in seconds)
    has_single_choices = any(cell.strip().isdigit() for cell in cells)
    return has_needless_zero or (len(pairs) >= 6 and has_single_choices)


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
    cells = {".": 0, ",": 0}
    for spelling, count in evidence.numbers.items():
        if spelling.mark in cells:
            cells[spelling.mark] += count
    return _commoner_mark(cells["."], cells[","])


def _commoner_mark(points: int, commas: int) -> str | None:
    if commas > points:
        return ","
    return "." if points else None


def doubtful_cell(evidence: Evidence, separator: str | None, in_training: str | None) -> Example | None:
    """Give a cell that the two marks read differently, unless it is plain that `1.234` has a decimal point."""
    among_whole_numbers = any(spelling.long for spelling in evidence.numbers)
    may_group = separator == ";" or in_training == "," or (separator not in (",", None) and among_whole_numbers)
    doubtful = ("1,234", "1.234") if may_group else ("1,234",)
    return min((example for spelling, example in evidence.examples.items() if spelling.mark in doubtful), default=None)


def usual_unit(evidence: Evidence) -> str | None:
    """Give None if the column has only zeros, which need no unit."""
    units: dict[str, int] = {}
    for spelling, count in evidence.numbers.items():
        if spelling.unit is not None:
            units[spelling.unit] = units.get(spelling.unit, 0) + count
    return max(sorted(units), key=units.__getitem__, default=None)


def faults(evidence: Evidence, mark: str) -> Iterator[Fault]:
    """Give the first cell of each sort that keeps a column from being numbers."""
    unit = usual_unit(evidence)
    if evidence.first_word:
        yield Fault(evidence.first_word, "is not a number")
    if evidence.infinite:
        yield Fault(evidence.infinite, "is infinite")
    for spelling, example in evidence.examples.items():
        if not spelling.reads_under(mark):
            yield Fault(example, f"is not a number with the decimal mark {mark!r}, which the column has")
        elif spelling.unit not in (None, unit):
            yield Fault(example, "has another unit than the other numbers")


def has_unreadable(evidence: Evidence, mark: str) -> bool:
    if evidence.first_word or evidence.infinite:
        return True
    return not all(spelling.reads_under(mark) for spelling in evidence.numbers)


def unknown_sign(words: Collection[str], *, could_be_categories: bool) -> str | None:
    """Give what stands beside the number in nearly all cells, if they look like prices and not like codes."""
    matches = [match for word in words if (match := _AMOUNT.fullmatch(word))]
    if not matches:
        return None
    signs = Counter((match["before"] + match["after"]).strip() for match in matches)
    [(sign, count)] = signs.most_common(1)
    if count < 0.8 * len(words) or sign.lower() in _NO_SIGNS:
        return None
    amounts = [match["digits"] for match in matches]
    # A sign in the wrong code page is one letter beyond ASCII. A Chinese character is a word.
    misread = len(sign) == 1 and "\x80" <= sign < "\u2e80"
    if not could_be_categories:
        with_marks = sum(not amount.isdigit() for amount in amounts)
        return sign if misread or with_marks > len(amounts) / 2 else None
    # A few values need more proof, since grades (A1.2), groups (Б3) and bounds (≤2.50) are common.
    if len(amounts) < 2 or any(unicodedata.category(character) == "Sm" for character in sign):
        return None
    with_cents = sum(_CENTS.search(amount) is not None for amount in amounts)
    with_tens = sum(len(amount) > 1 for amount in amounts)
    return sign if (with_tens if misread else with_cents) > len(amounts) / 2 else None
