"""Says where and how a rule misuses the interface."""

import dis
import inspect
import re
import sys
import traceback
from itertools import pairwise
from types import FrameType
from typing import Any

from pla_flow.errors import StepError, describe_crash, quoted_line
from pla_flow.online.loop.visit import ClassVisit, Feature, Visit
from pla_flow.online.options import OnlineOptions
from pla_flow.online.user_code.source import RuleSource
from pla_flow.text.names import listing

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
_OTHER_FIELDS: dict[type, str] = {
    Visit: "`update` and `summand` get each feature, and `class_steps` gets the scores of all classes.",
    ClassVisit: "`update` gets each feature.",
    Feature: "Its `row` is the Visit, as in `feature.row.t`.",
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
    if not rule.is_written(rule.method):
        raise _error(rule, "it has no method `step`.", None, "Write `def step(self, row):`.")
    for name, shared in OnlineOptions.model_fields.items():
        if isinstance(shared.default, str) and isinstance(getattr(rule, name), int | float):
            trouble = f"its option `{name}` is a number, but every rule already has an option of that name."
            raise _error(rule, trouble, None, "Give your option another name.")
    if rule.method == "class_steps":
        if not rule.multiclass:
            place = _start_of(rule, "class_steps")
            raise _error(rule, "only a MulticlassRule has `class_steps`.", place, "Make that its base class.")
        if {"step", "class_steps"} <= vars(type(rule)).keys():
            trouble = "it has both `step` and `class_steps`, and only one can be used."
            raise _error(rule, trouble, _start_of(rule, "step"), "Remove one of them.")
        if place := _line_that_replaces_steps(rule):
            trouble = "`class_steps` must change the array that it gets, and not replace it."
            raise _error(rule, trouble, place, "Set `steps[k]` for each class k.")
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


def explained(rule: OnlineOptions, source: RuleSource, error: Exception) -> Exception:
    """Give what to raise for an error inside one of the rule's methods."""
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((frame for frame in reversed(frames) if frame.filename in source.files), frames[-1])
    place = frame.filename, frame.lineno or 0
    if isinstance(error, TypeError):
        reads_state = ".state" in (frame.line or "") or source.attributes.get("state") == place
        wants_tuple = re.search("non-iterable float|'float'.*subscript", str(error))
        if source.state_length is None and reads_state and wants_tuple:
            return _error(rule, "`feature.state` is one number, and not a tuple.", place, _STATE_HINT)
        return error
    if isinstance(error, AttributeError):
        if place in source.assignments:
            way_out = "`update` returns a feature's new weight and state. For anything else, use a local variable."
            return _error(rule, "a rule cannot assign to its options, a row or a feature.", place, way_out)
        if isinstance(error.obj, Visit | Feature | ClassVisit):
            kind = type(error.obj)
            way_out = f"It has {listing(kind._fields)}. {_OTHER_FIELDS[kind]}"
            return _error(rule, f"a {kind.__name__} has no `{error.name}`.", place, way_out)
        if error.obj is rule:
            way_out = f"Declare it in the class, as in `{error.name}: float = 1.0`."
            return _error(rule, f"it has no option `{error.name}`.", place, way_out)
    return StepError(f"{rule} failed:\n{describe_crash(error)}")


def _line_that_replaces_steps(rule: Any) -> tuple[str, int] | None:
    """`steps = ...` makes a new array, which the loop never sees. `steps += ...` changes the loop's own array."""
    code = getattr(rule.class_steps, "__code__", None)
    if code is None or code.co_argcount != 3:
        return None
    for before, instruction in pairwise(dis.get_instructions(code)):
        is_stored = instruction.opname == "STORE_FAST" and instruction.argval == code.co_varnames[2]
        if is_stored and not before.argrepr.endswith("="):
            return code.co_filename, (instruction.positions and instruction.positions.lineno) or code.co_firstlineno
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
