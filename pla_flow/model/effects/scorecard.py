"""A model as a constant plus one effect for each of the user's own columns, and for each of its pairs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pla_flow.components.additive import AdditiveModel, Axis, Effect
from pla_flow.components.curve import Curve
from pla_flow.components.fitted import Preparation
from pla_flow.components.model import LinearModel, Model, hyperplane_of
from pla_flow.components.results import Z_95
from pla_flow.data.arrays import Array
from pla_flow.data.origin import Origin, cells_by_column
from pla_flow.data.ranges import ColumnRange
from pla_flow.data.schema import Schema
from pla_flow.data.table import Table
from pla_flow.errors import DataError
from pla_flow.model.effects.feature_map import FeatureMap
from pla_flow.model.effects.pair_terms import PairAxis, PairTerm
from pla_flow.model.effects.terms import CategoryTerm, NumberTerm, Term
from pla_flow.model.effects.user_axes import UserAxis, user_axes
from pla_flow.model.effects.word_terms import WordsTerm


@dataclass(frozen=True)
class Scorecard:
    """The score of one class is `bias` plus each term's effect."""

    bias: float
    terms: tuple[Term, ...]

    @property
    def typical(self) -> float:
        """The mean score in training. It is the constant that explanations start from."""
        return self.bias + sum(term.mean for term in self.terms)

    @property
    def columns(self) -> list[str]:
        """The user's columns that it reads."""
        return list(dict.fromkeys(column for term in self.terms for column in term.columns))

    def ranked(self) -> list[Term]:
        return sorted(self.terms, key=lambda term: -term.spread)

    def as_json(self) -> dict[str, Any]:
        columns = [{"column": term.column, "importance": term.spread, **term.as_json()} for term in self.ranked()]
        return {"constant": self.typical, "columns": columns}


def scorecards(model: Model, preparation: Preparation, ranges: Mapping[str, ColumnRange]) -> list[Scorecard]:
    """A model of two classes has one scorecard. Any other has one for each class."""
    if model.needs_sequences or any(transform.needs_sequences for transform in preparation.transforms):
        raise DataError(
            "this model tags sequences, so a row's label depends on its neighbours. Effects by column need a "
            "model that scores each row alone. `plaflow explain` lists each label's strongest features."
        )
    if (summed := model if isinstance(model, AdditiveModel) else hyperplane_of(model)) is None:
        raise DataError(
            f"the model {model.name!r} is not a hyperplane, so its score is not a sum over the columns. "
            "Train `additive`, or a linear one such as `logistic`."
        )
    features = FeatureMap(preparation)
    ranges = {**ranges, **{origin.name: known for origin, known in features.date_parts.items()}}
    builder = _Builder(features, preparation.schema, ranges)
    return builder.of_additive(summed) if isinstance(summed, AdditiveModel) else builder.of_linear(summed)


@dataclass
class _Sums:
    """Collects the effects on one score, by the column's name. Their margins are collected in the same way."""

    curves: dict[str, list[Curve]] = field(default_factory=lambda: defaultdict(list))
    values: dict[str, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))
    words: dict[str, Array] = field(default_factory=dict)
    bias: float = 0.0

    def add_values(self, name: str, effects: Mapping[str, float], other: float = 0.0) -> None:
        """Add the effects of a category's values. The effect of any `other` value is moved into the bias."""
        self.bias += other
        own = self.values[name]
        own |= {value: own.get(value, 0.0) + effect - other for value, effect in effects.items()}

    def add_entries(self, axis: UserAxis, effects: Array, *, are_margins: bool = False) -> None:
        if axis.values is None:
            self.curves[axis.name].append(axis.curve(effects))
        else:
            *own, other = effects.tolist()
            by_value = {value: own[entry] for value, entry in axis.values.items()}
            self.add_values(axis.name, by_value, 0.0 if are_margins else other)


@dataclass
class _Builder:
    features: FeatureMap
    schema: Schema
    ranges: Mapping[str, ColumnRange]

    def of_linear(self, plane: LinearModel) -> list[Scorecard]:
        planes = zip(np.atleast_2d(plane.weights), np.atleast_1d(plane.bias).tolist(), strict=True)
        return [self._card(self._weighted(weights, bias), _Sums()) for weights, bias in planes]

    def _weighted(self, weights: Array, bias: float) -> _Sums:
        features, sums = self.features, _Sums(bias=bias)
        for name, places in features.category_places.items():
            sums.values[name] = dict(zip(places, weights[list(places.values())].tolist(), strict=True))
        weighted: list[list[Curve]] = [[] for _ in features.inputs]
        for (at, curve), weight in zip(features.curves, weights[features.number_places].tolist(), strict=True):
            weighted[at].append(Curve(curve.xs, weight * curve.ys, weight * curve.slope, weight * curve.missing))
        for (name, value), curves in zip(features.inputs, weighted, strict=True):
            if value is None:
                sums.curves[name] = curves
            else:  # a one-hot column
                at_0, at_1 = Curve.total(curves)(np.array([0.0, 1.0])).tolist()
                sums.add_values(name, {value: at_1}, at_0)
        sums.words = {known.column: weights[run.start : run.stop] for known, run in features.word_places}
        return sums

    def of_additive(self, model: AdditiveModel) -> list[Scorecard]:
        axes = user_axes((axis for effect in model.effects for axis in effect.axes), self.features, self.ranges)
        sums = [_Sums(bias=bias) for bias in model.bias.tolist()]
        margins = [_Sums() for _ in sums]
        pairs: list[list[Term]] = [[] for _ in sums]
        for effect in model.effects:
            if len(effect.axes) == 2:
                for own, term in zip(pairs, self._pair_terms(effect, axes), strict=True):
                    own.append(term)
                continue
            for totals, table in ((sums, effect.values), (margins, _margins(effect))):
                if table is None:
                    continue
                for total, own_table in zip(totals, _on_user_axes(effect, table, axes), strict=True):
                    if (axis := effect.axes[0]).column.kind == "words":
                        total.words[axis.column.name] = own_table
                    else:
                        total.add_entries(axes[axis], own_table, are_margins=totals is margins)
        return [self._card(*parts) for parts in zip(sums, margins, pairs, strict=True)]

    def _pair_terms(self, effect: Effect, axes: Mapping[Axis, UserAxis]) -> Iterator[PairTerm]:
        first, second = (self._pair_axis(axes[axis]) for axis in effect.axes)
        origin = Origin(tuple(dict.fromkeys(first.origin.columns + second.origin.columns)))
        margins = _margins(effect)
        bands = None if margins is None else _on_user_axes(effect, margins, axes)
        for score, table in enumerate(_on_user_axes(effect, effect.values, axes)):
            yield PairTerm(origin, (first, second), table, None if bands is None else bands[score])

    def _pair_axis(self, axis: UserAxis) -> PairAxis:
        origin, known = self.features.origins[axis.name], self.ranges.get(axis.name)
        if axis.values is None:
            return PairAxis.of_number(origin, axis.knots, axis.special, known)
        return PairAxis.of_category(origin, axis.values, len(axis.positions), self._shares(axis.name))

    def _shares(self, name: str) -> dict[str, float]:
        """Give the share of the training rows with each value of a category."""
        places = self.features.category_places.get(name)
        values = places or [value for column, value in self.features.inputs if column == name and value is not None]
        return dict(zip(values, self.ranges[name].typical, strict=False)) if name in self.ranges else {}

    def _card(self, sums: _Sums, margins: _Sums, pairs: Sequence[Term] = ()) -> Scorecard:
        origins = self.features.origins
        terms: dict[str, Term] = {}
        for name, curves in sums.curves.items():
            margin = Curve.total(margins.curves[name]) if name in margins.curves else None
            terms[name] = NumberTerm(origins[name], Curve.total(curves), self.ranges.get(name), margin)
        for name, effects in sums.values.items():
            terms[name] = CategoryTerm(origins[name], effects, self._shares(name), margins.values.get(name))
        for vocabulary, _ in self.features.word_places:
            if (name := vocabulary.column) in sums.words:
                is_list = self.schema.spec_of(name).kind == "list"
                terms[name] = WordsTerm(origins[name], vocabulary, sums.words[name], is_list, margins.words.get(name))
        return Scorecard(float(sums.bias), (*(terms[name] for name in origins if name in terms), *pairs))


def _margins(effect: Effect) -> Array | None:
    return None if effect.errors is None else Z_95 * effect.errors


def _on_user_axes(effect: Effect, table: Array, axes: Mapping[Axis, UserAxis]) -> Array:
    """`table` is the effect's values or margins. Give a table for each score, with the entries of the user's axes."""
    if effect.axes[0].column.kind == "words":
        return table.T
    grid = np.meshgrid(*(axes[axis].positions for axis in effect.axes), indexing="ij")
    return replace(effect, values=table).at(*(own.ravel() for own in grid)).T.reshape(-1, *grid[0].shape)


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
        by_term = [own.effects - term.mean for term, own in zip(card.terms, found, strict=True)]
        sizes = np.column_stack(by_term) if by_term else np.zeros((len(rows), 0))
        largest = np.argsort(-np.abs(sizes), axis=1, kind="stable")[:, :count]
        effects[rows, :count] = np.take_along_axis(sizes, largest, axis=1)
        effects[rows, count] = sizes.sum(axis=1) - effects[rows, :count].sum(axis=1)
        effects[rows, -1] = card.typical
        texts[rows] = [[found[at].reason(row) for at in chosen] for row, chosen in enumerate(largest.tolist())]
    for at in range(count):
        yield from (texts[:, at], effects[:, at])
    yield from effects[:, count:].T
