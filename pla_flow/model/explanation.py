"""What a model's columns do to its scores: in general, and for one row."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from pla_flow.data.arrays import Array, dense
from pla_flow.data.table import CategoryColumn, Table
from pla_flow.data.text_column import TextColumn
from pla_flow.model.scorecard import CategoryTerm, NumberTerm, Scorecard, Term, WordsTerm

_MOST_WORDS = 25


class _RowEffects(NamedTuple):
    """Of one column."""

    sizes: Array
    reason: Callable[[int], str]  # puts a row's into words


def explained(card: Scorecard) -> dict[str, Any]:
    """Effects are counted from each column's mean effect, so with `constant` they add up to a row's score."""
    columns = [{"column": term.column, "importance": term.spread, **_about(term)} for term in card.ranked()]
    return {"constant": card.typical, "columns": columns}


def _about(term: Term) -> dict[str, Any]:
    if isinstance(term, CategoryTerm):
        values = [
            {"value": value or None, "effect": effect - term.mean, "share": term.shares.get(value)}
            for value, effect in sorted(term.effects.items(), key=lambda pair: -pair[1])
        ]
        return {"kind": "category", "values": values, "unseen": -term.mean}
    if isinstance(term, WordsTerm):
        vocabulary = term.vocabulary
        order = np.argsort(-term.spreads, kind="stable")
        chosen = [at for sign in (1, -1) for at in order[sign * term.weights[order] > 0][:_MOST_WORDS].tolist()]
        words = [
            {"word": vocabulary.terms[at].replace("_", " "), "effect": term.weights[at], "rows": vocabulary.counts[at]}
            for at in chosen
        ]
        return {"kind": "words", "words": words, "no_words": -term.mean}
    curve, known = term.curve, term.range
    ends = [known.low, known.high] if known and known.low is not None else [0.0, 1.0]
    xs = curve.xs if len(curve.xs) > 1 else np.unique(np.array(ends, float))
    slopes = np.diff(curve(xs)) / np.diff(xs) if len(curve.xs) > 1 else [curve.slope]
    return {
        "kind": "number",
        "per_unit": float(slopes[0]) if len(slopes) == 1 else None,
        "points": np.column_stack([xs, curve(xs) - term.mean]).tolist(),
        "missing": None if np.isnan(curve.missing) else curve.missing - term.mean,
    }


def reasons(cards: list[Scorecard], table: Table, indices: Array, count: int) -> Iterator[Array]:
    """Give columns: each of the `count` largest reasons and its effect, the sum of the others, and the constant.

    `table` is in the training data's order and coding. Among more than two classes, they are the winner's.
    """
    count = min(count, len(cards[0].terms))
    texts = np.empty((len(table), count), object)
    effects = np.zeros((len(table), count + 2))
    for index, card in enumerate(cards):
        rows = np.flatnonzero(indices == index) if len(cards) > 1 else np.arange(len(table))
        if not len(rows):
            continue
        part = table.take(rows)
        columns = dict(zip(part.names, part.columns, strict=True))
        X = dense(part.numbers.whole())
        found = [_effects(term, columns[term.column], X) for term in card.terms]
        sizes = np.column_stack([own.sizes - term.mean for term, own in zip(card.terms, found, strict=True)])
        largest = np.argsort(-np.abs(sizes), axis=1, kind="stable")[:, :count]
        effects[rows, :count] = np.take_along_axis(sizes, largest, axis=1)
        effects[rows, count] = sizes.sum(axis=1) - effects[rows, :count].sum(axis=1)
        effects[rows, -1] = card.typical
        texts[rows] = [[found[at].reason(row) for at in chosen] for row, chosen in enumerate(largest.tolist())]
    for at in range(count):
        yield from (texts[:, at], effects[:, at])
    yield from effects[:, count:].T


def _effects(term: Term, column: int | CategoryColumn | TextColumn, X: Array) -> _RowEffects:
    if isinstance(term, NumberTerm):
        assert isinstance(column, int)
        return _of_number(term, X[:, column])
    if isinstance(term, CategoryTerm):
        assert isinstance(column, CategoryColumn)
        return _of_category(term, column)
    assert not isinstance(column, int)
    return _of_words(term, column if isinstance(column, TextColumn) else column.as_text())


def _of_number(term: NumberTerm, cells: Array) -> _RowEffects:
    values = cells.tolist()

    def reason(row: int) -> str:
        return f"{term.column} is missing" if math.isnan(values[row]) else f"{term.column} = {values[row]:.12g}"

    return _RowEffects(term.curve(cells), reason)


def _of_category(term: CategoryTerm, column: CategoryColumn) -> _RowEffects:
    """The code -1, of a value that training never saw, picks the last entry."""
    said = [f"{term.column} = {value}" if value else f"{term.column} is missing" for value in column.values]
    said.append(f"{term.column} is unseen")
    codes = column.codes.tolist()
    return _RowEffects(np.array([*term.effects.values(), 0])[column.codes], lambda row: said[codes[row]])


def _of_words(term: WordsTerm, text: TextColumn) -> _RowEffects:
    matrix = term.vocabulary.features(text).matrix
    totals = matrix @ term.weights

    def reason(row: int) -> str:
        cells = slice(matrix.indptr[row], matrix.indptr[row + 1])
        places = matrix.indices[cells]
        pulls = matrix.data[cells] * term.weights[places] * np.sign(totals[row] - term.mean)
        words = [term.vocabulary.terms[places[at]] for at in np.argsort(-pulls)[:3] if pulls[at] > 0]
        if not words:
            return f"{term.column} lacks the usual words"
        return f"{term.column} has {', '.join(words).replace('_', ' ')}"

    return _RowEffects(totals, reason)
