"""Numbers as people write them: 1,234.5 or 1.234,5, (12), 12-, $12, 12 kg."""

import re
import unicodedata
from collections.abc import Iterable, Sequence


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
_PLAINLY_A_POINT = re.compile(r"-?\d+\.(?:\d\d?|\d{4,})")
_WHOLE = re.compile(r"[^\d.,]*\d{2,3}[^\d.,]*")
# Added to a number that a workbook stores as one, so that its point cannot be taken for a thousands mark.
EXACT_SUFFIX = "e0"
_EXACT = re.compile(r"e0$|e[+-]\d\d%$")


def read_number(text: str, decimal: str) -> tuple[float, str] | None:
    """Give the number and its unit or currency, if the text is one with this decimal mark."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-")
    text = text.strip().strip("'")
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


def decimal_mark(columns: Iterable[Sequence[str]], separator: str, before: str | None) -> str | None:
    """Give the mark that most of these cells prove, else the one used `before`, or None if there is real doubt."""
    points = commas = 0
    doubt = False
    for cells in columns:
        # 1.234 is an ordinary number, except where decimal commas are usual or it stands among whole numbers.
        may_group = separator == ";" or (separator != "," and (before == "," or any(map(_WHOLE.fullmatch, cells))))
        for cell in {cell for cell in cells if ("," in cell or "." in cell) and not _EXACT.search(cell)}:
            if _PLAINLY_A_POINT.fullmatch(cell):  # the usual case, spared the full reading
                points += 1
                continue
            with_point, with_comma = read_number(cell, "."), read_number(cell, ",")
            if with_point and with_comma:
                doubt = doubt or "," in cell or may_group
            points += bool(with_point and not with_comma)
            commas += bool(with_comma and not with_point)
    if points or commas:
        return "." if points >= commas else ","
    return before if doubt else "."
