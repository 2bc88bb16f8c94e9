"""The terms of the model before they are fitted: the shapes that each can take, and how likely each shape is."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np

from pla_flow import Array, Matrix
from pla_flow.toolkit import Axis, FeatureColumn
from pla_flow_plugins.trainers.additive.knots import NumberAxis

_MOST_DENSE_LEVELS = 500
_MOST_PAIR_LEVELS = 16
_NO_KNOTS = np.zeros(0)


class Part(Enum):
    """A term is a sum of parts. Each has its own variance, which says how large that part of the effect is."""

    STRAIGHT = "a straight line"
    RISING = "a straight line in the rank of the number"
    SMOOTH = "a curve that bends slowly"
    ROUGH = "a random walk"
    KNOT = "a separate effect at each knot"
    LEVEL = "the levels of special numbers"
    GAP = "the level of a missing number"
    CATEGORY = "the levels of a category"
    CLUSTER = "the luck of a group or a day"
    WORDS = "the weights of words"
    SMOOTH_PAIR = "a table that bends slowly"
    ROUGH_PAIR = "a table that is a random walk each way"


@dataclass(frozen=True, eq=False)
class Term:
    """Its table of effects is `shapes` times its coefficients.

    A part's spectrum says how much of that part's variance each coefficient gets.
    """

    axes: tuple[Axis, ...]
    shapes: Matrix  # a row for each entry of the table, and a column for each coefficient
    spectra: dict[Part, Array]

    @property
    def columns(self) -> tuple[FeatureColumn, ...]:
        return tuple(axis.column for axis in self.axes)

    @property
    def is_cluster(self) -> bool:
        return Part.CLUSTER in self.spectra


class Side(NamedTuple):
    """One side of a pair's table. Its shapes have mean 0 and variance 1 over the rows, and the smoothest is first."""

    axis: Axis
    shapes: Array
    spectrum: Array


def words_term(column: FeatureColumn) -> Term:
    return Term((Axis(column, _NO_KNOTS, _NO_KNOTS),), _identity(column.size), {Part.WORDS: np.ones(column.size)})


def category_term(column: FeatureColumn, cells: Array, part: Part = Part.CATEGORY) -> Term | None:
    """Give None for a constant column."""
    axis = Axis(column, _NO_KNOTS, np.arange(column.size))
    if (shares := _shares(axis, cells)).max() == 1:
        return None
    shapes = np.eye(axis.size) - shares if axis.size <= _MOST_DENSE_LEVELS else _identity(axis.size)
    return Term((axis,), shapes, {part: np.ones(axis.size)})


def curve_term(number: NumberAxis, cells: Array) -> Term | None:
    """Give None for a constant column."""
    axis, ranks = number
    if (shares := _shares(axis, cells)).max() == 1:
        return None
    knots = len(axis.knots)
    # A level inside the range starts from the curve, and differs from it only if the data says so.
    inside = np.interp(axis.levels, axis.knots, np.arange(knots), left=-1, right=-1)
    from_knots = hats(np.array([*range(knots), *inside, -1]), knots)
    groups = [(from_knots @ shapes, parts) for shapes, parts in _curve_shapes(axis.knots, ranks, shares[:knots])]
    entries = np.eye(axis.size)
    if len(axis.levels):
        groups.append((entries[:, knots:-1], {Part.LEVEL: np.ones(len(axis.levels))}))
    if shares[-1]:
        groups.append((entries[:, -1:], {Part.GAP: np.ones(1)}))
    shapes = np.hstack([shapes for shapes, _ in groups])
    spectra, start = dict[Part, Array](), 0
    for own, parts in groups:
        stop = start + own.shape[1]
        spectra |= {part: np.pad(spectrum, (start, shapes.shape[1] - stop)) for part, spectrum in parts.items()}
        start = stop
    return Term((axis,), shapes - shares @ shapes, spectra)


def _curve_shapes(knots: Array, ranks: Array, shares: Array) -> list[tuple[Array, dict[Part, Array]]]:
    if len(knots) == 1:
        return []
    shares = shares / shares.sum()
    if len(knots) == 2:  # it is not scaled by its spread, or a rare flag would be likely to have a huge effect
        return [(2 * (np.array([[0.0], [1.0]]) - shares[1]), {Part.STRAIGHT: np.ones(1)})]
    shapes, rough = _components(np.minimum.outer(ranks, ranks), (shares + 1 / len(knots)) / 2)
    smooth = np.append(0, rough[1:] ** 2)  # the first shape is nearly the rising line
    even = np.full(len(rough), 1 / len(rough))
    return [
        (_standardized(knots / np.abs(knots).max(), shares), {Part.STRAIGHT: np.ones(1)}),
        (_standardized(ranks, shares), {Part.RISING: np.ones(1)}),
        (shapes, {Part.SMOOTH: smooth / smooth.sum(), Part.ROUGH: rough, Part.KNOT: even}),
    ]


def number_side(number: NumberAxis, cells: Array) -> Side:
    axis, ranks = number
    shares = _shares(axis, cells)
    covariance = np.eye(axis.size) / 4
    centring = np.eye(len(ranks)) - shares[: len(ranks)] / max(shares[: len(ranks)].sum(), 1e-12)
    covariance[: len(ranks), : len(ranks)] = centring @ np.minimum.outer(ranks, ranks) @ centring.T
    return _side(axis, covariance, shares)


def category_side(column: FeatureColumn, cells: Array) -> Side:
    """Only its commonest values have their own entries."""
    counts = np.bincount(cells, minlength=column.size + 1)[:-1]
    axis = Axis(column, _NO_KNOTS, np.sort(np.argsort(-counts, kind="stable")[:_MOST_PAIR_LEVELS]))
    return _side(axis, np.eye(axis.size), _shares(axis, cells))


def _side(axis: Axis, covariance: Array, shares: Array) -> Side:
    shapes, spectrum = _components(covariance, shares)
    if not shares[-1]:
        shapes[-1] = 0
    return Side(axis, shapes, spectrum)


def pair_term(first: Side, second: Side) -> Term:
    smooth = np.kron(*(side.spectrum**2 if len(side.axis.knots) else side.spectrum for side in (first, second)))
    spectra = {Part.SMOOTH_PAIR: smooth / smooth.sum(), Part.ROUGH_PAIR: np.kron(first.spectrum, second.spectrum)}
    return Term((first.axis, second.axis), np.kron(first.shapes, second.shapes), spectra)


def hats(positions: Array, size: int) -> Array:
    """Give each position's share of each of `size` entries."""
    return np.asarray(np.maximum(0, 1 - np.abs(positions[:, None] - np.arange(size))))


def _shares(axis: Axis, cells: Array) -> Array:
    """Give the share of the rows at each entry."""
    totals = np.zeros(axis.size)
    for entries, share in axis.neighbours(axis.positions(cells)):
        totals += np.bincount(entries, np.broadcast_to(share, entries.shape), axis.size)
    return totals / len(cells)


def _standardized(values: Array, shares: Array) -> Array:
    centred = values - shares @ values
    return np.asarray(centred / np.sqrt(shares @ centred**2))[:, None]


def _components(covariance: Array, shares: Array) -> tuple[Array, Array]:
    """Give the principal components of random effects with this covariance, and their shares of the variance."""
    centring = np.eye(len(shares)) - shares
    covariance = centring @ covariance @ centring.T
    roots = np.sqrt(shares)[:, None]
    sizes, vectors = np.linalg.eigh(roots * covariance * roots.T)
    kept = np.flatnonzero(sizes > max(1e-9 * sizes[-1], 1e-14))[::-1]
    return covariance @ (roots * vectors[:, kept]) / sizes[kept], sizes[kept] / sizes[kept].sum()


def _identity(size: int) -> Matrix:
    from scipy.sparse import eye_array

    return eye_array(size, format="csr")
