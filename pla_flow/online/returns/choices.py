"""The models that training can return: the last weights, their mean, a vote, or the pocket."""

import math
from typing import Any, NamedTuple

import numpy as np

from pla_flow.components.model import Model
from pla_flow.data.arrays import Array, dense
from pla_flow.online.loop.learners import ArgmaxLearner
from pla_flow.online.loop.state import TrainingState
from pla_flow.online.loop.train import UpdateLog
from pla_flow.online.returns.error_counter import ErrorCounter
from pla_flow.online.returns.voted_models import VotedModel, VotersModel
from pla_flow.system.memory import require_memory

_LOG_LINES = 2048
_MOST_LOGGED, _MOST_LOGGED_IN_DUAL = 32, 1001  # numbers that are copied at each update, only for a history
_BYTES_PER_STORED_NUMBER = 80  # while it is written as JSON


class Gain(NamedTuple):
    """An update at which the pocket took weights with fewer errors."""

    line: int  # in the log
    step: int
    place: int  # where the row that caused the update is stored
    before: Array
    after: Array
    pocket: Array  # the same as `after`, except with the ratchet


class LastWeights:
    """Returns the last weights. Its subclasses follow the updates, to return something else."""

    counts_every_step = False  # whether steps after the last update still change that model
    is_shown = False  # whether the history also records that model at each update

    def __init__(self, state: TrainingState) -> None:
        self.state = state
        self.log = self._log(0, weights=False)
        self.lists_gains = False
        self.gains: list[Gain] = []  # among the updates that `follow` read last

    def _log(self, lines: int, *, weights: bool) -> UpdateLog:
        if weights:
            lines = max(8, min(lines, (1 << 22) // self.state.size))
        return UpdateLog(np.empty((lines, 2), np.int64), np.empty(lines), np.empty((lines * weights, self.state.size)))

    def serve_history(self) -> None:
        """List the gains. Also log the weights where that is cheap, so that those before the last update are known."""
        self.lists_gains = True
        state = self.state
        is_cheap = state.size <= (_MOST_LOGGED_IN_DUAL if state.options.kernel else _MOST_LOGGED)
        if is_cheap and not len(self.log.sizes) and not isinstance(state.learner, ArgmaxLearner):
            self.log = self._log(16 * _LOG_LINES, weights=True)

    def follow(self, updates: int) -> None:
        """Read the new updates, which are the first lines of the log."""

    def end_clean(self) -> None:
        """Called when no row needs an update any more."""

    def saved(self) -> Any:
        """Give what `restore` needs to continue training, perhaps on other rows."""

    def restore(self, saved: Any) -> None:
        pass

    def vector(self, steps: int) -> Array:
        return self.state.vector()

    def model(self, steps: int) -> Model:
        return self.state.model_of(self.vector(steps))


class MeanWeights(LastWeights):
    counts_every_step = is_shown = True

    def vector(self, steps: int) -> Array:
        return self.state.mean_vector(steps)


class VotedWeights(LastWeights):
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
            rows, order = np.unique(state.stored.positions_of(log.steps_and_rows[:, 1]), return_inverse=True)
            return self.from_updates(rows, order, log.sizes, counts)
        return VotersModel(np.vstack([self._first, log.weights]), counts, state.problem.x0, state.options.model_tie())

    def from_updates(self, rows: Array, order: Array, steps: Array, counts: Array) -> Model:
        """Give the vote in which update k added the row `rows[order[k]]`, times `steps[k]`."""
        state, x0 = self.state, self.state.problem.x0
        require_voters_fit(len(rows) * state.size + 3 * len(order))
        added = np.column_stack([dense(state.data.part(rows)), np.full(len(rows), x0)])
        return VotedModel(self._first, added, order, steps, counts, x0, state.options.model_tie())


class PocketWeights(LastWeights):
    """Keeps the weights with the fewest training errors."""

    is_shown = True
    counter_type = ErrorCounter

    def __init__(self, state: TrainingState) -> None:
        super().__init__(state)
        self.log = self._log(_LOG_LINES, weights=True)
        self._counter = self.counter_type(state.options, state.data, state.stored)
        self._prefers_last, self._ratchet = state.options.pocket_rules()
        self._best = self._newest = state.vector()
        self._fewest = float(self._counter.errors_of(self._best[None], math.inf)[0])
        self._clean = False
        self._last_step = self._followed = self._best_run = 0
        state.update_work += state.step_work * len(state.data) // 100

    def follow(self, updates: int) -> None:
        steps = self.log.steps_and_rows[:updates, 0]
        vectors = self.log.weights[:updates]
        self.gains = []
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
        if self.lists_gains:
            self._list_gains(candidates, errors)
        if self._is_better(errors[at]):
            self._best = candidates[at].copy()
            self._fewest = float(errors[at])

    def _list_gains(self, candidates: Array, errors: Array) -> None:
        """The best candidate is the last gain. The best of those before it is the gain before that, and so on."""
        while errors.min() < self._fewest:
            line = int(errors.argmin())
            self.gains.insert(0, self._gain(line, candidates[line]))
            if not line:
                return
            errors = self._counter.errors_of_the_best(candidates[:line], self._fewest)

    def _gain(self, line: int, pocket: Array) -> Gain:
        step, place = self.log.steps_and_rows[line].tolist()
        before = self.log.weights[line - 1] if line else self._newest
        return Gain(line, step, place, before, self.log.weights[line], pocket)

    def _consider_runs(self, candidates: Array, runs: Array) -> None:
        """With the ratchet, the errors of some weights are counted when their run of correct visits ends."""
        numbers = np.flatnonzero(runs > self._best_run)
        for number, errors in zip(numbers, self._counter.errors_of(candidates[numbers], self._fewest), strict=True):
            first_weights = self._followed + number == 0  # these are in the pocket already
            if runs[number] > self._best_run and (self._is_better(errors) or first_weights):
                if self.lists_gains and errors < self._fewest:
                    self.gains.append(self._gain(int(number), candidates[number]))
                self._best = candidates[number].copy()
                self._fewest = float(errors)
                self._best_run = int(runs[number])

    def end_clean(self) -> None:
        """The last weights win a tie, because with them no row lies exactly on the boundary."""
        last, self._clean = self.state.vector(), True
        if self._counter.errors_of(last[None], self._fewest)[0] <= self._fewest:
            self._best = last

    def vector(self, steps: int) -> Array:
        # The current run of correct visits counts too. Change nothing here, because training may continue.
        longest = self._ratchet and not self._clean and steps - self._last_step > self._best_run
        if longest and self._is_better(self._counter.errors_of(self._newest[None], self._fewest)[0]):
            return self._newest
        return self._best


def require_voters_fit(numbers: int) -> None:
    require_memory(_BYTES_PER_STORED_NUMBER * numbers, "the voted model (`returns: average` does about as well)")


RETURNS = {"last": LastWeights, "average": MeanWeights, "vote": VotedWeights, "pocket": PocketWeights}
