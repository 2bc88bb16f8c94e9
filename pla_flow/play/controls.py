"""The trainer options that the page may set. These are numbers and fixed choices, so the page cannot name a file."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from pla_flow.components.bases import Trainer
from pla_flow.components.kernel import Kernel
from pla_flow.components.registry import Registry
from pla_flow.online.kernel_option import BESIDE
from pla_flow.online.options import OnlineOptions

LARGEST_COUNT = 10_000
_MOST_MAIN = 4

# The options that matter most, with the most important first.
_MAIN_LABELS = {
    "kernel": "Boundary",
    "degree": "Degree of the curve",
    "gamma": "Bendiness (gamma)",
    "eta": "Step size",
    "C": "Largest step (C)",
    "l2": "Penalty on large weights",
    "order": "Order of the points",
    "max_epochs": "Most epochs",
    "max_updates": "Most updates",
}
_LABELS = _MAIN_LABELS | {
    "init": "First weights",
    "x0": "Constant input (x0)",
    "tie": "A point on the line is",
    "margin": "Least score (margin)",
    "max_steps": "Most points to visit",
    "stop_after_correct": "Stop after this many right",
    "class_weight": "Weight of the classes",
    "early_stopping": "Stop early",
    "returns": "Model to return",
    "coef0": "Kernel's constant (coef0)",
}
_CHOICE_LABELS: dict[str, dict[Any, str]] = {
    "kernel": {
        None: "straight",
        "linear": "straight (linear)",
        "poly": "curved (poly)",
        "rbf": "any shape (rbf)",
        "laplacian": "any shape (laplacian)",
    },
    "order": {
        "cyclic": "in turn",
        "restart": "restart after an update",
        "shuffle_once": "shuffled once",
        "shuffle": "shuffled each epoch",
        "random": "picked at random",
    },
}
_POCKET_OPTIONS = ("keep", "ratchet")


@dataclass(frozen=True)
class MenuEntry:
    value: Any
    label: str
    drops: tuple[str, ...] = ()  # the options that must be removed when it is chosen


@dataclass(frozen=True)
class Control:
    name: str
    label: str
    help: str
    default: Any
    choices: list[MenuEntry] | None  # None for a number
    integer: bool
    is_count: bool  # whether LARGEST_COUNT limits it
    min: float | None
    max: float | None
    main: bool = False  # whether it is always in view
    value: Any = None

    def takes(self, value: Any) -> bool:
        if self.choices is None:
            return type(value) in (int, float)
        return any(value == choice.value for choice in self.choices)


@lru_cache(256)
def all_controls(cls: type[Trainer], registry: Registry) -> dict[str, Control]:
    """Give a control for each option that is a number or has fixed choices, whether it applies or not."""
    controls = {}
    for name, about in cls.model_json_schema()["properties"].items():
        forms = about.get("anyOf", [about])
        if name == "kernel" and issubclass(cls, OnlineOptions) and {"type": "string"} in forms:
            forms = [*forms, {"enum": _kernel_names(registry)}]
        number: dict[str, Any] = next((form for form in forms if _is_any_number(form)), {})
        choices = [MenuEntry(value, _choice_label(name, value)) for value in _fixed_values(forms)]
        if not choices and not number:
            continue
        if choices and about.get("default") in ({}, []):
            choices.insert(0, MenuEntry(about["default"], "none"))
        is_integer = number.get("type") == "integer"
        is_count = is_integer or name == "max_epochs"
        largest = number.get("maximum", number.get("exclusiveMaximum"))
        controls[name] = Control(
            name=name,
            label=cls.model_fields[name].title or _LABELS.get(name) or name.replace("_", " ").capitalize(),
            help=f"{name}: {about['description']}" if "description" in about else "",
            default=about.get("default"),
            choices=choices or None,
            integer=is_integer,
            is_count=is_count,
            min=number.get("minimum", number.get("exclusiveMinimum")),
            max=min(largest or LARGEST_COUNT, LARGEST_COUNT) if is_count else largest,
        )
    return controls


def _kernel_names(registry: Registry) -> list[str]:
    """The built-in kernels come first, from the simplest to the most flexible."""
    names = registry.names(Kernel.kind)
    return [name for name in dict.fromkeys([*_CHOICE_LABELS["kernel"], *names]) if name in names]


def _is_any_number(form: dict[str, Any]) -> bool:
    return form.get("type") in ("number", "integer") and "enum" not in form and "const" not in form


def _fixed_values(forms: list[dict[str, Any]]) -> list[Any]:
    values = [value for form in forms for value in form.get("enum", [])]
    values += [form["const"] for form in forms if "const" in form]
    if any(form.get("type") == "boolean" and "const" not in form for form in forms):
        values += [False, True]
    if values and {"type": "null"} in forms:
        values.insert(0, None)
    return values


def _choice_label(name: str, value: Any) -> str:
    if label := _CHOICE_LABELS.get(name, {}).get(value):
        return label
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value).replace("_", " ")


def controls_for(cls: type[Trainer], registry: Registry, options: dict[str, Any]) -> list[Control]:
    """Give the controls that apply beside these options, with the main ones first."""
    # While the user types, a number may be out of its range. That must not make the other controls go away.
    valid = {name: value for name, value in options.items() if not _is_bad_number(cls, registry, name, value)}
    controls = []
    for name, control in all_controls(cls, registry).items():
        if _is_unused(cls, registry, name, options):
            continue
        control = replace(control, default=_default(cls, control, options))
        control = replace(control, value=options.get(name, control.default))
        if control.choices:
            control = replace(control, choices=_choices(cls, registry, control, valid))
        elif control.max is not None and control.takes(control.value) and name in valid:
            control = replace(control, max=max(control.max, control.value))  # a workflow may have a larger count
        if control.choices is None or len(control.choices) > 1:
            controls.append(control)
    main = _main_names(cls, controls)
    controls.sort(key=lambda control: main.index(control.name) if control.name in main else len(main))
    return [replace(control, main=control.name in main) for control in controls]


def _is_bad_number(cls: type[Trainer], registry: Registry, name: str, value: Any) -> bool:
    control = all_controls(cls, registry).get(name)
    return control is not None and control.choices is None and not _accepts(cls, registry, {name: value})


def _is_unused(cls: type[Trainer], registry: Registry, name: str, options: dict[str, Any]) -> bool:
    if not issubclass(cls, OnlineOptions):
        return False
    kernel, returns = (options.get(key, cls.model_fields[key].default) for key in ("kernel", "returns"))
    if name in _POCKET_OPTIONS and cls.pocket_rules is not OnlineOptions.pocket_rules:
        return bool(returns != "pocket")
    if name not in BESIDE:
        return False
    # A kernel that is written as a mapping has its options there.
    entries = registry.entries.get((Kernel.kind, kernel), []) if isinstance(kernel, str) else []
    return not any(name in entry.cls.model_fields for entry in entries)


def _default(cls: type[Trainer], control: Control, options: dict[str, Any]) -> Any:
    """Give a control's default. A rule's default limit applies only while the user has set no limit."""
    has_limit = any(options.get(name) is not None for name in ("max_epochs", "max_updates", "max_steps"))
    if issubclass(cls, OnlineOptions) and control.name == cls.default_limit[0] and not has_limit:
        return control.default or cls.default_limit[1]
    return control.default


def _choices(cls: type[Trainer], registry: Registry, control: Control, options: dict[str, Any]) -> list[MenuEntry]:
    """Keep the choices that the trainer accepts. The trainer's own checks decide, so plugins need no list here."""
    choices = []
    if not control.takes(control.value):  # such as a list of weights
        choices.append(MenuEntry(control.value, "as in the workflow"))
    for choice in control.choices or ():
        chosen = options | {control.name: choice.value}
        drops = [name for name in chosen if _is_unused(cls, registry, name, chosen)]
        if control.name == "kernel" and choice.value and "init" in chosen:
            drops.append("init")  # the dual form always starts from zero
        if _accepts(cls, registry, {name: value for name, value in chosen.items() if name not in drops}):
            choices.append(replace(choice, drops=tuple(drops)))
    return choices


def _accepts(cls: type[Trainer], registry: Registry, options: dict[str, Any]) -> bool:
    try:
        cls.model_validate(options, context=registry)
    except ValidationError:
        return False
    return True


def _main_names(cls: type[Trainer], controls: list[Control]) -> list[str]:
    """A trainer's own numbers come first, because they are what a student who wrote it wants to try."""
    names = [control.name for control in controls if control.choices is None and control.name not in _LABELS]
    offered = {control.name for control in controls}
    for name in _MAIN_LABELS:
        is_spare_limit = name.startswith("max_") and issubclass(cls, OnlineOptions) and name != cls.default_limit[0]
        if name in offered and not is_spare_limit:
            names.append(name)
    return names[:_MOST_MAIN]
