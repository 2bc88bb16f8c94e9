"""How much memory Windows has, which it tells only through its own API."""

import ctypes
import sys


class MemoryStatus(ctypes.Structure):
    """MEMORYSTATUSEX, in bytes."""

    _fields_ = (
        ("length", ctypes.c_uint32),
        ("load", ctypes.c_uint32),
        ("total", ctypes.c_uint64),
        ("available", ctypes.c_uint64),
        ("paged_and_virtual", ctypes.c_uint64 * 5),
    )
    total: int
    available: int


def windows_memory() -> MemoryStatus:
    status = MemoryStatus(length=ctypes.sizeof(MemoryStatus))
    if sys.platform == "win32" and not ctypes.windll.kernel32.GlobalMemoryStatusEx(ctypes.byref(status)):
        raise ctypes.WinError()
    return status
