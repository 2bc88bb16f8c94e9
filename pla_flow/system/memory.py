"""Large arrays, which move to disk when the memory budget is used up."""

import math
import os
import re
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

from pla_flow.errors import DataError
from pla_flow.system.limits import free_memory, memory_limit

_Array = np.ndarray[Any, np.dtype[Any]]

_ALWAYS_IN_MEMORY = 1 << 20
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}
# The rest of a budget is for libraries, for a few numbers a row, and for temporary arrays.
_SHARE_FOR_COLUMNS = 0.3

_budget: int | None = None
_in_use = 0


def parse_size(text: str) -> int:
    if not (found := re.fullmatch(r"\s*(\d+\.?\d*)\s*([kmgt]?)(i?)b?\s*", text.lower())):
        raise ValueError(f"{text!r} is not a size such as 500MB or 2GB")
    return int(float(found[1]) * (1024 ** list(_UNITS).index(found[2]) if found[3] else _UNITS[found[2]]))


@contextmanager
def memory_budget(size: int | None) -> Iterator[None]:
    """Set the budget in bytes. With None, it is the memory that is free when the first large array is made."""
    global _budget
    before, _budget = _budget, size
    try:
        yield
    finally:
        _budget = before


def _fits(size: int) -> bool:
    global _budget
    if _budget is None and _in_use + size > 1 << 25:
        _budget = free_memory()
    return _budget is None or _in_use + size <= _SHARE_FOR_COLUMNS * _budget


def _counted(array: _Array, owner: object) -> _Array:
    def count(change: int) -> None:
        global _in_use
        _in_use += change

    count(array.nbytes)
    weakref.finalize(owner, count, -array.nbytes)
    return array


def allocate(shape: int | tuple[int, ...], dtype: Any) -> _Array:
    """Give an array to fill. It is in memory or, if the budget is used up, in a memory-mapped temporary file."""
    size = int(np.prod(shape, dtype=object)) * np.dtype(dtype).itemsize
    if size < _ALWAYS_IN_MEMORY:
        return np.empty(shape, dtype)
    if _fits(size):
        return _counted(array := np.empty(shape, dtype), array)
    with _spilling(), scratch_file() as file:
        if sys.platform == "linux":  # so that a full disk is an error now, and not a crash later
            os.posix_fallocate(file.fileno(), 0, size)
        return np.asarray(np.memmap(file, dtype, "w+", shape=shape))


def scratch_file() -> IO[bytes]:
    """Give a temporary file on disk. It is deleted when it is closed or the process ends."""
    return tempfile.TemporaryFile(dir=_spill_folder())


def _spill_folder() -> str | None:
    """Prefer /var/tmp, because /tmp is often held in memory."""
    if sys.platform == "win32" or "TMPDIR" in os.environ:
        return None
    return "/var/tmp" if os.access("/var/tmp", os.W_OK) else None


@contextmanager
def _spilling() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        folder = _spill_folder() or tempfile.gettempdir()
        raise DataError(
            f"the data does not fit in memory, and cannot be held in {folder}: {error.strerror}. "
            "Set TMPDIR to a folder with more room, or raise --memory."
        ) from error


class Spool:
    """Holds arrays in order: in memory or, if the budget is used up, in a temporary file."""

    def __init__(self) -> None:
        self._parts: list[_Array | tuple[int, tuple[int, ...], np.dtype[Any]]] = []
        self._file: IO[bytes] | None = None
        self._size = 0

    def append(self, array: _Array) -> None:
        self._size += array.size
        if array.nbytes < 1 << 14 or _fits(2 * array.nbytes):  # it will be copied once more
            self._parts.append(_counted(view := array.view(), view))
            return
        with _spilling():
            if self._file is None:
                self._file = scratch_file()
                weakref.finalize(self, self._file.close)
            self._parts.append((self._file.seek(0, os.SEEK_END), array.shape, array.dtype))
            self._file.write(np.ascontiguousarray(array).data)

    def __iter__(self) -> Iterator[_Array]:
        return map(self._read, self._parts)

    def drain(self) -> Iterator[_Array]:
        """Give each array for the last time, so that its memory can be freed."""
        self._parts.reverse()
        while self._parts:
            yield self._read(self._parts.pop())

    def joined(self, dtype: Any) -> _Array:
        """Join the flat arrays into one, and empty the spool."""
        whole, start = allocate(self._size, dtype), 0
        for part in self.drain():
            whole[start : start + len(part)] = part
            start = start + len(part)
        return whole

    def _read(self, part: _Array | tuple[int, tuple[int, ...], np.dtype[Any]]) -> _Array:
        if isinstance(part, np.ndarray):
            return part
        assert self._file is not None
        offset, shape, dtype = part
        self._file.seek(offset)
        return np.frombuffer(self._file.read(math.prod(shape) * dtype.itemsize), dtype).reshape(shape)


def require_memory(size: int, what: str) -> None:
    """Refuse a request of `size` bytes that the machine cannot meet."""
    if size > 1 << 26 and size > (limit := memory_limit()):
        raise DataError(
            f"{what} would need {_size_text(size)} of memory, and there is {_size_text(limit)}. "
            "Ask for less, or use a larger machine."
        )


def _size_text(size: int) -> str:
    if size >= 10**21:
        return f"about 10^{int(size.bit_length() * 0.30103)} bytes"
    return f"{size / 1e12:,.1f} TB" if size >= 1e12 else f"{size / 1e9:,.1f} GB"
