"""The training rows as the solver sees them. Each term puts a row into a bin, so a row costs one lookup a term."""

from collections.abc import Mapping, Sequence
from functools import cached_property, reduce
from itertools import pairwise

import numpy as np

from pla_flow import Array, Matrix, dense
from pla_flow.toolkit import Axis, FeatureColumn, allocate, map_blocks
from pla_flow_plugins.trainers.additive.terms import Term

# How many bins lie between two knots, for a curve and for a pair.
_STEPS = {1: 16, 2: 6}


class Block:
    """One term's features. Row r has the features `table[bins[r]]`. For a text, `table` has a row for each row."""

    def __init__(self, term: Term, cells: Mapping[FeatureColumn, Matrix]) -> None:
        self.term = term
        self.bins: Array | None = None
        if (column := term.axes[0].column).kind == "words":
            self.table = cells[column]
            return
        steps = [_STEPS[len(term.axes)] if len(axis.knots) > 1 else 1 for axis in term.axes]
        sizes = [(axis.size - 1) * step + 1 for axis, step in zip(term.axes, steps, strict=True)]
        bins = allocate(len(cells[column]), np.min_scalar_type(np.prod(sizes)))

        def fill(rows: slice) -> Array:
            own = (axis.positions(cells[axis.column][rows]) for axis in term.axes)
            rounded = [(positions * step + 0.5).astype(np.intp) for positions, step in zip(own, steps, strict=True)]
            bins[rows] = np.ravel_multi_index(rounded, sizes)

        map_blocks(fill, len(bins), 2)
        if len(bins) < 4 * np.prod(sizes):  # leave out the empty bins
            used, bins = np.unique(bins, return_inverse=True)
        else:
            used = np.arange(np.prod(sizes))
        self.bins = bins.astype(np.intp) if len(bins) < 50_000 else bins
        if column.kind == "category" and len(term.axes) == 1:
            self.table = term.shapes[used]
        else:
            places = np.unravel_index(used, sizes)
            hats = [_hats(axis, own / step) for axis, own, step in zip(term.axes, places, steps, strict=True)]
            self.table = reduce(lambda a, b: (a[:, :, None] * b[:, None, :]).reshape(len(a), -1), hats) @ term.shapes

    def times(self, coefficients: Array) -> Array:
        """`coefficients` has a row for each score, and so has the answer."""
        by_bin = (self.table @ coefficients.T).T
        return np.asarray(by_bin if self.bins is None else by_bin.take(self.bins, axis=1))

    def by_bin(self, values: Array) -> Array:
        if self.bins is None:
            return values
        return np.array([np.bincount(self.bins, own, self.table.shape[0]) for own in values])

    @cached_property
    def squares(self) -> Matrix:
        return self.table * self.table

    def features(self, rows: Array, chosen: Array) -> Array:
        if self.bins is None:
            return dense(self.table[rows][:, chosen])
        if isinstance(self.table, np.ndarray):
            return self.table[:, chosen].take(self.bins[rows], axis=0)
        return dense(self.table[:, chosen][self.bins[rows]])


def _hats(axis: Axis, positions: Array) -> Array:
    """Give each position's share of each entry."""
    return np.maximum(0, 1 - np.abs(positions[:, None] - np.arange(axis.size)))


class Design:
    """All the terms' features side by side, after a first one that is always 1."""

    def __init__(self, blocks: Sequence[Block], rows: int) -> None:
        self.blocks, self.rows = list(blocks), rows
        ends = np.cumsum([1, *(block.table.shape[1] for block in blocks)]).tolist()
        self.spans = [slice(start, stop) for start, stop in pairwise(ends)]
        self.width = ends[-1]

    def times(self, coefficients: Array) -> Array:
        scores = np.repeat(coefficients[:, :1], self.rows, axis=1)
        for block, span in zip(self.blocks, self.spans, strict=True):
            scores += block.times(coefficients[:, span])
        return scores

    def sums(self, values: Array) -> Array:
        """Give the sum over the rows of `values` times each feature."""
        parts = (block.by_bin(values) @ block.table for block in self.blocks)
        return np.hstack([values.sum(axis=1, keepdims=True), *parts])

    def square_sums(self, values: Array) -> Array:
        parts = (block.by_bin(values) @ block.squares for block in self.blocks)
        return np.hstack([values.sum(axis=1, keepdims=True), *parts])

    def features(self, rows: Array, chosen: Array) -> Array:
        """Give some rows' values of the features at these ascending positions, of which the first is 0."""
        X = np.ones((len(rows), len(chosen)))
        cuts = np.searchsorted(chosen, [1, *(span.stop for span in self.spans)]).tolist()
        for block, span, (start, stop) in zip(self.blocks, self.spans, pairwise(cuts), strict=True):
            if stop > start:
                X[:, start:stop] = block.features(rows, chosen[start:stop] - span.start)
        return X
