"""The primal, multiclass and dual forms. Each scores a row for the rule, and applies the rule's step."""

from math import inf, nan
from typing import Any, NamedTuple, TypeAlias

from pla_flow.compiling.marks import helper, record
from pla_flow.compiling.vectors import prefetch
from pla_flow.data.arrays import Array
from pla_flow.online.loop.problem import TrainingProblem
from pla_flow.online.loop.visit import ClassVisit, Visit
from pla_flow.online.loop.weights import PlainWeights, ScaledWeights


@helper
def _visit(problem: TrainingProblem, label: float, score: float, norm2: float, t: int) -> Visit:
    return Visit(label, score, norm2, not problem.is_right(label * score, label), t, 0.0)


@helper
def _keep(scores: Array | None, k: int, score: float) -> None:
    if scores is not None:
        scores[k] = score


@record
class PrimalLearner(NamedTuple):
    problem: TrainingProblem
    weights: PlainWeights | ScaledWeights

    def signed_score(self, i: int, coming: int) -> float:
        """Give label times score. It may use a faster sum, but only one that finds the same mistakes."""
        label: float = self.problem.y[i]
        bias = self.weights.bias(0, self.problem.x0)
        return label * self.weights.rows.rough_score(i, self.weights.w, bias, label * self.problem.margin, coming)

    def tie_label(self, i: int) -> float:
        """Give the label that decides whether a score of 0 is right, for the row that was scored last."""
        return float(self.problem.y[i])

    def visit(self, i: int, t: int) -> Visit:
        dot, squares = self.weights.rows.dot_and_norm(i, self.weights.w, 0)
        return self.visit_with(i, t, dot, squares)

    def mistake_at(self, i: int, t: int, signed: float) -> Visit:
        """Give the Visit of a mistake. Compiled code works out the exact score only if the rule reads it."""
        row = self.visit(i, t)
        return Visit(row.label, row.score, row.norm2, True, t, 0.0)

    def visit_with(self, i: int, t: int, dot: float, squares: float) -> Visit:
        x0 = self.problem.x0
        score = self.weights.rescaled(dot) + self.weights.bias(0, x0)
        return _visit(self.problem, float(self.problem.y[i]), score, squares + x0 * x0, t)

    def decay(self, rule: Any, row: Visit) -> None:
        self.weights.decay(rule, row)

    def sum_features(self, rule: Any, i: int, row: Visit) -> float:
        weights: Any = self.weights
        return float(weights.sum_of_row(rule, i, 0, self.problem.x0, row))

    def learn(self, rule: Any, i: int, step: float, steps: int, row: Visit) -> bool:
        self.weights.count_row(i)
        self.weights.move(rule, i, 0, step, self.problem.x0, steps, row)
        return True

    def copy_to(self, copies: Array, at: int) -> None:
        self.weights.copy_to(copies, at)

    def fetch(self, i: int) -> None:
        self.weights.rows.fetch(i)
        prefetch(self.problem.y, i, 0)


@record
class ArgmaxLearner(NamedTuple):
    """For many classes. The rule sees a positive row, whose score is its own class's minus the best other's.

    A step adds the row to the weights of its own class, and subtracts it from those of that other class.
    """

    problem: TrainingProblem
    weights: PlainWeights | ScaledWeights
    rival: Array  # one cell: the best other class for the row that was scored last
    class_scores: Any  # if the rule has `class_steps`, an array for that row's scores, and otherwise None
    class_sizes: Any  # the same for each class's step

    def signed_score(self, i: int, coming: int) -> float:
        own, best = 0.0, -inf
        for k in range(len(self.weights.w)):
            dot = self.weights.rows.dot(i, self.weights.w, k)
            score = self.weights.rescaled(dot) + self.weights.bias(k, self.problem.x0)
            _keep(self.class_scores, k, score)
            if not abs(score) < inf:
                return nan
            if k == self.problem.y[i]:
                own = score
            elif score > best:
                best = score
                self.rival[0] = k
        return own - best

    def tie_label(self, i: int) -> float:
        return 1.0 if self.problem.y[i] < self.rival[0] else -1.0

    def visit(self, i: int, t: int) -> Visit:
        row = self.mistake_at(i, t, self.signed_score(i, -1))
        return Visit(1.0, row.score, row.norm2, not self.problem.is_right(row.score, self.tie_label(i)), t, 0.0)

    def mistake_at(self, i: int, t: int, signed: float) -> Visit:
        squares = self.weights.rows.dot_and_norm(i, self.weights.w, 0)[1] + self.problem.x0 * self.problem.x0
        return Visit(1.0, signed, 2 * squares, True, t, 0.0)

    def decay(self, rule: Any, row: Visit) -> None:
        self.weights.decay(rule, row)

    def sum_features(self, rule: Any, i: int, row: Visit) -> float:
        weights: Any = self.weights
        own = weights.sum_of_row(rule, i, self.problem.y[i], self.problem.x0, row)
        return float(own + weights.sum_of_row(rule, i, self.rival[0], self.problem.x0, row))

    def learn(self, rule: Any, i: int, step: float, steps: int, row: Visit) -> bool:
        self.weights.count_row(i)
        self.weights.move(rule, i, self.problem.y[i], step, self.problem.x0, steps, row)
        self.weights.move(rule, i, self.rival[0], -step, self.problem.x0, steps, row)
        return True

    def copy_to(self, copies: Array, at: int) -> None:
        pass

    def fetch(self, i: int) -> None:
        self.weights.rows.fetch(i)


class Window(NamedTuple):
    """The rows whose sums are kept up to date, and the updates that the other rows must get later."""

    rows: Array  # empty if all sums are kept
    made: Array  # one cell: how many updates are listed
    updated: Array
    steps: Array


@record
class AllClassesLearner(ArgmaxLearner):
    """For a rule that sees the score of every class, and gives each class its own step."""

    def ask_for_classes(self, rule: Any, i: int, row: Visit) -> float:
        """Keep the rule's steps for `learn`. Give their common factor: 1, or 0 if all are 0, or NaN on overflow."""
        sizes = self.class_sizes
        for k in range(len(sizes)):
            sizes[k] = 0.0
        rule.class_steps(ClassVisit(self.problem.y[i], self.class_scores, row.norm2 / 2, row.mistake, row.t), sizes)
        factor = 0.0
        for k in range(len(sizes)):
            if not abs(sizes[k]) < inf:
                return nan
            if sizes[k] != 0:
                factor = 1.0
        return factor

    def learn(self, rule: Any, i: int, step: float, steps: int, row: Visit) -> bool:
        self.weights.count_row(i)
        for k in range(len(self.class_sizes)):
            if self.class_sizes[k] != 0:
                self.weights.move(rule, i, k, step * self.class_sizes[k], self.problem.x0, steps, row)
        return True


@record
class DualLearner(NamedTuple):
    """Keeps the score of every row up to date. For that, each update needs one row of the kernel matrix."""

    problem: TrainingProblem
    w: Array  # each row's coefficient, and the constant input's weight last
    lag: Array
    sums: Array  # each row's score without the bias; NaN for a row outside the window
    diagonal: Array  # each row's kernel with itself
    cached: Array  # kernel rows
    slot_of: Array  # where each row's kernel row is cached, or -1
    window: Window

    def signed_score(self, i: int, coming: int) -> float:
        bias = self.w[0, len(self.sums)] * self.problem.x0
        return self.problem.y[i] * (self.sums[i] + bias)  # type: ignore[no-any-return]

    def tie_label(self, i: int) -> float:
        return float(self.problem.y[i])

    def visit(self, i: int, t: int) -> Visit:
        label = float(self.problem.y[i])
        x0 = self.problem.x0
        return _visit(self.problem, label, label * self.signed_score(i, -1), self.diagonal[i] + x0 * x0, t)

    def mistake_at(self, i: int, t: int, signed: float) -> Visit:
        return self.visit(i, t)

    def decay(self, rule: Any, row: Visit) -> None:
        pass

    def learn(self, rule: Any, i: int, step: float, steps: int, row: Visit) -> bool:
        slot, n = self.slot_of[i], len(self.sums)
        if slot < 0:
            return False
        rows, made, updated, steps_made = self.window
        if len(rows):
            for k in range(len(rows)):
                self.sums[rows[k]] += step * self.cached[slot, k]
            updated[made[0]], steps_made[made[0]] = i, step
            made[0] += 1
        else:
            for k in range(n):
                self.sums[k] += step * self.cached[slot, k]
        self.w[0, i] += step
        self.w[0, n] += step * self.problem.x0
        if len(self.lag):
            self.lag[0, i] += step * steps
            self.lag[0, n] += step * steps * self.problem.x0
        return True

    def copy_to(self, copies: Array, at: int) -> None:
        """Copy the weights and then the sums, so that errors can be counted later without the kernel."""
        n = len(self.sums)
        for k in range(n):
            copies[at, k], copies[at, n + 1 + k] = self.w[0, k], self.sums[k]
        copies[at, n] = self.w[0, n]

    def fetch(self, i: int) -> None:
        prefetch(self.sums, i, 0)


Learner: TypeAlias = PrimalLearner | ArgmaxLearner | DualLearner
