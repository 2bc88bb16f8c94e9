"""A user's text file as chunks of UTF-8."""

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import Annotated

from pydantic import AfterValidator, Field

from pla_flow import DataError
from pla_flow.toolkit import detect_encoding
from pla_flow_plugins.loaders.tabular.files import InputFile
from pla_flow_plugins.loaders.tabular.layout.other_formats import refuse_by_signature

_LINES_BEYOND_ASCII = re.compile(rb"^[^\n\x80-\xff\0]*+[^\n]++\n?", re.MULTILINE)
_FIRST_CHUNK = 1 << 17
_USUAL_COMPRESSION = 4


class TextFile:
    """The encoding is guessed at the first byte that is not ASCII. `before` is the training file's encoding."""

    def __init__(self, file: InputFile, encoding: str | None, before: str | None = None) -> None:
        self.file = file
        self.encoding = _codec(encoding) if encoding else None
        self._before = before
        self._is_guess = encoding is None
        self.share_read = 0.0

    def chunks(self, size: int, first: int = _FIRST_CHUNK) -> Iterator[bytes]:
        """The chunks grow from `first` to `size` bytes, so that reading only the start is quick."""
        decoder = None
        wanted = min(size, first)
        total = 0
        expected = max(1, self.file.path.stat().st_size)
        if self.file.packed:
            expected *= _USUAL_COMPRESSION
        with self.file.open() as stream:
            chunk = bytes(stream.read(wanted))
            refuse_by_signature(self.file.name, chunk)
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
        for chunk in whole_lines(self.chunks(1 << 20)):
            yield from map(bytes.decode, chunk.splitlines(keepends=True))

    def _detected(self, raw: bytes) -> str:
        if encoding := detect_encoding(b"".join(_LINES_BEYOND_ASCII.findall(raw)), self._before):
            return _codec(encoding)
        raise DataError(f"{self.file.name} is not text in a usual encoding. Set `encoding`, or save it as UTF-8.")

    def _decoded(self, decoder: codecs.IncrementalDecoder, chunk: bytes, *, final: bool) -> str:
        try:
            return decoder.decode(chunk, final)
        except UnicodeError as error:
            raise DataError(
                f"Part of {self.file.name} is not {self.encoding} text ({error}). Set `encoding`, or save it as UTF-8."
            ) from error

    def notes(self) -> list[str]:
        if self._is_guess and self.code_page:
            return [f"Read as {self.code_page}. If its letters look wrong, set `encoding`."]
        return []

    @property
    def code_page(self) -> str | None:
        return None if self.encoding is None or self.encoding.startswith("utf") else self.encoding


def whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Cut the same text again, so that no line is split between two chunks."""
    rest = b""
    for chunk in chunks:
        data = rest + chunk
        end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1  # a last return may be half of a line end
        rest = data[end:]
        if end:
            yield data[:end]
    if rest:
        yield rest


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
