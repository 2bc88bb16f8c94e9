"""What the loop records now and then: whether the weights cycle, each epoch's updates, and the mistakes so far."""

from typing import NamedTuple

import numpy as np

from pla_flow.compiling.marks import record
from pla_flow.components.results import MistakeCurve
from pla_flow.data.arrays import Array

MOST_EPOCHS = 1000  # whose updates are counted
_CURVE_POINTS = 512
_NEVER = 1 << 62
# The cells of `counts`: when the copy was taken, the cycle's length once one is found, and the curve's spacing.
COPIED_STEPS, COPIED_UPDATES, PERIOD_STEPS, PERIOD_UPDATES, SPACING = range(5)


@record
class Watch(NamedTuple):
    w: Array  # the weights that the loop changes, flat; empty to look for no cycle
    copy: Array  # of `w`, at an earlier time
    counts: Array
    totals: Array  # the updates up to the end of each epoch; empty to count none
    curve: Array  # the mistakes so far, after every SPACING visits; empty to record none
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

    def note_mistakes(self, steps: int, mistakes: int) -> int:
        """Add a point to the curve if one is due. Give the step at which the next one is due."""
        if len(self.curve) == 0:
            return _NEVER
        seen = steps - self.first_step
        if seen == len(self.curve) * self.counts[SPACING]:  # it is full, so keep every second point
            for k in range(len(self.curve) // 2):
                self.curve[k] = self.curve[2 * k]
            self.counts[SPACING] *= 2
        spacing: int = self.counts[SPACING]
        if seen % spacing == 0:
            self.curve[seen // spacing] = mistakes
        return steps + spacing - seen % spacing


def new_watch(w: Array, epochs: int, first_step: int, epoch_length: int, *, with_curve: bool) -> Watch:
    counts, totals = np.zeros(5, np.int64), np.zeros(epochs, np.int64)
    counts[SPACING] = 1
    curve = np.zeros(_CURVE_POINTS if with_curve else 0, np.int64)
    return Watch(w.reshape(-1), np.full(w.size, np.nan), counts, totals, curve, first_step, epoch_length)


def mistake_curve(watch: Watch, visited: int, steps: int, mistakes: int) -> MistakeCurve | None:
    """The loop ran to the step `visited`. Any steps from there to `steps` were skipped, as they need no update."""
    if not len(watch.curve):
        return None
    rows = list(range(0, visited - watch.first_step, int(watch.counts[SPACING])))
    counts = watch.curve[: len(rows)].tolist()
    ends = sorted({visited - watch.first_step, steps - watch.first_step})
    return {"rows": rows + ends, "mistakes": counts + [mistakes] * len(ends)}


def cycle_period(watch: Watch) -> dict[str, int] | None:
    steps, updates = watch.counts[[PERIOD_STEPS, PERIOD_UPDATES]].tolist()
    return {"updates": updates, "steps": steps} if updates else None


def updates_by_epoch(watch: Watch, epochs: int) -> list[int] | None:
    totals = np.maximum.accumulate(watch.totals[:epochs])
    return np.diff(totals, prepend=0).tolist() if len(watch.totals) else None
