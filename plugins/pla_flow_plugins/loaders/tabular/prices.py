"""Refuses prices whose sign is unknown, which would otherwise pass for text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

from pla_flow import DataError
from pla_flow_plugins.loaders.tabular.reading import Reading

_AMOUNT = re.compile(r"-?(?P<before>\D{0,5}?)-?(?P<digits>\d+(?:[., ]\d{3})*(?:[.,]\d\d?)?)(?P<after>\D{0,5})")
_CENTS = re.compile(r"[.,]\d\d$")
_NO_SIGNS = ("", "v", "№")


def refuse_unknown_sign(reading: Reading, at: int, *, could_be_categories: bool) -> None:
    name = reading.columns.names[at]
    for file in reading.files:
        evidence = file.evidence_of(at)
        sign = _unknown_sign(evidence.words, could_be_categories)
        if sign is None or evidence.first_word is None:
            continue
        line, text = evidence.first_word
        message = (
            f"{file.source.place(line, name)}: {text!r} looks like a number, but {sign!r} is no known currency or unit."
        )
        if not sign.isascii():
            message += " If the file has another sign there, set `encoding`, as in cp1252."
        message += f" Remove it from the column, or set `ignore: [{name!r}]`."
        if could_be_categories:
            message += f" If the column holds categories, set `text: [{name!r}]`."
        raise DataError(message)


def _unknown_sign(words: Collection[str], could_be_categories: bool) -> str | None:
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
