"""Calls the loop in slices: applies the limits, records the history, and checks the model."""

from typing import Any, NamedTuple

import numpy as np

from pla_flow.components.context import Context
from pla_flow.components.fit import Fit
from pla_flow.components.history import History, Update
from pla_flow.components.model import Model, overflow
from pla_flow.data.arrays import Array, read_only
from pla_flow.data.dataset import Dataset
from pla_flow.errors import StepError
from pla_flow.online import jit, loop, orders
from pla_flow.online.cycles import cycle_finder, period_of
from pla_flow.online.dual_state import DualState
from pla_flow.online.early_stopping import EarlyStopper
from pla_flow.online.epoch_counts import MOST_EPOCHS, EpochCounts, by_epoch
from pla_flow.online.given_order import given_positions
from pla_flow.online.learners import Primal
from pla_flow.online.options import OnlineOptions
from pla_flow.online.pocket import Pocket
from pla_flow.online.problem import makes_no_mistake
from pla_flow.online.returns import Average, LastWeights, Vote
from pla_flow.online.rows import WideRows
from pla_flow.online.runnable import RunnableRule
from pla_flow.online.scans import EveryRow, FourRows, MistakesOnly
from pla_flow.online.state import PrimalState, TrainingState

_NEVER = 1 << 62
_MOST_LISTED_VISITS = 1_000_000
_NEAR_CACHE_CELLS, _LAST_CACHE_CELLS = 130_000, 2_500_000
_FOUR_ROWS_FROM = 40  # the CPU overlaps the sums of narrower rows by itself
_RETURNS = {"last": LastWeights, "average": Average, "vote": Vote, "pocket": Pocket}


def train_online(options: OnlineOptions, data: Dataset, context: Context) -> Fit[Model]:
    # Drawn first, so that the order of visits does not depend on `init` or on the trainer.
    shuffled = orders.kind_of(options.order) >= orders.SHUFFLE_ONCE
    rng_state = int(context.rng.bit_generator.random_raw() >> 2) if shuffled else 0
    stopper = EarlyStopper(options, data, context) if options.early_stopping else None
    if options.kernel or options.returns == "pocket":
        context.check_rows()
    with np.errstate(over="ignore", invalid="ignore"):
        training = _Training(options, stopper.trained if stopper else data, context, rng_state)
        stop = training.run(stopper)
        # A missing or infinite cell spoils its row's score, so a loop that has met every row has checked them all.
        if stopper or not training.met_every_row:
            context.check_rows()
        model, details, history = training.model(), training.details(), training.history
        if stopper:
            model, details = stopper.best(model, details, training.epochs)
            history = stopper.renumbered(history)
        checked = (
            stop == "converged" and not stopper and training.names_every_row and not training.passed_over_a_mistake
        )
        _refuse_divergence(options, model, data)
        converged = checked or makes_no_mistake(options, model, data)
    if stop in ("converged", "finished"):
        stop = "converged" if converged else "early_stopping" if stopper else "finished"
    return Fit(
        model,
        stop=stop,
        converged=converged,
        details=details,
        mistakes_by_epoch=by_epoch(training.watch.epochs, training.epochs),
        history=history,
        checkpoint=training.checkpoint(),
        updates=training.updates,
        epochs=training.epochs,
    )


def _refuse_divergence(options: OnlineOptions, model: Model, data: Dataset) -> None:
    if options.diverged_at < np.inf:
        scores = model.score_features(data.features.take(np.arange(0, len(data), 1 + len(data) // 100)))
        if not (size := np.median(np.abs(scores))) < options.diverged_at:
            raise StepError(
                f"{options} diverged: its scores have grown to about {size:.2g}. "
                "Scale the features (`transform: standardize`) or lower the step size."
            )


class _Checkpoint(NamedTuple):
    arrays: tuple[Array, ...]
    returns: Any
    steps: int
    rng_state: int
    visits: Array


class _Training:
    def __init__(self, options: OnlineOptions, data: Dataset, context: Context, rng_state: int) -> None:
        self.options, self.context, self.rule = options, context, RunnableRule(options)
        reads_norm = self.rule.reads("norm2")
        state = (
            DualState(options, data, reads_norm=reads_norm) if options.kernel else PrimalState(options, data, context)
        )
        self.state: TrainingState = state
        resume = context.resume if isinstance(context.resume, _Checkpoint) else None
        if resume and [array.shape for array in resume.arrays] != [array.shape for array in state.arrays]:
            resume = None  # the options have changed, so only the model carries over
        for array, saved in zip(state.arrays, resume.arrays if resume else (), strict=False):
            array[:] = saved
        self.returns = _RETURNS[options.returned_model()](state)
        kind, members = orders.kind_of(options.order), state.stored.members()
        visits, self.names_every_row = members.copy() if kind == orders.RANDOM else members, True
        if not isinstance(options.order, str):
            positions = given_positions(options.order, len(data), context.used_rows)
            visits, self.names_every_row = members[positions], len(np.unique(positions)) == len(data)
        self.order = orders.RowOrder(kind, read_only(members), visits)
        repeats_itself = (
            options.mistakes_only and state.adds_rows and not self.rule.reads("t") and kind < orders.SHUFFLE
        )
        self.cycles = cycle_finder(state.arrays[0] if repeats_itself and state.arrays else np.zeros(0))
        self.n = len(self.order.visits)
        self.scan = _scan_for(state, shuffled=kind >= orders.SHUFFLE_ONCE, reads_norm=reads_norm)
        self.counters = np.array([0, 0, self.n, 0, rng_state, 0, 0], dtype=np.int64)
        self.steps = self.first_step = self.updates = 0
        if resume:
            self._go_on_from(resume)
        self.history = History(context.history, state.size)
        self._before: tuple[int, Model] | None = None  # the model after that many updates, if the next is wanted
        if context.history != "none":
            self.history.start = state.model_of(state.vector())
            self._before, self.history.visits = (0, self.history.start), [] if context.history == "all" else None
        counts_epochs = options.mistakes_only and context.repeat == 0
        epochs = EpochCounts(np.zeros(MOST_EPOCHS * counts_epochs, np.int64), int(self.first_step), self.n)
        self.watch = loop.Watch(self.cycles, epochs)
        self.limits = options.limits()
        self.most_updates = self.limits.get("max_updates", _NEVER)
        self.most_steps = min(self.limits.get("max_steps", _NEVER), self.limits.get("max_epochs", _NEVER) * self.n)
        self.most_steps += self.first_step
        self.most_streak = options.stop_after_correct or _NEVER

    def checkpoint(self) -> _Checkpoint:
        rng_state = int(self.counters[loop.RNG_STATE])
        visits = self.order.visits if self.order.kind in (orders.SHUFFLE_ONCE, orders.SHUFFLE) else np.zeros(0)
        return _Checkpoint(self.state.arrays, self.returns.saved(), self.steps, rng_state, visits)

    def _go_on_from(self, resume: _Checkpoint) -> None:
        self.steps = self.first_step = self.counters[loop.STEPS] = resume.steps
        self.counters[loop.RNG_STATE] = resume.rng_state
        if resume.returns is not None:
            self.returns.restore(resume.returns)
        if len(resume.visits) == self.n:
            self.order.visits[:] = resume.visits  # each shuffle starts from the one before
        elif self.order.kind == orders.SHUFFLE_ONCE:
            self.order.visits[:] = self.context.rng.permutation(self.order.visits)

    @property
    def epochs(self) -> int:
        return -((self.first_step - self.steps) // self.n)

    @property
    def met_every_row(self) -> bool:
        is_whole_epoch = self.names_every_row and self.steps - self.first_step >= self.n
        return is_whole_epoch and self.order.kind not in (orders.RESTART, orders.RANDOM)

    @property
    def passed_over_a_mistake(self) -> bool:
        """Whether a clean epoch may hide a mistake. Where it cannot, the model needs no further check."""
        return not isinstance(self.scan, MistakesOnly) or bool(self.scan.passed_over[0])

    def model(self) -> Model:
        return self.returns.model(self.steps)

    def details(self) -> dict[str, Any]:
        if period := period_of(self.cycles):
            return {"cycle": period}
        return self.state.details(self.returns.vector(self.steps)) if self.options.kernel else {}

    def run(self, stopper: EarlyStopper | None) -> str:
        """Train to the end, and give the reason for it."""
        state, n = self.state, self.n
        work_ahead = min(2 * n, self.most_steps) * (state.step_work + 8) * self.context.trials
        while (stop := self._limit_reached()) is None:
            limits = self._next_limits(work_ahead, to_end_of_epoch=stopper is not None)
            arguments = state.learner, self.scan, self.order, self.watch, limits, self.counters, self.returns.log
            position = int(self.counters[loop.POSITION]) % n
            outcome = self.rule.call(loop.train, work_ahead, *arguments)
            self._list_visits(position)
            self._take_in()
            if outcome == loop.OVERFLOW:
                raise overflow(state.data, int(state.stored.positions_of(self._current_row())))
            if outcome == loop.NEEDS_KERNEL_ROW:
                state.prepare_update(self._current_row())
            elif outcome == loop.CLEAN_EPOCH and self._may_end():
                stop = self._after_clean_epoch()
                break
            elif (
                stopper and self._is_after_an_epoch() and stopper.should_stop(self.model(), self.details(), self.epochs)
            ):
                stop = "early_stopping"
                break
            self.context.progress(max(self.steps / self.most_steps, self.updates / self.most_updates))
        self.watch.epochs.note(self.steps, self.updates)
        if self.updates and self.history.detail != "none":
            self._record(last=True)
        return stop

    def _next_limits(self, work_ahead: int, *, to_end_of_epoch: bool) -> loop.Limits:
        state, work = self.state, jit.products_per_call(compiled=self.rule.is_compiled(work_ahead))
        steps = min(self.most_steps, self.steps + 1 + work // (state.step_work + 8))
        if to_end_of_epoch:
            steps = min(steps, self.steps + self.n - (self.steps - self.first_step) % self.n)
        if self.history.visits is not None:
            steps = min(steps, self.steps + self.n - int(self.counters[loop.POSITION]) % self.n)
        updates = self.updates + min(len(self.returns.log.sizes) or _NEVER, 1 + work // state.update_work)
        # Weights that shrink go on changing without an update, so only a limit on the steps ends them.
        stop_when_clean = not self.options.is_written("shrink") or self.most_steps >= _NEVER
        updates = min(updates, self.most_updates, max(self.updates + 1, self.history.next_wanted - 1))
        return loop.Limits(steps, updates, self.most_streak, stop_when_clean)

    def _is_after_an_epoch(self) -> bool:
        return (self.steps - self.first_step) % self.n == 0

    def _current_row(self) -> int:
        return int(self.order.visits[self.counters[loop.POSITION]])

    def _list_visits(self, position: int) -> None:
        if (visits := self.history.visits) is not None:
            places = self.order.visits[position : position + int(self.counters[loop.STEPS]) - self.steps]
            visits.append(np.array(self.state.stored.positions_of(places)))
            self.history.visits = visits if self.steps + len(places) <= _MOST_LISTED_VISITS else None

    def _take_in(self) -> None:
        made = int(self.counters[loop.UPDATES]) - self.updates
        self.steps, self.updates = int(self.counters[loop.STEPS]), self.updates + made
        if made:
            self.returns.follow(made)
            if self.updates == self.history.next_wanted:
                self._record()
            if self.updates == self.history.next_wanted - 1:
                is_kept = len(self.history) and self.history[-1].number == self.updates
                model = self.history[-1].model if is_kept else self.state.model_of(self.state.vector())
                self._before = self.updates, model

    def _record(self, *, last: bool = False) -> None:
        state, vector = self.state, self.state.vector()
        step, row = self.counters[[loop.LAST_UPDATE_STEP, loop.LAST_UPDATE_ROW]].tolist()
        details = state.details(vector) if self.history.detail == "all" else {}
        returned = self.model() if self.returns.is_shown else None
        model = state.model_of(vector)
        before = self._before[1] if self._before and self._before[0] == self.updates - 1 else None
        if last and self.history[-1].number == self.updates:
            model, before = self.history[-1].model, self.history[-1].before  # it may have shrunk since
        position = int(state.stored.positions_of(row))
        self.history.add(Update(self.updates, -(-step // self.n), position, model, returned, details, before, step))

    def _limit_reached(self) -> str | None:
        if self.updates >= self.most_updates:
            return "max_updates"
        if self.counters[loop.STREAK] >= self.most_streak:
            return "stop_after_correct"
        if self.steps >= self.most_steps:
            return "max_steps" if self.steps - self.first_step == self.limits.get("max_steps") else "max_epochs"
        return None

    def _may_end(self) -> bool:
        """A rule that reads the visit's number may yet act on a mistake that it has passed over."""
        if self.names_every_row and not self.state.confirm_clean_epoch():
            return False
        if "t" not in self.rule.source.attributes or self.most_steps >= _NEVER:
            return True
        return makes_no_mistake(self.options, self.state.model_of(self.state.vector()), self.state.data)

    def _after_clean_epoch(self) -> str:
        self.returns.end_clean()
        if not self.returns.counts_every_step:
            return "converged"
        # No further step would bring an update, so count them without taking them.
        left = min(self.most_steps - self.steps, self.most_streak - int(self.counters[loop.STREAK]))
        if left < _NEVER // 2:
            self.state.skip_steps(left)
            self.steps += left
            self.counters[loop.STREAK] += left
        return self._limit_reached() or "finished"  # only max_updates is set, and no more can come


def _scan_for(state: TrainingState, *, shuffled: bool, reads_norm: bool) -> EveryRow:
    learner, kind = state.learner, EveryRow
    if state.options.mistakes_only and state.adds_rows:
        kind = MistakesOnly
    elif (
        isinstance(learner, Primal) and isinstance(state.stored.rows, WideRows) and state.data.width >= _FOUR_ROWS_FROM
    ):
        kind = FourRows
    return kind(
        _look_ahead(len(state.data), state.step_work, shuffled=shuffled), reads_norm or None, np.zeros(1, np.int8)
    )


def _look_ahead(rows: int, width: int, *, shuffled: bool) -> int | None:
    """Fetching by hand pays on rows that are shuffled or wide, or that stream from main memory."""
    streaming = width > 8 and rows * width > _LAST_CACHE_CELLS
    if rows * width < _NEAR_CACHE_CELLS or not (shuffled or width > 24 or streaming):
        return None
    return max(1, min(48, 800 // width))
