"""The terms of a scorecard. Each knows its columns, its effect on a row's score, and how to describe that."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from pla_flow.components.additive import Axis, Effect
from pla_flow.components.curve import Curve
from pla_flow.data.arrays import Array
from pla_flow.data.feature_columns import FeatureColumn
from pla_flow.data.origin import Cells, Origin, cells_by_column
from pla_flow.data.ranges import ColumnRange
from pla_flow.data.table import CategoryColumn, Table
from pla_flow.data.text_column import TextColumn
from pla_flow.data.vocabulary import Vocabulary

_MOST_POINTS = 5
_MOST_SPECIAL_SHOWN = 3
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
    margins: Array | None = None  # each effect's 95% band reaches this far to both sides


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


def _effect_text(effect: float, margin: float | None) -> str:
    return f"{effect:+z.2f}" if margin is None else f"{effect:+z.2f}±{margin:.2f}"


def _band(effects: Any, margins: Any, key: str = "band") -> dict[str, Any]:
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


def _reasons(name: str, cells: Cells) -> Callable[[int], str]:
    """Give a function that says what one row has in a column of numbers or categories."""
    if isinstance(cells, CategoryColumn):
        codes = cells.codes.tolist()
        reasons = [f"{name} = {value}" if value else f"{name} is missing" for value in cells.values]
        reasons.append(f"{name} is unseen")  # for the code -1
        return lambda row: reasons[codes[row]]
    numbers = np.asarray(cells)
    return lambda row: f"{name} is missing" if math.isnan(value := numbers.item(row)) else f"{name} = {value:.12g}"


def _training_cells(known: ColumnRange | None) -> tuple[Array, Array]:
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
        return _training_cells(self.range)[0][:-1]

    @property
    def gap_effect(self) -> float | None:
        """The effect of a missing cell, counted from the mean, if training had such cells."""
        had_gaps = self.range and self.range.filled < 1 and math.isfinite(self.curve.missing)
        return self.curve.missing - self.mean if had_gaps else None

    def on_rows(self, columns: Mapping[str, Cells]) -> RowEffects:
        cells = self.origin.cells(columns)
        return RowEffects(self.curve(cells), _reasons(self.column, cells))

    def in_training(self) -> tuple[Array, Array]:
        cells, shares = _training_cells(self.range)
        return np.nan_to_num(self.curve(cells)), shares

    def as_json(self) -> dict[str, Any]:
        missing = None if math.isnan(self.curve.missing) else self.curve.missing - self.mean
        points = self._points()
        xs, effects = np.array(points).T
        found: dict[str, Any] = {"kind": "number", "per_unit": self._per_unit(), "points": points, "missing": missing}
        if margin := self.margin:
            found |= _band(effects, margin.on_lines(xs), "bands")
            found |= _band(missing, None if self.gap_effect is None else margin.missing, "missing_band")
        if self.curve.special:
            found["special"] = [
                {"value": code, "effect": effect - self.mean, **_band(effect - self.mean, self._margin_at(code))}
                for code, effect in self.curve.special.items()
            ]
        return found

    def description(self) -> str:
        xs, effects = np.array(self._points()).T
        points = [
            f"{_effect_text(effects[at], self._margin_at(xs[at]))} at {xs[at]:,.6g}" for at in _outline(xs, effects)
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
            yield f"{_effect_text(special[code], self._margin_at(code) if bands else None)} if exactly {code:,.6g}"
        if self.gap_effect is not None:
            yield f"{_effect_text(self.gap_effect, self._margin_at(math.nan) if bands else None)} if missing"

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
        """Give its slope, unless it bends, or is an additive model's level for a column of one number."""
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
        return RowEffects(effects[cells.codes], _reasons(self.column, cells))

    def in_training(self) -> tuple[Array, Array]:
        shares = np.array([self.shares.get(value, 0) for value in self.effects]) + 1e-12
        return np.array(list(self.effects.values())), shares / shares.sum()

    def as_json(self) -> dict[str, Any]:
        values = [
            {"value": value or None, "effect": self.effects[value] - self.mean, "share": self.shares.get(value)}
            | _band(self.effects[value] - self.mean, self._margin_of(value))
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
        return f"highest for {_value_name(usual[0])}, lowest for {_value_name(usual[-1])}"

    def details(self, class_name: str) -> Iterator[str]:
        if self._in_calendar_order:
            yield f"By {self.column}: {self._listing(list(self.effects))}"

    def levels(self) -> Levels:
        effects, shares = self.in_training()
        effects = effects - self.mean
        names = [value or "(missing)" for value in self.effects]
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
        texts = {value: _effect_text(self.effects[value] - self.mean, self._margin_of(value)) for value in values}
        return ", ".join(f"{_value_name(value)}{colon} {text}" for value, text in texts.items())

    def _margin_of(self, value: str) -> float | None:
        return self.margins[value] if self.margins else None


def _value_name(value: str) -> str:
    return value[:24] or "(missing)"


@dataclass(frozen=True)
class WordsTerm(Term):
    """The words of a free text, or the choices of a list column."""

    vocabulary: Vocabulary
    weights: Array
    is_list: bool = False
    weight_margins: Array | None = None  # each weight's 95% band reaches this far to both sides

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
    def margins(self) -> Array | None:
        """The margins of the `effects`. A word and its character n-grams are taken to be independent."""
        known, margins = self.vocabulary, self.weight_margins
        if margins is None or not known.char_ngrams:
            return margins
        values = known.idf if known.value == "tfidf" else 1.0
        return np.asarray(np.sqrt(margins**2 + known.char_ngrams_by_term @ (margins * values) ** 2 / values**2))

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
            words = ", ".join(names[at] for at in np.argsort(-effects, kind="stable")[:3] if effects[at] > 0)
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
            | _band(self.effects[at], self._margin_of(at))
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
            shown = self._strongest(sign, _MOST_WORDS_SHOWN)
            words = [f"{self._word(at)} {_effect_text(self.effects[at], self._margin_of(at))}" for at in shown]
            yield f"{self._noun.title()}s of {self.column!r} {side} {class_name!r}: {', '.join(words) or 'none'}"

    def levels(self) -> Levels:
        shown = np.flatnonzero(~self.vocabulary.is_char_ngram)
        margins = None if self.margins is None else self.margins[shown]
        return Levels(list(map(self._word, shown.tolist())), self.effects[shown], self.spreads[shown], False, margins)

    @property
    def _noun(self) -> str:
        return "choice" if self.is_list else "word"

    @property
    def _shares(self) -> Array:
        return np.asarray(np.divide(self.vocabulary.counts, self.vocabulary.rows))

    def _margin_of(self, place: int) -> float | None:
        return None if self.margins is None else float(self.margins[place])

    def _word(self, place: int) -> str:
        """A phrase is stored with `_` between its words."""
        term = self.vocabulary.terms[place]
        return term if self.is_list else term.replace("_", " ")

    def _strongest(self, sign: int, count: int) -> list[int]:
        """Give the places of the most important words whose weights have this sign."""
        order = np.argsort(-self.spreads, kind="stable")
        return list(order[sign * self.effects[order] > 0][:count].tolist())


@dataclass(frozen=True, eq=False)
class PairAxis(Axis):
    """One side of a pair's table, in the user's own units. For a number, `levels` are its special values."""

    origin: Origin
    entries: Mapping[str, int]  # of a category's values. Rare values may share one, and any other has the last
    shares: Array  # of the training rows at each entry

    @classmethod
    def of_number(cls, origin: Origin, knots: Array, special: Array, known: ColumnRange | None) -> Self:
        axis = Axis(FeatureColumn(origin.name, "number", 0), knots, special)
        cells, weights = _training_cells(known)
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
            return [*(f"{value:,.6g}" for value in (*self.knots, *self.levels)), "(missing)"]
        labels = dict[int, str]()
        for value, entry in self.entries.items():
            labels[entry] = "(rare)" if entry in labels else value or "(missing)"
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
        """An additive model counts each table from its mean."""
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
        first, second = (_reasons(axis.name, own) for axis, own in cells)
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
        return {"kind": "pair", "axes": axes, "effects": self.table.tolist()} | _band(self.table, self.margins, "bands")

    def description(self) -> str:
        margins = {place: None if self.margins is None else self.margins[place] for place in self._extremes()}
        parts = (f"{_effect_text(self.table[at], margin)} at {self._place_name(at)}" for at, margin in margins.items())
        return f"together: {', '.join(parts)}"

    def summary(self) -> str:
        highest, lowest = map(self._place_name, self._extremes())
        return f"highest at {highest}, lowest at {lowest}"

    def _extremes(self) -> list[tuple[int, int]]:
        """Give the places that raise and lower the score most, with regard to how many rows they have."""
        importances = self.table * np.sqrt(self.shares)
        return [divmod(int(at), self.table.shape[1]) for at in (importances.argmax(), importances.argmin())]

    def _place_name(self, place: tuple[int, int]) -> str:
        return " and ".join(_value_name(axis.labels[at]) for axis, at in zip(self.axes, place, strict=True))
