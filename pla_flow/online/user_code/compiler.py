"""Turns a rule into a record that numba can compile.

It copies the rule's functions, with the values that they use now.
"""

import builtins
from collections import namedtuple
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from pla_flow.compiling import compiler
from pla_flow.online.loop.visit import Feature, Visit
from pla_flow.online.user_code.source import Constant, Function, Module, Node, RuleSource


def _no_shrinking(self: Any, row: Visit) -> float:
    return 1.0


def record_type(source: RuleSource) -> Any:
    """Give the named tuple of the rule's numbers, with its other members as methods and attributes."""
    digest = source.digest
    # numba has one table of member names for all named tuples. So the rule's own members get unique names.
    own = [name for name, _ in source.members if name not in (*source.methods, *Visit._fields, *Feature._fields)]
    # A field may not start with an underscore, or have the name of a method of the loop's records.
    clashing = [name for name in source.numbers if name.startswith("_") or compiler.is_method(name)]
    copier = _Copier(digest, {name: f"{name}_{digest}" for name in own} | {name: f"option_{name}" for name in clashing})
    # numba takes an empty named tuple for a plain tuple, so there is always one unused field.
    fields = namedtuple("Fields", ["unused_", *(copier.renamed(name) for name in source.numbers)])  # type: ignore[misc]
    members = {copier.renamed(name): copier.copy(node) for name, node in source.members}
    cls = type(f"Rule_{digest}", (fields,), {"shrink": _no_shrinking} | members)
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
