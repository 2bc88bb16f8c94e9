"""Finds where numbers lie among ascending knots, as `np.interp` does, but several times as fast on many numbers."""

from functools import cached_property

import numpy as np

from pla_flow.data.arrays import Array

_BUCKETS = 1024


class Knots:
    def __init__(self, knots: Array) -> None:
        self._knots = knots
        self._span = float(knots[-1]) - float(knots[0])

    def positions(self, cells: Array) -> Array:
        """The position 2.25 is a quarter of the way from knot 2 to knot 3. That of a missing cell means nothing."""
        knots = self._knots
        if not 1e-300 < self._span < 1e300:  # the arithmetic below could overflow
            return np.asarray(np.interp(cells, knots, np.arange(len(knots))))
        cells = np.minimum(np.fmax(cells, knots[0], dtype=float), knots[-1])
        lower = self._search(cells) if len(cells) < _BUCKETS else self._look_up(cells)
        return np.asarray(self._slopes.take(lower) * (cells - knots.take(lower)) + lower)

    def _search(self, cells: Array) -> Array:
        """Give the last knot at or below each cell."""
        return np.searchsorted(self._knots, cells, "right") - 1

    def _look_up(self, cells: Array) -> Array:
        """Give the same with hardly any search. The range is cut into equal buckets, and few have several knots."""
        following = np.append(self._knots[1:], np.inf)
        lower: Array = self._before_buckets.take(self._buckets(cells))
        lower += cells >= following.take(lower)
        further = np.flatnonzero(cells >= following.take(lower))
        lower[further] = self._search(cells[further])
        return lower

    def _buckets(self, cells: Array) -> Array:
        return np.asarray((cells - self._knots[0]) * (_BUCKETS / self._span)).astype(np.intp)

    @cached_property
    def _before_buckets(self) -> Array:
        """For each bucket, the last knot of the earlier buckets, or the first knot."""
        return np.searchsorted(self._buckets(self._knots[1:]), np.arange(_BUCKETS + 1))

    @cached_property
    def _slopes(self) -> Array:
        with np.errstate(divide="ignore"):  # no cell lies between two equal knots
            return np.asarray(1 / np.diff(self._knots, append=np.inf))
