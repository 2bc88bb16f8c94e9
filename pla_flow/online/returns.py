"""The models that training can return: the last, the mean, or a vote. The pocket has its own file."""

from typing import Any

import numpy as np

from pla_flow.components.model import Model
from pla_flow.data.arrays import Array
from pla_flow.online.loop import UpdateLog
from pla_flow.online.state import TrainingState, require_voters_fit
from pla_flow.online.voted_models import VotersModel

_LOG_LINES = 2048


class LastWeights:
    """Follows the updates, and gives the model to return."""

    counts_every_step = False  # whether steps after the last update still change that model
    is_shown = False  # whether each update in the history has that model beside its own

    def __init__(self, state: TrainingState) -> None:
        self.state = state
        self.log = self._log(0, weights=False)

    def _log(self, lines: int, *, weights: bool) -> UpdateLog:
        if weights:
            lines = max(8, min(lines, (1 << 22) // self.state.size))
        return UpdateLog(np.empty((lines, 2), np.int64), np.empty(lines), np.empty((lines * weights, self.state.size)))

    def follow(self, updates: int) -> None:
        """Take note of the first lines of the log."""

    def end_clean(self) -> None:
        """No row needs an update any more."""

    def saved(self) -> Any:
        """Give what `restore` needs to go on, perhaps on other rows."""

    def restore(self, saved: Any) -> None:
        pass

    def vector(self, steps: int) -> Array:
        return self.state.vector()

    def model(self, steps: int) -> Model:
        return self.state.model_of(self.vector(steps))


class Average(LastWeights):
    counts_every_step = is_shown = True

    def vector(self, steps: int) -> Array:
        return self.state.mean_vector(steps)


class Vote(LastWeights):
    counts_every_step = True

    def __init__(self, state: TrainingState) -> None:
        super().__init__(state)
        self.log = self._log(4 * _LOG_LINES, weights=not state.adds_rows)
        self._first, self._numbers = state.vector(), 0
        self._logs = [UpdateLog(*(array[:0] for array in self.log))]

    def follow(self, updates: int) -> None:
        self._logs.append(UpdateLog(*(array[:updates].copy() for array in self.log)))
        self._numbers += self._logs[-1].weights.size + 3 * updates
        require_voters_fit(self._numbers)

    def model(self, steps: int) -> Model:
        state = self.state
        log = UpdateLog(*map(np.concatenate, zip(*self._logs, strict=True)))
        counts = np.diff([1, *log.steps_and_rows[:, 0].tolist(), steps + 1])
        if state.adds_rows:
            return state.voted_model(
                self._first, state.stored.positions_of(log.steps_and_rows[:, 1]), log.sizes, counts
            )
        return VotersModel(np.vstack([self._first, log.weights]), counts, state.problem.x0, state.options.model_tie())
