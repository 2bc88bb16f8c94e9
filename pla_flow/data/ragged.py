"""Rows of different lengths, stored as all their values and the place where each row starts among them."""

from collections.abc import Iterator

import numpy as np

from pla_flow.data.arrays import Array, row_blocks


def starts_of(lengths: Array) -> Array:
    """Give where each row starts, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def index_type(count: int) -> np.dtype[np.integer]:
    """The smallest type for indices into this many things."""
    return np.dtype(np.uint16 if count <= 1 << 16 else np.int32)


def ragged_blocks(starts: Array) -> Iterator[tuple[slice, slice]]:
    """Give blocks of rows, each with the places of its values. Their temporaries stay in the CPU's cache."""
    count = len(starts) - 1
    for rows in row_blocks(count, int(starts[-1]) // max(1, count)):
        yield rows, slice(starts[rows.start], starts[rows.stop])


def take_ragged(values: Array, starts: Array, rows: slice | Array) -> tuple[Array, Array]:
    """Give the values and the starts of these rows."""
    firsts = starts[:-1][rows]
    lengths = starts[1:][rows] - firsts
    own_starts = starts_of(lengths)
    shifts = firsts - own_starts[:-1]
    if len(shifts) and (shifts == shifts[0]).all():  # the rows follow each other, so nothing needs to be copied
        return values[firsts[0] : firsts[0] + own_starts[-1]], own_starts
    taken = np.empty(own_starts[-1], values.dtype)
    for block, places in ragged_blocks(own_starts):
        sources = np.repeat(shifts[block], lengths[block])
        sources += np.arange(places.start, places.stop)
        taken[places] = values.take(sources)
    return taken, own_starts
