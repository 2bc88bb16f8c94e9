"""The limits that Linux's control groups, of version 1 or 2, put on this process."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

MEMBERSHIP = Path("/proc/self/cgroup")
MOUNT = Path("/sys/fs/cgroup")


def memory_limits() -> Iterator[int]:
    for group in _groups("memory"):
        for name in ("memory.max", "memory.limit_in_bytes"):
            yield from _numbers(group / name)


def core_limits() -> Iterator[int]:
    for group in _groups("cpu"):
        match _numbers(group / "cpu.max") or _numbers(group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us"):
            case [quota, period] if quota > 0 and period > 0:
                yield math.ceil(quota / period)


def _groups(controller: str) -> Iterator[Path]:
    """Give our group and those above it, whose limits hold too. A container may see only its own, as the top."""
    with suppress(OSError, ValueError):
        for line in MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = PurePosixPath(path.lstrip("/"))
                yield from (MOUNT / (controllers and controller) / group for group in (own, *own.parents))


def _numbers(*files: Path) -> list[int]:
    """Give none if a file is not there, or says `max`."""
    try:
        return [int(word) for file in files for word in file.read_text().split()]
    except (OSError, ValueError):
        return []
