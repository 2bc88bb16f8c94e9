"""Between class names, which are text, and the values in which a model answers."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from pla_flow.cells.spelling import is_number, label_text
from pla_flow.data.rows import LabelType


def class_values(names: Sequence[str], label_type: LabelType | None = None) -> list[Any]:
    """With no type, give numbers if they all are, and none would then lose its spelling."""
    if label_type == "bool" and {name.lower() for name in names} == {"false", "true"}:
        return [name.lower() == "true" for name in names]
    return list(names if label_type == "text" else _as_numbers(tuple(names)))


@lru_cache(16)
def _as_numbers(names: tuple[str, ...]) -> Sequence[Any]:
    if not all(map(is_number, names)):
        return names
    numbers = [int(name) if name.lstrip("-").isdigit() else float(name) for name in names]
    is_exact = tuple(map(label_text, numbers)) == names and all(abs(number) < 2**63 for number in numbers)
    return numbers if is_exact else names


def label_type_of(values: Sequence[Any]) -> LabelType | None:
    """Give what `class_values` needs to restore these values from their names."""
    if all(isinstance(value, bool | np.bool_) for value in values):
        return "bool"
    return "text" if all(isinstance(value, str) and is_number(value) for value in values) else None
