"""Turns scorecards into lists and dicts, which a `RowScorer` can use without NumPy."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pla_flow.components.curve import Curve
from pla_flow.data.schema import Schema
from pla_flow.data.text_column import TextColumn
from pla_flow.model.effects.pair_terms import PairAxis, PairTerm
from pla_flow.model.effects.scorecard import Scorecard
from pla_flow.model.effects.terms import CategoryTerm, NumberTerm

PlainTerm = tuple[str, dict[str, Any]]  # its kind and its fields


def plain_terms(cards: Sequence[Scorecard], schema: Schema) -> list[PlainTerm]:
    """Give the terms as lists and dicts, for a `RowScorer`. Each has the effects of all the classes side by side."""
    return [_plain_term(terms, schema) for terms in zip(*(card.terms for card in cards), strict=True)]


def _plain_term(by_class: Sequence[Any], schema: Schema) -> PlainTerm:
    first = by_class[0]
    column = first.columns[0]
    if isinstance(first, PairTerm):
        table = np.stack([term.table for term in by_class], axis=-1)
        return "pair", {"axes": list(map(_plain_axis, first.axes)), "table": table.tolist()}
    if isinstance(first, NumberTerm):
        curves = [_plain_curve(term.curve) for term in by_class]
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


def _plain_curve(curve: Curve) -> dict[str, Any]:
    return {
        "xs": curve.xs.tolist(),
        "ys": curve.ys.tolist(),
        "slope": float(curve.slope),
        "missing": float(curve.missing),
        "special": [list(pair) for pair in curve.special.items()],
    }


def _plain_axis(axis: PairAxis) -> dict[str, Any]:
    return {
        "columns": list(axis.origin.columns),
        "part": axis.origin.part,
        "knots": axis.knots.tolist(),
        "special": axis.levels.tolist() if axis.is_number else [],
        "entries": dict(axis.entries),
        "last": axis.size - 1,
    }
