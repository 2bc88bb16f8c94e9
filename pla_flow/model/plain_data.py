"""A model's terms as plain lists and dicts, which a `RowScorer` takes and the Python export prints."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from pla_flow.data.schema import Schema
from pla_flow.data.text_column import TextColumn
from pla_flow.model.scorecard import Scorecard
from pla_flow.model.terms import CategoryTerm, NumberTerm

PlainTerm = tuple[str, dict[str, Any]]  # its kind and its fields


def plain_terms(cards: Sequence[Scorecard], schema: Schema) -> list[PlainTerm]:
    """Each term has the effects of all the classes side by side."""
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
        sums = known.features(TextColumn.of(column, [(values, np.arange(len(values)))])).matrix @ weights
        return "category", {"column": column, "part": "", "effects": dict(zip(values, sums.tolist(), strict=True))}
    return "words", {
        "column": column,
        "ngrams": known.ngrams,
        "value": known.value,
        "weights": dict(zip(known.terms, weights.tolist(), strict=True)),
        "idf": dict(zip(known.terms, known.idf.tolist(), strict=True)) if known.value == "tfidf" else {},
    }
