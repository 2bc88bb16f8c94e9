"""The terms of a scorecard. Each knows its columns, its effect on a row's score, and how to describe that."""

import math
from abc import ABC, abstractmethod
from collections import Counter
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
from pla_flow.data.text_column import TextColumn
from pla_flow.data.vocabulary import Vocabulary

_MOST_POINTS = 5
_MOST_WORDS_SHOWN = 15
_MOST_WORDS_IN_JSON = 25


class RowEffects(NamedTuple):
    effects: Array
    reason: Callable[[int], str]  # says what one row has, as in "age = 52"


class Levels(NamedTuple):
    """A term's categories or words, for a bar chart."""

    names: Sequence[str]
    effects: Array
    importances: Array
    in_order: bool = False  # whether they have an order of their own, as weekdays do


@dataclass(frozen=True)
class Term(ABC):
    """One part of a score's sum. Its descriptions count each effect from the mean effect in training."""

    origin: Origin

    @property
    def column(self) -> str:
        """Its name, such as "age" or "weekday of booked_at"."""
        return self.origin.name

    @property
    def columns(self) -> tuple[str, ...]:
        """The user's columns that it reads."""
        return self.origin.columns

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


@dataclass(frozen=True)
class NumberTerm(Term):
    curve: Curve
    range: ColumnRange | None  # None for sparse data and models of format 1, whose numbers are taken to be 0 or 1

    @property
    def typical_values(self) -> Array:
        return np.array(self.range.typical if self.range and self.range.typical else [0, 1], float)

    @property
    def gap_effect(self) -> float | None:
        """The effect of a missing cell, counted from the mean, if training had such cells."""
        had_gaps = self.range and self.range.filled < 1 and math.isfinite(self.curve.missing)
        return self.curve.missing - self.mean if had_gaps else None

    def on_rows(self, columns: Mapping[str, Cells]) -> RowEffects:
        cells = np.asarray(self.origin.cells(columns))
        name = self.column

        def reason(row: int) -> str:
            value = cells.item(row)
            return f"{name} is missing" if math.isnan(value) else f"{name} = {value:.12g}"

        return RowEffects(self.curve(cells), reason)

    def in_training(self) -> tuple[Array, Array]:
        values = self.typical_values
        filled = self.range.filled if self.range else 1
        effects = np.nan_to_num(self.curve(np.append(values, np.nan)))
        return effects, np.append(np.full(len(values), filled / len(values)), 1 - filled)

    def as_json(self) -> dict[str, Any]:
        missing = None if math.isnan(self.curve.missing) else self.curve.missing - self.mean
        return {"kind": "number", "per_unit": self._per_unit(), "points": self._points(), "missing": missing}

    def description(self) -> str:
        points = self._points()
        shown = np.unique(np.linspace(0, len(points) - 1, _MOST_POINTS).round().astype(int))
        text = ", ".join(f"{points[at][1]:+z.2f} at {points[at][0]:,.6g}" for at in shown) + self._if_missing()
        return text if (slope := self._per_unit()) is None else f"{slope:+.4g} for each unit: {text}"

    def summary(self) -> str:
        if len(self.curve.xs) == 1:
            return f"{self.curve.slope:+.4g} for each unit{self._if_missing()}"
        xs = self.typical_values
        effects = self.curve(xs)
        return f"highest at {xs[effects.argmax()]:,.6g}, lowest at {xs[effects.argmin()]:,.6g}{self._if_missing()}"

    def _if_missing(self) -> str:
        return "" if self.gap_effect is None else f", {self.gap_effect:+z.2f} if missing"

    def _points(self) -> list[list[float]]:
        """Give the curve's knots or, for a straight line, the two ends of the training range."""
        xs = self.curve.xs
        if len(xs) == 1:
            ends = [self.range.low, self.range.high] if self.range and self.range.low is not None else [0, 1]
            xs = np.unique(np.array(ends, float))
        return list(np.column_stack([xs, self.curve(xs) - self.mean]).tolist())

    def _per_unit(self) -> float | None:
        """Give its slope, unless it bends."""
        xs = self.curve.xs
        slopes = np.diff(self.curve(xs)) / np.diff(xs) if len(xs) > 1 else [self.curve.slope]
        return float(slopes[0]) if len(slopes) == 1 else None


@dataclass(frozen=True)
class CategoryTerm(Term):
    effects: dict[str, float]  # "" is a missing cell. A value that training never saw has no effect
    shares: dict[str, float]  # of the training rows

    def on_rows(self, columns: Mapping[str, Cells]) -> RowEffects:
        cells = self.origin.cells(columns)
        assert isinstance(cells, CategoryColumn)
        name, codes = self.column, cells.codes.tolist()
        # The code of an unseen value is -1, so it picks the last entry of each list.
        effects = np.array([*(self.effects.get(value, 0.0) for value in cells.values), 0.0])
        reasons = [f"{name} = {value}" if value else f"{name} is missing" for value in cells.values]
        reasons.append(f"{name} is unseen")
        return RowEffects(effects[cells.codes], lambda row: reasons[codes[row]])

    def in_training(self) -> tuple[Array, Array]:
        shares = np.array([self.shares.get(value, 0) for value in self.effects]) + 1e-12
        return np.array(list(self.effects.values())), shares / shares.sum()

    def as_json(self) -> dict[str, Any]:
        values = [
            {"value": value or None, "effect": self.effects[value] - self.mean, "share": self.shares.get(value)}
            for value in (self.effects if self._in_calendar_order else self._highest_first())
        ]
        return {"kind": "category", "values": values, "unseen": -self.mean}

    def description(self) -> str:
        usual = self._highest_first(least_share=0.01)
        shown = usual if len(usual) <= 4 else [*usual[:2], *usual[-2:]]
        text = self._listing([value for value in self.effects if value in shown] if self._in_calendar_order else shown)
        return f"{text} ({len(self.effects):,} values)" if len(shown) < len(self.effects) else text

    def summary(self) -> str:
        usual = self._highest_first(least_share=0.02)
        return f"highest for {_value_name(usual[0])}, lowest for {_value_name(usual[-1])}"

    def details(self, class_name: str) -> Iterator[str]:
        if self._in_calendar_order:
            yield f"By {self.column}: {self._listing(list(self.effects))}"

    def levels(self) -> Levels:
        effects, shares = self.in_training()
        effects = effects - self.mean
        names = [value or "(missing)" for value in self.effects]
        return Levels(names, effects, np.abs(effects) * np.sqrt(shares), self._in_calendar_order)

    @property
    def _in_calendar_order(self) -> bool:
        return bool(self.origin.part)

    def _highest_first(self, least_share: float = 0) -> list[str]:
        """Leave out the rare values, unless all are rare."""
        usual = [value for value in self.effects if self.shares.get(value, 1) >= least_share]
        return sorted(usual or self.effects, key=lambda value: -self.effects[value])

    def _listing(self, values: list[str]) -> str:
        colon = ":" if self._in_calendar_order else ""  # hours and days are numbers, like the effects
        return ", ".join(f"{_value_name(value)}{colon} {self.effects[value] - self.mean:+z.2f}" for value in values)


def _value_name(value: str) -> str:
    return value[:24] or "(missing)"


@dataclass(frozen=True)
class WordsTerm(Term):
    """The words of a free text, or the choices of a list column."""

    vocabulary: Vocabulary
    weights: Array
    is_list: bool = False

    @cached_property
    def effects(self) -> Array:
        """The weights as people read them: a word's includes its character n-grams, and their own is 0."""
        known = self.vocabulary
        if not known.char_ngrams:
            return self.weights
        values = known.idf if known.value == "tfidf" else 1.0
        of_parts = known.char_ngrams_by_term @ (self.weights * values) / values
        return np.where(known.is_char_ngram, 0.0, self.weights + of_parts)

    @cached_property
    def spreads(self) -> Array:
        """The standard deviation of each word's effect."""
        return np.asarray(np.abs(self.effects) * self.vocabulary.typical * np.sqrt(self._shares * (1 - self._shares)))

    def on_rows(self, columns: Mapping[str, Cells]) -> RowEffects:
        cells = self.origin.cells(columns)
        keeps_addresses = self.vocabulary.keeps_addresses
        text = cells.as_text(keeps_addresses=keeps_addresses) if isinstance(cells, CategoryColumn) else cells
        assert isinstance(text, TextColumn)
        matrix = self.vocabulary.features(text).matrix
        totals = matrix @ self.weights

        def reason(row: int) -> str:
            """Name up to three words that move the score the same way as the whole text does."""
            own = slice(matrix.indptr[row], matrix.indptr[row + 1])
            places = matrix.indices[own]
            sign = np.sign(totals[row] - self.mean)
            if self.is_list and sign:  # a choice that is absent can matter most
                has = np.bincount(places, minlength=len(self.weights))
                if not has[most := int(np.argmax(sign * self.weights * (has - self._shares)))]:
                    return f"{self.column} lacks {self._word(most)}"
            names, effects = self._by_word(text, row, places, matrix.data[own] * self.weights[places] * sign)
            words = ", ".join(names[at] for at in np.argsort(-effects)[:3] if effects[at] > 0)
            return f"{self.column} has {words}" if words else f"{self.column} lacks the usual {self._noun}s"

        return RowEffects(totals, reason)

    def _by_word(self, text: TextColumn, row: int, places: Array, effects: Array) -> tuple[list[str], Array]:
        """Name the effects of a row's terms. That of a character n-gram is shared among the words that have it."""
        known = self.vocabulary
        if not known.char_ngrams:
            return list(map(self._word, places)), effects
        by_place = dict(zip(places.tolist(), effects.tolist(), strict=True))
        by_word = {self._word(place): effect for place, effect in by_place.items() if not known.is_char_ngram[place]}
        words = [text.words[code] for code in text.codes[text.starts[row] : text.starts[row + 1]]]
        parts = [(word, place) for word in words for place in known.places_in(word)]
        sharers = Counter(place for _, place in parts)
        for word, place in parts:
            by_word[word] = by_word.get(word, 0.0) + by_place[place] / sharers[place]
        return list(by_word), np.array(list(by_word.values()))

    def in_training(self) -> tuple[Array, Array]:
        """Make up two effects that have the term's mean and spread. This assumes that words occur independently."""
        mean = (self.weights * self._shares).sum() * self.vocabulary.typical
        spread = np.sqrt((self.spreads**2).sum())
        return np.array([mean - spread, mean + spread]), np.array([0.5, 0.5])

    def as_json(self) -> dict[str, Any]:
        words = [
            {self._noun: self._word(at), "effect": self.effects[at], "rows": self.vocabulary.counts[at]}
            for sign in (1, -1)
            for at in self._strongest(sign, _MOST_WORDS_IN_JSON)
        ]
        plural = f"{self._noun}s"
        return {"kind": plural, plural: words, f"no_{plural}": -self.mean}

    def description(self) -> str:
        return f"by its {self._noun}s, below"

    def summary(self) -> str:
        return f"up for {', '.join(map(self._word, self._strongest(1, 5))) or 'none'}"

    def details(self, class_name: str) -> Iterator[str]:
        for sign, side in ((1, "for"), (-1, "against")):
            words = [f"{self._word(at)} {self.effects[at]:+z.2f}" for at in self._strongest(sign, _MOST_WORDS_SHOWN)]
            yield f"{self._noun.title()}s of {self.column!r} {side} {class_name!r}: {', '.join(words) or 'none'}"

    def levels(self) -> Levels:
        shown = np.flatnonzero(~self.vocabulary.is_char_ngram)
        return Levels(list(map(self._word, shown.tolist())), self.effects[shown], self.spreads[shown])

    @property
    def _noun(self) -> str:
        return "choice" if self.is_list else "word"

    @property
    def _shares(self) -> Array:
        return np.asarray(np.divide(self.vocabulary.counts, self.vocabulary.rows))

    def _word(self, place: int) -> str:
        """A phrase is stored with `_` between its words."""
        term = self.vocabulary.terms[place]
        return term if self.is_list else term.replace("_", " ")

    def _strongest(self, sign: int, count: int) -> list[int]:
        """Give the places of the most important words whose weights have this sign."""
        order = np.argsort(-self.spreads, kind="stable")
        return list(order[sign * self.effects[order] > 0][:count].tolist())
