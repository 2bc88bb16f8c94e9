"""Numbers as people write them: 1,234.5 or 1.234,5, (12), 12-, $12, 12 kg."""

import re
import unicodedata


def _spelling(decimal: str, group: str) -> re.Pattern[str]:
    mark = re.escape(decimal)
    grouped = rf"[1-9]\d{{0,2}}(?:(?:,\d\d)*{re.escape(group)}\d{{3}}|[ '’]\d{{3}})+(?:{mark}\d*)?"
    plain = rf"(?:\d+(?:{mark}\d*)?|{mark}\d+)(?:[eE][+-]?\d+)?"
    money = r"[€£¥₹]|[A-Z]{0,2}\$|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|Rs\.?"
    unit = r"(?:[^\W\d_]|[%°$€£¥₹])(?:[^\W\d_]|[%°/]){0,7}(?:(?<=[ms])[23])?"
    return re.compile(
        rf"(?P<sign>[+-]?)(?:(?P<money>{money}) ?(?P<inner>-?))?(?P<digits>{grouped}|{plain})"
        rf"(?: ?(?P<unit>{unit}))?(?P<after>-?)"
    )


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
_LONGEST = 60
_SIGNS = str.maketrans("−–Ł", "--£")  # Ł and £ are one byte in two code pages that prices alone cannot tell apart

# Missing in any column, in any letter case. Among numbers, a few more spellings mean the same.
MISSING = frozenset({"", "?", "na", "n/a", "nan", "null", "#n/a", "<na>", "\\n"})
NO_NUMBER = MISSING | {"none", "-", "--", "–", "—", ".", "n.a."}


def read_number(text: str, decimal: str) -> tuple[float, str] | None:
    """Give the number and its unit or currency, if the text is one with this decimal mark."""
    if len(text) > 4 * _LONGEST:
        return None
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    text = text.strip().strip("'\0")
    if bracketed := text[:1] == "(" and text[-1:] == ")":
        text = text[1:-1]
    if len(text) > _LONGEST or not (found := _SPELLINGS[decimal].fullmatch(text)):
        return None
    digits = re.sub(r"[ '’]|" + ("," if decimal == "." else r"\."), "", found["digits"]).replace(",", ".")
    negative = bracketed or "-" in (found["sign"], found["inner"], found["after"])
    return -float(digits) if negative else float(digits), (found["money"] or "") + (found["unit"] or "")


def is_number(text: str) -> bool:
    """Whether the text is a number with no unit, under either decimal mark."""
    return any((read := read_number(text, mark)) and not read[1] for mark in ".,")


def is_quantity(text: str) -> bool:
    return any(read_number(text, mark) for mark in ".,")


def is_word(cell: str) -> bool:
    return cell.strip().lower() not in NO_NUMBER and not is_quantity(cell)
