"""Dot products and squared distances of many pairs of rows, about as fast as a library's matrix product.

Each sum goes from left to right, so it has the same bits on every CPU and in every batch. The speed comes from doing
many sums side by side, and from leaving out products with 0.
"""

import numpy as np

from pla_flow.compiling.jit import Loop
from pla_flow.compiling.vectors import LANES, fill_tile, pair_term
from pla_flow.data.arrays import Array

# How many rows are taken as columns at a time. With a power of two, all features would share a few lines of cache.
BLOCK_ROWS = 31 * LANES
_POINTS_AT_ONCE = 256  # these stay in the CPU's cache while all columns pass
_TILES_FROM_SHARE = 0.4  # with fewer cells that are not 0, it is faster to leave the zeros out


def fill_pair_sums(X: Array, points: Array, columns: Array, sums: Array, *, distances: bool) -> None:
    """Fill `sums[p, k]` for the row `X[points[p]]` and the column k."""
    work, width = sums.size * (X.shape[1] + 8), X.shape[1]
    in_tiles = 0
    if min(sums.shape) >= LANES and (distances or (X[points[:LANES]] != 0).mean() >= _TILES_FROM_SHARE):
        in_tiles = len(points) - len(points) % 4
        _fill_tiles.sized(work)(X, points[:in_tiles], columns, _new_panel(width), sums, distances or None)
    if in_tiles < len(points):
        features = np.empty(width, np.uint32)
        _fill_rows.sized(work)(X, points[in_tiles:], columns, features, sums[in_tiles:], distances or None)


def _new_panel(width: int) -> Array:
    """Give room for LANES columns. It starts where a line of the CPU's cache does, so that no vector spans two."""
    cells = np.empty((width + 1) * LANES)
    return cells[-cells.ctypes.data // 8 % LANES :][: width * LANES].reshape(width, LANES)


@Loop
def _fill_tiles(X: Array, points: Array, columns: Array, panel: Array, sums: Array, distances: bool | None) -> None:
    count = columns.shape[1]
    for first in range(0, len(points), _POINTS_AT_ONCE):
        for k in range(0, count, LANES):
            start = min(k, count - LANES)  # the last tile may overlap the one before it
            for j in range(len(panel)):
                for lane in range(LANES):
                    panel[j, lane] = columns[j, start + lane]
            for p in range(first, min(first + _POINTS_AT_ONCE, len(points)), 4):
                four = points[p], points[p + 1], points[p + 2], points[p + 3]
                fill_tile(X, four, panel, sums, (p, start), distances)


@Loop
def _fill_rows(X: Array, points: Array, columns: Array, features: Array, sums: Array, distances: bool | None) -> None:
    count = columns.shape[1]
    for p in range(len(points)):
        i, used = points[p], 0
        for j in range(X.shape[1]):
            features[used] = j
            used += (distances is not None) | (X[i, j] != 0)
        for k in range(count):
            sums[p, k] = 0.0
        for at in range(0, used - 3, 4):
            e, f, g, h = features[at], features[at + 1], features[at + 2], features[at + 3]
            a, b, c, d = X[i, e], X[i, f], X[i, g], X[i, h]
            for k in range(count):
                half = sums[p, k] + pair_term(a, columns[e, k], distances) + pair_term(b, columns[f, k], distances)
                sums[p, k] = half + pair_term(c, columns[g, k], distances) + pair_term(d, columns[h, k], distances)
        for at in range(used - used % 4, used):
            e = features[at]
            a = X[i, e]
            for k in range(count):
                sums[p, k] += pair_term(a, columns[e, k], distances)


@Loop
def add_updates(values: Array, lines: Array, steps: Array, firsts: Array, sums: Array) -> None:
    """Update u adds `steps[u]` times the line `lines[u]` of `values`. The sum k takes those from `firsts[k]` on."""
    for u in range(len(steps)):
        line, step = lines[u], steps[u]
        for k in range(len(sums)):
            moved = sums[k] + step * values[line, k]
            sums[k] = moved if u >= firsts[k] else sums[k]
