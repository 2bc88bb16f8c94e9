"""The files that a `path` stands for, as streams of bytes, whether they are compressed or not."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

from pla_flow import DataError
from pla_flow.toolkit import files_of, listing

_PACKED_ENDINGS = (".gz", ".bz2", ".xz", ".zst", ".zip")
_COMPRESSIONS = {rb"\x1f\x8b": "gzip", rb"\x28\xb5\x2f\xfd": "zstd", rb"\xfd7zXZ": "xz", rb"BZh[1-9]1AY": "bz2"}
_HEAD_BYTES = 1 << 16
# What marks the top folder of a table whose files hold old rows too.
_VERSIONED_TABLES = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}


@dataclass(frozen=True, kw_only=True)
class InputFile:
    name: str  # for messages
    path: Path
    packed: bool
    opener: Callable[[], Any]
    in_zip: bool = False
    partitions: dict[str, str] = field(default_factory=dict)  # from folders such as `region=north`

    @property
    def ending(self) -> str:
        """Give `.csv` for `A.CSV.gz`."""
        return _unpacked_name(self.name).suffix.lower()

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
        """Give what a reader can seek in: the path, or the unpacked contents of a compressed file."""
        if not self.packed:
            return self.path
        with self.open() as stream:
            return BytesIO(stream.read())


def input_files(path: Path | list[Path], endings: Collection[str] = ()) -> list[InputFile]:
    """If a folder has files with one of the `endings`, its other files are passed over."""
    entries = path if isinstance(path, list) else [path]
    found: dict[str, InputFile] = {}
    for entry in entries:
        if not (paths := files_of(entry)):
            raise DataError(f"there is no file in {shown(entry)}" if entry.is_dir() else f"there is no file {entry}")
        if paths != entries:  # a user who names a single file wants just that file
            _refuse_versioned_table(shown(entry), paths)
        files = [file for one in paths for file in _unpacked(one)]
        is_collection = entry.is_dir() or len(files) > len(paths)
        fitting = [file for file in files if file.ending in endings]
        if not fitting and len({Path(file.name).parent for file in files}) > 1:
            _refuse_folder_of_texts(shown(entry), [file.head() for file in files[:: 1 + len(files) // 20]])
        found |= {file.name: file for file in (fitting if is_collection and fitting else files)}
    _refuse_copies(found.values())
    shared = set.intersection(*(set(entry.parts) for entry in entries))
    return [replace(file, partitions=_partitions(file, shared)) for file in found.values()]


def _partitions(file: InputFile, shared: set[str]) -> dict[str, str]:
    """A folder that all the given paths name is the same for every row, so it gives no column."""
    pairs = [part.partition("=") for part in Path(file.name).parent.parts if "=" in part and part not in shared]
    return {key: "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for key, _, value in pairs}


def _refuse_copies(files: Iterable[InputFile]) -> None:
    """A file beside its compressed copy would give each row twice."""
    seen: dict[Path, InputFile] = {}
    for file in files:
        other = seen.setdefault(file.path.parent / _unpacked_name(file.name), file)
        # The zip files of two months may each hold a `data.csv`, so there the name alone proves nothing.
        if other is not file and (not (file.in_zip or other.in_zip) or other.head() == file.head()):
            raise DataError(
                f"{other.name} and {file.name} look like copies of one file, so its rows would count twice. "
                "Remove or rename one, or narrow `path`, as in `*.csv`."
            )


def _refuse_versioned_table(name: str, paths: list[Path]) -> None:
    folders = {folder for path in paths if path.suffix == ".parquet" for folder in path.absolute().parents}
    for marker, kind in _VERSIONED_TABLES.items():
        if any(any(folder.glob(marker)) for folder in folders):
            raise DataError(
                f"{name} belongs to a table of {kind}, whose files also hold deleted rows and old versions of rows. "
                f"Read it with a program that knows {kind}, and save its rows as Parquet in another folder."
            )


def _refuse_folder_of_texts(name: str, heads: list[bytes]) -> None:
    """`heads` are the first bytes of some files. The files of one table share a header, or have even rows."""
    texts = [head.decode(errors="replace") for head in heads]
    first_lines = {text.partition("\n")[0] for text in texts}
    if len(first_lines) > len(texts) / 2 and sum(map(_is_prose, texts)) > len(texts) / 2:
        raise DataError(
            f"{name} looks like a folder of texts for each class, with one text in each file. Put them in one CSV "
            "file that has a row for each text, and two columns: the text, and the name of its folder."
        )


def _is_prose(text: str) -> bool:
    words = [word.strip(".,!?") for word in text[:2000].split()]
    lines = [line for line in text.splitlines()[:20] if line.strip()]
    has_separator = any(all(mark in line for line in lines) for mark in "\t;,|")
    has_rows = len(lines) > 1 and (has_separator or len({len(line.split()) for line in lines}) == 1)
    return sum(map(str.isalpha, words)) > len(words) / 2 and not has_rows


def first_head(path: Path) -> tuple[str, bytes]:
    """Give the ending and the first bytes of what a file holds, for `recognises`."""
    with suppress(DataError):
        if files := _unpacked(path):
            return files[0].ending, files[0].head()
    return "", b""


def shown(path: Path) -> str:
    """Give a path as the user would type it in the current folder."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def name_of(path: Path | list[Path]) -> str:
    return shown(path) if isinstance(path, Path) else listing(map(shown, path), 3)


def _unpacked_name(name: str) -> Path:
    path = Path(name)
    return Path(path.stem if path.suffix.lower() in _PACKED_ENDINGS else path.name)


def _unpacked(path: Path) -> list[InputFile]:
    plain = InputFile(name=shown(path), path=path, packed=False, opener=partial(path.open, "rb"))
    with plain.open() as stream:
        start = stream.read(8)
    if start.startswith(b"PK\x03\x04") and (members := _zip_members(path)) is not None:
        return members
    kinds = [kind for mark, kind in _COMPRESSIONS.items() if re.match(mark, start)]
    return [replace(plain, packed=True, opener=partial(_decompressing, path, kinds[0])) if kinds else plain]


def _decompressing(path: Path, kind: str) -> Any:
    if kind == "xz":
        import lzma

        return lzma.open(path)
    import pyarrow

    return pyarrow.input_stream(path, compression=kind)


def _zip_members(path: Path) -> list[InputFile] | None:
    """Give None for a workbook or a NumPy archive. They are zip files too, but each is read whole."""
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
        InputFile(name=f"{shown(path)}/{name}", path=path, packed=True, in_zip=True, opener=partial(member, name))
        for name in names
    ]
