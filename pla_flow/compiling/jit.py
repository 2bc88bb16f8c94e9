"""Runs a loop as Python while there is little work, and compiles the same function when there is more.

A loop may not allocate memory, and may call only what is marked by marks.py.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# How long loops may run as Python. Loading numba takes about twice as long, so a longer wait would gain little.
_INTERPRETED_SECONDS = 0.2
_SECONDS_PER_PRODUCT = 8e-8
_INTERPRETED_SLICE = 100_000
_COMPILED_SLICE = 100_000_000  # compiled code does not see Ctrl-C, so it must return this often

_interpreted_seconds = 0.0
_numba_loaded = False
_forced: ContextVar[bool | None] = ContextVar("forced", default=None)


def compiles(work: float) -> bool:
    """Say whether compiling saves time on `work` more multiplications. PLAFLOW_JIT=always or never overrides it."""
    if (compiled := _forced.get()) is not None:
        return compiled and os.environ.get("NUMBA_DISABLE_JIT", "0") == "0"
    choice = "never" if os.environ.get("NUMBA_DISABLE_JIT", "0") != "0" else os.environ.get("PLAFLOW_JIT")
    if choice in ("always", "never"):
        return choice == "always"
    return _numba_loaded or _interpreted_seconds + work * _SECONDS_PER_PRODUCT > _INTERPRETED_SECONDS


@contextmanager
def forced(*, compiled: bool) -> Iterator[None]:
    """Run all loops compiled, or all as Python, so that the two can be compared."""
    token = _forced.set(compiled)
    try:
        yield
    finally:
        _forced.reset(token)


def products_per_call(*, compiled: bool) -> int:
    return _COMPILED_SLICE if compiled else _INTERPRETED_SLICE


class Loop(Generic[Arguments, Result]):
    """A function over numbers and arrays that numba compiles once there is enough work for it."""

    def __init__(self, function: Callable[Arguments, Result]) -> None:
        self.function = function
        self._compiled: dict[str, Any] = {}

    def sized(self, work: float) -> Callable[Arguments, Result]:
        """Give the loop compiled or as Python, whichever is faster for `work` multiplications."""
        return self.compiled() if compiles(work) else self.interpreted

    def compiled(self, variant: str = "") -> Any:
        global _numba_loaded
        if variant not in self._compiled:
            from pla_flow.compiling.compiler import Compiled

            self._compiled[variant] = Compiled(self.function, variant)
            _numba_loaded = True
        return self._compiled[variant]

    def interpreted(self, *arguments: Any, **_: Any) -> Any:
        global _interpreted_seconds
        began = time.thread_time()
        function: Any = self.function
        result = function(*map(_viewed, arguments))
        _interpreted_seconds += time.thread_time() - began
        return result


def _viewed(value: Any) -> Any:
    """A memoryview gives Python's own numbers, which are several times quicker here than NumPy's."""
    if isinstance(value, np.ndarray):
        return value.data
    return type(value)(*map(_viewed, value)) if isinstance(value, tuple) else value
