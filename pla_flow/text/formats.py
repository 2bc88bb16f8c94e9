"""Bytes to text, and values to the JSON and CSV that plaflow writes."""

import json
import re
from typing import Any

from pla_flow.text.names import is_number

# Each further encoding, even GBK in place of its core, makes it misread more short Western files.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1251", "gb2312"]


def detect_encoding(raw: bytes) -> str | None:
    """Name the encoding of some text, or give None if it is not text."""
    from charset_normalizer import from_bytes

    # Tables are too unlike prose for its threshold of mess, or for it to rank UTF-8 first when it fits.
    fitting = from_bytes(raw, cp_isolation=_ENCODINGS, threshold=100)
    names = [name for match in fitting for name in (match.encoding, *match.could_be_from_charset)]
    return "utf_8" if "utf_8" in names else next(iter(names), None)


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
    """Give a user's text as one CSV cell that no spreadsheet takes for a formula."""
    if text.lstrip().startswith(("=", "+", "-", "@")) and not is_number(text) and len(text) > 1:
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text
