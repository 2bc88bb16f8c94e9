"""Compiles loops with numba. It also works when the cache is damaged or cannot be written."""

import hashlib
import inspect
import logging
import multiprocessing
import pickle
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any
from zlib import crc32

import numba
from numba.core import caching, errors, event, serialize, types
from numba.extending import overload, overload_attribute, overload_method, register_jitable

from pla_flow.compiling import instructions
from pla_flow.compiling.marks import CompileError, helpers, records

# Without numba's reference counting, passing arrays to a helper costs nothing.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INLINED = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}

_lock = threading.RLock()
_taught: set[Any] = set()
_loops: set[Any] = set()


class _CheckedEntry(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Stores a checksum with the machine code. numba would run damaged code, and so crash the process."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        content = serialize.dumps(super().reduce(compiled))
        return crc32(content), content

    def rebuild(self, context: Any, entry: tuple[int, bytes]) -> Any:
        """Give None for a damaged entry. numba then compiles the loop again, and replaces the entry."""
        checksum, content = entry
        return super().rebuild(context, pickle.loads(content)) if crc32(content) == checksum else None


class _QuickCache(caching.FunctionCache):  # type: ignore[misc]
    """Skips the 0.2 s in which numba sets up its compiler before it loads cached code. Our loops do not need that."""

    _impl_class = _CheckedEntry

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            guard, load = self._guard_against_spurious_io_errors, self._load_overload
        except AttributeError:  # these two are private, so a later numba may not have them
            return super().load_overload(signature, context)
        with guard():
            return load(signature, context)


class Compiled:
    """A compiled loop. `variant` names the rule, so that each rule has its own entry in the cache."""

    def __init__(self, function: Any, variant: str) -> None:
        # numba checks only the loop's own file before it trusts its cache, but a loop calls code from other files.
        # So the entry is named after all the source of the loop's part of the engine, such as `online`.
        # For a plugin's loop, it is named after the files in the plugin's folder.
        digest = _source_digest(function.__module__, Path(function.__code__.co_filename).parent)
        self._function = FunctionType(function.__code__, function.__globals__, function.__name__)
        self._function.__qualname__ = f"{function.__name__}_{digest}{variant}"
        _loops.add(self._function)
        _teach_marked()
        self._start_uncached()
        with suppress(RuntimeError):  # no folder for the cache is writable
            self._dispatcher._cache = _QuickCache(self._function)

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self._dispatcher(*arguments)
        except Exception as error:
            if _signature(arguments) in self._dispatcher.overloads and not isinstance(error, OSError):
                raise  # compiling worked, so the error came from the loop itself
            self._recover(error, arguments)
        return self._dispatcher(*arguments)

    def compile_for(self, *arguments: Any) -> None:
        try:
            self._dispatcher.compile(_signature(arguments))
        except Exception as error:
            self._recover(error, arguments)

    def _recover(self, error: Exception, arguments: tuple[Any, ...]) -> None:
        if isinstance(error, errors.NumbaError):
            raise CompileError(str(error)) from error
        try:
            if isinstance(error, OSError):
                self._start_uncached()
            else:
                self._dispatcher.recompile()  # this empties a damaged cache
            self._dispatcher.compile(_signature(arguments))
        except Exception as again:
            raise CompileError(str(again)) from again

    def _start_uncached(self) -> None:
        self._dispatcher = numba.njit(nogil=True, **_OPTIONS)(self._function)


def _signature(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(map(numba.typeof, arguments))


@cache
def _source_digest(module: str, folder: Path) -> str:
    here = Path(__file__).parent
    own = here.with_name(module.split(".")[1]).rglob("*.py") if module.startswith("pla_flow.") else folder.glob("*.py")
    sources = (file.read_bytes() for files in (here.rglob("*.py"), own) for file in sorted(files))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:12]


def _teach_marked() -> None:
    with _lock:
        for function in helpers:
            teach_function(function)
        for cls in records:
            teach_record(cls)


def teach_function(function: Callable[..., Any]) -> None:
    with _lock:
        if function not in _taught:
            _taught.add(function)
            register_jitable(**_INLINED)(function)


def teach_record(cls: type, constants: Collection[str] = ()) -> None:
    """Let compiled code call a named tuple's methods, and read the class attributes that are in `constants`."""
    with _lock:
        _taught.add(cls)
        for name, value in vars(cls).items():
            if name in constants:
                overload_attribute(types.BaseNamedTuple, name, jit_options=_INLINED)(_getter_of(cls, value))
            elif inspect.isfunction(value) and name not in _taught and not name.startswith("__"):
                _taught.add(name)
                overload_method(types.BaseNamedTuple, name, strict=False, jit_options=_INLINED)(_finder_of(name, value))


def is_method(name: str) -> bool:
    _teach_marked()
    return name in _taught


def _getter_of(cls: type, value: Any) -> Any:
    return lambda self: (lambda self: value) if self.instance_class is cls else None


def _finder_of(name: str, method: Any) -> Any:
    """Give the function that numba calls to find the method `name` of any record."""

    def find(self: Any, *arguments: Any, **named: Any) -> Any:
        return getattr(self.instance_class, name, None) if self.instance_class in _taught else None

    find.__signature__ = inspect.signature(method)  # type: ignore[attr-defined]
    return find


for _plain, _chooser in instructions.FOR.items():
    overload(_plain, strict=False, jit_options=_INLINED)(_chooser)


class _Announcer(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, started: Any) -> None:
        is_worker = multiprocessing.parent_process() is not None  # otherwise every worker would print the message
        if not self.said and not is_worker and started.data["dispatcher"].py_func in _loops:
            self.said = True
            logging.getLogger("plaflow").info("Compiling a loop for this machine. Later runs reuse it.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
