"""Finds the shortest w with y (x, 1)·w >= 1 on every row.

It solves for a few rows, adds the worst rows, and repeats.
"""

from dataclasses import dataclass

import numpy as np

from pla_flow import Array, Dataset, dense, is_sparse

MOST_ROUNDS = 500
MOST_CELLS = 8_000_000  # of one small problem; larger ones take minutes each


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
    """With `rescale`, features are centred and scaled first: that changes the margin, but not the verdict.

    `length` is a guess at the length of w, which keeps the small problems well scaled.
    """
    centre, scale = _centre_and_scale(data, working) if rescale else (np.zeros(data.width), np.ones(data.width))
    for _ in range(MOST_ROUNDS):
        columns = used_columns(data, working)
        if len(working) * (len(columns) + 2) > MOST_CELLS:
            raise TooLarge
        Z = signed_rows(data, working, columns)
        Z[:, :-1] = (Z[:, :-1] - Z[:, -1:] * centre[columns]) / scale[columns]
        small, support, shares = least_distance(Z, length)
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


def least_distance(Z: Array, length: float) -> tuple[Array | None, Array, Array]:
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
