"""Runs a rule inside a loop: compiled if that is possible and saves time, and otherwise as Python."""

import math
from typing import Any

from pla_flow.compiling import jit
from pla_flow.compiling.marks import CompileError
from pla_flow.errors import StepError
from pla_flow.online.loop.visit import Feature, Visit
from pla_flow.online.user_code.runnable import Runnable
from pla_flow.online.user_code.source import METHODS


@jit.Loop
def _call_step(rule: Any, row: Visit) -> float:
    return float(rule.step(row))


@jit.Loop
def _call_shrink(rule: Any, row: Visit) -> float:
    return float(rule.shrink(row))


@jit.Loop
def _call_update(rule: Any, feature: Feature, step: float) -> tuple[float, float]:
    weight, state = rule.update(feature, step)
    return float(weight), float(state)


class RunnableRule(Runnable):
    def reads(self, attribute: str) -> bool:
        """Whether the rule may use an attribute of a Visit or a Feature."""
        return attribute in self.source.attributes or not self.source.plain

    def call(self, loop: jit.Loop[Any, Any], work: float, *arguments: Any) -> Any:
        """Call a loop whose first argument is the rule."""
        if self.is_compiled(work):
            try:
                return loop.compiled(type(self._record).__name__)(self._record, *arguments)
            except CompileError as error:
                self._give_up(error)
        return loop.interpreted(self, *arguments)

    def try_compiling(self) -> None:
        """If a rule is always compiled but compiling fails, say so once now, and not in each worker."""
        if self.source.plain or not self.is_compiled(0):
            return
        row, feature = Visit(1.0, 0.0, 1.0, True, 1), Feature(1.0, 0.0, 0.0, 1.0, False)
        calls: list[Any] = [(_call_step, row), (_call_shrink, row), (_call_update, feature, 1.0)]
        try:
            for name, (loop, *arguments) in zip(METHODS, calls, strict=True):
                if self._rule.is_written(name):
                    loop.compiled(type(self._record).__name__).compile_for(self._record, *arguments)
        except CompileError as error:
            self._give_up(error)

    # When the loop runs as Python, it calls the methods below as the rule's.

    def step(self, row: Visit) -> float:
        try:
            return float(self._rule.step(row))
        except (ArithmeticError, ValueError, TypeError) as error:
            return float(self._as_compiled(error, _call_step, row))

    def shrink(self, row: Visit) -> float:
        try:
            return float(self._rule.shrink(row))
        except (ArithmeticError, ValueError, TypeError) as error:
            return float(self._as_compiled(error, _call_shrink, row))

    def update(self, feature: Feature, step: float) -> Any:
        try:
            return self._rule.update(feature, step)
        except (ArithmeticError, ValueError) as error:
            return self._as_compiled(error, _call_update, feature, step)

    def _as_compiled(self, error: Exception, loop: jit.Loop[Any, Any], *arguments: Any) -> Any:
        """Python raises an error where compiled code gives infinity or NaN.

        The rule may handle those, so compile it.
        """
        if error.__traceback__ and not error.__traceback__.tb_next:
            raise StepError(f"{self._rule} must return a number on every path. For no update, `step` returns 0.")
        if isinstance(error, TypeError) or not self.is_compiled(math.inf):
            raise error
        try:
            return loop.compiled(type(self._record).__name__)(self._record, *arguments)
        except Exception:
            raise error from None  # Python's own error names the line
