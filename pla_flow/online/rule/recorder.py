"""Fills a History from the state of training, between calls of the loop."""

import numpy as np

from pla_flow.components.history import Detail, History, Update
from pla_flow.components.model import Model
from pla_flow.data.arrays import Array
from pla_flow.online.loop.state import TrainingState
from pla_flow.online.returns.choices import Gain

_MOST_LISTED_VISITS = 1_000_000


class Recorder:
    def __init__(self, detail: Detail, state: TrainingState) -> None:
        self.history = History(detail, state.size)
        self._state = state
        self._before: dict[int, Model] = {}  # the model just before the next update that is wanted, by its number
        self._last_two: list[Array] = []  # the weights after the last two updates, if the loop logs them
        if detail != "none":
            self.history.start = self._before[1] = self._current_model()
        if detail == "all":
            self.history.visits = []

    def _current_model(self) -> Model:
        return self._state.model_of(self._state.vector())

    def next_pause(self, updates: int) -> int:
        """Give the number of updates at which the loop must pause: just before a wanted update, and just after it."""
        return max(updates + 1, self.history.next_wanted - 1)

    def add_visits(self, places: Array, steps: int) -> None:
        if self.history.visits is None:
            return
        self.history.visits.append(np.array(self._state.stored.positions_of(places)))
        if steps > _MOST_LISTED_VISITS:
            self.history.visits = None

    def follow(self, logged_weights: Array) -> None:
        """Nothing tells which update will be the last, so keep the weights before the newest one."""
        if self.history.detail != "none":
            self._last_two = [*self._last_two, *logged_weights[-2:].copy()][-2:]

    def prepare_next(self, updates: int) -> None:
        """If the history wants the next update, keep the model as it is before that update."""
        if updates + 1 == self.history.next_wanted:
            recorded = self._recorded(updates)
            self._before = {updates + 1: recorded.model if recorded else self._current_model()}

    def add(self, number: int, epoch: int, step: int, place: int, returned: Model | None) -> None:
        """Record the last update. `place` is where its row is stored."""
        state = self._state
        if recorded := self._recorded(number):  # the weights may have shrunk since
            model, before = recorded.model, recorded.before
        else:
            model, before = self._current_model(), self._before.get(number)
        if before is None and len(self._last_two) == 2:
            before = state.model_of(self._last_two[0])
        details = state.details(state.vector())
        row = int(state.stored.positions_of(place))
        self.history.add(Update(number, epoch, row, model, returned, details, before, step))

    def add_gain(self, number: int, epoch: int, gain: Gain) -> None:
        state = self._state
        before, model, pocket = map(state.model_of, (gain.before, gain.after, gain.pocket))
        row = int(state.stored.positions_of(gain.place))
        self.history.add_gain(Update(number, epoch, row, model, pocket, state.details(gain.after), before, gain.step))

    def _recorded(self, number: int) -> Update | None:
        if len(self.history) and self.history[-1].number == number:
            return self.history[-1]
        return None
