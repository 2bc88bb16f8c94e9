"""The update rule, in its primal, dual and multiclass forms. Each gives a row's label times its score."""

from math import inf, nan
from typing import Any, NamedTuple, TypeAlias

from pla_flow import Array
from pla_flow_plugins.loops.jit import record
from pla_flow_plugins.loops.rows import Rows
from pla_flow_plugins.loops.vectors import prefetch


@record
class Rule(NamedTuple):
    y: Array
    gains: Array  # each row's weight; empty if they are all 1
    eta: float
    x0: float
    margin: float
    favoured: int  # the label for which a score of exactly 0 is right; one that no row has, for neither

    def is_right(self, signed: Any, label: Any) -> Any:
        """Takes numbers or arrays. A score that is not a number is never right."""
        return (signed > self.margin) | ((signed == 0) & (label == self.favoured))

    def stride(self, i: int) -> float:
        return self.eta * self.gains[i] if len(self.gains) else self.eta


@record
class Weights(NamedTuple):
    """Each row of `w` is a weight vector, with the constant input's weight last."""

    rows: Rows
    w: Array
    lag: Array  # to average: the sum of each change times the steps before it; else empty

    def move(self, i: int, k: int, step: float, x0: float, steps: int) -> None:
        last = self.w.shape[1] - 1
        self.rows.add_to(i, self.w, k, step)
        self.w[k, last] += step * x0
        if len(self.lag):
            self.rows.add_to(i, self.lag, k, step * steps)
            self.lag[k, last] += step * steps * x0

    def bias(self, k: int, x0: float) -> float:
        return self.w[k, self.w.shape[1] - 1] * x0  # type: ignore[no-any-return]


@record
class Primal(NamedTuple):
    rule: Rule
    weights: Weights

    def signed_score(self, i: int, coming: int) -> float:
        label: float = self.rule.y[i]
        bias = self.weights.bias(0, self.rule.x0)
        return label * self.weights.rows.score_beside(i, self.weights.w, bias, label * self.rule.margin, coming)

    def learn(self, i: int, steps: int) -> bool:
        self.weights.move(i, 0, self.rule.stride(i) * self.rule.y[i], self.rule.x0, steps)
        return True

    def fetch(self, i: int) -> None:
        self.weights.rows.fetch(i)
        prefetch(self.rule.y, i, 0)


@record
class Argmax(NamedTuple):
    """A mistake moves the row's own class towards it, and the best other class away."""

    rule: Rule
    weights: Weights
    rival: Array  # one cell: the best other class of the row last scored

    def signed_score(self, i: int, coming: int) -> float:
        own, best = 0.0, -inf
        for k in range(len(self.weights.w)):
            score = self.weights.rows.score(i, self.weights.w, k, self.weights.bias(k, self.rule.x0))
            if not abs(score) < inf:
                return nan
            if k == self.rule.y[i]:
                own = score
            elif score > best:
                best = score
                self.rival[0] = k
        return own - best

    def learn(self, i: int, steps: int) -> bool:
        self.weights.move(i, self.rule.y[i], self.rule.stride(i), self.rule.x0, steps)
        self.weights.move(i, self.rival[0], -self.rule.stride(i), self.rule.x0, steps)
        return True

    def fetch(self, i: int) -> None:
        self.weights.rows.fetch(i)


@record
class Dual(NamedTuple):
    """Keeps every row's score current, at the cost of one kernel row an update."""

    rule: Rule
    sums: Array
    alpha: Array
    constant: Array  # one cell: the constant input's weight
    cached: Array  # kernel rows
    slot_of: Array  # where each row's kernel row is cached, or -1

    def signed_score(self, i: int, coming: int) -> float:
        return self.rule.y[i] * (self.sums[i] + self.constant[0] * self.rule.x0)  # type: ignore[no-any-return]

    def learn(self, i: int, steps: int) -> bool:
        slot = self.slot_of[i]
        if slot < 0:
            return False
        step = self.rule.stride(i) * self.rule.y[i]
        for k in range(len(self.sums)):
            self.sums[k] += step * self.cached[slot, k]
        self.alpha[i] += self.rule.stride(i)
        self.constant[0] += step * self.rule.x0
        return True

    def fetch(self, i: int) -> None:
        prefetch(self.sums, i, 0)


Learner: TypeAlias = Primal | Argmax | Dual
