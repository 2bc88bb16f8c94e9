"""What every term of a scorecard can do, and the terms for a column of numbers and for a column of categories."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pla_flow.components.curve import Curve
from pla_flow.data.arrays import Array
from pla_flow.data.origin import Cells, Origin, cells_by_column
from pla_flow.data.ranges import ColumnRange
from pla_flow.data.table import CategoryColumn, Table
from pla_flow.text.names import MISSING_NAME

_MOST_POINTS = 5
_MOST_SPECIAL_SHOWN = 3


class RowEffects(NamedTuple):
    effects: Array
    reason: Callable[[int], str]  # says what one row has, as in "age = 52"


class Levels(NamedTuple):
    """A term's categories or words, for a bar chart."""

    names: Sequence[str]
    effects: Array
    importances: Array
    in_order: bool = False  # whether they have an order of their own, as weekdays do
    margins: Array | None = None  # each effect's 95% band reaches this far to both sides


@dataclass(frozen=True)
class Term(ABC):
    """One part of a score's sum. Its descriptions subtract the mean effect in training from each effect."""

    origin: Origin

    @property
    def column(self) -> str:
        """Its name, such as "age" or "weekday of booked_at"."""
        return self.origin.name

    @property
    def columns(self) -> tuple[str, ...]:
        """The user's columns that it reads."""
        return self.origin.columns

    @property
    def origins(self) -> tuple[Origin, ...]:
        """Where its values come from. A pair has two."""
        return (self.origin,)

    @cached_property
    def mean(self) -> float:
        effects, shares = self.in_training()
        return float((effects * shares).sum())

    @cached_property
    def spread(self) -> float:
        """The standard deviation of its effect over the training rows."""
        effects, shares = self.in_training()
        return float(np.sqrt((np.square(effects - self.mean) * shares).sum()))

    def effect(self, table: Table) -> Array:
        """Give what it adds to each row's score. `table` comes from `Schema.align`."""
        return self.on_rows(cells_by_column(table)).effects

    @abstractmethod
    def on_rows(self, columns: Mapping[str, Cells]) -> RowEffects:
        """Give each row's effect and reason, from a table's `cells_by_column`."""

    @abstractmethod
    def in_training(self) -> tuple[Array, Array]:
        """Give effects that the training rows had, and the share of the rows with each."""

    @abstractmethod
    def as_json(self) -> dict[str, Any]:
        """Describe it in full, for `explain --json`."""

    @abstractmethod
    def description(self) -> str:
        """Describe it in one line, for the table of `explain`."""

    @abstractmethod
    def summary(self) -> str:
        """Say in a few words where it raises the score, for the report."""

    def details(self, class_name: str) -> Iterator[str]:
        """Give the lines that `explain` prints below its table."""
        yield from ()

    def levels(self) -> Levels:
        raise TypeError(f"{self.column} has no categories or words")


def effect_text(effect: float, margin: float | None) -> str:
    return f"{effect:+z.2f}" if margin is None else f"{effect:+z.2f}±{margin:.2f}"


def band(effects: Any, margins: Any, key: str = "band") -> dict[str, Any]:
    """Give the low and the high end of each effect's 95% band, for JSON. Give nothing if there are no margins."""
    return {} if margins is None else {key: np.stack([effects - margins, effects + margins], axis=-1).tolist()}


def _outline(xs: Array, ys: Array) -> list[int]:
    """Choose a few points that show a curve's shape: its ends, and then those furthest from the lines so far."""
    if len(xs) <= _MOST_POINTS:
        return list(range(len(xs)))
    chosen = [0, len(xs) - 1]
    while len(chosen) < _MOST_POINTS:
        distances = np.abs(ys - np.interp(xs, xs[chosen], ys[chosen]))
        if distances.max() <= 0.05 * np.ptp(ys):
            break
        chosen = sorted([*chosen, int(distances.argmax())])
    return chosen


def cell_reasons(name: str, cells: Cells) -> Callable[[int], str]:
    """Give a function that says what one row has in a column of numbers or categories."""
    if isinstance(cells, CategoryColumn):
        codes = cells.codes.tolist()
        reasons = [f"{name} = {value}" if value else f"{name} is missing" for value in cells.values]
        reasons.append(f"{name} is unseen")  # for the code -1
        return lambda row: reasons[codes[row]]
    numbers = np.asarray(cells)
    return lambda row: f"{name} is missing" if math.isnan(value := numbers.item(row)) else f"{name} = {value:.12g}"


def training_cells(known: ColumnRange | None) -> tuple[Array, Array]:
    """Give typical numbers of a column and then a gap, and the share of the training rows that each stands for."""
    values = known.typical if known and known.typical else [0, 1]
    filled = known.filled if known else 1
    return np.append(values, np.nan), np.append(np.full(len(values), filled / len(values)), 1 - filled)


@dataclass(frozen=True)
class NumberTerm(Term):
    curve: Curve
    range: ColumnRange | None  # None for sparse data and models of format 1, whose numbers are taken to be 0 or 1
    margin: Curve | None = None  # the curve's 95% band reaches this far to both sides

    @property
    def typical_values(self) -> Array:
        return training_cells(self.range)[0][:-1]

    @property
    def gap_effect(self) -> float | None:
        """The effect of a missing cell, counted from the mean, if training had such cells."""
        had_gaps = self.range and self.range.filled < 1 and math.isfinite(self.curve.missing)
        return self.curve.missing - self.mean if had_gaps else None

    def on_rows(self, columns: Mapping[str, Cells]) -> RowEffects:
        cells = self.origin.cells(columns)
        return RowEffects(self.curve(cells), cell_reasons(self.column, cells))

    def in_training(self) -> tuple[Array, Array]:
        cells, shares = training_cells(self.range)
        return np.nan_to_num(self.curve(cells)), shares

    def as_json(self) -> dict[str, Any]:
        missing = None if math.isnan(self.curve.missing) else self.curve.missing - self.mean
        points = self._points()
        xs, effects = np.array(points).T
        found: dict[str, Any] = {"kind": "number", "per_unit": self._per_unit(), "points": points, "missing": missing}
        if margin := self.margin:
            found |= band(effects, margin.on_lines(xs), "bands")
            found |= band(missing, None if self.gap_effect is None else margin.missing, "missing_band")
        if self.curve.special:
            found["special"] = [
                {"value": code, "effect": effect - self.mean, **band(effect - self.mean, self._margin_at(code))}
                for code, effect in self.curve.special.items()
            ]
        return found

    def description(self) -> str:
        xs, effects = np.array(self._points()).T
        points = [
            f"{effect_text(effects[at], self._margin_at(xs[at]))} at {xs[at]:,.6g}" for at in _outline(xs, effects)
        ]
        text = ", ".join([*points, *self._exceptions()])
        return f"{slope:+.4g} for each unit: {text}" if (slope := self._per_unit()) is not None else text

    def summary(self) -> str:
        xs = self.typical_values
        xs = xs[~np.isin(xs, list(self.curve.special))]
        if len(self.curve.xs) == 1 or not len(xs):
            slope = self._per_unit()
            shape = [] if slope is None else [f"{slope:+.4g} for each unit"]
        else:
            effects = self.curve(xs)
            shape = [f"highest at {xs[effects.argmax()]:,.6g}, lowest at {xs[effects.argmin()]:,.6g}"]
        return ", ".join([*shape, *self._exceptions(bands=False)])

    def _exceptions(self, *, bands: bool = True) -> Iterator[str]:
        """Describe the special values with the largest effects, and a gap."""
        special = {code: effect - self.mean for code, effect in self.curve.special.items()}
        for code in sorted(special, key=lambda code: -abs(special[code]))[:_MOST_SPECIAL_SHOWN]:
            yield f"{effect_text(special[code], self._margin_at(code) if bands else None)} if exactly {code:,.6g}"
        if self.gap_effect is not None:
            yield f"{effect_text(self.gap_effect, self._margin_at(math.nan) if bands else None)} if missing"

    def _margin_at(self, x: float) -> float | None:
        return float(self.margin(x)) if self.margin else None

    def _points(self) -> list[list[float]]:
        """Give the curve's knots or, for a straight line, the two ends of the training range."""
        xs = self.curve.xs
        if len(xs) == 1 and not self.margin:
            ends = [self.range.low, self.range.high] if self.range and self.range.low is not None else [0, 1]
            xs = np.unique(np.array(ends, float))
        return list(np.column_stack([xs, self.curve.on_lines(xs) - self.mean]).tolist())

    def _per_unit(self) -> float | None:
        """Give its slope if it is one straight line. An additive model's curve with a single knot has no slope."""
        xs = self.curve.xs
        if len(xs) == 1 and self.margin:
            return None
        slopes = np.diff(self.curve.on_lines(xs)) / np.diff(xs) if len(xs) > 1 else [self.curve.slope]
        return float(slopes[0]) if len(slopes) == 1 else None


@dataclass(frozen=True)
class CategoryTerm(Term):
    effects: dict[str, float]  # "" is a missing cell. A value that training never saw has no effect
    shares: dict[str, float]  # of the training rows
    margins: dict[str, float] | None = None  # each effect's 95% band reaches this far to both sides

    def on_rows(self, columns: Mapping[str, Cells]) -> RowEffects:
        cells = self.origin.cells(columns)
        assert isinstance(cells, CategoryColumn)
        # The code of an unseen value is -1, so it picks the last entry.
        effects = np.array([*(self.effects.get(value, 0.0) for value in cells.values), 0.0])
        return RowEffects(effects[cells.codes], cell_reasons(self.column, cells))

    def in_training(self) -> tuple[Array, Array]:
        shares = np.array([self.shares.get(value, 0) for value in self.effects]) + 1e-12
        return np.array(list(self.effects.values())), shares / shares.sum()

    def as_json(self) -> dict[str, Any]:
        values = [
            {"value": value or None, "effect": self.effects[value] - self.mean, "share": self.shares.get(value)}
            | band(self.effects[value] - self.mean, self._margin_of(value))
            for value in (self.effects if self._in_calendar_order else self._highest_first())
        ]
        return {"kind": "category", "values": values, "unseen": -self.mean}

    def description(self) -> str:
        usual = self._highest_first(least_share=0.01)
        shown = usual if len(usual) <= 4 else [*usual[:2], *usual[-2:]]
        if "" not in shown and max(self.effects, key=lambda value: abs(self.effects[value] - self.mean)) == "":
            shown.append("")  # a rare gap with the largest effect
        text = self._listing([value for value in self.effects if value in shown] if self._in_calendar_order else shown)
        return f"{text} ({len(self.effects):,} values)" if len(shown) < len(self.effects) else text

    def summary(self) -> str:
        usual = self._highest_first(least_share=0.02)
        return f"highest for {value_name(usual[0])}, lowest for {value_name(usual[-1])}"

    def details(self, class_name: str) -> Iterator[str]:
        if self._in_calendar_order:
            yield f"By {self.column}: {self._listing(list(self.effects))}"

    def levels(self) -> Levels:
        effects, shares = self.in_training()
        effects = effects - self.mean
        names = [value or MISSING_NAME for value in self.effects]
        margins = np.array([self.margins[value] for value in self.effects]) if self.margins else None
        return Levels(names, effects, np.abs(effects) * np.sqrt(shares), self._in_calendar_order, margins)

    @property
    def _in_calendar_order(self) -> bool:
        return bool(self.origin.part)

    def _highest_first(self, least_share: float = 0) -> list[str]:
        """Leave out the rare values, unless all are rare."""
        usual = [value for value in self.effects if self.shares.get(value, 1) >= least_share]
        return sorted(usual or self.effects, key=lambda value: -self.effects[value])

    def _listing(self, values: list[str]) -> str:
        colon = ":" if self._in_calendar_order else ""  # hours and days are numbers, like the effects
        texts = {value: effect_text(self.effects[value] - self.mean, self._margin_of(value)) for value in values}
        return ", ".join(f"{value_name(value)}{colon} {text}" for value, text in texts.items())

    def _margin_of(self, value: str) -> float | None:
        return self.margins[value] if self.margins else None


def value_name(value: str) -> str:
    return value[:24] or MISSING_NAME
