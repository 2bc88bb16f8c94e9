"""Turns a rule into a record that numba can compile.

It copies the rule's functions, with the values that they use now.
"""

import builtins
from collections import namedtuple
from functools import cache
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from pla_flow.compiling import compiler
from pla_flow.data.arrays import Array
from pla_flow.online.loop.visit import FIELDS, Feature, Visit
from pla_flow.online.user_code.source import Constant, Function, Module, Node, RuleSource


def _no_step(self: Any, row: Visit) -> float:
    return 0.0


def _no_shrinking(self: Any, row: Visit) -> float:
    return 1.0


def _plain_update(self: Any, feature: Feature, step: float) -> tuple[float, Any]:
    return feature.weight + step * feature.value, feature.state


def _read_number(self: Any, states: Array, k: int, j: int) -> Any:
    return states[0, k, j]


def _write_number(self: Any, states: Array, k: int, j: int, state: Any) -> None:
    states[0, k, j] = state


@cache
def _tuple_access(length: int) -> tuple[Any, Any]:
    """Give the functions that read and write a state of so many numbers.

    Compiled code must know a tuple's length, so each length has its own functions, which do one number more than the
    shorter ones. They use no loop, since a loop would keep the compiler from using vector instructions.
    """
    last = length - 1
    read_others, write_others = _tuple_access(last) if last else (None, None)

    def read_first(states: Array, k: int, j: int) -> Any:
        return (states[0, k, j],)

    def read_more(states: Array, k: int, j: int) -> Any:
        return read_others(states, k, j) + (states[last, k, j],)  # type: ignore[misc]  # noqa: RUF005

    def write_first(states: Array, k: int, j: int, numbers: Any) -> None:
        states[0, k, j] = numbers[0]

    def write_more(states: Array, k: int, j: int, numbers: Any) -> None:
        write_others(states, k, j, numbers)  # type: ignore[misc]
        states[last, k, j] = numbers[last]

    functions = (read_more, write_more) if last else (read_first, write_first)
    for function in functions:
        function.__qualname__ = f"{function.__name__}_of_{length}"
        compiler.teach_function(function)
    return functions


def _state_methods(length: int | None) -> dict[str, Any]:
    if length is None:
        return {"read_state": _read_number, "write_state": _write_number}
    read, write = _tuple_access(length)

    def read_state(self: Any, states: Array, k: int, j: int) -> Any:
        return read(states, k, j)

    def write_state(self: Any, states: Array, k: int, j: int, state: Any) -> None:
        # k is never negative. But both choices must have one type, so a tuple of another length does not compile.
        # The choice needs its own line: inside the call, newer Pythons would copy the call into each branch.
        numbers = state if k >= 0 else read(states, k, j)
        write(states, k, j, numbers)

    read_state.__qualname__, write_state.__qualname__ = f"read_state_{length}", f"write_state_{length}"
    return {"read_state": read_state, "write_state": write_state}


def record_type(source: RuleSource) -> Any:
    """Give the named tuple of the rule's numbers, with its other members as methods and attributes."""
    digest = source.digest
    # numba has one table of member names for all named tuples. So the rule's own members get unique names.
    own = [name for name, _ in source.members if name not in (*source.methods, *FIELDS)]
    # A field may not start with an underscore, or have the name of a method of the loop's records.
    clashing = [name for name in source.numbers if name.startswith("_") or compiler.is_method(name)]
    copier = _Copier(digest, {name: f"{name}_{digest}" for name in own} | {name: f"option_{name}" for name in clashing})
    # numba takes an empty named tuple for a plain tuple, so there is always one unused field.
    fields = namedtuple("Fields", ["unused_", *(copier.renamed(name) for name in source.numbers)])  # type: ignore[misc]
    members = {copier.renamed(name): copier.copy(node) for name, node in source.members}
    defaults = {"step": _no_step, "shrink": _no_shrinking, "update": _plain_update}
    cls = type(f"Rule_{digest}", (fields,), defaults | _state_methods(source.state_length) | members)
    # numba's cache finds a class again by its module and name.
    cls.__module__, globals()[cls.__name__] = __name__, cls
    compiler.teach_record(cls, {name for name, value in members.items() if not isinstance(value, FunctionType)})
    return cls


class _Copier:
    def __init__(self, digest: str, new_names: dict[str, str]) -> None:
        self._digest, self._new_names = digest, new_names

    def renamed(self, name: str) -> str:
        return self._new_names.get(name, name)

    def copy(self, node: Node) -> Any:
        match node:
            case Constant():
                return node.value
            case Module():
                module = ModuleType(f"{node.name}_{self._digest}")
                vars(module).update(self._scope(node.members))
                return module
            case Function():
                function = FunctionType(
                    self._code(node.code),
                    self._scope(node.globals) | {"__name__": __name__},
                    argdefs=tuple(map(self.copy, node.defaults)) or None,
                    closure=tuple(CellType(self.copy(cell)) for cell in node.closure) or None,
                )
                function.__qualname__ = f"{node.code.co_name}_{self._digest}"
                compiler.teach_function(function)
                return function

    def _scope(self, members: tuple[tuple[str, Node], ...]) -> dict[str, Any]:
        hidden = {new: vars(builtins)[old] for old, new in self._new_names.items() if old in vars(builtins)}
        return hidden | {self.renamed(name): self.copy(node) for name, node in members}

    def _code(self, code: CodeType) -> CodeType:
        constants = tuple(self._code(value) if isinstance(value, CodeType) else value for value in code.co_consts)
        return code.replace(co_names=tuple(map(self.renamed, code.co_names)), co_consts=constants)
