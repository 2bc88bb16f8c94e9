"""The weights as the loop changes them. Each row of `w` is one vector, with the constant input's weight last.

To average them, `lag` adds up each change times the steps before it: the mean is `w - lag / steps`.
Without averaging it is empty.
"""

from typing import Any, NamedTuple

from pla_flow.compiling.marks import helper, record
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

    def count_row(self, i: int) -> None:
        pass

    def move(self, rule: Any, i: int, k: int, step: float, x0: float, steps: int, row: Visit) -> None:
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
    k: int  # which vector changes
    cause: Visit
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
    state: Array  # the rule's own numbers; each has a layer of the same shape as `w`
    row_counts: Array  # for each weight, the number of rows in which its feature is not zero
    whole_row: Array | None  # room for one row with its zeros, if the rule has `updates_zeros`

    def bias(self, k: int, x0: float) -> float:
        return self.w[k, self.w.shape[1] - 1] * x0  # type: ignore[no-any-return]

    def rescaled(self, dot: float) -> float:
        return dot * self.scaling[SCALE]  # type: ignore[no-any-return]

    def decay(self, rule: Any, row: Visit) -> None:
        self.scaling[SCALE] *= rule.shrink(row)
        self.scaling[SCALE_SUM] += self.scaling[SCALE]

    def count_row(self, i: int) -> None:
        pass

    def change_for(self, k: int, row: Visit, step: float) -> Change:
        """If the factor is very small or very large, first multiply `w` by it and set it back to 1."""
        scale = self.scaling[SCALE]
        before = self.scaling[SCALE_SUM] - self.scaling[SCALE]
        if _SMALLEST_SCALE < abs(scale) < 1 / _SMALLEST_SCALE:
            return Change(k, row, step, scale, 1 / scale, before)
        for vector in range(len(self.w)):
            for j in range(self.w.shape[1] - 1):
                if len(self.lag):
                    self.lag[vector, j] -= before * self.w[vector, j]
                self.w[vector, j] *= scale
        self.scaling[SCALE] = self.scaling[SCALE_SUM] = 1.0
        return Change(k, row, step, 1.0, 1.0, 0.0)

    def move(self, rule: Any, i: int, k: int, step: float, x0: float, steps: int, row: Visit) -> None:
        change = self.change_for(k, row, step)
        last = self.w.shape[1] - 1
        self.rows.add_to(i, self.w, k, step * change.inverse_scale)
        self.w[k, last] += step * x0
        if len(self.lag):
            self.rows.add_to(i, self.lag, k, step * change.inverse_scale * change.scale_sum)
            self.lag[k, last] += step * steps * x0

    def copy_to(self, copies: Array, at: int) -> None:
        last = self.w.shape[1] - 1
        for j in range(last):
            copies[at, j] = self.w[0, j] * self.scaling[SCALE]
        copies[at, last] = self.w[0, last]


@record
class PerFeatureWeights(ScaledWeights):
    """For a rule that reads or changes each weight in its own way."""

    def move(self, rule: Any, i: int, k: int, step: float, x0: float, steps: int, row: Visit) -> None:
        _update_features(self, rule, i, self.change_for(k, row, step), self.whole_row)
        if x0 != 0:
            self.set_weight(rule, self.w.shape[1] - 1, x0, Change(k, row, step, 1.0, 1.0, float(steps)), True)

    def update_one(self, rule: Any, j: int, value: float, change: Change) -> None:
        self.set_weight(rule, j, value, change, False)

    def set_weight(self, rule: Any, j: int, value: float, change: Change, is_constant: bool) -> None:
        k = change.k
        before, state = self.w[k, j], rule.read_state(self.state, k, j)
        feature = Feature(value, before * change.scale, state, self.row_counts[j], is_constant, change.cause)
        weight, new_state = rule.update(feature, change.size)
        self.w[k, j] = weight * change.inverse_scale
        rule.write_state(self.state, k, j, new_state)
        if len(self.lag):
            self.lag[k, j] += (self.w[k, j] - before) * change.scale_sum

    def sum_of_row(self, rule: Any, i: int, k: int, x0: float, row: Visit) -> float:
        total = _sum_features(self, rule, i, k, row, self.whole_row)
        if x0 != 0:
            last = self.w.shape[1] - 1
            state = rule.read_state(self.state, k, last)
            total += float(rule.summand(Feature(x0, self.w[k, last], state, self.row_counts[last], True, row)))
        return total

    def summand_of(self, rule: Any, k: int, j: int, value: float, row: Visit) -> float:
        weight, state = self.rescaled(self.w[k, j]), rule.read_state(self.state, k, j)
        return float(rule.summand(Feature(value, weight, state, self.row_counts[j], False, row)))


@helper
def _update_features(weights: PerFeatureWeights, rule: Any, i: int, change: Change, whole_row: Array | None) -> None:
    if whole_row is None:
        weights.rows.update_each(i, weights, rule, change)
    else:
        weights.rows.add_to(i, whole_row, 0, 1.0)
        for j in range(whole_row.shape[1] - 1):
            weights.update_one(rule, j, whole_row[0, j], change)
            whole_row[0, j] = 0.0


@helper
def _sum_features(weights: PerFeatureWeights, rule: Any, i: int, k: int, row: Visit, whole_row: Array | None) -> float:
    if whole_row is None:
        return weights.rows.sum_each(i, weights, rule, k, row)
    weights.rows.add_to(i, whole_row, 0, 1.0)
    total = 0.0
    for j in range(whole_row.shape[1] - 1):
        total += weights.summand_of(rule, k, j, whole_row[0, j], row)
        whole_row[0, j] = 0.0
    return total


@record
class _RowCounter(NamedTuple):
    row_counts: Array

    def update_one(self, rule: Any, j: int, value: float, change: Change) -> None:
        self.row_counts[j] += 1


@record
class CountingWeights(PerFeatureWeights):
    """For a stream. Each feature's rows are counted as they come, so no update depends on a later row."""

    def count_row(self, i: int) -> None:
        self.rows.update_each(i, _RowCounter(self.row_counts), None, None)
        self.row_counts[len(self.row_counts) - 1] += 1
