"""What the loop watches for at the start of each epoch: a cycle, and the number of updates so far."""

from typing import NamedTuple

import numpy as np

from pla_flow.compiling.marks import record
from pla_flow.data.arrays import Array

# The cells of `counts`: when the copy was taken, and the cycle's length once one is found.
COPIED_STEPS, COPIED_UPDATES, PERIOD_STEPS, PERIOD_UPDATES = range(4)


@record
class CycleFinder(NamedTuple):
    w: Array  # the weights that the loop changes, flat; empty to look for no cycle
    copy: Array
    counts: Array

    def look(self, steps: int, updates: int) -> None:
        """Call it at the first row. A copy is taken at ever longer intervals, so one falls inside any cycle."""
        counts = self.counts
        if len(self.w) == 0 or counts[PERIOD_UPDATES]:
            return
        j = 0
        while j < len(self.w) and self.w[j] == self.copy[j]:
            j += 1
        if j == len(self.w) and updates > counts[COPIED_UPDATES]:
            counts[PERIOD_STEPS] = steps - counts[COPIED_STEPS]
            counts[PERIOD_UPDATES] = updates - counts[COPIED_UPDATES]
        elif steps >= 2 * counts[COPIED_STEPS]:
            for j in range(len(self.w)):
                self.copy[j] = self.w[j]
            counts[COPIED_STEPS], counts[COPIED_UPDATES] = steps, updates


def cycle_finder(w: Array) -> CycleFinder:
    return CycleFinder(w.reshape(-1), np.full(w.size, np.nan), np.zeros(4, np.int64))


def period_of(finder: CycleFinder) -> dict[str, int] | None:
    steps, updates = finder.counts[[PERIOD_STEPS, PERIOD_UPDATES]].tolist()
    return {"updates": updates, "steps": steps} if updates else None


MOST_EPOCHS = 1000


@record
class EpochCounts(NamedTuple):
    totals: Array  # the updates up to the end of each epoch; empty to count none
    first_step: int
    length: int  # of an epoch

    def note(self, steps: int, updates: int) -> None:
        """Call it whenever the first row is next, and at the end."""
        epoch = (steps - self.first_step - 1) // self.length
        if 0 <= epoch < len(self.totals):
            self.totals[epoch] = updates


def by_epoch(counts: EpochCounts, epochs: int) -> list[int] | None:
    totals = np.maximum.accumulate(counts.totals[:epochs])
    return np.diff(totals, prepend=0).tolist() if len(counts.totals) else None


class Watch(NamedTuple):
    """What is told whenever the first row is next."""

    cycles: CycleFinder
    epochs: EpochCounts
