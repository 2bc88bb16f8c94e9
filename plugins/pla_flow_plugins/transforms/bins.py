from collections.abc import Sequence
from itertools import pairwise
from typing import ClassVar

import numpy as np
from pydantic import Field

from pla_flow import Array, Context, Curve, Dataset, FittedTransform, Matrix, Transform, dense
from pla_flow.toolkit import allocate, map_blocks

_MOST_SAMPLED = 100_000


class Ramps(FittedTransform, name="ramps"):
    """Gives a feature for each pair of neighbouring knots. It rises by its height between them, and has mean 0."""

    numbers_only: ClassVar[bool] = True

    knots: list[Array]  # of each column
    heights: list[Array]
    means: list[Array]

    def apply(self, X: Matrix) -> Matrix:
        columns = np.repeat(np.arange(len(self.knots)), [len(means) for means in self.means])
        starts = np.concatenate([knots[:-1] for knots in self.knots])
        widths = np.concatenate([np.diff(knots) for knots in self.knots])
        heights, means = np.concatenate(self.heights), np.concatenate(self.means)
        ramps = allocate((X.shape[0], len(columns)), np.float64)

        def fill(rows: slice) -> None:
            block = dense(X[rows]).take(columns, axis=1, out=ramps[rows], mode="wrap")
            with np.errstate(over="ignore"):
                block -= starts
                block /= widths
            np.clip(block, 0, 1, out=block)
            block *= heights
            block -= means

        map_blocks(fill, *ramps.shape)
        return ramps

    def names(self, feature_names: Sequence[str]) -> Sequence[str]:
        return [name for column, knots in zip(feature_names, self.knots, strict=True) for name in _names(column, knots)]

    def curves(self, width: int) -> list[tuple[int, Curve]]:
        return [
            (column, Curve(knots[at : at + 2], np.array([-mean, height - mean])))
            for column, knots in enumerate(self.knots)
            for at, (height, mean) in enumerate(zip(self.heights[column], self.means[column], strict=True))
        ]


def _names(column: str, knots: Array) -> list[str]:
    if knots.tolist() == [0, 1]:  # a flag
        return [column]
    for digits in range(4, 18):  # the fewest digits that make the names differ
        texts = [f"{knot:.{digits}g}" for knot in knots]
        if len(set(texts)) == len(texts):
            break
    return [f"{column} from {low} to {high}" for low, high in pairwise(texts)]


class Bins(Transform, name="bins"):
    """Let each number's effect be a curve: straight between knots at its quantiles, and level beyond its range.

    The features that it gives need no scaling. A penalty on their weights keeps the curve smooth.
    """

    numbers_only: ClassVar[bool] = True

    knots: int = Field(8, ge=0, le=255, description="How many places a curve may bend at. With 0 it is straight.")

    def fit(self, data: Dataset, context: Context) -> Ramps:
        X = dense(data.part(slice(None, None, 1 + len(data) // _MOST_SAMPLED)))
        knots, heights, means = map(list, zip(*map(self._ramps_of, np.sort(X.T, axis=1)), strict=True))
        return Ramps(knots, heights, means)

    def _ramps_of(self, ordered: Array) -> tuple[Array, Array, Array]:
        """Give the knots, heights and means for one sorted column."""
        ordered = ordered[np.isfinite(ordered)]
        if not len(ordered) or ordered[0] == ordered[-1]:
            return np.array([0.0, 1.0]), np.zeros(1), np.zeros(1)
        firsts = np.flatnonzero(np.diff(ordered, prepend=-np.inf))
        values, counts = ordered[firsts], np.diff(firsts, append=len(ordered))
        # Mix each value's share of the rows with an equal share, so that a common value does not take most knots.
        shares = (counts / len(ordered) + 1 / len(values)) / 2
        places = np.cumsum(shares) - shares / 2
        inner = np.searchsorted(places, np.linspace(places[0], places[-1], self.knots + 2)[1:-1])
        chosen = np.unique([0, *inner.tolist(), len(values) - 1])
        knots = values[chosen]
        # With heights like these, the penalty on a curve does not depend on how many knots it has.
        heights = np.sqrt(8 * np.diff(places[chosen]))
        ramps = np.clip((values[:, None] - knots[:-1]) / np.diff(knots), 0, 1)
        means = (ramps * counts[:, None]).sum(axis=0) / len(ordered)
        if not self.knots:
            heights = 1 / np.sqrt((np.square(ramps - means) * counts[:, None]).sum(axis=0) / len(ordered))
        return knots, heights, means * heights
