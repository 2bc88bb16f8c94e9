"""Divides a column's values into a few groups, each of which is one line of a scorecard.

A scale first cuts the values into many small cells. Neighbouring cells are then joined so that the squared error,
weighted by the training rows, is least (Fisher's method of 1958, by dynamic programming).
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pla_flow import Array, CategoryColumn, dense
from pla_flow.toolkit import CategoryTerm, NumberTerm, Origin, WordsTerm, text_of

_RARE_SHARE = 0.0005  # the weight of a knot or a special value that is too rare to be one of the stored quantiles
_COST_OF_A_DIGIT = 0.15  # a limit with one more digit must lower the error of the ranges beside it by this share
_FINE_QUANTILES = 160
_MOST_CATEGORIES = 200  # the others count as "any other value"


class Scale(ABC):
    """The first `joinable` cells can be joined. Each later one, such as that of a gap, is a group by itself."""

    origin: Origin
    joinable: int
    shares: Array  # of the training rows in each cell
    examples: Any  # a value in each cell, as a column of a table
    effects: Array  # of the column alone, in each cell
    enclosing: dict[int, int]  # for the cell of a special value inside the curve's range: the cell around it

    @abstractmethod
    def cells_of(self, values: Any) -> Array:
        """Give each row's cell."""

    @abstractmethod
    def text(self, group: Array) -> str:
        """Say which values these cells hold. It starts with a word, so no spreadsheet sees a date or a formula."""

    @abstractmethod
    def _order(self, effects: Array) -> tuple[Array, Array]:
        """Give the joinable cells in the order in which they are neighbours, and the cost of a limit before each."""

    def groupings(self, effects: Array, most: int) -> Iterator[list[Array]]:
        """Give the best way to join the cells into 1, 2 and up to `most` groups. `effects` has a row for each cell."""
        if not self.joinable:
            yield []
            return
        order, limit_costs = self._order(effects)
        errors = _errors_of_runs(effects[order], self.shares[order])
        limit_costs = np.append(limit_costs, 0)
        costs = errors * (1 + limit_costs + limit_costs[:, None])
        least = costs[0]  # for the cells before each end
        starts: list[Array] = []  # of the last group before each end, for each number of groups
        for _ in range(min(most, len(order))):
            limits = [len(order)]
            for own in reversed(starts):
                limits.insert(0, int(own[limits[0]]))
            yield [order[start:end] for start, end in pairwise([0, *limits])]
            totals = least[:, None] + costs
            starts.append(totals.argmin(axis=0))
            least = totals.min(axis=0)


def _errors_of_runs(effects: Array, shares: Array) -> Array:
    """Give the squared error of joining the cells from each start (the row) to before each end (the column)."""

    def between(values: Array) -> Array:
        sums = np.append(0, np.cumsum(values))
        return np.asarray(sums - sums[:, None])

    effects = effects - np.average(effects, axis=0, weights=shares)
    weights = between(shares)
    squares = between(shares * np.square(effects).sum(axis=1))
    explained = sum(np.square(between(shares * column)) for column in effects.T)
    return np.where(weights > 0, np.maximum(squares - explained / np.maximum(weights, 1e-12), 0), np.inf)


class _Limit(NamedTuple):
    value: float
    digits: float  # how finely it is written: 0 for 300, 0.5 for 350, 1 for 360, if the step is 100


def _roundest(low: float, high: float, power: int) -> _Limit:
    """Give the roundest number above `low` and up to `high`. The steps that are tried start at 10 ** `power`."""
    lowest, highest = Decimal(repr(low)), Decimal(repr(high))
    for halves in range(40):
        step = Decimal(5 if halves % 2 else 1).scaleb(power - (halves + 1) // 2)
        first, last = math.floor(lowest / step) + 1, math.floor(highest / step)
        if first <= last and (value := float((first + last) // 2 * step)) > low:
            return _Limit(value, halves / 2)
    return _Limit(high, 20)


def _more_quantiles(quantiles: Array, ends: list[Any], special: list[float]) -> Array:
    """Give more quantiles between the stored ones. Near the lowest and highest values, rows are rarer."""
    is_special, times = np.isin(quantiles, special), max(1, _FINE_QUANTILES // len(quantiles))
    if not len(usual := quantiles[~is_special]):
        return quantiles
    places = (np.arange(times * len(usual)) + 0.5) / times - 0.5
    values = np.interp(places, np.arange(len(usual)), usual)
    for end, last, beyond in zip(ends, usual[[0, -1]], (-places, places - len(usual) + 1), strict=False):
        if end not in special:
            values += (end - last) * np.maximum(2 * beyond, 0) ** 4
    values = values.round() if (usual % 1 == 0).all() else values
    return np.append(values, np.repeat(quantiles[is_special], times))


def _number(value: float) -> str:
    return text_of(float(value) + 0.0)  # adding 0 turns -0 into 0


class NumberScale(Scale):
    """Its cells are ranges with round limits, then the special values, and then the gap if the model takes one."""

    def __init__(self, term: NumberTerm, least_gain: float) -> None:
        """A special value inside the curve's range gets a cell only if that lowers the error by `least_gain`."""
        curve, known, typical = term.curve, term.range, term.typical_values
        self.origin = term.origin
        gains = {
            value: max(np.mean(typical == value), _RARE_SHARE) * (effect - curve.on_lines(value)) ** 2
            for value, effect in curve.special.items()
            if curve.xs[0] < value < curve.xs[-1]
        }
        self.special = sorted(value for value in curve.special if gains.get(value, math.inf) >= least_gain)
        knots = curve.xs if len(curve.xs) > 1 else np.zeros(0)
        ends = [known.low, known.high] if known and known.low is not None else []
        rows = _more_quantiles(typical, ends, self.special)
        values = np.setdiff1d(np.concatenate([rows, knots, np.array(ends, float)]), self.special)
        values = values if len(values) else curve.xs
        self.joinable = len(values)
        power = math.floor(math.log10(np.abs(values).max() or 1))
        self.limits = [_roundest(low, high, power) for low, high in pairwise(values.tolist())]
        self.enclosing = {
            cell: sum(limit.value <= value for limit in self.limits)
            for cell, value in enumerate(self.special, self.joinable)
            if value in gains
        }

        filled = known.filled if known else 1.0
        others = np.array([*self.special, *([math.nan] if math.isfinite(curve.missing) else [])])
        self.examples = np.append(values, others)
        self.effects = np.append(curve.on_lines(values), curve(others))
        shares = np.maximum(filled * (self.examples[:, None] == rows).mean(axis=1), _RARE_SHARE)
        shares[np.isnan(self.examples)] = 1 - filled
        self.shares = shares / shares.sum()

    def cells_of(self, values: Any) -> Array:
        cells = np.searchsorted([limit.value for limit in self.limits], values, "right")
        for cell, value in enumerate(self.special, self.joinable):
            cells[values == value] = cell
        return np.where(np.isnan(values), len(self.shares) - 1, cells)

    def text(self, group: Array) -> str:
        if (first := group[0]) >= self.joinable:
            return "missing" if math.isnan(value := self.examples[first]) else f"exactly {_number(value)}"
        last = group[group < self.joinable][-1]
        low = self.limits[first - 1].value if first else -math.inf
        high = self.limits[last].value if last < len(self.limits) else math.inf
        sides = [f"{word} {_number(end)}" for word, end in (("at least", low), ("below", high)) if math.isfinite(end)]
        others = [value for cell, value in enumerate(self.special, self.joinable) if cell not in group]
        excepted = " or ".join(_number(value) for value in others if low <= value < high)
        return (" and ".join(sides) or "any number") + (f" but not {excepted}" if excepted else "")

    def _order(self, effects: Array) -> tuple[Array, Array]:
        return np.arange(self.joinable), _COST_OF_A_DIGIT * np.array([0, *(limit.digits for limit in self.limits)])


class CategoryScale(Scale):
    """Its cells are the known values, then the gap if training had one, and then any other value."""

    def __init__(self, term: CategoryTerm) -> None:
        self.origin, self.enclosing = term.origin, {}
        shares = dict(zip(term.effects, term.in_training()[1].tolist(), strict=True))
        ranked = sorted(filter(None, term.effects), key=lambda value: -shares[value] * term.effects[value] ** 2)
        listed = set(ranked[:_MOST_CATEGORIES])
        self.joinable = len(listed)
        self.values = [value for value in term.effects if value in listed] + [""] * ("" in term.effects)
        self.examples = CategoryColumn(term.column, np.append(np.arange(len(self.values)), -1), tuple(self.values))
        self.effects = np.array([*(term.effects[value] for value in self.values), 0.0])
        unlisted = sum(shares[value] for value in ranked[_MOST_CATEGORIES:])
        self.shares = np.array([*(max(shares[value], 1e-5) for value in self.values), unlisted])

    def cells_of(self, values: Any) -> Array:
        cells, other = {value: cell for cell, value in enumerate(self.values)}, len(self.values)
        # The code of an unseen value is -1, so it picks the last entry.
        return np.asarray(np.array([*(cells.get(value, other) for value in values.values), other])[values.codes])

    def text(self, group: Array) -> str:
        if group[0] < self.joinable:
            return "is " + " or ".join(repr(self.values[cell]) for cell in np.sort(group))
        if group[0] < len(self.values):
            return "missing"
        return "any other value" if "" in self.values else "missing or any other value"

    def _order(self, effects: Array) -> tuple[Array, Array]:
        """Sort them by their effect. In a pair they have several, so take the direction in which those vary most."""
        own, shares = effects[: self.joinable], self.shares[: self.joinable]
        own = own - np.average(own, axis=0, weights=shares)
        direction = np.linalg.svd(own * np.sqrt(shares)[:, None], full_matrices=False)[2][0]
        direction *= np.sign(direction[np.abs(direction).argmax()])
        return np.argsort(own @ direction, kind="stable"), np.zeros(self.joinable)


class ChoiceScale(Scale):
    """One choice of a list column. Its two cells are the rows without that choice, and those with it."""

    def __init__(self, term: WordsTerm, place: int) -> None:
        self.origin, self.enclosing, self.joinable = term.origin, {}, 0
        self.vocabulary, self.place = term.vocabulary, place
        share = term.vocabulary.counts[place] / term.vocabulary.rows
        self.shares, self.effects = np.array([1 - share, share]), np.array([0.0, term.weights[place]])

    def cells_of(self, values: Any) -> Array:
        return np.asarray(dense(self.vocabulary.features(values).matrix[:, [self.place]])[:, 0] > 0, np.intp)

    def text(self, group: Array) -> str:
        return f"{'has' if group[0] else 'lacks'} {self.vocabulary.terms[self.place]!r}"

    def _order(self, effects: Array) -> tuple[Array, Array]:
        return np.zeros(0, np.intp), np.zeros(0)
