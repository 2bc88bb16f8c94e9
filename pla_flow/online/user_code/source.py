"""Collects all the code and values that the methods of a rule or a kernel use.

Compiled code is built from this, and cached by its hash.
"""

from __future__ import annotations

import dis
import hashlib
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pla_flow.compiling.marks import helpers
from pla_flow.components.bases import Component, Trainer
from pla_flow.online.loop.visit import FIELDS

METHODS = ("step", "shrink", "update", "summand", "class_steps")

_LIBRARIES = frozenset({"numpy", "numba", "scipy", *sys.stdlib_module_names})
# These functions, like + - * and /, round the same in Python and in compiled code.
_EXACT_BUILTINS = frozenset({"abs", "bool", "enumerate", "float", "int", "len", "max", "min", "range"})
_EXACT_MATH = frozenset({"copysign", "e", "exp", "fabs", "inf", "log", "log1p", "pi", "sqrt", "tanh"})
_POWERS = ("**", "**=")
# The starts of the names of bytecode operations.
_LOADS_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD")
_BUILDS_COLLECTION = ("BUILD_CONST", "BUILD_LIST", "BUILD_MAP", "BUILD_SET")
_NOT_ARITHMETIC = (*_BUILDS_COLLECTION, "FORMAT", "IMPORT", "STORE_ATTR", "STORE_GLOBAL")


@dataclass(frozen=True)
class Constant:
    """A value that is built into compiled code. Two different values never have the same `text`."""

    text: str
    value: Any = field(compare=False, repr=False)


@dataclass(frozen=True)
class Module:
    name: str
    members: tuple[tuple[str, Node], ...]


@dataclass(frozen=True)
class Function:
    text: str
    code: CodeType = field(compare=False, repr=False)
    globals: tuple[tuple[str, Node], ...]
    closure: tuple[Node, ...]
    defaults: tuple[Node, ...]


Node: TypeAlias = Constant | Module | Function
_UNKNOWN = Constant("unknown", object())  # numba refuses it, and names the line that uses it


class _Code(NamedTuple):
    text: str
    globals: tuple[str, ...]
    attributes: tuple[str, ...]
    lines: dict[str, int]  # a line that uses each attribute
    assigning_lines: tuple[int, ...]  # those that set an attribute
    plain: bool


class RuleSource:
    """`numbers` are arguments of the compiled code, so a sweep compiles only once. `members` are built into it."""

    def __init__(self, rule: Component, methods: tuple[str, ...] = METHODS) -> None:
        self.methods = methods  # those that the loops call
        self.plain = True  # whether it gives exactly the same results when compiled and as Python
        self.files: set[str] = set()
        self.attributes: dict[str, tuple[str, int]] = {}  # every name that follows a dot, with a file and line
        self.assignments: list[tuple[str, int]] = []  # the file and line of each statement such as `a.b = ...`
        self.numbers: dict[str, float] = {}
        # How many numbers `Feature.state` holds, if it is a tuple.
        first_state = getattr(rule, "first_state", None)
        self.state_length = len(first_state) if isinstance(first_state, tuple) else None
        self._open: list[FunctionType] = []
        members = {name: self._node(getattr(type(rule), name)) for name in methods if rule.is_written(name)}
        seen = set(members)
        while fresh := [name for name in self.attributes if name not in seen]:
            seen.update(fresh)
            members |= {name: node for name in fresh if (node := self._member(rule, name))}
        self.members = tuple(members.items())
        self.key = self.members, tuple(self.numbers), self.state_length

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self.key).encode()).hexdigest()[:12]

    def _member(self, rule: Component, name: str) -> Node | None:
        owner = next((cls for cls in type(rule).__mro__ if name in vars(cls)), None)
        is_option = name in vars(rule) or name in (rule.__pydantic_private__ or ())
        if not is_option and (owner is None or issubclass(Trainer, owner)):
            self.plain &= name in (*FIELDS, *_EXACT_MATH)
            return None
        if not is_option and isinstance(method := vars(owner)[name], FunctionType):
            return self._node(method)
        value = getattr(rule, name)
        if type(value) in (bool, float) or (type(value) is int and abs(value) < 1 << 63):
            self.numbers[name] = value
            return None
        node = self._node(tuple(value) if isinstance(value, list) else value)
        return node if isinstance(node, Constant) else _UNKNOWN

    def _node(self, value: Any, attributes: tuple[str, ...] = ()) -> Node:
        if _is_constant(value):
            return Constant(text_of_code(value), value)
        if isinstance(value, ModuleType):
            present = vars(value)
            others = {name: tuple(other for other in attributes if other != name) for name in attributes}
            members = [(name, self._node(present[name], others[name])) for name in attributes if name in present]
            self.plain &= value.__name__ == "math"
            return Module(value.__name__, tuple(members))
        home = str(getattr(value, "__module__", ""))
        name = getattr(value, "__name__", None)
        if isinstance(value, FunctionType) and value in helpers:  # our own, which round the same either way
            return Constant(f"{home}.{name}", value)
        if type(value).__module__.partition(".")[0] == "numba":  # the user's own @njit, whose cache may be stale
            self.plain = False
            value = getattr(value, "py_func", value)
        if isinstance(value, FunctionType) and not _is_library(home):
            return self._function(value)
        self.plain &= home == "math" and name in _EXACT_MATH
        if isinstance(value, np.ndarray):
            digest = hashlib.sha256(value.tobytes()).hexdigest()
            return Constant(f"{value.dtype} {value.shape} {digest}", value.copy())
        is_known = name and (isinstance(value, np.ufunc) or _is_library(home))
        return Constant(f"{home}.{name}", value) if is_known else _UNKNOWN

    def _function(self, function: FunctionType) -> Node:
        if function in self._open or function.__kwdefaults__:
            self.plain = False
            return _UNKNOWN
        code = _read(function.__code__)
        scope = function.__globals__
        self.plain &= code.plain and all(name in scope or name in _EXACT_BUILTINS for name in code.globals)
        self.attributes |= {name: (function.__code__.co_filename, code.lines[name]) for name in code.attributes}
        self.assignments += [(function.__code__.co_filename, line) for line in code.assigning_lines]
        self.files.add(function.__code__.co_filename)
        self._open.append(function)
        node = Function(
            code.text,
            function.__code__,
            tuple((name, self._node(scope[name], code.attributes)) for name in code.globals if name in scope),
            tuple(self._node(cell.cell_contents, code.attributes) for cell in function.__closure__ or ()),
            tuple(map(self._node, function.__defaults__ or ())),
        )
        self._open.pop()
        return node


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES


def _is_constant(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(_is_constant, value))
    return value is None or type(value) in (bool, int, float, str) or isinstance(value, np.number)


def text_of_code(value: Any) -> str:
    if isinstance(value, CodeType):
        parts = (value.co_code, value.co_names, value.co_varnames, value.co_freevars, value.co_exceptiontable)
        return f"{parts} {value.co_argcount} {[text_of_code(constant) for constant in value.co_consts]}"
    return repr(sorted(map(repr, value)) if isinstance(value, frozenset) else value)


@lru_cache(1024)
def _read(code: CodeType) -> _Code:
    instructions = list(_instructions(code))

    def line_of(step: dis.Instruction) -> int:
        return (step.positions and step.positions.lineno) or code.co_firstlineno

    names = tuple(dict.fromkeys(step.argval for step in instructions if step.opname == "LOAD_GLOBAL"))
    unusual = any(step.argrepr in _POWERS or step.opname.startswith(_NOT_ARITHMETIC) for step in instructions)
    digest = hashlib.sha256(text_of_code(code).encode(errors="replace")).hexdigest()
    lines = {step.argval: line_of(step) for step in instructions if step.opname in _LOADS_ATTRIBUTE}
    assigning_lines = tuple(line_of(step) for step in instructions if step.opname == "STORE_ATTR")
    return _Code(digest, names, tuple(lines), lines, assigning_lines, not unusual)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
