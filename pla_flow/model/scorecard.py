"""A linear model as a constant plus one effect for each of the user's own columns."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from pla_flow.components.curve import Curve
from pla_flow.components.fitted import Preparation
from pla_flow.components.model import Model, hyperplane_of
from pla_flow.data.arrays import Array
from pla_flow.data.origin import cells_by_column
from pla_flow.data.ranges import ColumnRange
from pla_flow.data.schema import Schema
from pla_flow.data.table import Table
from pla_flow.data.text_column import TextColumn
from pla_flow.errors import DataError
from pla_flow.model.feature_map import FeatureMap
from pla_flow.model.terms import CategoryTerm, NumberTerm, Term, WordsTerm

PlainTerm = tuple[str, dict[str, Any]]  # its kind and its fields


@dataclass(frozen=True)
class Scorecard:
    """The score of one class is `bias` plus each term's effect."""

    bias: float
    terms: tuple[Term, ...]

    @property
    def typical(self) -> float:
        """The mean score in training. It is the constant that explanations start from."""
        return self.bias + sum(term.mean for term in self.terms)

    def ranked(self) -> list[Term]:
        return sorted(self.terms, key=lambda term: -term.spread)

    def as_json(self) -> dict[str, Any]:
        columns = [{"column": term.column, "importance": term.spread, **term.as_json()} for term in self.ranked()]
        return {"constant": self.typical, "columns": columns}


def scorecards(model: Model, preparation: Preparation, ranges: Mapping[str, ColumnRange]) -> list[Scorecard]:
    """A model of two classes has one scorecard. Any other has one for each class."""
    if (plane := hyperplane_of(model)) is None:
        raise DataError(
            f"the model {model.name!r} is no hyperplane, so its score is not a sum over the columns. "
            "Train a linear one, such as `logistic` after `bins`."
        )
    features = FeatureMap(preparation)
    ranges = {**ranges, **{origin.name: known for origin, known in features.date_parts.items()}}
    planes = zip(np.atleast_2d(plane.weights), np.atleast_1d(plane.bias).tolist(), strict=True)
    return [_scorecard(weights, bias, features, preparation.schema, ranges) for weights, bias in planes]


def _scorecard(
    weights: Array, bias: float, features: FeatureMap, schema: Schema, ranges: Mapping[str, ColumnRange]
) -> Scorecard:
    origins = features.origins
    terms: dict[str, Term] = {}
    effects: dict[str, dict[str, float]] = defaultdict(dict)
    for name, places in features.category_places.items():
        effects[name] = dict(zip(places, weights[list(places.values())].tolist(), strict=True))

    weighted: list[list[Curve]] = [[] for _ in features.inputs]
    for (at, curve), weight in zip(features.curves, weights[features.number_places].tolist(), strict=True):
        weighted[at].append(Curve(curve.xs, weight * curve.ys, weight * curve.slope, weight * curve.missing))
    for (name, value), curve in zip(features.inputs, map(Curve.total, weighted), strict=True):
        if value is None:
            terms[name] = NumberTerm(origins[name], curve, ranges.get(name))
        else:  # a one-hot column: what it adds at 0 belongs to the bias
            at_0, at_1 = curve(np.array([0.0, 1.0])).tolist()
            bias += at_0
            effects[name][value] = at_1 - at_0

    for name, own in effects.items():
        shares = dict(zip(own, ranges[name].typical, strict=False)) if name in ranges else {}
        terms[name] = CategoryTerm(origins[name], own, shares)
    for vocabulary, run in features.word_places:
        name = vocabulary.column
        is_list = schema.spec_of(name).kind == "list"
        terms[name] = WordsTerm(origins[name], vocabulary, weights[run.start : run.stop], is_list)
    return Scorecard(float(bias), tuple(terms[name] for name in origins if name in terms))


def reasons(cards: list[Scorecard], table: Table, indices: Array, count: int) -> Iterator[Array]:
    """Give columns: each of the `count` largest reasons and its effect, the sum of the others, and the constant.

    `table` comes from `Schema.align`. With more than two classes, the reasons are those of the class in `indices`.
    """
    count = min(count, len(cards[0].terms))
    texts = np.empty((len(table), count), object)
    effects = np.zeros((len(table), count + 2))
    for index, card in enumerate(cards):
        rows = np.flatnonzero(indices == index) if len(cards) > 1 else np.arange(len(table))
        if not len(rows):
            continue
        columns = cells_by_column(table.take(rows))
        found = [term.on_rows(columns) for term in card.terms]
        sizes = np.column_stack([own.effects - term.mean for term, own in zip(card.terms, found, strict=True)])
        largest = np.argsort(-np.abs(sizes), axis=1, kind="stable")[:, :count]
        effects[rows, :count] = np.take_along_axis(sizes, largest, axis=1)
        effects[rows, count] = sizes.sum(axis=1) - effects[rows, :count].sum(axis=1)
        effects[rows, -1] = card.typical
        texts[rows] = [[found[at].reason(row) for at in chosen] for row, chosen in enumerate(largest.tolist())]
    for at in range(count):
        yield from (texts[:, at], effects[:, at])
    yield from effects[:, count:].T


def plain_terms(cards: Sequence[Scorecard], schema: Schema) -> list[PlainTerm]:
    """Give the terms as lists and dicts, for a `RowScorer`. Each has the effects of all the classes side by side."""
    return [_plain_term(terms, schema) for terms in zip(*(card.terms for card in cards), strict=True)]


def _plain_term(by_class: Sequence[Any], schema: Schema) -> PlainTerm:
    first = by_class[0]
    column = first.columns[0]
    if isinstance(first, NumberTerm):
        curves = [{key: np.asarray(part).tolist() for key, part in asdict(term.curve).items()} for term in by_class]
        return "number", {"columns": list(first.columns), "curves": curves}
    if isinstance(first, CategoryTerm):
        effects = {value: [term.effects[value] for term in by_class] for value in first.effects}
        return "category", {"column": column, "part": first.origin.part, "effects": effects}
    known = first.vocabulary
    weights = np.column_stack([term.weights for term in by_class])
    if values := schema.categories.get(column):  # a plugin's loader gave categories, and `words` cut them up
        text = TextColumn.of(column, [(values, np.arange(len(values)))], keeps_addresses=known.keeps_addresses)
        sums = known.features(text).matrix @ weights
        return "category", {"column": column, "part": "", "effects": dict(zip(values, sums.tolist(), strict=True))}
    return "words", {
        "column": column,
        "ngrams": known.ngrams,
        "char_ngrams": known.char_ngrams,
        "value": known.value,
        "weights": dict(zip(known.terms, weights.tolist(), strict=True)),
        "idf": dict(zip(known.terms, known.idf.tolist(), strict=True)) if known.value == "tfidf" else {},
    }
