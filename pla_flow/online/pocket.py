"""Follows the updates, and holds on to the weights with the fewest training errors."""

import math
from typing import Any

import numpy as np

from pla_flow.data.arrays import Array
from pla_flow.online.returns import LastWeights
from pla_flow.online.state import TrainingState

_BATCH = 2048


class Pocket(LastWeights):
    is_shown = True

    def __init__(self, state: TrainingState) -> None:
        super().__init__(state)
        self.log = self._log(_BATCH, weights=True)
        self._counter = state.error_counter()
        self._prefers_last, self._ratchet = state.options.pocket_rules()
        self._best = self._newest = state.vector()
        self._fewest = float(self._counter.errors_of(self._best[None], math.inf)[0])
        self._clean = False
        self._last_step = self._followed = self._best_run = 0
        state.update_work += state.step_work * len(state.data) // 100

    def follow(self, updates: int) -> None:
        steps = self.log.steps_and_rows[:updates, 0]
        vectors = self.log.weights[:updates]
        if self._ratchet:
            self._consider_runs(np.vstack([self._newest, vectors[:-1]]), np.diff(steps, prepend=self._last_step) - 1)
        else:
            self._consider(vectors)
        self._newest = vectors[-1].copy()
        self._last_step = int(steps[-1])
        self._followed = self._followed + updates

    def saved(self) -> Any:
        return self._best, self._last_step, self._followed, self._best_run

    def restore(self, saved: Any) -> None:
        self._best, self._last_step, self._followed, self._best_run = saved
        self._fewest = float(self._counter.errors_of(self._best[None], math.inf)[0])

    def _is_better(self, errors: float) -> bool:
        return errors < self._fewest or (errors == self._fewest and self._prefers_last)

    def _consider(self, candidates: Array) -> None:
        errors = self._counter.errors_of_the_best(candidates, self._fewest)
        at = np.flatnonzero(errors == errors.min())[-1 if self._prefers_last else 0]
        if self._is_better(errors[at]):
            self._best = candidates[at].copy()
            self._fewest = float(errors[at])

    def _consider_runs(self, candidates: Array, runs: Array) -> None:
        """Under the ratchet, weights have their errors counted when their run of correct visits ends."""
        numbers = np.flatnonzero(runs > self._best_run)
        for number, errors in zip(numbers, self._counter.errors_of(candidates[numbers], self._fewest), strict=True):
            first_weights = self._followed + number == 0  # these are in the pocket already
            if runs[number] > self._best_run and (self._is_better(errors) or first_weights):
                self._best = candidates[number].copy()
                self._fewest = float(errors)
                self._best_run = int(runs[number])

    def end_clean(self) -> None:
        """The last weights win a tie, since they also leave no row on the boundary."""
        last, self._clean = self.state.vector(), True
        if self._counter.errors_of(last[None], self._fewest)[0] <= self._fewest:
            self._best = last

    def vector(self, steps: int) -> Array:
        # The run in progress counts too, but that must not change how later ones are counted.
        longest = self._ratchet and not self._clean and steps - self._last_step > self._best_run
        if longest and self._is_better(self._counter.errors_of(self._newest[None], self._fewest)[0]):
            return self._newest
        return self._best
