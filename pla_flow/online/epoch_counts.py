"""Counts the updates of each epoch from inside the loop."""

from typing import NamedTuple

import numpy as np

from pla_flow.compiling.marks import record
from pla_flow.data.arrays import Array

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
