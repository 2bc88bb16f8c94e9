"""Keeps only the sums of the next rows up to date. The others get many updates at once, just before their visit.

An update of all sums reads every row from memory, which is slow for many wide rows. A batch of updates on a few rows
is a matrix product. Each sum still gets the same additions in the same order, so no result changes.
"""

from typing import Any

import numpy as np

from pla_flow.compiling.vectors import STRIP
from pla_flow.data.arrays import Array, row_blocks
from pla_flow.online.dual.cache import Block, KernelCache
from pla_flow.online.dual.products import add_updates
from pla_flow.online.loop.learners import DualLearner, Window

WINDOW_ROWS = 15 * STRIP
_UPDATES_AT_ONCE = 2048
_BUSY = 2  # after a window with this many updates, all kernel values inside the next one are computed in advance


def new_window(visits: Any = ()) -> Window:
    rows = np.array(visits, int)
    # A row is visited twice if the next epoch is shuffled and begins with it.
    return Window(rows, np.zeros(1, int), np.empty(2 * len(rows), int), np.empty(2 * len(rows)))


class Windows:
    def __init__(self, cache: KernelCache) -> None:
        self._cache = cache
        n = cache.X.shape[0]
        self.opened = 0
        self._sums = np.zeros(n)
        self._applied = np.zeros(n, int)  # for each sum, how many of the updates it has got
        self._points, self._steps = np.zeros(0, int), np.zeros(0)  # the updates that some sum may still lack

    def move(self, learner: DualLearner, visits: Array, position: int) -> DualLearner:
        """Give the learner for the window that holds this position in the order of visits."""
        is_busy = not self.opened or learner.window.made[0] >= _BUSY
        self.close(learner)
        start = position - position % WINDOW_ROWS  # so that all classes have the same windows
        window = new_window(visits[start : start + WINDOW_ROWS])
        rows = window.rows
        self._block = self._cache.block(rows)
        if is_busy:
            learner.slot_of[rows] = np.arange(len(rows))
            following = visits[start + WINDOW_ROWS : start + 2 * WINDOW_ROWS].astype(int)
            if self._block.is_taken and len(following):
                self._cache.block(following).gram(following)  # instead of only waiting for the other class
        cached = self._block.gram(rows) if is_busy else np.empty((len(rows), len(rows)))
        learner.sums[rows] = self._caught_up(rows, self._block)
        self.opened += 1
        return learner._replace(window=window, cached=cached)

    def prepare_update(self, learner: DualLearner, row: int) -> None:
        slot = learner.slot_of[row] = np.argmax(learner.window.rows == row)
        learner.cached[slot] = self._block.values(np.array([row]))[0]

    def close(self, learner: DualLearner) -> DualLearner:
        """Take the window's sums and updates. The learner is left with no sums, so its next visit stops the loop."""
        rows, (made,), updated, steps = learner.window
        self._points, self._steps = np.append(self._points, updated[:made]), np.append(self._steps, steps[:made])
        self._sums[rows], self._applied[rows] = learner.sums[rows], len(self._steps)
        learner.sums[rows], learner.slot_of[rows] = np.nan, -1
        return learner._replace(window=new_window())

    def replace_sums(self, sums: Array) -> None:
        """Continue from these sums. No window may be open."""
        self._sums[:], self._applied[:] = sums, len(self._steps)

    def all_sums(self) -> Array:
        """Bring every sum up to date. No window may be open."""
        blocks = [np.arange(part.start, part.stop) for part in row_blocks(len(self._sums), 1, WINDOW_ROWS)]
        return np.concatenate([self._caught_up(rows, self._cache.block(rows)) for rows in blocks])

    def _caught_up(self, rows: Array, block: Block) -> Array:
        sums, applied = self._sums[rows], self._applied[rows]
        for start in range(applied.min(), len(self._steps), _UPDATES_AT_ONCE):
            batch = slice(start, start + _UPDATES_AT_ONCE)
            points, lines = np.unique(self._points[batch], return_inverse=True)
            add = add_updates.sized(len(lines) * len(rows))
            add(block.values(points), lines, self._steps[batch], applied - start, sums)
        return sums
