"""What the loop records at the start of each epoch: whether the weights cycle, and the number of updates."""

from typing import NamedTuple

import numpy as np

from pla_flow.compiling.marks import record
from pla_flow.data.arrays import Array

MOST_EPOCHS = 1000  # whose updates are counted
# The cells of `counts`: when the copy was taken, and the cycle's length once one is found.
COPIED_STEPS, COPIED_UPDATES, PERIOD_STEPS, PERIOD_UPDATES = range(4)


@record
class Watch(NamedTuple):
    w: Array  # the weights that the loop changes, flat; empty to look for no cycle
    copy: Array  # of `w`, at an earlier time
    counts: Array
    totals: Array  # the updates up to the end of each epoch; empty to count none
    first_step: int
    epoch_length: int

    def look_for_cycle(self, steps: int, updates: int) -> None:
        """Brent's method: copy the weights at longer and longer intervals, until a copy falls inside the cycle."""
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

    def count_updates(self, steps: int, updates: int) -> None:
        """Call it before each visit to the first row, and at the end of training."""
        epoch = (steps - self.first_step - 1) // self.epoch_length
        if 0 <= epoch < len(self.totals):
            self.totals[epoch] = updates


def new_watch(w: Array, epochs: int, first_step: int, epoch_length: int) -> Watch:
    counts, totals = np.zeros(4, np.int64), np.zeros(epochs, np.int64)
    return Watch(w.reshape(-1), np.full(w.size, np.nan), counts, totals, first_step, epoch_length)


def cycle_period(watch: Watch) -> dict[str, int] | None:
    steps, updates = watch.counts[[PERIOD_STEPS, PERIOD_UPDATES]].tolist()
    return {"updates": updates, "steps": steps} if updates else None


def updates_by_epoch(watch: Watch, epochs: int) -> list[int] | None:
    totals = np.maximum.accumulate(watch.totals[:epochs])
    return np.diff(totals, prepend=0).tolist() if len(watch.totals) else None
