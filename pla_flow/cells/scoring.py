"""Scores one row, as a bias plus the effect of each cell. `Predictor` and the Python export both use it."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, NamedTuple

from pla_flow.cells.dates import calendar_part
from pla_flow.cells.spec import ColumnSpec
from pla_flow.cells.spelling import char_ngrams_of, match_names

Row = Mapping[Any, Any]  # the cells, by the names of their columns
Values = dict[str, Any]  # what `ColumnSpec.read` gives for each column
Effect = Sequence[float]  # one number for two classes, or one for each class

# Two ways to add up a score differ by far less than this share of the numbers that they add.
_ROUNDING = 1e-12


class RowReader:
    def __init__(self, specs: Mapping[str, ColumnSpec]) -> None:
        self.specs = dict(specs)

    def read(self, row: Row) -> Values:
        """Raise KeyError if the row lacks a column, and ValueError if a cell cannot be read."""
        if not self.specs.keys() <= row.keys():
            row = self._renamed(row)
        values = {}
        for column, spec in self.specs.items():
            try:
                values[column] = spec.read(row[column])
            except ValueError as error:
                raise ValueError(f"column {column!r}: {error}") from None
        return values

    def _renamed(self, row: Row) -> Row:
        names = list(row.keys())
        renamed = {}
        for column, at in zip(self.specs, match_names(self.specs, list(map(str, names)), columns=True), strict=True):
            if at is None:
                raise KeyError(f"the row lacks the column {column!r}. For a missing cell, give None.")
            renamed[column] = row[names[at]]
        return renamed


@dataclass
class Polyline:
    """Straight lines through the points, level beyond their ends, plus `slope` times the distance from the first."""

    xs: list[float]
    ys: list[float]
    slope: float
    missing: float  # its value for a missing cell; NaN if it has none
    special: list[list[float]]  # codes such as -9, each with its own value

    def at(self, x: float) -> float:
        if x != x:
            return self.missing
        for code, y in self.special:
            if x == code:
                return y
        xs, ys = self.xs, self.ys
        right = bisect_right(xs, x)
        y = ys[right - 1 if right else 0]
        if 0 < right < len(xs):
            y += (ys[right] - y) * (x - xs[right - 1]) / (xs[right] - xs[right - 1])
        return y + self.slope * (x - xs[0])

    def size(self) -> float:
        """Give the size of the largest numbers that its points were computed from. That limits the rounding error."""
        xs, ys = self.xs, self.ys
        steepest = max((abs(ys[at] - ys[at - 1]) / (xs[at] - xs[at - 1]) for at in range(1, len(xs))), default=0)
        return max(map(abs, ys)) + (steepest + abs(self.slope)) * max(map(abs, xs))


def _number(values: Values, columns: list[str]) -> float:
    """Give a column's number, or the days from one date column to another."""
    x: float = values[columns[0]]
    return x if len(columns) == 1 else (values[columns[1]] - x) / 86_400


def _category(values: Values, column: str, part: str) -> str:
    """Give a column's category, or a calendar `part` of its date."""
    value = values[column]
    if part:
        return "" if math.isnan(value) else calendar_part(value, part)
    return str(value)


class NumberEffects:
    """The effects of a number column, or of the days from one date column to another."""

    def __init__(self, columns: list[str], curves: list[dict[str, Any]]) -> None:
        self.columns = columns
        self.curves = [Polyline(**curve) for curve in curves]

    def of(self, values: Values) -> list[Effect]:
        x = _number(values, self.columns)
        if x != x and math.isnan(self.curves[0].missing):
            names = " or ".join(map(repr, self.columns))
            raise ValueError(f"column {names} is missing, and the model was trained with no `impute`")
        return [[curve.at(x) for curve in self.curves]]


@dataclass
class CategoryEffects:
    """The effects of a category column, or of a calendar `part` of a date. An unseen value has no effect."""

    column: str
    part: str
    effects: dict[str, Effect]

    def of(self, values: Values) -> list[Effect]:
        value = _category(values, self.column, self.part)
        return [self.effects[value]] if value in self.effects else []


@dataclass
class WordEffects:
    """The effects of the words, phrases and character n-grams of a text, or of the choices in a list."""

    column: str
    ngrams: int
    char_ngrams: int
    value: str  # presence, count or tfidf
    weights: dict[str, Effect]
    idf: dict[str, float]

    def of(self, values: Values) -> list[Effect]:
        words = values[self.column]
        lengths = range(1, self.ngrams + 1)
        phrases = ("_".join(words[at : at + length]) for length in lengths for at in range(len(words) - length + 1))
        parts = (part for word in words for part in char_ngrams_of(word, self.char_ngrams)) if self.char_ngrams else ()
        known = sorted(term for term in (*phrases, *parts) if term in self.weights)
        amounts: dict[str, float] = dict.fromkeys(known, 1) if self.value == "presence" else dict(Counter(known))
        if self.value == "tfidf":
            norm = math.hypot(*(count * self.idf[phrase] for phrase, count in amounts.items()))
            amounts = {phrase: count * self.idf[phrase] / norm for phrase, count in amounts.items()}
        return [[amount * weight for weight in self.weights[phrase]] for phrase, amount in amounts.items()]


@dataclass
class TableAxis:
    """One side of a pair's table.

    For a number, its entries are the `knots` and the `special` values. For a category, they are the `entries`.
    Any other cell has the entry `last`.
    """

    columns: list[str]
    part: str
    knots: list[float]
    special: list[float]
    entries: dict[str, int]
    last: int

    def shares(self, values: Values) -> list[tuple[int, float]]:
        """Give the one or two entries that a row lies at, each with its share."""
        knots = self.knots
        if not knots:
            return [(self.entries.get(_category(values, self.columns[0], self.part), self.last), 1.0)]
        x = _number(values, self.columns)
        if x != x:
            return [(self.last, 1.0)]
        if x in self.special:
            return [(len(knots) + self.special.index(x), 1.0)]
        right = bisect_right(knots, x)
        if not 0 < right < len(knots):
            return [(max(right - 1, 0), 1.0)]
        beyond = (x - knots[right - 1]) / (knots[right] - knots[right - 1])
        return [(right - 1, 1 - beyond), (right, beyond)]


class PairEffects:
    """The effects of two columns together."""

    def __init__(self, axes: list[dict[str, Any]], table: list[list[Effect]]) -> None:
        self.axes = [TableAxis(**axis) for axis in axes]
        self.table = table

    def of(self, values: Values) -> list[Effect]:
        rows, columns = (axis.shares(values) for axis in self.axes)
        return [
            [row_share * column_share * effect for effect in self.table[row][column]]
            for row, row_share in rows
            for column, column_share in columns
        ]


_EFFECTS = {"number": NumberEffects, "category": CategoryEffects, "words": WordEffects, "pair": PairEffects}


class Choice(NamedTuple):
    label: Any
    is_sure: bool  # False if a rounding error could have given another label


class RowScorer:
    """Scores rows with a `model` from `Predictor.as_plain_data`. That is plain data, so an export can hold it."""

    def __init__(self, model: dict[str, Any]) -> None:
        self.model = model
        self.terms = [_EFFECTS[kind](**fields) for kind, fields in model["terms"]]
        numbers = [term for term in self.terms if isinstance(term, NumberEffects)]
        self._size_of_curves = sum(max(curve.size() for curve in term.curves) for term in numbers)

    def scores(self, values: Values) -> list[float]:
        """Give one score for two classes, or one for each class."""
        return self._scores_and_rounding(values)[0]

    def choose(self, values: Values) -> Choice:
        scores, rounding = self._scores_and_rounding(values)
        classes = self.model["classes"]
        if len(scores) > 1:
            second, best = sorted(scores)[-2:]
            return Choice(classes[scores.index(best)], best - second > rounding)
        gap = scores[0] - self.model["cut"]
        return Choice(classes[gap > 0 or (gap == 0 and self.model["cut_is_positive"])], abs(gap) > rounding)

    def _scores_and_rounding(self, values: Values) -> tuple[list[float], float]:
        effects: list[Effect] = []
        for term in self.terms:
            effects += term.of(values)
        scores, size = [], self._size_of_curves
        for parts in zip(*effects, self.model["biases"], strict=True):
            scores.append(reduce(add, parts))  # from left to right, as the model adds. `sum` may round in another way
            size += sum(map(abs, parts))
        if not math.isfinite(size):
            raise ValueError("the score overflowed, because a number in the row is too large")
        return scores, _ROUNDING * size
