"""A linear model as a constant plus one effect for each of the user's own columns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from pla_flow.components.curve import Curve
from pla_flow.components.fitted import Preparation
from pla_flow.components.model import Model, hyperplane_of
from pla_flow.data.arrays import Array
from pla_flow.data.features import features_of
from pla_flow.data.ranges import ColumnRange
from pla_flow.data.rows import RowInfo
from pla_flow.data.schema import Schema
from pla_flow.data.table import CategoryColumn, Table
from pla_flow.data.text_column import TextColumn
from pla_flow.data.vocabulary import Vocabulary
from pla_flow.errors import DataError


@dataclass(frozen=True)
class _Term:
    column: str

    def in_training(self) -> tuple[Array, Array]:
        """Give effects that the training rows had, and the share of the rows with each."""
        raise NotImplementedError

    @cached_property
    def mean(self) -> float:
        effects, shares = self.in_training()
        return float((effects * shares).sum())

    @cached_property
    def spread(self) -> float:
        """The standard deviation of its effect over the training rows."""
        effects, shares = self.in_training()
        return float(np.sqrt((np.square(effects - self.mean) * shares).sum()))


@dataclass(frozen=True)
class NumberTerm(_Term):
    curve: Curve
    range: ColumnRange | None

    def in_training(self) -> tuple[Array, Array]:
        if self.range is None:  # sparse data, or a model of format 1: take it to be 0 or 1
            return self.curve(np.array([0.0, 1.0])), np.array([0.5, 0.5])
        values = np.array(self.range.typical, float)
        filled = self.range.filled
        effects = np.nan_to_num(self.curve(np.append(values, np.nan)))
        return effects, np.append(np.full(len(values), filled / max(1, len(values))), 1 - filled)


@dataclass(frozen=True)
class CategoryTerm(_Term):
    effects: dict[str, float]  # "" is a missing cell. Any other value has no effect
    shares: dict[str, float]

    def in_training(self) -> tuple[Array, Array]:
        shares = np.array([self.shares.get(value, 0) for value in self.effects]) + 1e-12
        return np.array(list(self.effects.values())), shares / shares.sum()


@dataclass(frozen=True)
class WordsTerm(_Term):
    vocabulary: Vocabulary
    weights: Array

    @cached_property
    def spreads(self) -> Array:
        """The standard deviation of each word's effect."""
        return np.asarray(np.abs(self.weights) * self.vocabulary.typical * np.sqrt(self._shares * (1 - self._shares)))

    @property
    def _shares(self) -> Array:
        return np.asarray(np.divide(self.vocabulary.counts, self.vocabulary.rows))

    def in_training(self) -> tuple[Array, Array]:
        """As if the words came independently of each other."""
        mean = (self.weights * self._shares).sum() * self.vocabulary.typical
        spread = np.sqrt((self.spreads**2).sum())
        return np.array([mean - spread, mean + spread]), np.array([0.5, 0.5])


Term: TypeAlias = NumberTerm | CategoryTerm | WordsTerm


@dataclass(frozen=True)
class Scorecard:
    """The score of one class is `bias` plus each term's effect."""

    bias: float
    terms: tuple[Term, ...]

    @property
    def typical(self) -> float:
        """The mean score in training, from which reasons are counted."""
        return self.bias + sum(term.mean for term in self.terms)

    def ranked(self) -> list[Term]:
        return sorted(self.terms, key=lambda term: -term.spread)


def scorecards(model: Model, preparation: Preparation, ranges: Mapping[str, ColumnRange]) -> list[Scorecard]:
    """Give one for two classes, or one for each class."""
    if (plane := hyperplane_of(model)) is None:
        raise DataError(
            f"the model {model.name!r} is no hyperplane, so its score is not a sum over the columns. "
            "Train a linear one, such as `logistic` after `bins`."
        )
    schema = preparation.schema
    raw = _each_category(schema)
    if (
        raw.categories
        and not raw.texts
        and preparation.transforms
        and preparation.transforms[0].takes_one_hot_columns()
    ):
        as_numbers = Preparation(Schema(raw.all_as_numbers().number_names), preparation.transforms)
        return [_with_categories(card, schema, ranges) for card in scorecards(model, as_numbers, ranges)]
    curves = _curves_of(preparation, len(raw.number_names))
    table = preparation.transformed(raw)
    number_places, category_places, word_places = table.feature_places()

    def terms(w: Array) -> Iterator[Term]:
        parts: list[list[Curve]] = [[] for _ in raw.number_names]
        for (column, curve), weight in zip(curves, w[number_places].tolist(), strict=True):
            parts[column].append(Curve(curve.xs, weight * curve.ys, weight * curve.slope, weight * curve.missing))
        for name, own in zip(raw.number_names, parts, strict=True):
            yield NumberTerm(name, Curve.total(own), ranges.get(name))
        for category, first in zip(table.categories, category_places, strict=True):
            values = schema.categories[category.name]
            effects = dict(zip(values, w[first + category.codes[: len(values)].astype(int)].tolist(), strict=True))
            yield _category_term(category.name, effects, ranges)
        for (vocabulary, _), first in zip(table.words, word_places, strict=True):
            yield WordsTerm(vocabulary.column, vocabulary, w[first : first + len(vocabulary.terms)])

    order = {name: place for place, name in enumerate(schema.features)}
    return [
        Scorecard(float(bias), tuple(sorted(terms(w), key=lambda term: order[term.column])))
        for w, bias in zip(np.atleast_2d(plane.weights), np.atleast_1d(plane.bias), strict=True)
    ]


def _category_term(name: str, effects: dict[str, float], ranges: Mapping[str, ColumnRange]) -> CategoryTerm:
    shares = dict(zip(effects, ranges[name].typical, strict=False)) if name in ranges else {}
    return CategoryTerm(name, effects, shares)


def _with_categories(card: Scorecard, schema: Schema, ranges: Mapping[str, ColumnRange]) -> Scorecard:
    """Join the terms of each category's one-hot columns. What they give at 0 goes into the bias."""
    bias = card.bias
    terms: list[Term] = []
    one_hot_terms = iter(card.terms)
    for name in schema.features:
        if name not in schema.categories:
            terms.append(next(one_hot_terms))
            continue
        effects = {}
        for value, term in zip(schema.categories[name], one_hot_terms, strict=False):
            assert isinstance(term, NumberTerm)
            at_0, at_1 = term.curve(np.array([0.0, 1.0])).tolist()
            bias += at_0
            effects[value] = at_1 - at_0
        terms.append(_category_term(name, effects, ranges))
    return Scorecard(bias, tuple(terms))


def _each_category(schema: Schema) -> Table:
    """Give rows that go through each category's values in order, to see which features they become."""
    count = max(map(len, schema.categories.values()), default=1)
    numbers = list[str]()
    categories = []
    for name in schema.features:
        if values := schema.categories.get(name):
            categories.append(CategoryColumn(name, np.arange(count) % len(values), tuple(values), len(numbers)))
        elif name not in schema.texts:
            numbers.append(name)
    texts = tuple(TextColumn(name, (), np.zeros(0, np.int32), np.zeros(count + 1, np.int64)) for name in schema.texts)
    X = features_of(np.zeros((count, len(numbers))))
    return Table(X, tuple(numbers), tuple(categories), None, RowInfo(count), texts)


def _curves_of(preparation: Preparation, width: int) -> list[tuple[int, Curve]]:
    """Give each number feature's own column, and the curve from one to the other."""
    curves = [(column, Curve.line(1)) for column in range(width)]
    for transform in preparation.transforms:
        steps = transform.curves(len(curves)) if curves or not transform.numbers_only else []
        joined = [(curves[at][0], both) for at, step in steps or [] if (both := step.after(curves[at][1]))]
        if steps is None or len(joined) < len(steps):
            raise DataError(
                f"the model's transform {transform.name!r} mixes columns, or does not say what it does to each. "
                "Train again without it: `bins` gives curves that can be explained and exported."
            )
        curves = joined
    return curves
