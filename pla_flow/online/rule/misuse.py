"""Says where and how a rule misuses the interface."""

import inspect
import re
import sys
import traceback
from types import FrameType
from typing import Any

from pla_flow.errors import StepError, quoted_line
from pla_flow.online.options import OnlineOptions
from pla_flow.online.user_code.source import RuleSource

_ARGUMENTS = {
    "step": "row",
    "shrink": "row",
    "update": "feature, step",
    "summand": "feature",
    "class_steps": "row, steps",
}
_WHEN_IDLE = {
    "step": "For no update, `step` returns 0.",
    "shrink": "To keep the weights, `shrink` returns 1.",
    "summand": "To add nothing, `summand` returns 0.",
}
_STATE_HINT = "To keep two numbers for each feature, declare `first_state = (0.0, 0.0)` in the class."


def _error(rule: OnlineOptions, trouble: str, place: tuple[str, int] | None, way_out: str) -> StepError:
    return StepError("\n".join([f"{rule}: {trouble}", *([quoted_line(*place)] if place else []), way_out]))


def _start_of(rule: OnlineOptions, name: str) -> tuple[str, int] | None:
    code = getattr(getattr(rule, name), "__code__", None)
    return (code.co_filename, code.co_firstlineno) if code else None


def check_parts(rule: OnlineOptions, source: RuleSource) -> None:
    """Refuse parts that do not fit together."""
    first = rule.first_state if isinstance(rule.first_state, tuple) else (rule.first_state,)
    if not first or not all(isinstance(number, int | float) for number in first):
        trouble = f"`first_state` must be a number or a tuple of numbers, and is {rule.first_state!r}."
        raise _error(rule, trouble, None, _STATE_HINT)
    if rule.method == "class_steps":
        if not rule.multiclass:
            place = _start_of(rule, "class_steps")
            raise _error(rule, "only a MulticlassRule has `class_steps`.", place, "Make that its base class.")
        if rule.is_written("summand"):
            way_out = "Remove it, or write `step` in place of `class_steps`."
            raise _error(rule, "`summand` cannot be used with `class_steps`.", _start_of(rule, "summand"), way_out)
    place = source.attributes.get("feature_sum")
    if place and not rule.is_written("summand") and not hasattr(rule, "feature_sum"):
        way_out = "Add the method `summand(self, feature)`, which gives each feature's part of the sum."
        raise _error(rule, "it reads `feature_sum`, but does not say what to add up.", place, way_out)


def wrong_method(rule: OnlineOptions, name: str, arguments: tuple[Any, ...]) -> StepError:
    """The error for a method that takes other arguments than these, or returns the wrong thing for them."""
    method = getattr(rule, name)
    try:
        inspect.signature(method).bind(*arguments)
    except TypeError:
        way_out = f"Write `def {name}(self, {_ARGUMENTS[name]}):`."
        return _error(rule, f"`{name}` takes the wrong arguments.", _start_of(rule, name), way_out)
    result, place = _result_and_line(method, arguments)
    if name == "class_steps":
        return _error(rule, "`class_steps` must return nothing.", place, "Set `steps[k]` for each class k.")
    if name != "update":
        trouble = f"`{name}` must return a number on every path, and returned {result!r}."
        return _error(rule, trouble, place, _WHEN_IDLE[name])
    if isinstance(rule.first_state, tuple):
        way_out = f"The state must be a tuple of length {len(rule.first_state)}, as `first_state` is."
    else:
        way_out = f"The state is one number. {_STATE_HINT}"
    return _error(rule, f"`update` must return (weight, state) on every path, and returned {result!r}.", place, way_out)


def unpacked_number(rule: OnlineOptions, source: RuleSource, error: TypeError) -> StepError | None:
    """The error for a rule that takes `feature.state` for a tuple, if that is what raised `error`."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = frame.filename, frame.lineno or 0
    reads_state = ".state" in (frame.line or "") or source.attributes.get("state") == place
    if source.state_length is None and reads_state and re.search("non-iterable float|'float'.*subscript", str(error)):
        return _error(rule, "`feature.state` is one number, and not a tuple.", place, _STATE_HINT)
    return None


def _result_and_line(method: Any, arguments: tuple[Any, ...]) -> tuple[Any, tuple[str, int] | None]:
    """Call a method again, and watch from which line it returns."""
    places = []

    def note(frame: FrameType, event: str, _: Any) -> None:
        if event == "return":
            places.append((frame.f_code.co_filename, frame.f_lineno))

    profiler = sys.getprofile()
    sys.setprofile(note)
    try:
        result = method(*arguments)
    finally:
        sys.setprofile(profiler if callable(profiler) else None)
    return result, places[-1] if places else None
