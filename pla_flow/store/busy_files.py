"""Waits for a file that another program has open, which Windows lets nobody replace, move or delete.

A reader or a virus scanner soon lets go. The same rules reach other systems through shared and mounted drives.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

_T = TypeVar("_T")
_PATIENCE = 5.0  # seconds


def move(source: Path, target: Path) -> Path:
    """Rename a file or a folder, over a file that is there."""
    try:
        return once_free(lambda: source.replace(target), _PATIENCE)
    except PermissionError as error:
        cause = "another program has it open, or it is read-only. Close it there, and try again"
        raise PermissionError(error.errno, cause, str(target)) from error


def read_bytes(path: Path) -> bytes:
    """Windows also refuses to open a file at the moment when it is replaced."""
    return once_free(path.read_bytes, 1 if sys.platform == "win32" else 0)


def once_free(action: Callable[[], _T], seconds: float) -> _T:
    deadline = time.monotonic() + seconds
    while True:
        try:
            return action()
        except PermissionError:
            if time.monotonic() >= deadline:
                raise
        time.sleep(0.01)
