"""The columns of the training data, which test rows and new rows must match."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pla_flow.core.arrays import Array, dense, require_memory
from pla_flow.core.dataset import Dataset
from pla_flow.core.errors import DataError
from pla_flow.core.model import Model
from pla_flow.core.names import in_order, label_text, listing, match_names

MISSING = ""  # the category of a missing text cell


@dataclass(frozen=True)
class Layout:
    features: Sequence[str]
    categories: Mapping[str, Sequence[str]] = field(default_factory=dict)  # of each text feature
    label: str | None = None
    columns: Sequence[str] = ()  # every column of the training table, used or not
    named: bool = False  # whether the training file named its columns
    memory: Mapping[str, Any] = field(default_factory=dict)  # what its loader noted for reading later files
    boundary: Model | None = None  # a generator's true boundary; not saved

    @classmethod
    def of(cls, data: Dataset) -> "Layout":
        """Learn the columns, and the categories that these rows really have."""
        categories = {}
        for name, values in data.categories.items():
            codes = np.unique(data.X[:, data.feature_names.index(name)])
            categories[name] = in_order(MISSING if np.isnan(code) else values[int(code)] for code in codes)
        source = data.source
        return cls(
            data.feature_names, categories, source.label, source.columns, source.named, source.memory, data.boundary
        )

    def find(self, columns: Sequence[str]) -> list[int | None]:
        """Give the position among `columns` of each feature."""
        return match_names(self.features, columns, columns=True)

    def locate(self, columns: Sequence[str], source: str) -> list[int]:
        """Give the position among `columns` of each feature, or an error that names the missing ones."""
        found = self.find(columns)
        if absent := [name for name, position in zip(self.features, found, strict=True) if position is None]:
            raise DataError(
                f"{source} lacks columns that the model was trained on: {listing(absent)}. "
                f"Its columns are {listing(columns)}. Add or rename them."
            )
        return [position for position in found if position is not None]

    def unseen(self, data: Dataset) -> dict[str, list[str]]:
        """Give each text feature's values that training did not have."""
        found = {
            name: [value for value, at in zip(values, match_names(values, known), strict=True) if at is None]
            for name, known in self.categories.items()
            if (values := data.categories.get(name))
        }
        return {name: values for name, values in found.items() if values}

    def encode(self, data: Dataset) -> Dataset:
        """Put the features in training order and one-hot code the text. An unseen category is all zeros."""
        if not self.categories and not data.categories and tuple(self.features) == data.feature_names:
            return data
        positions = self.locate(data.feature_names, data.source.name)
        if not self.categories and not data.categories:
            return data.replace(X=data.X[:, positions], feature_names=tuple(self.features))
        groups = [
            [f"{name}={value or '(missing)'}" for value in self.categories[name]] if name in self.categories else [name]
            for name in self.features
        ]
        names = tuple(name for group in groups for name in group)
        require_memory(8 * len(data) * len(names), f"one-hot coding {listing(self.categories)}")
        raw, X, start = dense(data.X), np.zeros((len(data), len(names))), 0
        for name, position, group in zip(self.features, positions, groups, strict=True):
            values = data.categories.get(data.feature_names[position])
            if name in self.categories:
                places = _places(raw[:, position], values, self.categories[name])
                known = np.flatnonzero(places >= 0)
                X[known, start + places[known]] = 1
            elif values is None:
                X[:, start] = raw[:, position]
            else:
                raise DataError(f"{data.source.name}: column {name!r} holds text, but numbers in training")
            start += len(group)
        return data.replace(X=X, feature_names=names, categories={})


def _places(codes: Array, values: Sequence[str] | None, known: Sequence[str]) -> Array:
    """Give each cell's place among the known categories, or -1."""
    present = ~np.isnan(codes)
    if values is None:
        numbers = np.unique(codes[present])
        values, codes = [label_text(number) for number in numbers], np.searchsorted(numbers, codes)
    places = np.array([-1 if at is None else at for at in match_names([*values, MISSING], known)])
    return np.asarray(places[np.where(present, codes, len(values)).astype(np.intp)])
