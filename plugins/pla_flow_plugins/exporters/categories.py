"""How SQL and ONNX, which cannot run `ColumnSpec.read`, tell a known category from an unseen one.

The spec itself is asked about each spelling that is listed here. A cell that is not listed is unseen only if that is
certain. Any other cell gets no answer.
"""

import string
import unicodedata
from collections import Counter
from decimal import Decimal

from pla_flow.toolkit import TRUTHS, ColumnSpec, normalised

IDEOGRAPHS = ("一", "龥")  # the first and last of the usual Chinese and Japanese characters
_LETTERS = string.ascii_lowercase + string.digits + string.punctuation + "".join(map(chr, range(ord("À"), ord("ſ"))))


def known_value(spec: ColumnSpec, cell: str) -> str | None:
    """Give training's value for this cell, "" if the cell is missing, or None if it is unseen."""
    value = spec.category(cell)
    return value if not value or spec.place(value) is not None else None


def known_words(spec: ColumnSpec) -> list[str]:
    """Give one spelling of each known value, and the words for a missing cell."""
    truths = [word for word in TRUTHS if known_value(spec, word)]
    stems = [value.rstrip(".") for value in spec.values if value.endswith(".")]
    return [*spec.values, *stems, *sorted(spec.missing_words), *truths]


def usual_spellings(spec: ColumnSpec) -> list[str]:
    found = []
    for word in known_words(spec):
        found += [word, normalised(word), word.lower(), word.upper(), word.title(), word.capitalize()]
        if word in spec.missing_words and word.lstrip("-").isdigit():
            found.append(f"{word}.0")
        if spec.decimal == "," and word.lstrip("-").replace(".", "").isdigit():
            found.append(word.replace(".", ",") if "." in word else f"{word},0")
    return list(dict.fromkeys(found))


def known_numbers(spec: ColumnSpec) -> dict[float, str | None]:
    """Give the value that each number stands for, such as `01234` for 1234. It is None if the spelling matters."""
    words = {*spec.values, *spec.missing_words}
    pairs = [(key, word) for word in sorted(words) for key in spec.keys(word) if isinstance(key, Decimal)]
    counts = Counter(float(key) for key, _ in pairs)
    found: dict[float, str | None] = {}
    for key, word in pairs:
        is_sure = counts[float(key)] == 1 and Decimal(repr(float(key))) == key and not spec.is_missing(word)
        found[float(key)] = word if is_sure else None
    return found


def plain_letters(spec: ColumnSpec) -> str:
    """Give the plain characters. An unlisted text of only these cannot be another spelling of a known value.

    An accent that is a character of its own is not plain, and nor is `ß` if a known value has `ss`.
    """
    known = "\n".join(map(normalised, known_words(spec)))
    blocks = {ord(char) // 64 for char in known if "\u0370" <= char < "\u0700"}  # Greek, Cyrillic, Hebrew and Arabic
    alphabets = filter(str.isalpha, (chr(64 * block + place) for block in blocks for place in range(64)))
    has_dates = any(isinstance(key, tuple) for value in spec.values for key in spec.keys(value))
    unsure = set("\n −-" if has_dates else "\n −")
    letters = [char for char in sorted({*_LETTERS, *alphabets, *known} - unsure) if not _joins_the_last(char)]
    return " " + "".join(char for char in letters if normalised(char) == char or normalised(char) not in known)


def _joins_the_last(char: str) -> bool:
    """Whether it is an accent or a part of a Korean syllable."""
    return unicodedata.category(char).startswith("M") or "\u1100" <= char <= "\u11ff"
