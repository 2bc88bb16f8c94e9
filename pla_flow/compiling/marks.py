"""Marks what a compiled loop may call: `@helper` functions, and the methods of `@record` named tuples."""

from typing import Any, TypeVar

Marked = TypeVar("Marked")

helpers: list[Any] = []
records: list[Any] = []


class CompileError(Exception):
    """numba cannot compile a loop for these arguments. Nothing has run."""


def helper(function: Marked) -> Marked:
    helpers.append(function)
    return function


def record(cls: Marked) -> Marked:
    records.append(cls)
    return cls
