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
    files = {Path(file).name: file for file in source.files}
    places = re.findall(r'File "(.+?)", line (\d+)|from (\S+) \((\d+)\)', str(error))
    ours = [(Path(a or c).name, int(b or d)) for a, b, c, d in places if Path(a or c).name in files]
    text = f"{rule} cannot be compiled, so it runs as Python, about 100 times more slowly."
    if ours:
        name, line = ours[0]
        text += f"\n{quoted_line(files[name], line)}"
    elif isinstance(rule, Kernel):  # numba names no line for a new array
        text += f"\n{rule.method_line()}"
    if isinstance(rule, Kernel):
        return f"{text}\nA compiled kernel loops over the features, and makes no new array such as `x - z`."
    return f"{text}\nA compiled rule uses numbers, `math`, its own options, and functions that do the same."
