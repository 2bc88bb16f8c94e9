"""How many cores this process may use."""

import os
from functools import cache

from pla_flow.system.cgroups import core_limits


def cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, _quota() or allowed)


@cache
def _quota() -> int | None:
    return min(core_limits(), default=None)
