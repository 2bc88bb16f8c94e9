"""A number for each row that is the same for equal rows, within one process."""

from itertools import chain

import numpy as np

from pla_flow.data.arrays import Array, dense, map_blocks, take_rows
from pla_flow.data.features import DenseFeatures, Features, features_of
from pla_flow.data.table import CategoryColumn, Table
from pla_flow.data.text_column import TextColumn

_WORDS_HASHED = 12


def row_hashes(table: Table, mixer: "np.random.Generator | None" = None) -> Array:
    """With a `mixer`, each column is first shuffled by itself."""
    hashes = _of_numbers(_shuffled(table.numbers, mixer) if mixer else table.numbers)
    dates = (column.seconds.view(np.uint64) for column in table.dates)
    for own in chain(map(_of_categories, table.categories), dates, map(_of_text, table.texts)):  # one column at a time
        hashes += mixer.permutation(own) if mixer else own
    return hashes


def _shuffled(numbers: Features, mixer: "np.random.Generator") -> Features:
    if not numbers.sparse:
        return DenseFeatures(mixer.permuted(dense(numbers.whole()), axis=0))
    X = numbers.whole().tocsc()
    rows = np.concatenate([mixer.choice(X.shape[0], count, replace=False) for count in np.diff(X.indptr)])
    return features_of(type(X)((X.data, rows, X.indptr), X.shape).tocsr())


def _of_numbers(numbers: Features) -> Array:
    factors = np.random.default_rng(0).uniform(1, 2, numbers.shape[1])
    if numbers.sparse:
        return numbers.dot(factors).view(np.uint64)
    odd_factors = factors.view(np.uint64) | np.uint64(1)

    def of_block(rows: slice) -> Array:
        bits = np.ascontiguousarray(dense(numbers.part(rows))).view(np.uint64)
        return np.asarray((bits ^ (bits >> np.uint64(32))) @ odd_factors)

    return np.concatenate(map_blocks(of_block, *numbers.shape))


def _of_categories(column: CategoryColumn) -> Array:
    values = np.array([hash((column.name, value)) for value in column.values]).view(np.uint64)
    return take_rows(values, column.codes)


def _of_text(column: TextColumn) -> Array:
    """For speed, hash only each row's length and its first words."""
    values = np.array([*map(hash, column.words), 0]).view(np.uint64)
    lengths = np.diff(column.starts)
    hashes = lengths.astype(np.uint64)
    for place in range(_WORDS_HASHED):
        long_enough = np.flatnonzero(lengths > place)
        hashes *= np.uint64(31)
        hashes[long_enough] += values[column.codes[column.starts[long_enough] + place]]
    return hashes
