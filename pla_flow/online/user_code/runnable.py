"""Decides whether a rule or a kernel runs compiled, and says why if it cannot."""

import logging
import math
import re
import threading
from pathlib import Path
from typing import Any

from pla_flow.compiling import jit
from pla_flow.compiling.marks import CompileError
from pla_flow.components.bases import Component
from pla_flow.components.kernel import Kernel
from pla_flow.errors import quoted_line
from pla_flow.online.user_code.source import METHODS, RuleSource

_lock = threading.Lock()
_record_types: dict[Any, Any] = {}  # by the rule's source; None for one that cannot be compiled


class Runnable:
    def __init__(self, rule: Any, methods: tuple[str, ...] = METHODS) -> None:
        self._rule, self.source = rule, RuleSource(rule, methods)
        self._record: Any = None

    def is_compiled(self, work: float) -> bool:
        """A rule that might round differently as Python is always compiled, so that no result depends on timing."""
        return jit.compiles(work if self.source.plain else math.inf) and self._compiled_form() is not None

    def _compiled_form(self) -> Any:
        if self._record is not None:
            return self._record
        with _lock:
            if self.source.key not in _record_types:
                from pla_flow.online.user_code.compiler import record_type

                _record_types[self.source.key] = record_type(self.source)
            cls = _record_types[self.source.key]
        self._record = cls and cls(0, *self.source.numbers.values())
        return self._record

    def _give_up(self, error: CompileError) -> None:
        self._record = None
        with _lock:
            if _record_types[self.source.key] is not None:
                _record_types[self.source.key] = None
                logging.getLogger("plaflow").warning(_why_slow(self._rule, self.source, error))


def _why_slow(rule: Component, source: RuleSource, error: CompileError) -> str:
    lines = [f"{rule} cannot be compiled, so it runs as Python, about 100 times more slowly."]
    if places := source.assignments or _places_named(error, source):
        lines.append(quoted_line(*places[0]))
    elif isinstance(rule, Kernel):  # numba names no line for a new array
        lines.append(rule.method_line())
    return "\n".join([*lines, _how_to_compile(rule, source)])


def _places_named(error: CompileError, source: RuleSource) -> list[tuple[str, int]]:
    """Give the lines of the user's own files that numba's message names."""
    files = {Path(file).name: file for file in source.files}
    found = re.findall(r'File "(.+?)", line (\d+)|from (\S+) \((\d+)\)', str(error))
    places = [(Path(a or c).name, int(b or d)) for a, b, c, d in found]
    return [(files[name], line) for name, line in places if name in files]


def _how_to_compile(rule: Component, source: RuleSource) -> str:
    if isinstance(rule, Kernel):
        return "A compiled kernel loops over the features, and makes no new array such as `x - z`."
    if source.assignments:
        return (
            "A value that is stored like this also carries over to other classes, folds and repeats. "
            "Keep it in `feature.state`, or count visits with `row.t`."
        )
    advice = "A compiled rule uses numbers, `math`, its own options, and functions that do the same."
    if rule.method == "class_steps":
        advice += " Loop over `row.scores`, in place of `np.exp(row.scores)` or `row.scores.max()`."
    return advice
