"""Finds the separator with the widest margin. It solves for a few rows, adds the worst rows, and repeats."""

from dataclasses import dataclass

import numpy as np

from pla_flow import Array, Dataset, LinearModel, dense, is_sparse

_MOST_ROUNDS = 500
_MOST_CELLS = 8_000_000  # of one small problem; larger ones take minutes each
_FEWEST_ROWS = 30  # of each class, to add in one round
_ROUNDING = 1e-14  # compared with a score of 1


class TooLarge(Exception):
    """The answer depends on more rows than can be solved together."""


@dataclass(frozen=True)
class Solution:
    w: Array | None  # over the raw features, with the bias last; None if the rows cannot be separated
    support: Array  # the rows that decide it
    shares: Array  # their positive multipliers
    working: Array  # the rows of the last small problem


def signed_rows(data: Dataset, rows: Array, columns: Array | None = None) -> Array:
    """Give y (x, 1) for some rows."""
    X = data.part(rows)
    rows_with_constant = np.column_stack([dense(X if columns is None else X[:, columns]), np.ones(len(rows))])
    return np.asarray(rows_with_constant * data.y[rows, None])


def used_columns(data: Dataset, rows: Array) -> Array:
    columns: Array = np.unique(data.part(rows).indices) if data.features.sparse else np.arange(data.width)
    return columns


def signed_scores(data: Dataset, w: Array) -> Array:
    return np.asarray((data.map(lambda X: X @ w[:-1].astype(np.float64)) + w[-1]) * data.y)


def solve(data: Dataset, working: Array, *, rescale: bool, length: float = 1.0) -> Solution:
    """Find the shortest w with y (x, 1)·w >= 1 on every row. The bias counts as one of the weights.

    With `rescale`, features are centred and scaled first. That changes the margin, but not the verdict.
    `length` is a guess at the length of w, which keeps the small problems well scaled.
    """
    centre, scale = _centre_and_scale(data, working) if rescale else (np.zeros(data.width), np.ones(data.width))
    for _ in range(_MOST_ROUNDS):
        columns = used_columns(data, working)
        if len(working) * (len(columns) + 2) > _MOST_CELLS:
            raise TooLarge
        Z = signed_rows(data, working, columns)
        Z[:, :-1] = (Z[:, :-1] - Z[:, -1:] * centre[columns]) / scale[columns]
        small, support, shares = _least_distance(Z, length)
        if small is None:
            return Solution(None, working[support], shares[support], working)
        w = np.zeros(data.width + 1)
        w[columns] = small[:-1] / scale[columns]
        w[-1] = small[-1] - (w[:-1] * centre).sum()
        if not rescale:
            length = float(np.linalg.norm(small))
        scores = signed_scores(data, w)
        scores[working] = np.inf
        violators = np.flatnonzero(scores < (0.5 if rescale else 1 - 1e-9))
        if not len(violators):
            return Solution(w, working[support], shares[support], working)
        if len(violators) > (most := max(100, 2 * len(support))):
            violators = violators[np.argpartition(scores[violators], most)[:most]]
        working = np.union1d(working[Z @ small < 1.05], violators)
    raise TooLarge


def _least_distance(Z: Array, length: float) -> tuple[Array | None, Array, Array]:
    """Give the shortest w with Z w >= 1, or None; the rows that decide it; and every row's multiplier."""
    from scipy.optimize import nnls

    # Lawson and Hanson's method. A residual of 0 means that a weighted mean of the rows is 0, so there is no w.
    system = np.vstack([Z.T * length, np.ones(len(Z))])
    shares, residual = nnls(system, np.eye(1, len(system), len(system) - 1)[0], maxiter=30 * len(Z))
    support = np.flatnonzero(shares)
    w = _shortest_solution(Z[support]) if residual > 1e-13 else None
    if w is not None and (Z @ w).min() < 0.5:
        w = None
    return w, support, shares


def _centre_and_scale(data: Dataset, rows: Array) -> tuple[Array, Array]:
    X = data.part(rows)
    low, high = (np.ravel(dense(end)) for end in (X.min(axis=0), X.max(axis=0)))
    centre = np.zeros(data.width) if is_sparse(X) else low / 2 + high / 2
    reach = np.maximum(high - centre, centre - low)
    return centre, np.where(reach > 0, reach, np.maximum(np.abs(centre), 1))


def _shortest_solution(Z: Array) -> Array | None:
    """Give the shortest w with Z w = 1, by Gram-Schmidt. It uses no BLAS, so it rounds the same on every machine."""
    basis, w = np.zeros(Z.shape), np.zeros(Z.shape[1])
    for count, row in enumerate(Z):
        rest = row.copy()
        done = basis[:count]
        for _ in range(2):
            rest -= (done * (done * rest).sum(axis=1)[:, None]).sum(axis=0)
        size = np.sqrt((rest * rest).sum())
        shortfall = 1 - (row * w).sum()
        if size > 1e-14 * np.abs(row).max():
            basis[count] = rest / size
            w += basis[count] * (shortfall / size)
        elif abs(shortfall) > 1e-6:  # the row depends on the earlier ones, and contradicts them
            return None
    return w


def hard_margin(data: Dataset, start: Array) -> LinearModel | None:
    """Find the shortest w with (p - n)·w >= 2 for every positive row p and negative row n. The bias is free.

    `start` must separate the rows. Give None if rounding makes the answer unsure.
    """
    positives, negatives = np.flatnonzero(data.y > 0), np.flatnonzero(data.y < 0)
    w = start
    pairs = np.zeros((0, 2), int)
    count = _FEWEST_ROWS
    for _ in range(_MOST_ROUNDS):
        scores = data.features.dot(w)
        p = positives[_lowest(scores[positives], count)]
        n = negatives[_lowest(-scores[negatives], count)]
        gap = scores[p[0]] - scores[n[0]]
        if len(pairs) and gap >= 2 - 1e-9:
            return LinearModel(w, 0.0 - (scores[p[0]] + scores[n[0]]) / 2)
        worst = [(one, n[0]) for one in p] + [(p[0], other) for other in n] + list(zip(p, n, strict=False))
        pairs = np.unique(np.vstack([pairs, worst]), axis=0)
        rows, places = np.unique(pairs.ravel(), return_inverse=True)
        columns = used_columns(data, rows)
        if len(pairs) * len(columns) > _MOST_CELLS:
            return None
        X = dense(data.part(rows)[:, columns])
        Z = (X[places[::2]] - X[places[1::2]]) / 2
        length = 2 * np.linalg.norm(w) / max(gap, 0) if w is start else np.linalg.norm(w)
        small, support, _ = _least_distance(Z, float(length))
        if small is None:
            return None
        small[np.abs(small) * np.abs(Z).max(axis=0) < _ROUNDING] = 0.0  # so that a textbook's 0 is not 1e-16
        w = np.zeros(data.width)
        w[columns] = small
        pairs = pairs[Z @ small < 1.05]
        count = max(_FEWEST_ROWS, len(support))
    return None


def _lowest(values: Array, count: int) -> Array:
    some = np.argpartition(values, count)[:count] if len(values) > count else np.arange(len(values))
    return np.asarray(some[np.argsort(values[some], kind="stable")])
