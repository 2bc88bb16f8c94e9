"""Follows a walk and keeps the weights with the fewest training errors."""

import math

import numpy as np

from pla_flow import Array, Context, Dataset, Model, read_only
from pla_flow_plugins.loops.learners import Primal
from pla_flow_plugins.loops.walk import replay
from pla_flow_plugins.walking.course import WeightCourse
from pla_flow_plugins.walking.judge import Judge
from pla_flow_plugins.walking.options import Walker

_BATCH = 2048


class PocketCourse(WeightCourse):
    def __init__(
        self, trainer: Walker, data: Dataset, context: Context, *, keep_last: bool = False, ratchet: bool = False
    ) -> None:
        super().__init__(trainer, data, context)
        self.keep_last, self.ratchet = keep_last, ratchet
        # A twin repeats the walk's updates, to give the weights after each.
        self._twin = Primal(self.rule, self.learner.weights._replace(w=self.w.copy()))
        self.judge = Judge(self)
        self._batch = max(8, min(_BATCH, (1 << 22) // self.size))
        self._clean = False
        self._last_step = self._followed = self._best_run = 0
        self.best, self.fewest = self.w[0].copy(), float(self.judge.errors_of(self.w, math.inf)[0])
        self.update_work += self.step_work * len(data) // 100

    def follow(self, log: Array) -> None:
        for start in range(0, len(log), self._batch):
            steps, rows = log[start : start + self._batch].T
            trail = np.empty((len(rows) + 1, self.size))
            trail[0] = self._twin.weights.w
            replay.sized(trail.size)(self._twin, read_only(rows.copy()), trail[1:])
            if self.ratchet:
                self._consider_runs(trail[:-1], np.diff(steps, prepend=self._last_step) - 1)
            else:
                self._consider(trail[1:])
            self._last_step, self._followed = int(steps[-1]), self._followed + len(rows)

    def _is_better(self, errors: float) -> bool:
        return errors < self.fewest or (errors == self.fewest and self.keep_last)

    def _consider(self, candidates: Array) -> None:
        errors = self.judge.errors_of_the_best(candidates, self.fewest)
        at = np.flatnonzero(errors == errors.min())[-1 if self.keep_last else 0]
        if self._is_better(errors[at]):
            self.best, self.fewest = candidates[at].copy(), float(errors[at])

    def _consider_runs(self, candidates: Array, runs: Array) -> None:
        """Under the ratchet, weights are judged when their run of correct visits ends."""
        numbers = np.flatnonzero(runs > self._best_run)
        for number, errors in zip(numbers, self.judge.errors_of(candidates[numbers], self.fewest), strict=True):
            first_weights = self._followed + number == 0  # these are in the pocket already
            if runs[number] > self._best_run and (self._is_better(errors) or first_weights):
                self.best, self.fewest, self._best_run = candidates[number].copy(), float(errors), int(runs[number])

    def settle(self) -> bool:
        self.best, self._clean = self.w[0].copy(), True
        return True

    def returned(self, steps: int) -> Model:
        # The run in progress counts too, but judging it must not change how later ones are judged.
        longest = self.ratchet and not self._clean and steps - self._last_step > self._best_run
        if longest and self._is_better(self.judge.errors_of(self.w, self.fewest)[0]):
            return self.current()
        return self.model_of(self.best)
