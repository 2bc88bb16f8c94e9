"""How many cores and how much memory this process may use. Linux's control groups (cgroups) can limit both."""

import ctypes
import math
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

MEMBERSHIP = Path("/proc/self/cgroup")
MOUNT = Path("/sys/fs/cgroup")


def cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, _quota() or allowed)


@cache
def _quota() -> int | None:
    quotas = []
    for group in _groups("cpu"):
        match _numbers(group / "cpu.max") or _numbers(group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us"):
            case [quota, period] if quota > 0 and period > 0:
                quotas.append(math.ceil(quota / period))
    return min(quotas, default=None)


def _groups(controller: str) -> Iterator[Path]:
    """Give this process's cgroup and those above it, whose limits also apply. A container may see only the top."""
    with suppress(OSError, ValueError):
        for line in MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = PurePosixPath(path.lstrip("/"))
                yield from (MOUNT / (controllers and controller) / group for group in (own, *own.parents))


def _numbers(*files: Path) -> list[int]:
    """Give an empty list if a file is missing, or says `max`."""
    try:
        return [int(word) for file in files for word in file.read_text().split()]
    except (OSError, ValueError):
        return []


class MemoryStatus(ctypes.Structure):
    """The MEMORYSTATUSEX of Windows, in bytes."""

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


def free_memory() -> int:
    if sys.platform == "win32":
        return windows_memory().available
    with suppress(OSError):
        if found := re.search(r"MemAvailable:\s+(\d+)", Path("/proc/meminfo").read_text()):
            return min(memory_limit(), 1024 * int(found[1]))
    return min(memory_limit() // 2, 1 << 34)


def memory_limit() -> int:
    if sys.platform == "win32":
        return windows_memory().total
    import resource

    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    for group in _groups("memory"):
        limits += _numbers(group / "memory.max") + _numbers(group / "memory.limit_in_bytes")
    return min(limit for limit in limits if limit > 0)
