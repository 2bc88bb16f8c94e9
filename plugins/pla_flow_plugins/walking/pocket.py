"""Follows a walk and keeps the weights with the fewest training errors."""

import math

import numpy as np

from pla_flow import Array, Context, Dataset, Model
from pla_flow_plugins.loops.jit import slice_of
from pla_flow_plugins.loops.learners import Primal
from pla_flow_plugins.loops.rows import frozen
from pla_flow_plugins.loops.tally import Panel, Tally, count_errors, floor_for
from pla_flow_plugins.loops.walk import replay
from pla_flow_plugins.walking.course import WeightCourse
from pla_flow_plugins.walking.options import Walker

_BATCH = 128
_RANKED_FROM = 2000  # rows; with fewer, sorting them costs more than it saves


class PocketCourse(WeightCourse):
    def __init__(
        self,
        trainer: Walker,
        data: Dataset,
        context: Context,
        *,
        keep_last: bool = False,
        ratchet: bool = False,
    ) -> None:
        super().__init__(trainer, data, context)
        self.keep_last, self.ratchet = keep_last, ratchet
        # A twin repeats the walk's updates, to give the weights after each.
        self._twin = Primal(self.rule, self.learner.weights._replace(w=self.w.copy()))
        self.costs = None if self.gains is None else exactly_addable(self.gains)
        self._costs = self.rule.gains if self.costs is None else self.by_stored_row(self.costs)
        self._members = np.arange(len(data)) if data.picks is None else data.picks
        self._visits = frozen(self._members.astype(np.uint32))
        self._ranked_at, self._counted = math.inf, 0
        self._batch = max(8, min(_BATCH, (1 << 22) // self.size))
        self._clean = False
        self._last_step = self._followed = 0
        self.best, self.best_update, self._best_run = self.w[0].copy(), 0, 0
        self.fewest = math.inf
        self.fewest = float(self.errors_of(self.w)[0])
        self.update_work += self.step_work * len(data) // 8

    def follow(self, log: Array) -> None:
        for start in range(0, len(log), self._batch):
            steps, rows = log[start : start + self._batch].T
            trail = np.empty((len(rows) + 1, self.size))
            trail[0] = self._twin.weights.w
            replay.sized(trail.size)(self._twin, frozen(rows.copy()), trail[1:])
            if self.ratchet:  # weights are judged when their run of correct visits ends
                self._consider(trail[:-1], self._followed, np.diff(steps, prepend=self._last_step) - 1)
            else:
                self._consider(trail[1:], self._followed + 1, None)
            self._last_step, self._followed = int(steps[-1]), self._followed + len(rows)
            self._rank_rows()

    def _consider(self, candidates: Array, first_update: int, runs: Array | None) -> None:
        numbers = np.arange(len(candidates)) if runs is None else np.flatnonzero(runs > self._best_run)
        errors = self.errors_of(candidates[numbers])
        for at in np.flatnonzero(errors <= self.fewest).tolist():
            number = int(numbers[at])
            own = first_update + number == self.best_update
            better = errors[at] < self.fewest or (errors[at] == self.fewest and (self.keep_last or own))
            if better and (runs is None or runs[number] > self._best_run):
                self.best, self.best_update = candidates[number].copy(), first_update + number
                self.fewest, self._best_run = float(errors[at]), 0 if runs is None else int(runs[number])

    def errors_of(self, candidates: Array) -> Array:
        """Count each one's errors exactly, or give infinity once it has more than the pocket."""
        alive = len(candidates)
        columns = np.array(candidates.T, order="C")
        columns[-1] *= self.trainer.x0
        panel = Panel(columns, floor_for(self.tie), np.empty(alive))
        tally = Tally(self.rule.y, self._costs, np.zeros(alive), np.arange(alive))
        work = alive * (self.step_work + 2)
        ahead, done = work * len(self._visits), 0
        while alive and done < len(self._visits):
            visits = self._visits[done : done + 1 + 4 * slice_of(ahead) // work]
            alive = count_errors.sized(ahead)(self.learner.weights.rows, visits, panel, tally, alive, self.fewest)
            done += len(visits)
        self._counted += len(candidates)
        errors = np.full(len(candidates), np.inf)
        errors[tally.ids[:alive]] = tally.errors[:alive]
        return errors

    def _rank_rows(self) -> None:
        """Count first the rows that the pocket gets wrong or nearly so: there, worse weights show soonest."""
        if len(self.data) >= _RANKED_FROM and self._counted >= 64 and self.fewest < 0.9 * self._ranked_at:
            signed = self.data.map(self.model_of(self.best).decision_function) * self.data.y
            self._visits = frozen(self._members[np.argsort(signed)].astype(np.uint32))
            self._ranked_at, self._counted = self.fewest, 0

    def settle(self) -> bool:
        self._clean = True
        self.best, self.best_update, self.fewest = self.w[0].copy(), self._followed, 0.0
        return True

    def returned(self, steps: int) -> Model:
        if self.ratchet and not self._clean and steps - self._last_step > self._best_run:
            # The run in progress counts too, but judging it must not change how later ones are judged.
            errors = self.errors_of(self.w)[0]
            if errors < self.fewest or (errors == self.fewest and self.keep_last):
                return self.current()
        return self.model_of(self.best)


def exactly_addable(gains: Array) -> Array:
    """Round row weights to whole multiples of a tiny power of two, so that any order adds them alike."""
    return np.asarray(np.ceil(np.ldexp(gains, 51 - math.frexp(math.fsum(gains))[1])))
