"""The trainer options that the page may set. These are numbers and fixed choices, so the page cannot name a file."""

from dataclasses import dataclass
from typing import Any

from pla_flow.components.bases import Trainer


@dataclass(frozen=True)
class Control:
    name: str
    help: str
    default: Any
    choices: list[Any] | None  # None for a number
    is_count: bool

    def takes(self, value: Any) -> bool:
        return type(value) in (int, float) if self.choices is None else value in self.choices


def controls_of(cls: type[Trainer]) -> list[Control]:
    """List the trainer's own options first, and then those that it inherits."""
    controls = []
    properties = cls.model_json_schema()["properties"]
    for name in sorted(properties, key=lambda name: name not in vars(cls).get("__annotations__", ())):
        about = properties[name]
        forms = about.get("anyOf", [about])
        kinds = {form.get("type") for form in forms if "enum" not in form}
        choices = [value for form in forms for value in form.get("enum", [])]
        if "boolean" in kinds:
            choices += [False, True]
        if choices and "null" in kinds:
            choices.insert(0, None)
        if choices or kinds & {"number", "integer"}:
            meaning = about.get("description", "")
            controls.append(Control(name, meaning, about.get("default"), choices or None, "integer" in kinds))
    return controls
