"""Numbers as people write them: 1,234.5 or 1.234,5, (12), 12-, $12, 12 kg."""

import re
import unicodedata
from typing import NamedTuple

from pla_flow.cells.spelling import NO_NUMBER

# Unicode's currency signs, and how £, ¥ and € look after some program has read them in the wrong encoding.
_SIGN = r"[$¢-¥֏؋৳฿៛\u20a0-\u20c0\ufffd]|Â[£¥]|â‚¬"
_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RUB|BRL|MXN|ZAR|KRW|HKD|SGD|AED"
MONEY = rf"{_SIGN}|[A-Z]{{1,2}}\$|{_CODES}|(?:Rs|Rp|kr)\.?|zł|Kč"


def _spelling(decimal: str, group: str) -> re.Pattern[str]:
    mark = re.escape(decimal)
    grouped = rf"[1-9]\d{{0,2}}(?:(?:,\d\d)*{re.escape(group)}\d{{3}}|[ '’]\d{{3}})+(?:{mark}\d*)?"
    plain = rf"(?:\d+(?:{mark}\d*)?|{mark}\d+)(?:[eE][+-]?\d+)?"
    unit = rf"(?:{_SIGN}|[^\W\d_]|[%°])(?:[^\W\d_]|[%°/]){{0,7}}(?:(?<=[ms])[23])?|kr\.|руб\."
    return re.compile(
        rf"(?P<sign>[+-]?)(?:(?P<money>{MONEY}) ?(?P<inner>-?))?(?P<digits>{grouped}|{plain})"
        rf"(?: ?(?P<unit>{unit}))?(?P<after>-?)"
    )


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
# The commonest of those spellings, which are several times quicker to match.
_USUAL = {
    ".": re.compile(r"([$£€]?)(-?(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d+)?) ?(%|€|)", re.ASCII),
    ",": re.compile(r"([$£€]?)(-?(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?) ?(%|€|)", re.ASCII),
}
_GROUPING = {".": re.compile("[ '’,]"), ",": re.compile("[ '’.]")}
_BRACKETED = re.compile(rf"(?:(?:{MONEY}) ?)?\([^()]*\)%?")  # accountants write $ (12) and (12)%
_LONGEST = 60
_SIGNS = str.maketrans("−–ŁЈฃ", "--£££")  # Ł, Ј and ฃ are the byte of £ in other code pages


class Quantity(NamedTuple):
    value: float
    unit: str  # or currency


def read_number(text: str, decimal: str) -> Quantity | None:
    """Give None unless the text is a number with this decimal mark."""
    if len(text) <= _LONGEST and (usual := _USUAL[decimal].fullmatch(text)):
        money, digits, unit = usual.groups()
        digits = digits.replace(",", "") if decimal == "." else digits.replace(".", "").replace(",", ".")
        return Quantity(float(digits), money + unit)
    if len(text) > 4 * _LONGEST:
        return None
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    text = text.strip().strip("'\0")
    bracketed = text.endswith((")", "%")) and _BRACKETED.fullmatch(text) is not None
    if bracketed:
        text = text.replace("(", "", 1).replace(")", "", 1)
    if len(text) > _LONGEST or not (found := _SPELLINGS[decimal].fullmatch(text)):
        return None
    number = float(_GROUPING[decimal].sub("", found["digits"]).replace(",", "."))
    if bracketed or "-" in (found["sign"], found["inner"], found["after"]):
        number = -number
    return Quantity(number, (found["money"] or "") + (found["unit"] or ""))


def is_bare_number(text: str) -> bool:
    """Whether the text is a number with no unit, under either decimal mark."""
    return any((read := read_number(text, mark)) and not read.unit for mark in ".,")


def is_quantity(text: str) -> bool:
    """Whether the text is a number, with or without a unit, under either decimal mark."""
    return any(read_number(text, mark) for mark in ".,")


def is_word(cell: str) -> bool:
    """Whether the cell is neither a number nor missing."""
    return cell.strip().lower() not in NO_NUMBER and not is_quantity(cell)
