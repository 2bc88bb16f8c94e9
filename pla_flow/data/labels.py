"""Turns labels into indices of sorted class names, and class names back into the values that a model answers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from pla_flow.cells.spelling import is_number, label_text
from pla_flow.data.arrays import Array, distinct
from pla_flow.data.rows import LabelType, RowInfo
from pla_flow.errors import DataError
from pla_flow.text.names import in_order

_NOT_LABELS = ("None", "nan", "<NA>", "NaT", "inf", "-inf")


@dataclass(frozen=True)
class Labels:
    """Each row's index among the class names. With two classes, index 1 is the positive one."""

    indices: Array
    classes: tuple[str, ...]

    @classmethod
    def of(cls, y: Array, class_names: Sequence[str], info: RowInfo) -> Labels:
        """Spell the labels one way, and sort them. With `class_names`, `y` holds indices into those."""
        if len(y) != info.count:
            raise DataError(f"{info.source.name} has no labels, so nothing can be trained or tested on it")
        if class_names:
            values, codes = list(class_names), y
            if codes.dtype.kind not in "iu" or codes.min() < 0 or codes.max() >= len(values):
                raise DataError(f"{info.source.name}: with class_names, y must hold indices into them, from 0")
        else:
            found, codes = distinct(y)
            values = list(found)
        names = [label_text(value) for value in values]
        for code, (value, name) in enumerate(zip(values, names, strict=True)):
            if not name or (not isinstance(value, str) and name in _NOT_LABELS):
                place = info.place(int((codes == code).argmax()))
                raise DataError(f"{place}: the label is missing (NaN) or infinite. Fill it in or remove the row.")
        ordered = in_order(set(names))
        place_of = {name: place for place, name in enumerate(ordered)}
        indices = codes if names == ordered else np.array([place_of[name] for name in names])[codes]
        return cls(indices.astype(np.int64, copy=False), tuple(ordered))


def class_values(names: Sequence[str], label_type: LabelType | None = None) -> list[Any]:
    """Turn class names into the values that a model answers.

    With no type, they become numbers if every name is a number in its usual spelling. So `7` does, but `007` does not.
    """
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
