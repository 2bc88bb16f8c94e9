"""The log loss of the training rows, and its derivatives.

Each term puts a row into one of some hundred bins. So a pass over the rows costs one lookup and one sum for each term,
however many coefficients the term has.
"""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pla_flow import Array, Matrix, dense
from pla_flow.toolkit import FeatureColumn, allocate, cores, map_blocks, row_blocks
from pla_flow_plugins.trainers.additive.terms import Term, hats

_BINS_BETWEEN_KNOTS = {1: 16, 2: 4}  # by the number of axes
_BLOCK_SCORES = 1 << 16
_SHARES = 4  # the rows are always summed in this many shares, so the number of threads cannot change a sum


@dataclass(frozen=True)
class Rows:
    cells: Mapping[FeatureColumn, Matrix]
    y: Array  # class indices
    weights: Array | None
    classes: int

    def __len__(self) -> int:
        return len(self.y)

    @property
    def scores(self) -> int:
        return 1 if self.classes == 2 else self.classes

    def take(self, rows: Array) -> "Rows":
        cells = {column: own[rows] for column, own in self.cells.items()}
        return Rows(cells, self.y[rows], None if self.weights is None else self.weights[rows], self.classes)


class BinnedTerm:
    """Row r has the features `table[bins[r]]`. A text has no bins: its `table` has a row for each row."""

    def __init__(self, term: Term, rows: Rows) -> None:
        self.term = term
        self.bins: Array | None = None
        if term.columns[0].kind == "words":
            self.table = rows.cells[term.columns[0]]
            return
        steps = [_BINS_BETWEEN_KNOTS[len(term.axes)] if len(axis.knots) > 1 else 1 for axis in term.axes]
        sizes = [(axis.size - 1) * step + 1 for axis, step in zip(term.axes, steps, strict=True)]
        bins = allocate(len(rows), np.min_scalar_type(math.prod(sizes)))

        def fill(block: slice) -> None:
            joined = 0
            for axis, step, size in zip(term.axes, steps, sizes, strict=True):
                joined = joined * size + np.rint(axis.positions(rows.cells[axis.column][block]) * step)
            bins[block] = joined

        map_blocks(fill, len(rows), 2)
        used = np.arange(math.prod(sizes))
        if len(rows) < 4 * len(used):  # many bins are empty
            used, inverse = np.unique(bins, return_inverse=True)
            bins[:] = inverse
        self.bins = bins
        if steps == [1]:
            self.table = term.shapes[used]
            return
        shares = np.ones((len(used), 1))
        for axis, own, step in zip(term.axes, np.unravel_index(used, sizes), steps, strict=True):
            shares = (shares[:, :, None] * hats(own / step, axis.size)[:, None, :]).reshape(len(used), -1)
        self.table = shares @ term.shapes

    @cached_property
    def squares(self) -> Matrix:
        return self.table * self.table

    def bins_of(self, rows: slice | Array) -> Array:
        if self.bins is None:
            return np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows
        return self.bins[rows].astype(np.intp)

    def features(self, rows: Array, chosen: Array) -> Array:
        if isinstance(self.table, np.ndarray):
            return np.asarray(self.table[:, chosen].take(self.bins_of(rows), axis=0))
        return dense(self.table[self.bins_of(rows)][:, chosen])


class Loss(NamedTuple):
    value: float
    descent: Array  # minus its gradient
    curvature: Array | None  # its second derivative for each coefficient alone


class Fitted(NamedTuple):
    """Each array has a row for each score, and a column for each training row."""

    loss: float
    residuals: Array  # the label minus its probability, times the row's weight
    variances: Array  # of the label, times the row's weight


class Likelihood:
    """Coefficients have a row for each score. Its columns are the bias, and then each term's `span`."""

    def __init__(self, rows: Rows, terms: Sequence[BinnedTerm]) -> None:
        self.rows, self.terms = rows, list(terms)
        ends = np.cumsum([1, *(term.table.shape[1] for term in terms)]).tolist()
        self.spans = [slice(start, stop) for start, stop in pairwise(ends)]
        self.width: int = ends[-1]

    def loss(self, coefficients: Array, *, with_curvature: bool = False) -> Loss:
        by_bin = self._by_bin(coefficients)
        blocks = list(row_blocks(len(self.rows), min(self.rows.scores, 8), _BLOCK_SCORES))
        count = self.rows.scores * (1 + with_curvature)

        def add_up(share: list[slice]) -> tuple[float, Array, list[Array]]:
            loss, total, sums = 0.0, np.zeros(count), [np.zeros((count, own.shape[1])) for own in by_bin]
            for block in share:
                bins = [term.bins_of(block) for term in self.terms]
                fitted = self._fitted(coefficients[:, :1], by_bin, bins, block)
                values = [*fitted.residuals, *fitted.variances][:count]
                loss += fitted.loss
                total += [own.sum() for own in values]
                for own_bins, own_sums in zip(bins, sums, strict=True):
                    for own, sum_by_bin in zip(values, own_sums, strict=True):
                        sum_by_bin += np.bincount(own_bins, own, len(sum_by_bin))
            return loss, total, sums

        if len(blocks) == 1:
            loss, total, sums = add_up(blocks)
        else:
            with ThreadPoolExecutor(min(cores(), _SHARES)) as pool:
                shares = [blocks[at::_SHARES] for at in range(_SHARES)]
                losses, totals, all_sums = zip(*pool.map(add_up, shares), strict=True)
            loss, total = sum(losses), np.sum(totals, axis=0)
            sums = [np.sum(own, axis=0) for own in zip(*all_sums, strict=True)]
        scores, pairs = self.rows.scores, list(zip(self.terms, sums, strict=True))
        descent = np.hstack([total[:scores, None], *(own[:scores] @ term.table for term, own in pairs)])
        if not with_curvature:
            return Loss(loss, descent, None)
        curvature = np.hstack([total[scores:, None], *(own[scores:] @ term.squares for term, own in pairs)])
        return Loss(loss, descent, curvature)

    def fitted(self, coefficients: Array, rows: Array) -> Fitted:
        bins = [term.bins_of(rows) for term in self.terms]
        return self._fitted(coefficients[:, :1], self._by_bin(coefficients), bins, rows)

    def features(self, rows: Array, chosen: Array) -> Array:
        """Give some rows' values of the features at these ascending positions. The first is that of the bias."""
        X = np.ones((len(rows), len(chosen)))
        cuts = np.searchsorted(chosen, [1, *(span.stop for span in self.spans)]).tolist()
        for term, span, (start, stop) in zip(self.terms, self.spans, pairwise(cuts), strict=True):
            if stop > start:
                X[:, start:stop] = term.features(rows, chosen[start:stop] - span.start)
        return X

    def _by_bin(self, coefficients: Array) -> list[Array]:
        pairs = zip(self.terms, self.spans, strict=True)
        return [np.ascontiguousarray(coefficients[:, span] @ term.table.T) for term, span in pairs]

    def _fitted(self, bias: Array, by_bin: list[Array], bins: list[Array], rows: slice | Array) -> Fitted:
        y = self.rows.y[rows]
        scores = np.repeat(bias, len(y), axis=1)
        for effects, own in zip(by_bin, bins, strict=True):
            scores += effects.take(own, axis=1, mode="clip")
        probabilities, losses = _sigmoid(scores, y) if len(scores) == 1 else _softmax(scores, y)
        residuals = (y == np.arange(self.rows.classes)[-len(scores) :, None]) - probabilities
        variances = probabilities * (1 - probabilities)
        if self.rows.weights is None:
            return Fitted(float(losses.sum()), residuals, variances)
        weights = self.rows.weights[rows]
        return Fitted(float((losses * weights).sum()), residuals * weights, variances * weights)


def _sigmoid(scores: Array, y: Array) -> tuple[Array, Array]:
    """Give the probabilities, and each row's log loss."""
    scores = np.maximum(scores, -700)
    inverses = 1 + np.exp(-scores)
    return 1 / inverses, np.log(inverses) + (1 - y) * scores


def _softmax(scores: Array, y: Array) -> tuple[Array, Array]:
    scores = scores - scores.max(axis=0)
    powers = np.exp(scores)
    totals = powers.sum(axis=0)
    return powers / totals, np.log(totals) - scores[y, np.arange(len(y))]
