"""A user's text file as chunks of UTF-8."""

import codecs
import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import AfterValidator, Field

from pla_flow import DataError
from pla_flow.toolkit import detect_encoding
from pla_flow_plugins.loaders.tabular.files import InputFile

_OTHER_KINDS = {
    b"PK\x03\x04": "a workbook. Set `use: excel`",
    b"\xd0\xcf\x11\xe0": "an old Office file. For a workbook, set `use: excel`",
    b"PAR1": "Parquet. Set `use: parquet`",
    b"\x93NUMPY": "a NumPy array. Set `use: npy`",
    b"SQLite format 3": "a SQLite database. Set `use: sqlite`",
    b"MATLAB ": "a MATLAB file. Save its table with `writematrix` or `writetable`",
    b"\x89HDF": "an HDF5 file. Save its table as CSV or Parquet",
    b"%PDF": "a PDF. Save its table as CSV",
    b"\x89PNG": "a picture",
}
_LINES_BEYOND_ASCII = re.compile(rb"^[^\n\x80-\xff\0]*+[^\n]++\n?", re.MULTILINE)
_FIRST_CHUNK = 1 << 17
_USUAL_COMPRESSION = 4


class TextFile:
    """`encoding` is found when the first byte that is not ASCII is met. `before` is the training file's."""

    def __init__(self, file: InputFile, encoding: str | None, before: str | None = None) -> None:
        self.file = file
        self.encoding = _codec(encoding) if encoding else None
        self._before = before
        self._is_guess = encoding is None
        self.share_read = 0.0

    def chunks(self, size: int, first: int = _FIRST_CHUNK) -> Iterator[bytes]:
        """They grow from `first` to `size`, so that a caller can learn from small ones first."""
        decoder = None
        wanted = min(size, first)
        total = 0
        expected = max(1, self.file.path.stat().st_size)
        if self.file.packed:
            expected *= _USUAL_COMPRESSION
        with self.file.open() as stream:
            chunk = bytes(stream.read(wanted))
            if kind := next((kind for start, kind in _OTHER_KINDS.items() if chunk.startswith(start)), None):
                raise DataError(f"{self.file.name} is not text: it is {kind}.")
            while chunk:
                is_first = total == 0
                total += len(chunk)
                self.share_read = min(1, total / expected)
                wanted = min(size, 4 * wanted)
                following = bytes(stream.read(wanted))
                if self.encoding is None and (not chunk.isascii() or b"\0" in chunk[:4]):
                    self.encoding = self._detected(chunk + following[:_FIRST_CHUNK])
                if self.encoding is None or (self.encoding == "utf_8" and decoder is None and chunk.isascii()):
                    yield chunk
                else:
                    decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                    text = self._decoded(decoder, chunk, final=not following)
                    if is_first:
                        text = text.lstrip("\ufeff")
                    yield text.encode(errors="replace")
                chunk = following

    def lines(self) -> Iterator[str]:
        rest = b""
        for chunk in self.chunks(1 << 20):
            *whole, rest = (rest + chunk).splitlines(keepends=True) or [b""]
            yield from map(bytes.decode, whole)
        if rest:
            yield rest.decode()

    def _detected(self, raw: bytes) -> str:
        if encoding := detect_encoding(b"".join(_LINES_BEYOND_ASCII.findall(raw)), self._before):
            return _codec(encoding)
        raise DataError(f"{self.file.name} is not text in a usual encoding. Set `encoding`, or save it as UTF-8.")

    def _decoded(self, decoder: codecs.IncrementalDecoder, chunk: bytes, *, final: bool) -> str:
        try:
            return decoder.decode(chunk, final)
        except UnicodeError as error:
            raise DataError(
                f"{self.file.name} is not {self.encoding} text throughout ({error}). "
                "Set `encoding`, or save it as UTF-8."
            ) from error

    def notes(self) -> list[str]:
        if self._is_guess and self.code_page:
            return [f"Read as {self.code_page}. If its letters look wrong, set `encoding`."]
        return []

    @property
    def code_page(self) -> str | None:
        return None if self.encoding is None or self.encoding.startswith("utf") else self.encoding


def _codec(encoding: str) -> str:
    return codecs.lookup(encoding).name.replace("-", "_").removesuffix("_sig")


def _known_encoding(encoding: str | None) -> str | None:
    try:
        "".encode(encoding or "ascii")
        codecs.lookup(encoding or "ascii")
    except LookupError as error:
        raise ValueError(f"unknown encoding {encoding!r}. Use a name such as utf-8, cp1252 or gbk.") from error
    return encoding


Encoding = Annotated[str | None, AfterValidator(_known_encoding), Field(description="Such as utf-8 or cp1250.")]
