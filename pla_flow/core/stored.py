"""Small objects that are saved as JSON: the base of models and fitted transforms."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self, dataclass_transform, get_origin, get_type_hints

import numpy as np

from pla_flow.core.arrays import Matrix


@dataclass_transform(eq_default=False)
class Stored:
    """A subclass is a dataclass, and its fields are what is saved. Those typed as arrays come back as such."""

    kind: ClassVar[str]
    name: ClassVar[str] = ""

    def __init_subclass__(cls, name: str = "") -> None:
        cls.name = name
        dataclass(cls, eq=False, init="__init__" not in vars(cls))

    def to_json(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]
        return {name: value.tolist() if hasattr(value, "tolist") else value for name, value in values.items()}

    @classmethod
    def from_json(cls, state: dict[str, Any]) -> Self:
        arrays = {name for name, hint in get_type_hints(cls).items() if (get_origin(hint) or hint) is np.ndarray}
        return cls(**{name: np.asarray(value) if name in arrays else value for name, value in state.items()})


class FittedTransform(Stored):
    """What a transform learned from the training rows."""

    kind: ClassVar[str] = "fitted transform"

    def apply(self, X: Matrix) -> Matrix:
        """Give the transformed rows, leaving `X` as it is."""
        raise NotImplementedError(f"{type(self).__name__} needs a method apply(self, X)")

    def names(self, feature_names: Sequence[str]) -> Sequence[str]:
        """Name the columns that `apply` gives. Override it if they are not the ones that it takes."""
        return feature_names
