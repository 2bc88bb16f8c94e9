"""Reads and writes stored files so that a crash never leaves half of one."""

import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from pla_flow.errors import DataError
from pla_flow.text.formats import json_text

FORMAT = 1  # of every stored file except a model, which has its own number
_T = TypeVar("_T")
_SECONDS_TO_RETRY = 5.0


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Replace a file in one step, and only once its contents are on disk. It keeps its permissions."""
    temporary = temporary_path(path)
    try:
        with temporary.open("wb") as file:
            if path.is_file() and os.name == "posix":  # Windows could not delete a read-only temporary file
                shutil.copymode(path, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        move(temporary, path)
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="backslashreplace"))


def temporary_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")


def write_json(path: Path, document: dict[str, Any]) -> None:
    write_text(path, json_text({"format": FORMAT} | document))


def read_json(path: Path, what: str, newest_format: int = FORMAT) -> dict[str, Any]:
    try:
        document = json.loads(read_bytes(path))
    except OSError as error:
        raise DataError(f"cannot read the {what} {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise DataError(f"{path} is not a plaflow {what}, or is damaged: {error}") from error
    if not isinstance(document, dict) or not isinstance(document.get("format"), int):
        raise DataError(f"{path} is not a plaflow {what}: it has no format number")
    if document["format"] > newest_format:
        raise DataError(f"{path} has format {document['format']}, from a newer plaflow. Upgrade to read it.")
    return document


def sync(path: Path) -> None:
    """Make a file's contents, or a folder's entries, survive a power cut."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
            if sys.platform == "darwin":  # on macOS, fsync leaves the data in the drive's own cache
                import fcntl

                with suppress(OSError):  # not every file system supports it
                    fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        finally:
            os.close(descriptor)


def move(source: Path, target: Path) -> Path:
    """Rename a file or a folder. A file that is already at `target` is replaced."""
    try:
        return retrying(lambda: source.replace(target), _SECONDS_TO_RETRY)
    except PermissionError as error:
        cause = "another program has it open, or it is read-only. Close it there, and try again"
        raise PermissionError(error.errno, cause, str(target)) from error


def read_bytes(path: Path) -> bytes:
    """Read a file. On Windows, try again for a moment, because it cannot be opened while it is being replaced."""
    return retrying(path.read_bytes, 1 if sys.platform == "win32" else 0)


def retrying(action: Callable[[], _T], seconds: float) -> _T:
    """Try again while another program, such as a virus scanner, has the file open.

    Windows lets nobody replace, move or delete an open file. On a shared drive, that holds for other systems too.
    """
    deadline = time.monotonic() + seconds
    while True:
        try:
            return action()
        except PermissionError:
            if time.monotonic() >= deadline:
                raise
        time.sleep(0.01)
