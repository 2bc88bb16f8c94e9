"""Checks that the hulls of a few rows of each class really meet."""

import math
from fractions import Fraction

import numpy as np

from pla_flow import Array, Dataset
from pla_flow_plugins.separability.solver import Solution, signed_rows, used_columns

_EPS = float(np.finfo(float).eps)
_MOST_EXACT_WORK = 3e9


def checked_witness(data: Dataset, found: Solution) -> tuple[Array, Array] | None:
    """Give rows and weights, adding up to 1 in each class, whose two means are one point; or None, in doubt."""
    columns = used_columns(data, found.working)
    X = signed_rows(data, found.working, columns)[:, :-1] * data.y[found.working, None]
    members = np.searchsorted(found.working, rows := found.support[found.shares > 1e-13 * found.shares.max()])
    y, own = data.y[rows], X[members][:, _independent_columns(X)]
    shares = _by_conditioning(own, y)
    if shares is None:
        shares = _exactly(own, y)
    if shares is None or not (np.abs((shares * y) @ X[members]) <= 1e-10 * np.abs(X).max(axis=0)).all():
        return None
    return rows[shares > 0], shares[shares > 0]


def _independent_columns(X: Array) -> Array:
    """A column that only rounding tells from a mix of others, such as a total beside its parts, adds nothing."""
    from scipy.linalg import qr

    scaled = X / np.maximum(np.abs(X).max(axis=0), 1e-300)
    _, triangle, order = qr(scaled - scaled[0], mode="economic", pivoting=True)
    spread = np.abs(np.diag(triangle))
    rank = np.count_nonzero(spread > 8 * _EPS * math.sqrt(X.size) * min(1, spread.max(initial=0)))
    return np.sort(order[:rank])


def _system(X: Array, y: Array) -> tuple[Array, Array]:
    equations = np.vstack([X.T * y, y > 0, y < 0])
    return equations, np.concatenate([np.zeros(X.shape[1]), [1, 1]])


def _by_conditioning(X: Array, y: Array) -> Array | None:
    """A square system has a solution. It counts if its weights are positive by more than their error can be."""
    X = X - X[0]
    X = X[:, X.any(axis=0)]
    if len(X) != X.shape[1] + 2:
        return None
    equations, sides = _system(X / np.abs(X).max(axis=0), y)
    sizes = np.linalg.svd(equations, compute_uv=False)
    if not sizes[-1] > 1e-12 * sizes[0]:
        return None
    shares = np.linalg.solve(equations, sides)
    error = (np.linalg.norm(equations @ shares - sides) + 8 * len(X) * _EPS * math.sqrt(len(X))) / sizes[-1]
    return shares if shares.min() > 2 * error else None


def _exactly(X: Array, y: Array) -> Array | None:
    """Solve in whole numbers, by Bareiss's elimination."""
    count = len(y)
    signs = y.astype(object)
    table = [[*(_whole(column) * signs), 0] for column in X.T if (column != column[0]).any()]
    table += [[*(y > 0).astype(int).tolist(), 1], [*(y < 0).astype(int).tolist(), 1]]
    table.sort(key=lambda row: max(map(abs, row)))  # small numbers first, so that they stay small for longer
    bits = sum(max(map(abs, row)).bit_length() for row in table[:count])
    if len(table) * count**2 * (1 + bits / 64) ** 2 > _MOST_EXACT_WORK:
        return None
    rows, before = np.array(table, dtype=object), 1
    for at in range(count):
        if not len(usable := at + np.flatnonzero(rows[at:, at] != 0)):
            return None
        rows[[at, usable[0]]] = rows[[usable[0], at]]
        pivot, below = rows[at, at], rows[at + 1 :, at:]
        below[:] = (below * pivot - np.outer(below[:, 0], rows[at, at:])) // before
        before = pivot
    if (rows[count:, -1] != 0).any():
        return None
    shares = [Fraction(0)] * count
    for at in reversed(range(count)):
        shares[at] = (rows[at, -1] - sum(rows[at, k] * shares[k] for k in range(at + 1, count))) / Fraction(
            rows[at, at]
        )
    return np.array(shares, dtype=float) if min(shares) >= 0 else None


def _whole(column: Array) -> Array:
    """Shift and scale a column to small whole numbers. Neither changes where the hulls meet."""
    exact = [Fraction(value) - Fraction(column[0]) for value in column.tolist()]
    unit = max(value.denominator for value in exact)
    whole = [int(value * unit) for value in exact]
    common = math.gcd(*whole)
    return np.array([number // common for number in whole], dtype=object)
