"""Checks a proof that no hyperplane separates the classes: a few rows of each class whose convex hulls meet."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from pla_flow import Array, Dataset
from pla_flow_plugins.separability.solver import Solution, signed_rows, used_columns

_EPS = float(np.finfo(float).eps)
_MOST_EXACT_WORK = 3e9


class Witness(NamedTuple):
    """Some rows, with weights that add up to 1 in each class. The weighted means of both classes are the same point."""

    rows: Array
    shares: Array


def checked_witness(data: Dataset, found: Solution) -> Witness | None:
    """Give None if rounding makes the proof unsure."""
    columns = used_columns(data, found.working)
    X = signed_rows(data, found.working, columns)[:, :-1] * data.y[found.working, None]
    rows = found.support[found.shares > 1e-13 * found.shares.max()]
    members = X[np.searchsorted(found.working, rows)]
    y = data.y[rows]
    independent = members[:, _independent_columns(X)]
    shares = _by_conditioning(independent, y)
    if shares is None:
        shares = _exactly(independent, y)
    if shares is None:
        return None
    gap = np.abs((shares * y) @ members)  # between the two means
    if not (gap <= 1e-10 * np.abs(X).max(axis=0)).all():
        return None
    return Witness(rows[shares > 0], shares[shares > 0])


def _independent_columns(X: Array) -> Array:
    """Leave out columns that are, up to rounding, a linear combination of others, such as a total and its parts."""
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
    """Solve a square system in floating point. Accept the weights only if each is larger than its possible error."""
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
    """Solve in whole numbers."""
    count = len(y)
    signs = y.astype(object)
    table = [[*(_whole(column) * signs), 0] for column in X.T if (column != column[0]).any()]
    table += [[*(y > 0).astype(int).tolist(), 1], [*(y < 0).astype(int).tolist(), 1]]
    table.sort(key=lambda row: max(map(abs, row)))  # small numbers first, so that they stay small for longer
    bits = sum(max(map(abs, row)).bit_length() for row in table[:count])
    if len(table) * count**2 * (1 + bits / 64) ** 2 > _MOST_EXACT_WORK:
        return None
    shares = _by_bareiss(np.array(table, dtype=object))
    if shares is None or min(shares) < 0:
        return None
    return np.array(shares, dtype=float)


def _by_bareiss(rows: Array) -> list[Fraction] | None:
    """Give the equations' solution, if they have just one. Each row ends with its right-hand side."""
    count = rows.shape[1] - 1
    last_pivot = 1
    for at in range(count):
        usable = at + np.flatnonzero(rows[at:, at] != 0)
        if not len(usable):
            return None
        rows[[at, usable[0]]] = rows[[usable[0], at]]
        pivot = rows[at, at]
        below = rows[at + 1 :, at:]
        below[:] = (below * pivot - np.outer(below[:, 0], rows[at, at:])) // last_pivot
        last_pivot = pivot
    if (rows[count:, -1] != 0).any():
        return None
    solution = [Fraction(0)] * count
    for at in reversed(range(count)):
        known = sum(rows[at, later] * solution[later] for later in range(at + 1, count))
        solution[at] = (rows[at, -1] - known) / Fraction(rows[at, at])
    return solution


def _whole(column: Array) -> Array:
    """Shift and scale a column to small whole numbers. Neither changes where the hulls meet."""
    exact = [Fraction(value) - Fraction(column[0]) for value in column.tolist()]
    unit = max(value.denominator for value in exact)
    whole = [int(value * unit) for value in exact]
    common = math.gcd(*whole)
    return np.array([number // common for number in whole], dtype=object)
