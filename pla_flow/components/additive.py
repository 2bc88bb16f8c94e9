"""A model whose score is a sum of effects: one for each column, and one for each of a few pairs of columns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, ClassVar, Self

import numpy as np

from pla_flow.components.knots import Knots
from pla_flow.components.model import Model
from pla_flow.data.arrays import Array, Matrix, map_blocks
from pla_flow.data.feature_columns import FeatureColumn, column_cells
from pla_flow.data.features import Features, features_of
from pla_flow.errors import DataError

_ROW_COST = 4  # so that a block has about 16,000 rows


@dataclass(frozen=True, eq=False)
class Axis:
    """Where a column's cells lie in a table of effects.

    The table has an entry for each of the `knots`, then one for each of the `levels`, and a last one for a missing
    number or any other category. A number between two knots lies between their entries.
    """

    column: FeatureColumn
    knots: Array  # ascending. Only a number column has them
    levels: Array  # special numbers, or indices of a category's values

    @property
    def size(self) -> int:
        return len(self.knots) + len(self.levels) + 1

    def positions(self, cells: Array) -> Array:
        """Give each cell's entry. The position 2.25 is a quarter of the way from entry 2 to entry 3."""
        if self.column.kind == "category":
            return self._category_entries.take(cells)
        positions = self._knots.positions(cells)
        for entry, level in enumerate(self.levels.tolist(), len(self.knots)):
            positions[cells == level] = entry
        positions[np.isnan(cells)] = self.size - 1
        return np.asarray(positions)

    def neighbours(self, positions: Array) -> list[tuple[Array, Any]]:
        """Give the entries on each side of the positions, each with its share."""
        lower = positions.astype(np.intp)
        if self.column.kind == "category":
            return [(lower, 1.0)]
        beyond = positions - lower
        return [(lower, 1 - beyond), (np.minimum(lower + 1, self.size - 1), beyond)]

    @cached_property
    def _knots(self) -> Knots:
        return Knots(self.knots)

    @cached_property
    def _category_entries(self) -> Array:
        entries = np.full(self.column.size + 1, self.size - 1)
        entries[self.levels] = np.arange(len(self.levels))
        return entries


@dataclass(frozen=True, eq=False)
class Effect:
    """What one column, or a pair, adds to the score. For a text, `values` has the weight of each word."""

    axes: tuple[Axis, ...]
    values: Array  # a dimension for each axis, and a last one for the scores: one, or one for each class
    errors: Array | None = None  # the standard error of each value

    def at(self, *positions: Array) -> Array:
        """Give a row of scores for each row, from its position on each axis."""
        table = self.values.reshape(-1, self.values.shape[-1])
        total: Any = None
        for corner in product(*(axis.neighbours(own) for axis, own in zip(self.axes, positions, strict=True))):
            entries, share = corner[0]
            if len(corner) == 2:
                entries, share = entries * self.axes[1].size + corner[1][0], share * corner[1][1]
            # It is added as a step from the first corner, so that a level part of a curve is exactly level.
            if total is None:
                first = table.take(entries, axis=0)
                total = first.copy()
            else:
                total += (table.take(entries, axis=0) - first) * share[:, None]
        return np.asarray(total)


class AdditiveModel(Model, name="additive"):
    """A constant plus its effects. With one score for each class, the highest wins."""

    takes_gaps: ClassVar[bool] = True

    width: int  # how many features a row has
    bias: Array  # one number for each score
    effects: list[Effect]

    def decision_function(self, X: Matrix) -> Array:
        return self.score_features(features_of(X))

    def score_features(self, features: Features) -> Array:
        if features.shape[1] != self.width:
            raise DataError(f"the model takes rows of {self.width} features, not {features.shape[1]}")
        scores = np.zeros((features.shape[0], len(self.bias)))

        def add_block(rows: slice) -> None:
            for part in self._parts(features.take(rows)):
                scores[rows] += part

        map_blocks(add_block, len(scores), _ROW_COST)
        scores += self.bias
        return scores[:, 0] if len(self.bias) == 1 else scores

    def _parts(self, features: Features) -> Iterator[Array]:
        columns = list({axis.column: None for effect in self.effects for axis in effect.axes})
        cells = dict(zip(columns, column_cells(features, columns), strict=True))
        for effect in self.effects:
            if (column := effect.axes[0].column).kind == "words":
                yield cells[column] @ effect.values
            else:
                yield effect.at(*(axis.positions(cells[axis.column]) for axis in effect.axes))

    def to_json(self) -> dict[str, Any]:
        effects = [
            {
                "axes": [
                    {"column": axis.column._asdict(), "knots": axis.knots.tolist(), "levels": axis.levels.tolist()}
                    for axis in effect.axes
                ],
                "values": effect.values.tolist(),
                "errors": None if effect.errors is None else effect.errors.tolist(),
            }
            for effect in self.effects
        ]
        return {"width": self.width, "bias": self.bias.tolist(), "effects": effects}

    @classmethod
    def from_json(cls, state: dict[str, Any]) -> Self:
        def axis_of(axis: dict[str, Any]) -> Axis:
            column = FeatureColumn(**axis["column"])
            levels = np.array(axis["levels"], float if column.kind == "number" else np.intp)
            return Axis(column, np.array(axis["knots"], float), levels)

        effects = [
            Effect(tuple(map(axis_of, one["axes"])), np.array(one["values"]), one["errors"] and np.array(one["errors"]))
            for one in state["effects"]
        ]
        return cls(state["width"], np.array(state["bias"]), effects)
