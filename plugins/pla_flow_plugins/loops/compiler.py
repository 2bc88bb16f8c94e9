"""The only module that imports numba."""

import hashlib
import inspect
import logging
import threading
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, event, types
from numba.extending import intrinsic, overload, overload_method, register_jitable

from pla_flow_plugins.loops import jit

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
    for function, options in jit.helpers:
        if function not in _taught:
            _taught.add(function)
            register_jitable(**_INLINED, **options)(function)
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


def _prefetch_instruction(typing_context: Any, array: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        made = context.make_array(array)(context, builder, values[0])
        indices = [context.cast(builder, *pair, types.intp) for pair in zip(values[1:], (row, column), strict=True)]
        pointer = cgutils.get_item_pointer(context, builder, array, made, indices[: array.ndim])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.bitcast(pointer, cgutils.voidptr_t), *map(cgutils.int32_t, (0, 3, 1))])
        return context.get_dummy_value()

    return types.void(array, row, column), generate


_prefetch = intrinsic(_prefetch_instruction)
overload(jit.prefetch, strict=False, jit_options=_INLINED)(lambda *_: lambda array, i, j: _prefetch(array, i, j))


class _Announcer(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.said = True
            logging.getLogger("plaflow").info("Compiling a loop for this machine. Later runs reuse it.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
