"""Stops a training that is too long for the playground."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from pla_flow.errors import WorkflowError

_MOST_SECONDS = 5
_MOST_WAITING_SECONDS = 120  # a trainer that only waits uses no processor time


class _Stopwatch(event.Listener):  # type: ignore[misc]
    """Counts this thread's processor time, so a busy machine adds nothing. It pauses while numba compiles."""

    def __init__(self) -> None:
        self._began = time.thread_time()
        self._paused_at = 0.0
        self._depth = 0

    def on_start(self, _: Any) -> None:
        if self._depth == 0:
            self._paused_at = time.thread_time()
        self._depth += 1

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._began += time.thread_time() - self._paused_at

    @property
    def seconds(self) -> float:
        return time.thread_time() - self._began


@contextmanager
def time_limit() -> Iterator[Callable[[float], None]]:
    """Give a `progress` function for a trainer. It raises an error when the time is up."""
    stopwatch = _Stopwatch()
    deadline = time.monotonic() + _MOST_WAITING_SECONDS

    def progress(share: float) -> None:
        if stopwatch.seconds > _MOST_SECONDS or time.monotonic() > deadline:
            raise WorkflowError(
                f"Training took more than {_MOST_SECONDS} seconds. Allow fewer epochs or updates. "
                "Or download the workflow, and run it."
            )

    with event.install_listener("numba:compiler_lock", stopwatch):
        yield progress
