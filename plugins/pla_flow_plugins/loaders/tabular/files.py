"""The files that a `path` stands for, as streams of bytes, whether they are compressed or not."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from pla_flow import DataError
from pla_flow.toolkit import files_of, listing

_PACKED_ENDINGS = (".gz", ".bz2", ".xz", ".zst", ".zip")
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"\xfd7zXZ": "xz"}
_BZIP2 = re.compile(rb"BZh[1-9]1AY")
_HEAD_BYTES = 1 << 16


@dataclass(frozen=True, kw_only=True)
class InputFile:
    name: str  # for messages
    path: Path
    ending: str  # in small letters, less that of any compression
    packed: bool
    opener: Callable[[], Any]

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        try:
            with self.opener() as stream:
                yield stream
        except (OSError, EOFError) as error:
            cause = getattr(error, "strerror", None) or error
            question = " Is it complete?" if self.packed else ""
            raise DataError(f"cannot read {self.name}: {cause}.{question}") from error

    def head(self) -> bytes:
        with self.open() as stream:
            return bytes(stream.read(_HEAD_BYTES))

    def seekable(self) -> Any:
        """Give the path or, for a compressed file, its contents, for a reader that jumps about."""
        if not self.packed:
            return self.path
        from io import BytesIO

        with self.open() as stream:
            return BytesIO(stream.read())


def input_files(path: Path | list[Path], endings: Collection[str] = ()) -> list[InputFile]:
    """Of a folder's files, only those with one of the `endings` count, if it has any."""
    found = []
    for entry in path if isinstance(path, list) else [path]:
        if not (paths := files_of(entry)):
            raise DataError(f"there is no file in {shown(entry)}" if entry.is_dir() else f"there is no file {entry}")
        files = [file for one in paths for file in _unpacked(one)]
        is_collection = entry.is_dir() or len(files) > len(paths)
        fitting = [file for file in files if file.ending in endings]
        found += fitting if is_collection and fitting else files
    return list({file.name: file for file in found}.values())


def first_head(path: Path) -> tuple[str, bytes]:
    """Give the ending and the first bytes of what a file holds, for `recognises`."""
    with suppress(DataError):
        if files := _unpacked(path):
            return files[0].ending, files[0].head()
    return "", b""


def shown(path: Path) -> str:
    """Name a file as the user would from here."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def name_of(path: Path | list[Path]) -> str:
    return shown(path) if isinstance(path, Path) else listing(map(shown, path), 3)


def _ending(name: str) -> str:
    path = Path(name.lower())
    return Path(path.stem).suffix if path.suffix in _PACKED_ENDINGS else path.suffix


def _unpacked(path: Path) -> list[InputFile]:
    plain = InputFile(
        name=shown(path), path=path, ending=_ending(path.name), packed=False, opener=partial(path.open, "rb")
    )
    with plain.open() as stream:
        start = stream.read(8)
    if start.startswith(b"PK\x03\x04") and (members := _zip_members(path)) is not None:
        return members
    if kind := _compression(start):
        return [replace(plain, packed=True, opener=partial(_decompressing, path, kind))]
    return [plain]


def _compression(start: bytes) -> str | None:
    if _BZIP2.match(start):
        return "bz2"
    return next((kind for mark, kind in _COMPRESSIONS.items() if start.startswith(mark)), None)


def _decompressing(path: Path, kind: str) -> Any:
    if kind == "xz":
        import lzma

        return lzma.open(path)
    import pyarrow

    return pyarrow.input_stream(path, compression=kind)


def _zip_members(path: Path) -> list[InputFile] | None:
    """Give None for a workbook or NumPy archive, which is a zip file too."""
    import zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
    except zipfile.BadZipFile:
        return None
    names = sorted(entry.filename for entry in entries if not entry.is_dir())
    if {"[Content_Types].xml", "mimetype"} & set(names) or path.suffix.lower() == ".npz":
        return None
    if any(entry.flag_bits & 1 for entry in entries):
        raise DataError(f"{shown(path)} has a password. Unpack it first.")

    @contextmanager
    def member(name: str) -> Iterator[Any]:
        try:
            with zipfile.ZipFile(path) as archive, archive.open(name) as stream:
                yield stream
        except (zipfile.BadZipFile, NotImplementedError) as error:
            raise OSError(error) from error

    names = [name for name in names if not re.search(r"(^|/)(\.|__MACOSX)", name)]
    return [
        InputFile(
            name=f"{shown(path)}/{name}", path=path, ending=_ending(name), packed=True, opener=partial(member, name)
        )
        for name in names
    ]
