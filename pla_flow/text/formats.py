"""Finds the encoding of text, and writes values as JSON and CSV."""

import json
import re
from typing import Any

from pla_flow.cells.spelling import is_number

_FORMULA_STARTS = ("=", "+", "-", "@")
_BETWEEN_DASHES = re.compile(r"-[A-Z-]*-")  # a tag such as -LRB-, or a long dash. No formula ends with a minus
_QUOTED_MARKS = '",;\t\r\n'
_NEEDS_QUOTES = re.compile(f"[{_QUOTED_MARKS}]")


def detect_encoding(raw: bytes, likely: str | None = None) -> str | None:
    """Name the encoding of some bytes, or give None if they are not text. With `likely`, try only it and Unicode."""
    import chardet

    candidates = [likely, "utf-8", "utf-8-sig", "utf-16"] if likely else None
    era = chardet.EncodingEra.MODERN_WEB  # without it, short Western text is often taken for DOS or old Macintosh
    found = chardet.detect(
        raw, encoding_era=era, prefer_superset=True, include_encodings=candidates, no_match_encoding=likely
    )
    return found["encoding"]


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} cannot be stored as JSON: use numbers, text, lists or arrays")


json_line = json.JSONEncoder(allow_nan=False, ensure_ascii=False, default=_plain, check_circular=False).encode


def json_text(document: dict[str, Any]) -> str:
    """Give strict JSON, with a line for each key and for each mapping in a list."""

    def spread(value: Any) -> str:
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[\n  " + ",\n  ".join(map(json_line, value)) + "\n ]"
        return json_line(value)

    return "{\n" + ",\n".join(f" {json_line(key)}: {spread(value)}" for key, value in document.items()) + "\n}\n"


def csv_text(text: str) -> str:
    """Give a user's text as one CSV cell that no spreadsheet takes for a formula.

    >>> print(csv_text("=1+2"), csv_text("Bonn, DE"))
    '=1+2 "Bonn, DE"
    """
    starts_as_formula = len(text) > 1 and text.lstrip().startswith(_FORMULA_STARTS)
    if starts_as_formula and not (is_number(text) or _BETWEEN_DASHES.fullmatch(text)):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def csv_texts(texts: list[str]) -> list[str]:
    """Give `csv_text` of each. Most columns need no change, which is quick to see."""
    joined = "".join(texts)
    starts = {text.lstrip()[:1] for text in texts}
    is_plain = starts.isdisjoint(_FORMULA_STARTS) and not any(mark in joined for mark in _QUOTED_MARKS)
    return texts if is_plain else list(map(csv_text, texts))
