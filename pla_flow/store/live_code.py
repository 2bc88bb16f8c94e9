"""The code of a class as it is in memory. Its file may have changed since, or it may have no file."""

import pickle
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from pla_flow.components.local import is_library_path
from pla_flow.components.registry import installed_packages
from pla_flow.online.user_code.source import text_of_code


def live_code(cls: type) -> Iterator[bytes]:
    """Give the user's own functions and values that the class uses. For a library's code, give only the name."""
    seen: dict[int, tuple[int, Any]] = {}  # keep each value, so that Python cannot reuse its id
    waiting: list[Any] = [cls]
    while waiting:
        value = waiting.pop()
        if id(value) in seen:
            yield b"as value %d" % seen[id(value)][0]
            continue
        seen[id(value)] = len(seen), value
        text, parts = _opened(value)
        yield text
        waiting += parts


def _opened(value: Any) -> tuple[bytes, list[Any]]:
    """Give what a value is, and the values that it holds."""
    if isinstance(value, ModuleType):
        return value.__name__.encode(), _members(value) if _is_users(value.__name__) else []
    if isinstance(value, type | FunctionType) and not _is_users(value.__module__):
        return f"{value.__module__}.{value.__qualname__}".encode(), []
    if isinstance(value, type):
        return value.__qualname__.encode(), [*value.__bases__, *_members(value)]
    if isinstance(value, FunctionType):
        return text_of_code(value.__code__).encode(errors="replace"), _used_by(value)
    if isinstance(value, list | tuple):
        return b"sequence %d" % len(value), list(value)
    if isinstance(value, dict):
        return b"dict %d" % len(value), [*value, *value.values()]
    if isinstance(value, set | frozenset):
        return b"set %d" % len(value), sorted(value, key=repr)
    if isinstance(value, property):
        return b"property", [value.fget]
    if isinstance(value, classmethod) or (callable(value) and hasattr(value, "__wrapped__")):
        return b"wrapper", [value.__wrapped__]
    try:
        return pickle.dumps(value), [type(value)]
    except Exception:  # it cannot be pickled, so use only its class
        return b"object", [type(value)]


def _members(owner: type | ModuleType) -> list[Any]:
    """Names with double underscores belong to Python or pydantic. Skip them, unless they are methods."""
    members = sorted(vars(owner).items())
    return [value for name, value in members if not name.startswith("__") or isinstance(value, FunctionType)]


def _used_by(function: FunctionType) -> list[Any]:
    names = sorted(_names_in(function.__code__))
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    used += [sys.modules[name] for name in names if name in sys.modules and _is_users(name)]  # imported inside it
    used += [cell.cell_contents for cell in function.__closure__ or ()]
    return [*used, function.__defaults__, function.__kwdefaults__]


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _is_users(module: str | None) -> bool:
    if module is None or module == "__main__" or module not in sys.modules:
        return True
    file = getattr(sys.modules[module], "__file__", None)
    return file is not None and not is_library_path(file) and module.partition(".")[0] not in installed_packages()
