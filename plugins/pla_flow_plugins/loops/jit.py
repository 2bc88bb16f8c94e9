"""Runs a loop as it is while the work is tiny, and compiles that same function once it grows.

Loops may call `@helper` functions and the methods of `@record` named tuples. They allocate nothing.
"""

import os
import time
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Marked = TypeVar("Marked")

# Loading numba takes about twice this long, so waiting for longer would gain little.
_PATIENCE_SECONDS = 0.2
_SECONDS_PER_PRODUCT = 8e-8
_INTERPRETED_SLICE = 100_000
_COMPILED_SLICE = 100_000_000  # compiled code does not see Ctrl-C, so it must return this often

helpers: list[Any] = []
records: list[Any] = []
_interpreted_seconds = 0.0
_numba_loaded = False


def helper(function: Marked) -> Marked:
    helpers.append(function)
    return function


def record(cls: Marked) -> Marked:
    records.append(cls)
    return cls


def compiles(work: float) -> bool:
    """Say whether `work` more products are worth compiling for. PLAFLOW_JIT=always or never overrules."""
    choice = "never" if os.environ.get("NUMBA_DISABLE_JIT", "0") != "0" else os.environ.get("PLAFLOW_JIT")
    if choice in ("always", "never"):
        return choice == "always"
    return _numba_loaded or _interpreted_seconds + work * _SECONDS_PER_PRODUCT > _PATIENCE_SECONDS


def slice_of(work: float) -> int:
    """Give how many products one call may do, when at least `work` lie ahead."""
    return _COMPILED_SLICE if compiles(work) else _INTERPRETED_SLICE


class Loop(Generic[Arguments, Result]):
    def __init__(self, function: Callable[Arguments, Result]) -> None:
        self._function = function
        self._compiled: Any = None

    def sized(self, work: float) -> Callable[Arguments, Result]:
        """Give the form of the loop that suits `work` products."""
        global _numba_loaded
        if not compiles(work):
            return self._interpreted
        if self._compiled is None:
            from pla_flow_plugins.loops.compiler import Compiled

            self._compiled, _numba_loaded = Compiled(self._function), True
        return self._compiled  # type: ignore[no-any-return]

    def _interpreted(self, *arguments: Any, **_: Any) -> Any:
        global _interpreted_seconds
        began = time.thread_time()
        function: Any = self._function
        result = function(*map(_viewed, arguments))
        _interpreted_seconds += time.thread_time() - began
        return result


def _viewed(value: Any) -> Any:
    """A memoryview gives Python's own numbers, which are several times quicker here than NumPy's."""
    if isinstance(value, np.ndarray):
        return value.data
    return type(value)(*map(_viewed, value)) if isinstance(value, tuple) else value
