"""Dot products and squared distances of many pairs of rows, about as fast as a library's matrix product.

Each sum goes from left to right, so it has the same bits on every CPU and in every batch. The speed comes from doing
many sums side by side, and from leaving out products with 0.
"""

from functools import cached_property
from threading import Lock
from typing import NamedTuple

import numpy as np

from pla_flow.compiling.jit import Loop
from pla_flow.compiling.vectors import LANES, STRIP, add_strip, fill_tile, pair_term
from pla_flow.data.arrays import Array, read_only

_POINTS_AT_ONCE = 256  # these stay in the CPU's cache while all columns pass
_FEATURES_AT_ONCE = 200  # with more, the features of STRIP columns that are in use leave the CPU's nearest cache
_DENSE_FROM_SHARE = 0.6  # with fewer cells that are not 0, it is faster to leave the zeros out

_listing = Lock()  # it is not a part of Sources, because a model keeps those, and a lock cannot be pickled


class _NonZeros(NamedTuple):
    """The cells that are not 0, row by row. Each row is cut into parts of _FEATURES_AT_ONCE features."""

    starts: Array  # where each part's cells start
    features: Array
    cells: Array

    @classmethod
    def of(cls, X: Array) -> "_NonZeros":
        room = np.count_nonzero(X != 0) + 1  # the loop writes each cell before it knows whether to keep it
        parts = -(-X.shape[1] // _FEATURES_AT_ONCE)
        listed = cls(np.zeros(len(X) * parts + 1, int), np.empty(room, np.uint32), np.empty(room))
        _list_non_zeros.sized(X.size)(X, listed)
        return listed


class Sources:
    """Rows of which some at a time are paired with all targets. Several threads may use them at once."""

    def __init__(self, X: Array) -> None:
        self.X = X
        self._non_zeros: _NonZeros | None = None

    @cached_property
    def is_dense(self) -> bool:
        return bool((self.X[:: 1 + len(self.X) // LANES] != 0).mean() >= _DENSE_FROM_SHARE)

    def non_zeros(self, points: Array) -> tuple[_NonZeros, Array]:
        """Give a list that has these rows, and their places in it. A list of all dense rows would be too large."""
        if self.is_dense:
            return _NonZeros.of(self.X[points]), np.arange(len(points))
        with _listing:
            self._non_zeros = self._non_zeros or _NonZeros.of(self.X)
        return self._non_zeros, points


class Targets:
    """Rows whose sums with other rows are wanted. Each layout of them is made when a loop first needs it."""

    def __init__(self, X: Array, members: Array | None = None) -> None:
        """They are the rows `members` of X, or all of its rows."""
        self._X, self.is_part = X, members is not None
        self._members = np.arange(len(X)) if members is None else members

    def __len__(self) -> int:
        return len(self._members)

    @cached_property
    def rows(self) -> Array:
        return read_only(self._X[self._members]) if self.is_part else self._X

    @cached_property
    def columns(self) -> Array:
        return read_only(np.ascontiguousarray(self.rows.T))

    @cached_property
    def strips(self) -> Array:
        """The first STRIP rows as columns, below them the next STRIP, and so on. The last row fills any gap."""
        members = np.append(self._members, np.full(-len(self) % STRIP, self._members[-1]))
        strips = _aligned(len(members) // STRIP * self._X.shape[1], STRIP)
        _fill_strips.sized(strips.size)(self._X, members, strips)
        return strips


@Loop
def _fill_strips(X: Array, members: Array, strips: Array) -> None:
    width = X.shape[1]
    for first in range(0, len(members), STRIP):
        strip = strips[first // STRIP * width :]
        for low in range(0, width, 8 * LANES):  # so that the cells being written stay in the CPU's nearest cache
            for lane in range(STRIP):
                i = members[first + lane]
                for j in range(max(0, low), min(low + 8 * LANES, width)):
                    strip[j, lane] = X[i, j]


def fill_pair_sums(sources: Sources, points: Array, targets: Targets, sums: Array, *, distances: bool) -> None:
    """Fill `sums[p, k]` for the source `points[p]` and the target k."""
    X = sources.X
    (count, size), width = sums.shape, X.shape[1]
    work = count * size * (width + 8)
    is_few = count < 4
    # A part of the rows also meets many points at once. So it has strips anyway, and needs no second layout.
    if size < LANES or (is_few and (distances or not targets.is_part)):
        _fill_rows.sized(work)(X, points, targets.columns, np.empty(width, np.uint32), sums, distances or None)
        return
    padded = sums if size % STRIP == 0 else np.empty((count, size + -size % STRIP))
    if not is_few and (distances or sources.is_dense):
        _fill_tiles.sized(work)(X, points, targets.strips, _aligned(width, LANES), padded, distances or None)
    else:
        padded[:] = 0
        _add_strips.sized(work)(*sources.non_zeros(points), width, targets.strips, padded)
    if padded is not sums:
        sums[:] = padded[:, :size]


def _aligned(count: int, width: int) -> Array:
    """Give an empty array that starts where a line of the CPU's cache does, so that no vector spans two lines."""
    cells = np.empty(count * width + LANES)
    return cells[-cells.ctypes.data // 8 % LANES :][: count * width].reshape(count, width)


@Loop
def _add_strips(listed: _NonZeros, points: Array, width: int, strips: Array, sums: Array) -> None:
    parts = -(-width // _FEATURES_AT_ONCE)
    for first in range(0, len(points), _POINTS_AT_ONCE):
        for k in range(0, sums.shape[1], STRIP):
            strip = strips[k // STRIP * width :]
            for part in range(parts):
                for p in range(first, min(first + _POINTS_AT_ONCE, len(points))):
                    at = points[p] * parts + part
                    start, end = listed.starts[at], listed.starts[at + 1]
                    if start < end:
                        add_strip(listed.features[start:end], listed.cells[start:end], strip, sums, (p, k))


@Loop
def _list_non_zeros(X: Array, listed: _NonZeros) -> None:
    used = at = 0
    for i in range(len(X)):
        for low in range(0, X.shape[1], _FEATURES_AT_ONCE):
            for j in range(max(0, low), min(low + _FEATURES_AT_ONCE, X.shape[1])):
                cell = X[i, j]
                listed.features[used], listed.cells[used] = j, cell
                used += cell != 0
            at += 1
            listed.starts[at] = used


@Loop
def _fill_tiles(X: Array, points: Array, strips: Array, panel: Array, sums: Array, distances: bool | None) -> None:
    for first in range(0, len(points), _POINTS_AT_ONCE):
        for k in range(0, sums.shape[1], LANES):
            strip, start = strips[k // STRIP * len(panel) :], max(0, k % STRIP)
            for j in range(len(panel)):
                for lane in range(LANES):
                    panel[j, lane] = strip[j, start + lane]
            for wanted in range(first, min(first + _POINTS_AT_ONCE, len(points)), 4):
                p = min(wanted, len(points) - 4)  # the last tile may overlap the one before it
                fill_tile(X, (points[p], points[p + 1], points[p + 2], points[p + 3]), panel, sums, (p, k), distances)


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
