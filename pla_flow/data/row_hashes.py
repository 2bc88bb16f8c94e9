"""A number for each row that depends only on its features' names and cells.

Stable splits and stored runs rely on these numbers, so they must stay the same in every process and version.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from zlib import crc32

import numpy as np

from pla_flow.cells.spelling import column_key, normalised
from pla_flow.data.arrays import Array, dense, map_blocks, take_rows
from pla_flow.data.features import DenseFeatures, Features, features_of
from pla_flow.data.ragged import ragged_blocks
from pla_flow.data.sequences import Sequences
from pla_flow.data.table import CategoryColumn, Table
from pla_flow.data.text_column import TextColumn


def row_hashes(table: Table, mixer: "np.random.Generator | None" = None) -> Array:
    """With a `mixer`, each column is first shuffled by itself."""
    numbers = _shuffled(table.numbers, mixer) if mixer else table.numbers
    hashes = _of_numbers(numbers, _factors(table.number_names))
    others = chain(  # one column at a time
        ((column.name, _of_categories(column)) for column in table.categories),
        ((column.name, _bits(column.seconds)) for column in table.dates),
        ((column.name, _of_text(column)) for column in table.texts),
    )
    for name, own in others:
        hashes += (mixer.permutation(own) if mixer else own) * _factors([name])
    sequences = table.info.sequences
    return scrambled(_in_sequences(hashes, sequences) if sequences else hashes)


def _in_sequences(hashes: Array, sequences: Sequences) -> Array:
    """Two rows are the same only if they have the same position in equal sequences."""
    steps = sequences.steps.astype(np.uint64)
    totals = _row_sums(scrambled(scrambled(hashes) + steps)[sequences.order], sequences.edges)
    return np.asarray(sequences.spread(totals) + steps)


def scrambled(numbers: Array) -> Array:
    """Spread 64-bit numbers evenly over their range, as the last step of SplitMix64 does."""
    numbers = numbers + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        numbers ^= numbers >> np.uint64(shift)
        numbers *= np.uint64(factor)
    numbers ^= numbers >> np.uint64(31)
    return numbers


def text_hashes(texts: Iterable[str]) -> Array:
    encoded = (text.encode(errors="replace") for text in texts)
    return scrambled(np.fromiter((crc32(text) << 32 | crc32(text[::-1]) for text in encoded), np.uint64))


def _factors(names: Iterable[str]) -> Array:
    """Each column counts by its name, so the order of the columns does not matter."""
    return text_hashes(map(column_key, names)) | np.uint64(1)


def _shuffled(numbers: Features, mixer: "np.random.Generator") -> Features:
    if not numbers.sparse:
        return DenseFeatures(mixer.permuted(dense(numbers.whole()), axis=0))
    X = numbers.whole().tocsc()
    rows = np.concatenate([mixer.choice(X.shape[0], count, replace=False) for count in np.diff(X.indptr)])
    return features_of(type(X)((X.data, rows, X.indptr), X.shape).tocsr())


def _bits(numbers: Array) -> Array:
    """Zero gives 0, so sparse and dense rows agree."""
    numbers = np.add(numbers, 0.0, dtype=np.float64, order="C")  # this turns -0 into 0
    numbers[np.isnan(numbers)] = np.inf  # NaN has many bit patterns
    bits = numbers.view(np.uint64)
    bits ^= bits >> np.uint64(32)
    return bits


def _of_numbers(numbers: Features, factors: Array) -> Array:
    def of_block(rows: slice) -> Array:
        part = numbers.part(rows)
        if numbers.sparse:
            return _row_sums(_bits(part.data) * factors[part.indices], part.indptr)
        return np.asarray(_bits(dense(part)) @ factors)

    return np.concatenate(map_blocks(of_block, numbers.shape[0], numbers.stored_width))


def _of_categories(column: CategoryColumn) -> Array:
    return take_rows(text_hashes(map(normalised, column.values)), column.codes)


def _of_text(column: TextColumn) -> Array:
    """The order of the words does not matter."""
    words, sums = _word_hashes(column.words), np.zeros(len(column), np.uint64)
    for rows, own in ragged_blocks(column.starts):
        sums[rows] = _row_sums(words.take(column.codes[own]), column.starts[rows.start : rows.stop + 1] - own.start)
    return sums


@lru_cache(4)
def _word_hashes(words: tuple[str, ...]) -> Array:
    """All the parts of a column have the same words, and a run hashes several parts."""
    return text_hashes(words)


def _row_sums(values: Array, starts: Array) -> Array:
    totals = np.zeros(len(values) + 1, np.uint64)
    np.cumsum(values, out=totals[1:])
    return np.diff(totals[starts])
