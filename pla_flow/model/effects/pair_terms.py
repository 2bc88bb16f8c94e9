"""The term for a pair of columns: a table of effects, with an axis for each column."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from pla_flow.components.additive import Axis, Effect
from pla_flow.data.arrays import Array
from pla_flow.data.feature_columns import FeatureColumn
from pla_flow.data.origin import Cells, Origin
from pla_flow.data.ranges import ColumnRange
from pla_flow.data.table import CategoryColumn
from pla_flow.model.effects.terms import RowEffects, Term, band, cell_reasons, effect_text, training_cells, value_name
from pla_flow.text.names import MISSING_NAME


@dataclass(frozen=True, eq=False)
class PairAxis(Axis):
    """One side of a pair's table, in the user's own units. For a number, `levels` are its special values."""

    origin: Origin
    entries: Mapping[str, int]  # of a category's values. Rare values may share one, and any other has the last
    shares: Array  # of the training rows at each entry

    @classmethod
    def of_number(cls, origin: Origin, knots: Array, special: Array, known: ColumnRange | None) -> Self:
        axis = Axis(FeatureColumn(origin.name, "number", 0), knots, special)
        cells, weights = training_cells(known)
        sides = axis.neighbours(axis.positions(cells))
        shares = np.sum([np.bincount(entries, share * weights, axis.size) for entries, share in sides], axis=0)
        return cls(axis.column, knots, special, origin, {}, shares)

    @classmethod
    def of_category(cls, origin: Origin, entries: Mapping[str, int], size: int, shares: Mapping[str, float]) -> Self:
        shares = shares or dict.fromkeys(entries, 1)
        totals = np.bincount([entries.get(value, size - 1) for value in shares], list(shares.values()), size)
        column = FeatureColumn(origin.name, "category", 0, size - 1)
        return cls(column, np.zeros(0), np.arange(size - 1), origin, entries, totals / totals.sum())

    @property
    def name(self) -> str:
        return self.origin.name

    @property
    def is_number(self) -> bool:
        return self.column.kind == "number"

    @cached_property
    def labels(self) -> list[str]:
        """A name for each entry."""
        if self.is_number:
            return [*(f"{value:,.6g}" for value in (*self.knots, *self.levels)), MISSING_NAME]
        labels = dict[int, str]()
        for value, entry in self.entries.items():
            labels[entry] = "(rare)" if entry in labels else value or MISSING_NAME
        return [labels.get(entry, "(other)") for entry in range(self.size)]

    def positions_of(self, cells: Cells) -> Array:
        """`cells` are what `origin.cells` gives."""
        if not isinstance(cells, CategoryColumn):
            return self.positions(np.asarray(cells))
        last = self.size - 1
        return np.asarray(np.array([*(self.entries.get(value, last) for value in cells.values), last])[cells.codes])


@dataclass(frozen=True)
class PairTerm(Term):
    """What two columns add together, on top of what each adds alone. Between knots, the table is interpolated."""

    axes: tuple[PairAxis, PairAxis]
    table: Array  # a row for each entry of the first axis, and a column for each entry of the second
    margins: Array | None = None  # each effect's 95% band reaches this far to both sides

    @property
    def column(self) -> str:
        return " and ".join(axis.name for axis in self.axes)

    @property
    def origins(self) -> tuple[Origin, ...]:
        return tuple(axis.origin for axis in self.axes)

    @cached_property
    def mean(self) -> float:
        """It is 0, because an additive model has already subtracted the mean from each table."""
        return 0.0

    @cached_property
    def shares(self) -> Array:
        """The share of the training rows at each place of the table, if the two columns are independent."""
        return np.outer(*(axis.shares for axis in self.axes))

    def at(self, first: Array, second: Array) -> Array:
        """Give the effects at these positions on the two axes."""
        return Effect(self.axes, self.table[..., None]).at(first, second)[:, 0]

    def on_rows(self, columns: Mapping[str, Cells]) -> RowEffects:
        cells = [(axis, axis.origin.cells(columns)) for axis in self.axes]
        first, second = (cell_reasons(axis.name, own) for axis, own in cells)
        effects = self.at(*(axis.positions_of(own) for axis, own in cells))
        return RowEffects(effects, lambda row: f"{first(row)} and {second(row)}")

    def in_training(self) -> tuple[Array, Array]:
        return self.table.ravel(), self.shares.ravel()

    def as_json(self) -> dict[str, Any]:
        axes = [
            {"column": axis.name, "entries": axis.labels}
            | ({"knots": axis.knots.tolist(), "special": axis.levels.tolist()} if axis.is_number else {})
            for axis in self.axes
        ]
        return {"kind": "pair", "axes": axes, "effects": self.table.tolist()} | band(self.table, self.margins, "bands")

    def description(self) -> str:
        margins = {place: None if self.margins is None else self.margins[place] for place in self._extremes()}
        parts = (f"{effect_text(self.table[at], margin)} at {self._place_name(at)}" for at, margin in margins.items())
        return f"together: {', '.join(parts)}"

    def summary(self) -> str:
        highest, lowest = map(self._place_name, self._extremes())
        return f"highest at {highest}, lowest at {lowest}"

    def _extremes(self) -> list[tuple[int, int]]:
        """Give the places that raise and lower the score most. A place with more rows counts more."""
        importances = self.table * np.sqrt(self.shares)
        return [divmod(int(at), self.table.shape[1]) for at in (importances.argmax(), importances.argmin())]

    def _place_name(self, place: tuple[int, int]) -> str:
        return " and ".join(value_name(axis.labels[at]) for axis, at in zip(self.axes, place, strict=True))
