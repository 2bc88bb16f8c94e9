"""Recognises columns that are not features: row numbers, ids, addresses, phone numbers, dates and free text."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence

import numpy as np

from pla_flow import Array
from pla_flow.toolkit import (
    EMAIL_ADDRESS,
    ColumnSpec,
    Hint,
    are_whole,
    date_specs,
    hints_of,
    is_time_of_day,
    read_number,
    words_of,
)
from pla_flow_plugins.loaders.tabular.columns.evidence import MOST_CATEGORIES, Evidence
from pla_flow_plugins.loaders.tabular.formats.row_source import LARGEST_EXACT

DATES = "dates"
DATES_OR_TIMES = "dates or times"
AN_ID = "an id"
ADDRESSES = "e-mail addresses"
IDENTIFIES = "an id or a name, by its values"
_FREE_TEXT = "free text"
_ROW_NUMBERS = "row numbers"
_PHONE_NUMBERS = "phone numbers"
_TOO_MANY = f"over {MOST_CATEGORIES:,} different values"

_FEW = 20  # so many different values may well be categories
_FIRST_DAY, _LAST_DAY = 1900_01_01, 2099_12_31
_FIRST_SERIAL, _LAST_SERIAL = 10_000, 60_000  # the years 1927 and 2064, as a spreadsheet stores them
_FEWEST_TO_TELL = 50  # rows, to know an id by its values alone
_FIRST_IDS = (1, 100, 101, 1000, 1001)
_NO_DAY = (0, 9999_12_31, 9999_99_99)  # what databases write for an unknown or open date
_ID_HINTS = {Hint.ID, Hint.INDEX, Hint.COUNTER, Hint.ISSUED, Hint.PERSON}
_PHONE = re.compile(r"\+?(?:[ ()./-]*\d){7,15}")
_HASH = re.compile(r"(?=.*\d)[\da-f-]{8,}", re.IGNORECASE)


def why_not_numbers(
    name: str, evidence: Evidence, read_values: Callable[[], Array], *, named: bool, first: bool
) -> str | None:
    """Judge a column of numbers by its name, or by its place if it is the first and has no name."""
    hints = hints_of(name)
    if Hint.DATE in hints and np.nanmin(read_values()) > 10_000:
        return DATES
    if Hint.EVENT in hints and _FIRST_SERIAL <= np.nanmin(read_values()) <= np.nanmax(read_values()) <= _LAST_SERIAL:
        return DATES
    if _may_be_days(evidence) and _are_days(read_values(), hints):
        return DATES
    if hints & {Hint.PHONE, Hint.PERHAPS_PHONE} and _are_phone_numbers(read_values(), hints):
        return _PHONE_NUMBERS
    # R calls the row names of a file that it wrote itself X.
    if first and (not named or name in ("X", "...1")):
        return _why_not_first_column(read_values(), named=named)
    if hints & _ID_HINTS:
        return _why_not_named_as_id(hints, read_values(), first=first)
    return None


def why_not_unique_numbers(values: Array, *, first: bool) -> str | None:
    """Know a counter or a hash by its values, whatever its name."""
    values = values[~np.isnan(values)]
    if len(values) < _FEWEST_TO_TELL:
        return None
    low, *quartiles, high = np.quantile(values, [0, 0.25, 0.5, 0.75, 1])
    # Among measurements that lie so close together, ten or more pairs would be equal by chance.
    is_crowded = len(values) ** 2 >= 20 * (high - low)
    if is_crowded and (low > 3000 or (first and low in _FIRST_IDS)) and _count_different(values) == len(values):
        return AN_ID
    is_even = np.allclose(
        quartiles, np.linspace(low, high, 5)[1:-1], rtol=0, atol=(high - low) * 2 / len(values) ** 0.5
    )
    bits = np.log2(max(high - low, 1))
    return AN_ID if is_even and any(size - 0.3 < bits <= size for size in (31, 32, 53, 63, 64)) else None


def _may_be_days(evidence: Evidence) -> bool:
    """Look at one cell first. That rules out most columns quickly."""
    for spelling, example in evidence.examples.items():
        if spelling.long and not spelling.unit and len(example.text) > 4:
            number = read_number(example.text, ".")
            return number is not None and number.value > 0.99 * _FIRST_DAY  # an example may be rounded
    return False


def _are_days(values: Array, hints: Collection[Hint]) -> bool:
    """Whether they are all like 20240131. A few numbers could be so by chance, so then the name must fit too."""
    days = values[~np.isnan(values) & ~np.isin(values, _NO_DAY)]
    if not len(days) or days.min() < _FIRST_DAY or days.max() > _LAST_DAY or not are_whole(days):
        return False
    days = np.unique(days)
    month = days // 100 % 100
    day = days % 100
    in_calendar = (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    return bool(in_calendar.all()) and (len(days) >= 5 or Hint.CALENDAR in hints or Hint.DATE in hints)


def _are_phone_numbers(values: Array, hints: Collection[Hint]) -> bool:
    fewest_digits = 7 if Hint.PHONE in hints else 10
    filled = values[np.abs(values) > 0]
    long_enough = np.count_nonzero(filled >= 10 ** (fewest_digits - 1))
    return bool(long_enough > 0.9 * len(filled)) and are_whole(filled)


def _count_different(values: Array) -> int:
    return len(values) if _rises(values).all() else len(np.unique(values))


def _rises(values: Array) -> Array:
    return values[1:] > values[:-1]


def _why_not_first_column(values: Array, *, named: bool) -> str | None:
    """Judge a first column whose name says nothing."""
    if not are_whole(values) or len(values) < (50 if named else 20):
        return None
    if values[0] in (0, 1) and (np.diff(values) == 1).all():
        return _ROW_NUMBERS
    if named or len(values) < 50:
        return None
    # Long numbers in nearly rising order were issued one after another. Measurements are fully sorted, or not at all.
    nearly_rising = _rises(values).mean() > 0.7 and (values[1:] < values[:-1]).any()
    if nearly_rising and np.nanmedian(values) >= 1e5 and _count_different(values) > 0.9 * len(values):
        return AN_ID
    return None


def _why_not_named_as_id(hints: Collection[Hint], values: Array, *, first: bool) -> str | None:
    if not are_whole(values):
        return None
    rows = len(values)
    different = _count_different(values)
    counts_rows = different == rows and np.nanmax(values) - np.nanmin(values) == rows - 1
    if counts_rows and (Hint.ID in hints or Hint.INDEX in hints or rows > 2):
        return _ROW_NUMBERS
    if Hint.ID in hints and np.nanmax(values) >= LARGEST_EXACT:  # as floats, different ids this long may be equal
        return AN_ID
    if Hint.ID in hints or (Hint.ISSUED in hints and different > 0.9 * rows):
        return AN_ID if different > min(_FEW, rows / 2) else None
    if Hint.INDEX in hints and (first or different == rows) and different > min(_FEW, rows / 3):
        return _ROW_NUMBERS
    if Hint.COUNTER in hints and first and Hint.PLAIN_INDEX not in hints and _rises(values).all():
        return _ROW_NUMBERS
    return AN_ID if Hint.PERSON in hints and different > _FEW else None


def why_not_text(name: str, evidence: Evidence, rows_by_value: dict[str, int] | None, rows: int) -> str | None:
    """`rows_by_value` is None if there were too many values to count."""
    if are_dates(evidence, or_times=True):
        return DATES_OR_TIMES
    hints = hints_of(name)
    values = spread([value for value in rows_by_value or evidence.words if value])
    if Hint.PHONE in hints and sum(_PHONE.fullmatch(value) is not None for value in values) > 0.8 * len(values):
        return _PHONE_NUMBERS
    if sum(map(_is_address, values)) > len(values) / 2:
        return ADDRESSES
    named_as_id = Hint.ID in hints or Hint.ISSUED in hints or name.startswith("Unnamed: ")
    is_id = named_as_id or (Hint.INDIVIDUAL in hints and _are_serial_codes(values))
    if rows_by_value is None or len(rows_by_value) > MOST_CATEGORIES + 1:
        return AN_ID if is_id else _TOO_MANY

    filled = rows - rows_by_value.get("", 0)
    different = len(rows_by_value.keys() - {""})
    if not filled:
        return "empty"
    if different == 1 and filled == rows:
        return "the same text in every row"
    if is_id and (different > _FEW or different == filled >= 3):
        return AN_ID
    if different > max(_FEW, filled / 2) or different == filled >= 8:
        return f"{_FREE_TEXT}: {different:,} different values"
    return _TOO_MANY if different > MOST_CATEGORIES else None


def is_too_varied(reason: str) -> bool:
    """Whether a column was left out only because it has many different values."""
    return reason == _TOO_MANY or reason.startswith(_FREE_TEXT)


def _is_address(text: str) -> bool:
    """A name may stand before it, as in `Ann Lee <ann@example.org>`."""
    address = text.strip().removesuffix(">").rpartition("<")[2].removeprefix("mailto:")
    return len(text) < 200 and EMAIL_ADDRESS.fullmatch(address) is not None


def spread(texts: Sequence[str], most: int = 200) -> Sequence[str]:
    """Give some of them, evenly spaced."""
    return texts[:: 1 + len(texts) // most]


def are_dates(evidence: Evidence, *, or_times: bool) -> bool:
    """Whether most cells are dates in any formats or, if those count too, times of day."""
    if evidence.word_cells <= evidence.numbers.total():
        return False
    words = spread(list(evidence.words), 20)
    cells = sum(evidence.words[word] for word in words)
    dates = [word for word in words if (or_times and is_time_of_day(word)) or date_specs([word], ColumnSpec("date"))]
    return cells > 0 and sum(evidence.words[word] for word in dates) >= 0.8 * cells


def _are_serial_codes(values: Sequence[str]) -> bool:
    """P017 and P203 differ only in their digits, as hashes do. Courses such as CS101 and MA201 do not."""
    patterns = Counter("9" if _HASH.fullmatch(value) else re.sub(r"\d+", "9", value) for value in values)
    return any("9" in pattern and count >= 0.9 * len(values) for pattern, count in patterns.items())


def are_sentences(texts: Sequence[str], fewest_words: int = 5) -> bool:
    """Whether these different cells have at least that many words of letters, on average."""
    sample = spread(texts)
    words = sum(word.isalpha() for text in sample for word in words_of(text[:400]))
    return bool(sample) and words >= fewest_words * len(sample)
