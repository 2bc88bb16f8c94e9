"""The words and phrases that are a text column's features."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from pla_flow.data.arrays import Array, Matrix, counts_of, map_blocks
from pla_flow.data.text_column import TextColumn

WordValue = Literal["presence", "count", "tfidf"]


@dataclass(frozen=True)
class Vocabulary:
    column: str
    terms: list[str]  # words, and phrases with a _ between their words
    counts: list[int]  # of the training rows that have each
    rows: int
    ngrams: int
    value: WordValue
    typical: float = 1.0  # the mean value of a term in a row that has it

    @cached_property
    def idf(self) -> Array:
        return np.asarray(np.log((1 + self.rows) / (1 + np.array(self.counts))) + 1)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {term: place for place, term in enumerate(self.terms)}

    def features(self, column: TextColumn) -> WordFeatures:
        terms, matrix = term_counts(column, self.ngrams, self._places)
        return self.valued(terms, matrix)

    def valued(self, terms: list[str], counts: Matrix) -> WordFeatures:
        """Take the counts of some terms, in the vocabulary's order, to this vocabulary's features."""
        places = np.array([self._places[term] for term in terms], counts.indices.dtype)
        indices = counts.indices if len(terms) == len(self.terms) else places.take(counts.indices)
        values = np.ones(counts.nnz) if self.value == "presence" else counts.data.astype(np.float64)
        X = type(counts)((values, indices, counts.indptr), (counts.shape[0], len(self.terms)))
        if self.value == "tfidf":
            X.data *= self.idf.take(X.indices)
            X.data /= np.repeat(np.sqrt(X.multiply(X).sum(axis=1)), np.diff(X.indptr))
        X.has_canonical_format = True
        return WordFeatures(self, X)


class WordFeatures(NamedTuple):
    vocabulary: Vocabulary
    matrix: Matrix  # CSR


def term_counts(column: TextColumn, ngrams: int, wanted: dict[str, int] | int) -> tuple[list[str], Matrix]:
    """Give terms in sorted order, and their counts in each row: those `wanted`, or those found that many times."""
    from scipy.sparse import csr_array

    parts = list(_phrases(column, ngrams, wanted))
    terms = sorted(term for names, _, _ in parts for term in names if term)
    place_of = {term: place for place, term in enumerate(terms)}
    total = None
    for names, codes, starts in parts:
        places = np.array([place_of.get(name, len(terms)) for name in names] + [len(terms)], np.int32).take(codes)
        _sort_rows(places, starts, len(terms) + 1)
        X = csr_array((np.ones(len(places), np.int32), places, starts.astype(np.int32)), (len(column), len(terms) + 1))
        X.has_sorted_indices = True
        X.sum_duplicates()
        X.resize(len(column), len(terms))
        total = X if total is None else total + X
    return terms, total


def _sort_rows(places: Array, starts: Array, width: int) -> None:
    """NumPy sorts many rows at once, under keys that keep them apart, several times as fast as SciPy sorts each."""
    kind: Any = np.uint32 if width < 1 << 22 else np.int64

    def sort(rows: slice) -> None:
        edges = starts[rows.start : rows.stop + 1]
        shifts = np.repeat(np.arange(len(edges) - 1, dtype=kind) * kind(width), np.diff(edges))
        keys = places[edges[0] : edges[-1]].astype(kind) + shifts
        keys.sort()
        places[edges[0] : edges[-1]] = keys - shifts

    map_blocks(sort, len(starts) - 1, 64)


def _phrases(column: TextColumn, ngrams: int, wanted: dict[str, int] | int) -> Iterator[tuple[list[str], Array, Array]]:
    """For each length, give the phrases' names ("" if unwanted), and the one that starts at each word, or -1."""
    names = list(column.words)
    codes = column.codes
    words = column.words
    for length in range(1, ngrams + 1):
        if length > 1:
            # A phrase can be common or known only if its start is.
            fits = np.append(np.array(list(map(bool, names)), bool), False)[codes]
            for back in range(1, length):
                fits[(column.starts[1:] - back)[np.diff(column.starts) >= back]] = False
            at = np.flatnonzero(fits)
            keys, inverse = np.unique(
                codes[at] * np.int64(len(words)) + column.codes[at + length - 1], return_inverse=True
            )
            common = np.bincount(inverse, minlength=len(keys)) >= (wanted if isinstance(wanted, int) else 1)
            heads, tails = np.divmod(keys[common], max(1, len(words)))
            names = [f"{names[head]}_{words[tail]}" for head, tail in zip(heads.tolist(), tails.tolist(), strict=True)]
            codes = np.full(len(codes), -1, np.int32)
            codes[at] = np.where(common, np.cumsum(common) - 1, -1)[inverse]
        if isinstance(wanted, dict):
            names = [name if name in wanted else "" for name in names]
        elif length == 1:
            common = counts_of(codes, len(names)) >= wanted
            names = [name if is_common else "" for name, is_common in zip(names, common.tolist(), strict=True)]
        yield names, codes, column.starts
