"""Opens a user's text file in its encoding."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TextIO

from pydantic import AfterValidator, Field

from pla_flow import DataError
from pla_flow.toolkit import detect_encoding
from pla_flow_plugins.loaders.tabular.loader import shown

_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an old .xls workbook",
    b"PAR1": "Parquet",
    b"\x93NUMPY": "a NumPy array",
    b"\x1f\x8b": "compressed",
    b"%PDF": "a PDF",
    b"\x89PNG": "a picture",
}


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[tuple[TextIO, str]]:
    encoding = codecs.lookup(encoding or _encoding_of(path)).name.replace("-", "_")
    try:
        with path.open(encoding="utf_8_sig" if encoding == "utf_8" else encoding, newline="") as file:
            yield file, encoding
    except UnicodeError as error:
        raise DataError(
            f"{shown(path)} is not {encoding} text throughout ({error}). Set `encoding`, or save it as UTF-8."
        ) from error


def _encoding_of(path: Path) -> str:
    """Judge by the first stretch of whole lines that is not plain ASCII."""
    with path.open("rb") as file:
        if kind := next((kind for start, kind in _NOT_TEXT.items() if file.peek(8).startswith(start)), None):
            raise DataError(
                f"{shown(path)} is not text: it is {kind}. Save it as CSV, or see `plaflow plugins` for other loaders."
            )
        while (block := file.read(1 << 18)).isascii() and b"\0" not in block[:4]:
            if not block:
                return "utf_8"
        block += file.readline(1 << 20)
        block += file.read(file.peek(1)[:1] == b"\0")  # the second byte of a line end in UTF-16
    if (encoding := detect_encoding(block)) is None:
        raise DataError(f"{shown(path)} is not text in a usual encoding. Set `encoding`, or save it as UTF-8.")
    return encoding


def _known_encoding(encoding: str | None) -> str | None:
    try:
        "".encode(encoding or "ascii")
        codecs.lookup(encoding or "ascii")
    except LookupError as error:
        raise ValueError(f"unknown encoding {encoding!r}. Use a name such as utf-8, cp1252 or gbk.") from error
    return encoding


Encoding = Annotated[str | None, AfterValidator(_known_encoding), Field(description="Such as utf-8 or cp1250.")]
