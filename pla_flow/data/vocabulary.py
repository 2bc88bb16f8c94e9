"""The words, phrases and character n-grams that are a text column's features."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import chain, compress, repeat
from typing import Any, Literal, NamedTuple

import numpy as np

from pla_flow.cells.spelling import CHAR_NGRAM_MARK, char_ngrams_of
from pla_flow.data.arrays import Array, Matrix, counts_of, map_blocks
from pla_flow.data.features import BinaryFeatures, Features, features_of
from pla_flow.data.ragged import index_type, starts_of
from pla_flow.data.text_column import TextColumn

WordValue = Literal["presence", "count", "tfidf"]

_FEWEST_ROWS_OF_CHAR_NGRAM = 5  # rarer ones could be put together into a name


@dataclass(frozen=True)
class Vocabulary:
    column: str
    terms: list[str]  # words, and phrases with a _ between their words; then character n-grams
    counts: list[int]  # of the training rows that have each
    rows: int
    ngrams: int
    value: WordValue
    typical: float = 1.0  # the mean value of a term in a row that has it
    keeps_addresses: bool = False  # as in a ColumnSpec, for a column that a loader gives as categories
    char_ngrams: int = 0  # their length, or 0 if there are none

    @cached_property
    def idf(self) -> Array:
        return np.asarray(np.log((1 + self.rows) / (1 + np.array(self.counts))) + 1)

    @cached_property
    def is_word(self) -> Array:
        """Whether each term is a single word."""
        is_phrase = np.array([self.ngrams > 1 and "_" in term for term in self.terms], bool)
        return np.asarray(~is_phrase & ~self.is_char_ngram)

    @cached_property
    def is_char_ngram(self) -> Array:
        if not self.char_ngrams:  # a choice of a list may start with the mark
            return np.zeros(len(self.terms), bool)
        return np.array([term.startswith(CHAR_NGRAM_MARK) for term in self.terms], bool)

    @cached_property
    def char_ngrams_by_term(self) -> Matrix:
        """A square matrix with a row for each term. That of a word counts its character n-grams."""
        terms = zip(self.terms, self.is_word.tolist(), strict=True)
        return _counts_in([self.places_in(term) if is_word else [] for term, is_word in terms], len(self.terms))

    def places_in(self, word: str) -> list[int]:
        """Give the places of the known character n-grams of a word."""
        return [self._places[part] for part in char_ngrams_of(word, self.char_ngrams) if part in self._places]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {term: place for place, term in enumerate(self.terms)}

    def features(self, column: TextColumn) -> WordFeatures:
        if _needs_no_counts(self.ngrams, self.char_ngrams, self.value):
            return WordFeatures(self, _words_found(column, self._places))
        return self.valued(*term_counts(column, self.ngrams, self._places, self.char_ngrams))

    def valued(self, terms: list[str], counts: Matrix) -> WordFeatures:
        """Turn counts into features. `terms` names the columns of `counts`, which are in the vocabulary's order."""
        places = np.array([self._places[term] for term in terms], counts.indices.dtype)
        indices = counts.indices if len(terms) == len(self.terms) else places.take(counts.indices)
        if self.value == "presence":
            width = len(self.terms)
            ones = BinaryFeatures(indices.astype(index_type(width)), counts.indptr.astype(np.int64), width)
            return WordFeatures(self, ones)
        X = type(counts)((counts.data.astype(np.float64), indices, counts.indptr), (counts.shape[0], len(self.terms)))
        if self.value == "tfidf":
            X.data *= self.idf.take(X.indices)
            X.data /= np.repeat(np.sqrt(X.multiply(X).sum(axis=1)), np.diff(X.indptr))
        X.has_canonical_format = True
        return WordFeatures(self, features_of(X))


class WordFeatures(NamedTuple):
    vocabulary: Vocabulary
    features: Features  # sparse

    @property
    def matrix(self) -> Matrix:
        """The features as a CSR matrix."""
        return self.features.whole()


def learn_words(column: TextColumn, *, ngrams: int, char_ngrams: int, min_count: int, value: WordValue) -> WordFeatures:
    """Give the features of training rows, with a vocabulary of the terms that `min_count` of those rows have."""

    def vocabulary_of(terms: list[str], counts: Array) -> Vocabulary:
        terms, counts = list(compress(terms, counts >= min_count)), counts[counts >= min_count]
        return Vocabulary(column.name, terms, counts.tolist(), len(column), ngrams, value, char_ngrams=char_ngrams)

    if _needs_no_counts(ngrams, char_ngrams, value):
        terms = sorted(compress(column.words, counts_of(column.codes, len(column.words)) >= min_count))
        found = _words_found(column, {term: place for place, term in enumerate(terms)})
        counts = found.nonzero_counts()
        return WordFeatures(vocabulary_of(terms, counts), found.only(counts >= min_count))
    terms, X = term_counts(column, ngrams, min_count, char_ngrams)
    counts = counts_of(X.indices, len(terms))
    vocabulary = vocabulary_of(terms, counts)
    if len(vocabulary.terms) < len(terms):
        X = X[:, np.flatnonzero(counts >= min_count)]
    words = vocabulary.valued(vocabulary.terms, X)
    typical = float(words.matrix.data.mean()) if X.nnz and value != "presence" else 1.0
    return words._replace(vocabulary=replace(vocabulary, typical=typical))


def _needs_no_counts(ngrams: int, char_ngrams: int, value: WordValue) -> bool:
    """The default features only say which words a row has. That takes much less time and memory."""
    return ngrams == 1 and not char_ngrams and value == "presence"


def _words_found(column: TextColumn, places: dict[str, int]) -> BinaryFeatures:
    columns = np.fromiter(map(places.get, column.words, repeat(len(places))), np.int64)
    return _found_by_row(column.codes, column.starts, columns, len(places), counted=False)[0]


def term_counts(
    column: TextColumn, ngrams: int, wanted: dict[str, int] | int, char_ngrams: int = 0
) -> tuple[list[str], Matrix]:
    """Give the terms, and their counts in each row. `wanted` is the terms to count, or the least count to keep."""
    from scipy.sparse import hstack

    terms, X = _phrase_counts(column, ngrams, wanted)
    if not char_ngrams:
        return terms, X
    parts, more = _char_ngram_counts(column, char_ngrams, wanted)
    return terms + parts, hstack([X, more], format="csr")


def _char_ngram_counts(column: TextColumn, length: int, wanted: dict[str, int] | int) -> tuple[list[str], Matrix]:
    """Each different word is cut only once. A product of two matrices then gives the counts of the rows."""
    width = len(column.words)
    by_word = [char_ngrams_of(word, length) for word in column.words]
    parts = sorted({part for own in by_word for part in own if isinstance(wanted, int) or part in wanted})
    places = {part: place for place, part in enumerate(parts)}
    in_words = _counts_in([[places[part] for part in own if part in places] for own in by_word], len(parts))
    X = _count_by_row(column.codes, column.starts, np.arange(width), width) @ in_words
    X.sort_indices()
    if isinstance(wanted, dict):
        return parts, X
    common = np.flatnonzero(counts_of(X.indices, len(parts)) >= max(wanted, _FEWEST_ROWS_OF_CHAR_NGRAM))
    return [parts[at] for at in common], X[:, common]


def _counts_in(lists: Sequence[list[int]], width: int) -> Matrix:
    """Give a row for each list, with how often it has each number below `width`."""
    from scipy.sparse import csr_array

    columns = np.fromiter(chain.from_iterable(lists), np.int32)
    starts = np.cumsum([0, *map(len, lists)], dtype=np.int32)
    return csr_array((np.ones(len(columns), np.int32), columns, starts), (len(lists), width))


def _phrase_counts(column: TextColumn, ngrams: int, wanted: dict[str, int] | int) -> tuple[list[str], Matrix]:
    parts = list(_phrases(column, ngrams, wanted))
    terms = sorted(term for names, _, _ in parts for term in names if term)
    place_of = {term: place for place, term in enumerate(terms)}
    matrices = []
    for names, codes, starts in parts:
        places = [place_of.get(name, len(terms)) for name in names]
        matrices.append(_count_by_row(codes, starts, np.array([*places, len(terms)]), len(terms)))
    return terms, reduce(operator.add, matrices)


def _count_by_row(codes: Array, starts: Array, places: Array, width: int) -> Matrix:
    found, counts = _found_by_row(codes, starts, places, width, counted=True)
    return found.with_values(counts)


def _found_by_row(
    codes: Array, starts: Array, places: Array, width: int, *, counted: bool
) -> tuple[BinaryFeatures, Array]:
    """Give the columns that each row has and, if `counted`, how often. `places` has each code's column, or `width`.

    Each word gets a key made of its row and its column. One sort of those keys is much faster than one for each row.
    """
    bits = width.bit_length()
    key_type: Any = np.uint32 if bits <= 22 else np.int64
    places = places.astype(key_type)

    def find(rows: slice) -> tuple[Array, Array, Array]:
        edges = starts[rows.start : rows.stop + 1]
        row_keys = np.arange(len(edges) - 1, dtype=key_type) << bits
        keys = places.take(codes[edges[0] : edges[-1]]) + np.repeat(row_keys, np.diff(edges))
        keys.sort()
        is_last = np.ones(len(keys), bool)
        is_last[:-1] = keys[:-1] != keys[1:]
        is_kept = is_last & (keys & ((1 << bits) - 1) < width)
        counts = np.diff(np.flatnonzero(is_last), prepend=-1)[is_kept[is_last]] if counted else np.zeros(0)
        keys = keys.compress(is_kept)
        lengths = np.diff(keys.searchsorted(row_keys), append=len(keys))
        return (keys & ((1 << bits) - 1)).astype(index_type(width)), lengths, counts.astype(np.int32)

    blocks = map_blocks(find, len(starts) - 1, 64)  # of 1,024 rows, which leaves 22 bits for the column
    columns, lengths, counts = map(np.concatenate, zip(*blocks, strict=True))
    return BinaryFeatures(columns, starts_of(lengths), width), counts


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
