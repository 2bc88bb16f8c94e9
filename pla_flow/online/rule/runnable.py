"""Runs a rule inside a loop: compiled if that is possible and saves time, and otherwise as Python."""

import math
from typing import Any

import numpy as np

from pla_flow.compiling import jit
from pla_flow.compiling.marks import CompileError
from pla_flow.data.arrays import Array
from pla_flow.errors import StepError
from pla_flow.online.loop.visit import NO_VISIT, ClassVisit, Feature, Visit
from pla_flow.online.rule.misuse import check_parts, explained, wrong_method
from pla_flow.online.user_code.runnable import Runnable


@jit.Loop
def _call_step(rule: Any, row: Visit) -> float:
    return float(rule.step(row))


@jit.Loop
def _call_shrink(rule: Any, row: Visit) -> float:
    return float(rule.shrink(row))


@jit.Loop
def _call_update(rule: Any, feature: Feature, step: float) -> tuple[float, Any]:
    weight, state = rule.update(feature, step)
    return float(weight), state


@jit.Loop
def _call_summand(rule: Any, feature: Feature) -> float:
    return float(rule.summand(feature))


@jit.Loop
def _call_class_steps(rule: Any, row: ClassVisit, steps: Array) -> None:
    rule.class_steps(row, steps)


_CALLERS: dict[str, jit.Loop[Any, Any]] = {
    "step": _call_step,
    "shrink": _call_shrink,
    "update": _call_update,
    "summand": _call_summand,
    "class_steps": _call_class_steps,
}
_FAULTS = (ArithmeticError, ValueError, TypeError, AttributeError, NameError)


class RunnableRule(Runnable):
    def __init__(self, rule: Any) -> None:
        super().__init__(rule)
        check_parts(rule, self.source)

    def _sample_calls(self, classes: int) -> dict[str, tuple[Any, ...]]:
        """Give arguments on which to try each method that the rule has."""
        first = self._rule.first_state
        feature = Feature(1.0, 0.0, tuple(map(float, first)) if isinstance(first, tuple) else float(first), 1.0, False)
        calls = {
            "step": (NO_VISIT,),
            "shrink": (NO_VISIT,),
            "update": (feature, 1.0),
            "summand": (feature,),
            "class_steps": (ClassVisit(classes - 1, np.zeros(classes), 1.0, True, 1), np.zeros(classes)),
        }
        return {name: arguments for name, arguments in calls.items() if self._rule.is_written(name)}

    def try_class_steps(self, classes: int) -> None:
        """Compiled code checks no index and ignores what `class_steps` returns, so call it once as Python."""
        if self._rule.method == "class_steps":
            self.class_steps(*self._sample_calls(classes)["class_steps"])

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
        try:
            for name, arguments in self._sample_calls(2).items():
                _CALLERS[name].compiled(type(self._record).__name__).compile_for(self._record, *arguments)
        except CompileError as error:
            self._give_up(error)

    def _give_up(self, error: CompileError) -> None:
        """A misuse needs its own message, and no warning about speed. So first try each method as Python."""
        for name, arguments in self._sample_calls(2).items():
            try:
                getattr(self, name)(*arguments)
            except StepError:
                raise
            except Exception:  # the made-up arguments may be the cause
                continue
        super()._give_up(error)

    # When the loop runs as Python, it calls the methods below as the rule's.

    def step(self, row: Visit) -> float:
        try:
            return float(self._rule.step(row))
        except _FAULTS as error:
            return float(self._after(error, "step", row))

    def shrink(self, row: Visit) -> float:
        try:
            return float(self._rule.shrink(row))
        except _FAULTS as error:
            return float(self._after(error, "shrink", row))

    def summand(self, feature: Feature) -> float:
        try:
            return float(self._rule.summand(feature))
        except _FAULTS as error:
            return float(self._after(error, "summand", feature))

    def update(self, feature: Feature, step: float) -> Any:
        try:
            weight, state = self._rule.update(feature, step)
            if self.source.state_length is None:
                return float(weight), float(state)
            if len(state) == self.source.state_length:
                return float(weight), tuple(map(float, state))
        except _FAULTS as error:
            return self._after(error, "update", feature, step)
        raise wrong_method(self._rule, "update", (feature, step))

    def class_steps(self, row: ClassVisit, steps: Array) -> None:
        row, steps = row._replace(scores=np.asarray(row.scores)), np.asarray(steps)
        try:
            result = self._rule.class_steps(row, steps)
        except _FAULTS as error:
            steps[:] = 0
            result = self._after(error, "class_steps", row, steps)
        if result is not None:
            raise wrong_method(self._rule, "class_steps", (row, steps))

    def read_state(self, states: Array, k: int, j: int) -> Any:
        if self.source.state_length is None:
            return states[0, k, j]
        return tuple([states[layer, k, j] for layer in range(len(states))])

    def write_state(self, states: Array, k: int, j: int, state: Any) -> None:
        if self.source.state_length is None:
            states[0, k, j] = state
        else:
            for layer, number in enumerate(state):
                states[layer, k, j] = number

    def _after(self, error: Exception, name: str, *arguments: Any) -> Any:
        """Python raises an error where compiled code gives infinity or NaN.

        The rule may handle those, so compile it.
        """
        if error.__traceback__ and not error.__traceback__.tb_next:  # it was raised here, and not inside the method
            raise wrong_method(self._rule, name, arguments) from None
        if isinstance(error, TypeError | AttributeError | NameError):
            raise explained(self._rule, self.source, error)
        if not self.is_compiled(math.inf):
            raise error
        try:
            return _CALLERS[name].compiled(type(self._record).__name__)(self._record, *arguments)
        except Exception:
            raise error from None  # Python's own error names the line
