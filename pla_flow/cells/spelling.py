"""How text is spelt and compared: names, labels, missing cells, choices and words."""

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

PADDING = " \t\r\n\0\xa0\u3000"
# The spellings of a missing cell, in small letters. Among numbers and dates, a few more mean the same.
MISSING_WORDS = frozenset({"", "?", "na", "n/a", "nan", "null", "#n/a", "<na>", "\\n"})
NO_NUMBER = MISSING_WORDS | {"none", "-", "--", "–", "—", ".", "n.a."}
TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "1"), 1) | dict.fromkeys(("false", "f", "no", "n", "0"), 0)

PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?", re.ASCII)
# A leading zero, or an e with no point or sign: programs write the number 1e3 as 1.0e3 or 1e+03.
_CODE = re.compile(r"[+-]?0\d.*|\d+[eE]\d+")

# With Latin, Greek and Cyrillic letters only. In a script with no spaces, an address would take in the whole sentence.
_LETTER = r"0-9A-Za-z\xc0-\u052f"
EMAIL_ADDRESS = re.compile(rf"(?<![{_LETTER}_.%+'-])[{_LETTER}_.%+'-]++@[{_LETTER}-]++(?:\.[{_LETTER}-]++)+")
_LINK = re.compile(r"(?<![0-9A-Za-z])(?:https?://|ftp://|www\.)[!-~]+", re.ASCII | re.IGNORECASE)
# Unicode keeps these two characters for a program's own use, so no real text has them.
_ADDRESS_MARK, _LINK_MARK = "\ufdd0", "\ufdd1"
_STAND_INS = {_ADDRESS_MARK: "(e-mail address)", _LINK_MARK: "(link)"}
CHAR_NGRAM_MARK = "#"


@lru_cache(1 << 14)
def normalised(name: str) -> str:
    """Give the form in which names are compared: in small letters, and with no padding."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@lru_cache(1 << 14)
def column_key(name: str) -> str:
    """Give the form in which column names are compared. Blanks, hyphens and underscores count as the same."""
    return re.sub(r"[\s_-]+", " ", normalised(name))


def match_names(wanted: Iterable[str], names: Sequence[str], *, columns: bool = False) -> list[int | None]:
    """Find each wanted name: as spelt, or else as the only one that differs by case or padding.

    Among `columns`, blanks, hyphens and underscores count as the same.
    """
    key = column_key if columns else normalised
    exact = {name: position for position, name in enumerate(names)}
    wanted = list(wanted)
    loose: dict[str, int | None] = {}
    if not all(name in exact for name in wanted):
        for position, name in enumerate(names):
            loose[key(name)] = None if key(name) in loose else position
    return [exact[name] if name in exact else loose.get(key(name)) for name in wanted]


def is_number(label: str) -> bool:
    """Whether the text is a plain number, such as -1.5."""
    return PLAIN_NUMBER.fullmatch(label) is not None


def text_of(value: Any) -> str:
    """Give a Python value as a file would have it. A list becomes JSON, such as ["a", "b"]."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (list, tuple, set, frozenset)) or getattr(value, "ndim", 0) > 0:  # or a NumPy array
        items = value.tolist() if hasattr(value, "tolist") else value
        items = sorted(items, key=str) if isinstance(items, (set, frozenset)) else items
        return json.dumps(items, ensure_ascii=False, default=str)
    text = str(value)
    if value is None or text in ("nan", "NaN", "NaT", "<NA>"):
        return ""
    return text.removesuffix(".0") if isinstance(value, float) else text


def label_text(value: object, *, by_value: bool = False) -> str:
    """Spell a label or category as it was typed, except that 5, 5.0 and +5 are all `5`. 01 and 1.10 stay as they are.

    With `by_value`, all numbers that are equal get one spelling.
    """
    text = unicodedata.normalize("NFC", str(value).strip())
    if not is_number(text) or (not by_value and isinstance(value, str) and _CODE.fullmatch(text)):
        return text
    number = Decimal(text)
    if number == int(number):
        return str(int(number))
    return repr(float(number)) if by_value else text.removeprefix("+")


def choices_of(text: str) -> list[str]:
    """Cut `Music, Sport` or `1;3` into its choices. Programs write such a list as ["a", "b"] or {a,b}."""
    text = text.strip(PADDING)
    if text[:1] + text[-1:] in ("[]", "{}"):
        return [choice.strip(" '\"") for choice in re.split(",|' '", text[1:-1])]  # NumPy writes ['a' 'b']
    return re.split(r"[,;|\n]", text)


def with_addresses_marked(text: str) -> str:
    """Put a mark in place of each e-mail address and link. `words_of` gives a stand-in word for it."""
    if "@" in text:
        text = EMAIL_ADDRESS.sub(f" {_ADDRESS_MARK} ", text)
    return _LINK.sub(f" {_LINK_MARK} ", text) if "://" in text or "w." in text or "W." in text else text


def words_of(text: str, *, keeps_addresses: bool = False) -> list[str]:
    """Give runs of letters and digits in small letters. A symbol, or a letter of a script with no spaces, is a word."""
    return words_of_marked(text if keeps_addresses else with_addresses_marked(text))


def char_ngrams_of(word: str, length: int) -> list[str]:
    """Give each run of `length` characters, after a # that no word has. `card` gives `#<ca`, `#car`, `#ard`, `#rd>`."""
    if not length or word.startswith("(") or len(word) + 2 <= length:  # a stand-in word, or one that is too short
        return []
    marked = f"<{word}>"
    return [CHAR_NGRAM_MARK + marked[at : at + length] for at in range(len(marked) - length + 1)]


def words_of_marked(text: str) -> list[str]:
    words = []
    for piece in re.findall(r"[0-9A-Za-z\x80-\U0010ffff]+", text):
        if piece.isascii():
            words.append(piece.lower())
            continue
        if piece in _STAND_INS:
            words.append(_STAND_INS[piece])
            continue
        words += "".join(map(_spaced, unicodedata.normalize("NFKC", piece).casefold())).split()
    # Telephone and order numbers are nearly all different, but having one can matter.
    return ["(long number)" if len(word) > 4 and word.isdigit() else word for word in words]


@lru_cache(None)
def _spaced(char: str) -> str:
    kind = unicodedata.category(char)[0]
    if kind in "PZC":  # punctuation, spaces and control characters
        return " "
    unspaced = "\u0e00" <= char <= "\u109f" or "\u1780" <= char <= "\u17ff" or "\u3040" <= char <= "\u9fff"
    return f" {char} " if kind == "S" or unspaced else char  # symbols, and scripts that put no spaces between words
