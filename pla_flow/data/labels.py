"""Labels as indices into sorted class names."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pla_flow.cells.spelling import label_text
from pla_flow.data.arrays import Array, distinct
from pla_flow.data.rows import RowInfo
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
