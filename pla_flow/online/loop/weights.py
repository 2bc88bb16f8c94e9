"""The weights as the loop changes them. Each row of `w` is one vector, with the constant input's weight last.

To average them, `lag` adds up each change times the steps before it: the mean is `w - lag / steps`.
Without averaging it is empty.
"""

from typing import Any, NamedTuple

from pla_flow.compiling.marks import record
from pla_flow.data.arrays import Array
from pla_flow.online.loop.rows import Rows
from pla_flow.online.loop.visit import Feature, Visit

# The cells of `scaling`: the factor that turns `w` into the true weights, and its sum over the steps so far.
SCALE, SCALE_SUM = range(2)

_SMALLEST_SCALE = 1e-4  # below it, the mean would lose too many digits


@record
class PlainWeights(NamedTuple):
    """For a rule that only adds rows."""

    rows: Rows
    w: Array
    lag: Array

    def bias(self, k: int, x0: float) -> float:
        return self.w[k, self.w.shape[1] - 1] * x0  # type: ignore[no-any-return]

    def rescaled(self, dot: float) -> float:
        return dot

    def decay(self, rule: Any, row: Visit) -> None:
        pass

    def move(self, rule: Any, i: int, k: int, step: float, x0: float, steps: int) -> None:
        last = self.w.shape[1] - 1
        self.rows.add_to(i, self.w, k, step)
        self.w[k, last] += step * x0
        if len(self.lag):
            self.rows.add_to(i, self.lag, k, step * steps)
            self.lag[k, last] += step * steps * x0

    def copy_to(self, copies: Array, at: int) -> None:
        for j in range(self.w.shape[1]):
            copies[at, j] = self.w[0, j]


class Change(NamedTuple):
    size: float  # of the step
    scale: float
    inverse_scale: float
    scale_sum: float  # over the steps before this one


@record
class ScaledWeights(NamedTuple):
    """For a rule that shrinks. The true weights are `w` times one factor, so shrinking changes only that factor.

    In `lag`, the sum of that factor over the steps is used instead of the number of steps, except for the bias.
    """

    rows: Rows
    w: Array
    lag: Array
    scaling: Array
    state: Array  # the rule's own number for each weight
    row_counts: Array  # for each weight, the number of rows in which its feature is not zero

    def bias(self, k: int, x0: float) -> float:
        return self.w[k, self.w.shape[1] - 1] * x0  # type: ignore[no-any-return]

    def rescaled(self, dot: float) -> float:
        return dot * self.scaling[SCALE]  # type: ignore[no-any-return]

    def decay(self, rule: Any, row: Visit) -> None:
        self.scaling[SCALE] *= rule.shrink(row)
        self.scaling[SCALE_SUM] += self.scaling[SCALE]

    def change_for(self, step: float) -> Change:
        """If the factor is very small or very large, first multiply `w` by it and set it back to 1."""
        scale = self.scaling[SCALE]
        before = self.scaling[SCALE_SUM] - self.scaling[SCALE]
        if _SMALLEST_SCALE < abs(scale) < 1 / _SMALLEST_SCALE:
            return Change(step, scale, 1 / scale, before)
        for j in range(self.w.shape[1] - 1):
            if len(self.lag):
                self.lag[0, j] -= before * self.w[0, j]
            self.w[0, j] *= scale
        self.scaling[SCALE] = self.scaling[SCALE_SUM] = 1.0
        return Change(step, 1.0, 1.0, 0.0)

    def move(self, rule: Any, i: int, k: int, step: float, x0: float, steps: int) -> None:
        change = self.change_for(step)
        last = self.w.shape[1] - 1
        self.rows.add_to(i, self.w, 0, step * change.inverse_scale)
        self.w[0, last] += step * x0
        if len(self.lag):
            self.rows.add_to(i, self.lag, 0, step * change.inverse_scale * change.scale_sum)
            self.lag[0, last] += step * steps * x0

    def copy_to(self, copies: Array, at: int) -> None:
        last = self.w.shape[1] - 1
        for j in range(last):
            copies[at, j] = self.w[0, j] * self.scaling[SCALE]
        copies[at, last] = self.w[0, last]


@record
class PerFeatureWeights(ScaledWeights):
    """For a rule that changes each weight in its own way."""

    def move(self, rule: Any, i: int, k: int, step: float, x0: float, steps: int) -> None:
        self.rows.update_each(i, self, rule, self.change_for(step))
        if x0 != 0:
            self.set_weight(rule, self.w.shape[1] - 1, x0, Change(step, 1.0, 1.0, float(steps)), True)

    def update_one(self, rule: Any, j: int, value: float, change: Change) -> None:
        self.set_weight(rule, j, value, change, False)

    def set_weight(self, rule: Any, j: int, value: float, change: Change, is_constant: bool) -> None:
        before = self.w[0, j]
        feature = Feature(value, before * change.scale, self.state[j], self.row_counts[j], is_constant)
        weight, state = rule.update(feature, change.size)
        self.w[0, j], self.state[j] = weight * change.inverse_scale, state
        if len(self.lag):
            self.lag[0, j] += (self.w[0, j] - before) * change.scale_sum


@record
class CountingWeights(PerFeatureWeights):
    """For a stream. Each feature's rows are counted as they come, so no update depends on a later row."""

    def update_one(self, rule: Any, j: int, value: float, change: Change) -> None:
        self.row_counts[j] += 1
        self.set_weight(rule, j, value, change, False)

    def move(self, rule: Any, i: int, k: int, step: float, x0: float, steps: int) -> None:
        last = self.w.shape[1] - 1
        self.row_counts[last] += 1
        self.rows.update_each(i, self, rule, self.change_for(step))
        if x0 != 0:
            self.set_weight(rule, last, x0, Change(step, 1.0, 1.0, float(steps)), True)
