"""Small objects that are saved as JSON: the base of models and fitted transforms."""

import json
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np

from pla_flow.text.formats import json_line


@dataclass_transform(eq_default=False)
class Stored:
    """Each subclass is a dataclass, and its fields are saved. A field typed as an array is loaded as an array."""

    kind: ClassVar[str]
    name: ClassVar[str] = ""

    def __init_subclass__(cls, name: str = "") -> None:
        cls.name = name or vars(cls).get("name", "")
        dataclass(cls, eq=False, init="__init__" not in vars(cls))

    def to_json(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self) if field.init}  # type: ignore[arg-type]
        return {name: value.tolist() if hasattr(value, "tolist") else value for name, value in values.items()}

    @classmethod
    def from_json(cls, state: dict[str, Any]) -> Self:
        # An annotation may be a string that cannot be evaluated, so look only at its text.
        hints = {field.name: str(field.type).lower() for field in fields(cls)}  # type: ignore[arg-type]

        def restored(hint: str, value: Any) -> Any:
            if "array" not in hint or not isinstance(value, list):
                return value
            return list(map(np.asarray, value)) if hint.startswith("list[") else np.asarray(value)

        return cls(**{name: restored(hints.get(name, ""), value) for name, value in state.items()})

    def inner_components(self) -> list[Any]:
        """The components that it holds, such as a model's kernel. Their plugins are needed to load it."""
        return []

    @classmethod
    def from_saved(cls, state: dict[str, Any], find: Callable[[str, str], Any]) -> Self:
        """Load it. `find` gives the class of one of its `inner_components`, by kind and name."""
        return cls.from_json(state)

    def through_json(self) -> Self:
        """Give the object as it would be after saving and loading it."""
        classes = {(part.kind, part.name): type(part) for part in self.inner_components()}
        return self.from_saved(json.loads(json_line(self.to_json())), lambda kind, name: classes[kind, name])
