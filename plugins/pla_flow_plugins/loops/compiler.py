"""Compiles loops with numba, and survives a cache that is damaged or cannot be written."""

import hashlib
import inspect
import logging
import threading
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core import event, types
from numba.extending import overload, overload_method, register_jitable

from pla_flow_plugins.loops import instructions, jit

# Without numba's reference counting, passing arrays to a helper costs nothing.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INLINED = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}

_lock = threading.Lock()
_taught: set[Any] = set()


class Compiled:
    def __init__(self, function: Any) -> None:
        # numba checks only the loop's own file before it trusts its cache, so name the entry after them all.
        self._function = FunctionType(function.__code__, function.__globals__, function.__name__)
        self._function.__qualname__ = f"{function.__name__}_{_source_digest()}"
        with _lock:
            _teach_numba()
        try:
            self._dispatcher = numba.njit(cache=True, nogil=True, **_OPTIONS)(self._function)
        except RuntimeError:  # no folder for the cache is writable
            self._give_up_cache()

    def __call__(self, *arguments: Any) -> Any:
        # Loops raise nothing themselves, so an exception comes from loading or saving the cache.
        try:
            return self._dispatcher(*arguments)
        except OSError:
            self._give_up_cache()
        except Exception:
            self._dispatcher.recompile()  # this empties a damaged cache
        return self._dispatcher(*arguments)

    def _give_up_cache(self) -> None:
        self._dispatcher = numba.njit(nogil=True, **_OPTIONS)(self._function)


@cache
def _source_digest() -> str:
    sources = (file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:12]


def _teach_numba() -> None:
    for function in jit.helpers:
        if function not in _taught:
            _taught.add(function)
            register_jitable(**_INLINED)(function)
    methods = {name: value for cls in jit.records for name, value in vars(cls).items() if inspect.isfunction(value)}
    for name, method in methods.items():
        if name not in _taught and not name.startswith("_"):
            _taught.add(name)
            overload_method(types.BaseNamedTuple, name, strict=False, jit_options=_INLINED)(_finder_of(method))


def _finder_of(method: Any) -> Any:
    """Give what numba asks for the method of that name in whichever record it meets."""

    def find(self: Any, *arguments: Any) -> Any:
        return getattr(self.instance_class, method.__name__, None) if self.instance_class in jit.records else None

    find.__signature__ = inspect.signature(method)  # type: ignore[attr-defined]
    return find


for _plain, _chooser in instructions.FOR.items():
    overload(_plain, strict=False, jit_options=_INLINED)(_chooser)


class _Announcer(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.said = True
            logging.getLogger("plaflow").info("Compiling a loop for this machine. Later runs reuse it.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
