"""Reading and writing stored files so that a crash never leaves half of one."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from pla_flow.errors import DataError
from pla_flow.store.busy_files import move, read_bytes
from pla_flow.text.formats import json_text

FORMAT = 1  # of every stored file but a model, which gives its own


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Replace a file in one step, and only once its contents are on disk. It keeps its permissions."""
    draft = draft_of(path)
    try:
        with draft.open("wb") as file:
            if path.is_file() and os.name == "posix":  # on Windows, a read-only draft could not be cleared away
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        move(draft, path)
    finally:
        with suppress(OSError):
            draft.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="backslashreplace"))


def draft_of(path: Path) -> Path:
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
            if sys.platform == "darwin":  # whose fsync leaves everything in the drive's own cache
                import fcntl

                with suppress(OSError):  # not every file system can
                    fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        finally:
            os.close(descriptor)
