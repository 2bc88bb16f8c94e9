"""Trains a rule: calls the loop in slices, applies the limits, and checks the model that comes back."""

from typing import Any, NamedTuple

import numpy as np

from pla_flow.compiling import jit
from pla_flow.components.context import Context
from pla_flow.components.fit import Fit
from pla_flow.components.model import Model, overflow
from pla_flow.components.results import MistakeCurve
from pla_flow.data.arrays import Array, read_only
from pla_flow.data.dataset import Dataset
from pla_flow.errors import StepError
from pla_flow.online.dual.state import DUAL_RETURNS, DualState
from pla_flow.online.loop import orders, train
from pla_flow.online.loop.orders import given_positions
from pla_flow.online.loop.problem import makes_no_mistake
from pla_flow.online.loop.scans import MistakesOnly, scan_for
from pla_flow.online.loop.state import PrimalState, TrainingState
from pla_flow.online.loop.watch import MOST_EPOCHS, Watch, cycle_period, mistake_curve, new_watch, updates_by_epoch
from pla_flow.online.options import OnlineOptions
from pla_flow.online.returns.choices import RETURNS
from pla_flow.online.rule.early_stopping import EarlyStopper
from pla_flow.online.rule.recorder import Recorder
from pla_flow.online.rule.runnable import RunnableRule

_NEVER = 1 << 62
_STEP_OVERHEAD = 8  # in products


def train_online(options: OnlineOptions, data: Dataset, context: Context) -> Fit[Model]:
    # Drawn first, so that the order of visits does not depend on `init` or on the trainer.
    is_shuffled = orders.kind_of(options.order) >= orders.SHUFFLE_ONCE
    rng_state = int(context.rng.bit_generator.random_raw() >> 2) if is_shuffled else 0
    stopper = EarlyStopper(options, data, context) if options.early_stopping else None
    if options.kernel or options.returns == "pocket":
        context.check_rows()

    with np.errstate(over="ignore", invalid="ignore"):
        training = Training(options, stopper.trained if stopper else data, context, rng_state)
        stop = training.run(stopper)
        # A missing or infinite cell gives a score that is not finite, which the loop refuses. So the rows need their
        # own check only if the loop has not visited them all.
        if stopper or not training.met_every_row:
            context.check_rows()
        model = training.model()
        details = training.details()
        history = training.recorder.history
        if stopper:
            model, details = stopper.best(model, details, training.epochs)
            history = history.among(stopper.trained_rows)
        _refuse_divergence(options, model, data)
        is_proved = stop == "converged" and not stopper and training.clean_epoch_is_proof
        converged = is_proved or makes_no_mistake(options, model, data)

    if stop in ("converged", "finished"):
        otherwise = "early_stopping" if stopper else "finished"
        stop = "converged" if converged else otherwise
    return Fit(
        model,
        stop=stop,
        converged=converged,
        details=details,
        mistakes_by_epoch=updates_by_epoch(training.watch, training.epochs),
        mistakes=training.mistakes,
        mistake_curve=training.mistake_curve(),
        history=history,
        checkpoint=training.checkpoint(),
        updates=training.updates,
        epochs=training.epochs,
    )


def _refuse_divergence(options: OnlineOptions, model: Model, data: Dataset) -> None:
    if options.diverged_at == np.inf:
        return
    sample = data.features.take(np.arange(0, len(data), 1 + len(data) // 100))
    size = np.median(np.abs(model.score_features(sample)))
    if not size < options.diverged_at:
        raise StepError(
            f"{options} diverged: its scores have grown to about {size:.2g}. "
            "Scale the features (`transform: standardize`) or lower the step size."
        )


class Checkpoint(NamedTuple):
    """What `partial_fit` needs, besides the model, to continue exactly where it stopped."""

    arrays: tuple[Array, ...]
    returns: Any
    steps: int
    rng_state: int
    visits: Array
    row_counts: Array


class Training:
    def __init__(self, options: OnlineOptions, data: Dataset, context: Context, rng_state: int) -> None:
        self.options, self.context = options, context
        self.rule = RunnableRule(options)
        self.rule.try_class_steps(len(data.class_names))
        reads_norm = self.rule.reads("norm2")
        self.state: TrainingState
        if options.kernel:
            self.state = DualState(options, data, context, reads_norm)
        else:
            self.state = PrimalState(options, data, context, self.rule.reads("rows"))
        resumed = self._restore_arrays()
        self.returns = (DUAL_RETURNS if options.kernel else RETURNS)[options.returned_model()](self.state)

        self.order, self.names_every_row = self._row_order()
        self.epoch_length = len(self.order.visits)
        self.scan = scan_for(self.state, shuffled=self.order.kind >= orders.SHUFFLE_ONCE, reads_norm=reads_norm)
        self.counters = train.first_counters(self.epoch_length, rng_state)
        self.steps = self.first_step = self.updates = 0
        if resumed:
            self._go_on_from(resumed)
        self.recorder = Recorder(context.history, self.state)
        if context.history != "none":
            self.returns.serve_history()
        self.watch = self._new_watch()

        self.limits = options.limits()
        epochs = self.limits.get("max_epochs", _NEVER)
        steps_in_epochs = max(round(epochs * self.epoch_length), 1) if epochs else 0
        self.most_steps = self.first_step + min(int(self.limits.get("max_steps", _NEVER)), steps_in_epochs)
        self.most_updates = int(self.limits.get("max_updates", _NEVER))
        self.most_streak = options.stop_after_correct or _NEVER

    def _row_order(self) -> tuple[orders.RowOrder, bool]:
        """Give the order, and whether it includes every row."""
        kind = orders.kind_of(self.options.order)
        members = self.state.stored.members()
        if isinstance(self.options.order, str):
            visits = members.copy() if kind == orders.RANDOM else members
            return orders.RowOrder(kind, read_only(members), visits), True
        positions = given_positions(self.options.order, len(members), self.context.used_rows)
        return orders.RowOrder(kind, read_only(members), members[positions]), len(np.unique(positions)) == len(members)

    def _new_watch(self) -> Watch:
        # Equal weights prove a cycle only if the next steps depend on nothing else.
        is_stateless = self.options.mistakes_only and self.state.adds_rows and not self.rule.reads("t")
        may_cycle = is_stateless and self.order.kind < orders.SHUFFLE and self.state.arrays
        epochs = MOST_EPOCHS if self.options.mistakes_only and self.context.repeat == 0 else 0
        w = self.state.arrays[0] if may_cycle else np.zeros(0)
        with_curve = self.context.mistake_curve or self.context.history != "none"
        return new_watch(w, epochs, self.first_step, self.epoch_length, with_curve=with_curve)

    @property
    def mistakes(self) -> int:
        return int(self.counters[train.MISTAKES])

    def mistake_curve(self) -> MistakeCurve | None:
        return mistake_curve(self.watch, int(self.counters[train.STEPS]), self.steps, self.mistakes)

    def checkpoint(self) -> Checkpoint:
        is_shuffled = self.order.kind in (orders.SHUFFLE_ONCE, orders.SHUFFLE)
        visits = self.order.visits if is_shuffled else np.zeros(0)
        rng_state = int(self.counters[train.RNG_STATE])
        return Checkpoint(self.state.arrays, self.returns.saved(), self.steps, rng_state, visits, self.state.row_counts)

    def _restore_arrays(self) -> Checkpoint | None:
        """Give the checkpoint to continue from. If the options have changed, give None: only the model is reused."""
        saved = self.context.resume
        if not isinstance(saved, Checkpoint):
            return None
        if [array.shape for array in saved.arrays] != [array.shape for array in self.state.arrays]:
            return None
        for array, values in zip(self.state.arrays, saved.arrays, strict=True):
            array[:] = values
        # The rows of all batches count. Otherwise a rule that shares a penalty among them would apply it once a batch.
        counts = self.state.row_counts
        counts[:] = saved.row_counts if self.context.same_rows else saved.row_counts + counts
        return saved

    def _go_on_from(self, saved: Checkpoint) -> None:
        self.steps = self.first_step = self.counters[train.STEPS] = int(saved.steps)
        self.counters[train.RNG_STATE] = saved.rng_state
        if saved.returns is not None:
            self.returns.restore(saved.returns)
        if len(saved.visits) == self.epoch_length:
            self.order.visits[:] = saved.visits  # each shuffle starts from the one before
        elif self.order.kind == orders.SHUFFLE_ONCE:
            self.order.visits[:] = self.context.rng.permutation(self.order.visits)

    @property
    def epochs(self) -> int:
        """The number of epochs that have begun."""
        return self._epoch_of(self.steps - self.first_step)

    def _epoch_of(self, step: int) -> int:
        return (step + self.epoch_length - 1) // self.epoch_length

    @property
    def met_every_row(self) -> bool:
        is_whole_epoch = self.names_every_row and self.steps - self.first_step >= self.epoch_length
        return is_whole_epoch and self.order.kind not in (orders.RESTART, orders.RANDOM)

    @property
    def clean_epoch_is_proof(self) -> bool:
        """Whether an epoch with no update shows that the model makes no mistake, so that it needs no check."""
        return self.names_every_row and isinstance(self.scan, MistakesOnly) and not self.scan.passed_over[0]

    def model(self) -> Model:
        return self.returns.model(self.steps)

    def details(self) -> dict[str, Any]:
        if period := cycle_period(self.watch):
            return {"cycle": period}
        return self.state.details(self.returns.vector(self.steps)) if self.options.kernel else {}

    def run(self, stopper: EarlyStopper | None) -> str:
        """Train until the end, and give the reason for stopping."""
        steps_ahead = min(2 * self.epoch_length, self.most_steps) * self.context.trials
        work_ahead = steps_ahead * (self.state.step_work + _STEP_OVERHEAD)
        while (stop := self._limit_reached() or self._run_slice(work_ahead, stopper)) is None:
            self.context.progress(max(self.steps / self.most_steps, self.updates / self.most_updates))
        self.watch.count_updates(self.steps, self.updates)
        if self.updates and self.recorder.history.detail != "none":
            self._record()
        return stop

    def _run_slice(self, work_ahead: int, stopper: EarlyStopper | None) -> str | None:
        """Call the loop once. If training must stop for another reason than a limit, give that reason."""
        limits = self._next_limits(work_ahead, to_end_of_epoch=stopper is not None)
        start = self._position() % self.epoch_length
        arguments = self.state.learner, self.scan, self.order, self.watch, limits, self.counters, self.returns.log
        outcome = self.rule.call(train.train, work_ahead, *arguments)
        self._after_slice(start)
        if outcome == train.OVERFLOW:
            if self.state.prepare_visit(self.order.visits, self._position()):
                return None
            error = overflow(self.state.data, int(self.state.stored.positions_of(self._current_row())))
            raise StepError(f"{error} If the rule or the kernel is your own, check that it gives a finite number.")
        if outcome == train.NEEDS_KERNEL_ROW:
            self.state.prepare_update(self._current_row())
        elif outcome == train.CLEAN_EPOCH and self._may_end():
            return self._after_clean_epoch()
        elif stopper and not self._steps_into_epoch():
            return "early_stopping" if stopper.should_stop(self.model(), self.details(), self.epochs) else None
        return None

    def _next_limits(self, work_ahead: int, *, to_end_of_epoch: bool) -> train.Limits:
        work = jit.products_per_call(compiled=self.rule.is_compiled(work_ahead))
        steps = 1 + work // (self.state.step_work + _STEP_OVERHEAD)
        if to_end_of_epoch:
            steps = min(steps, self.epoch_length - self._steps_into_epoch())
        if self.recorder.history.visits is not None:  # the next epoch's shuffle would overwrite them
            steps = min(steps, self.epoch_length - self._position() % self.epoch_length)
        updates = min(len(self.returns.log.sizes) or _NEVER, 1 + work // self.state.update_work)
        return train.Limits(
            steps=min(self.steps + steps, self.most_steps),
            updates=min(self.updates + updates, self.most_updates, self.recorder.next_pause(self.updates)),
            streak=self.most_streak,
            # Weights that shrink keep changing without any update. So if there is a limit on the steps, run to it.
            stop_when_clean=not self.options.is_written("shrink") or self.most_steps >= _NEVER,
        )

    def _steps_into_epoch(self) -> int:
        return (self.steps - self.first_step) % self.epoch_length

    def _position(self) -> int:
        return int(self.counters[train.POSITION])

    def _current_row(self) -> int:
        return int(self.order.visits[self._position()])

    def _after_slice(self, start: int) -> None:
        """Record what the last call of the loop did. It began at the position `start` in the order."""
        steps = int(self.counters[train.STEPS])
        self.recorder.add_visits(self.order.visits[start : start + steps - self.steps], steps)
        self.steps = steps
        if made := int(self.counters[train.UPDATES]) - self.updates:
            self.returns.follow(made)
            self.recorder.follow(self.returns.log.weights[:made])
            for gain in self.returns.gains:
                self.recorder.add_gain(self.updates + gain.line + 1, self._epoch_of(gain.step), gain)
            self.updates += made
            if self.updates == self.recorder.history.next_wanted:
                self._record()
            self.recorder.prepare_next(self.updates)

    def _record(self) -> None:
        step, place = self.counters[[train.LAST_UPDATE_STEP, train.LAST_UPDATE_ROW]].tolist()
        returned = self.model() if self.returns.is_shown else None
        self.recorder.add(self.updates, self._epoch_of(step), step, place, returned)

    def _limit_reached(self) -> str | None:
        if self.updates >= self.most_updates:
            return "max_updates"
        if self.counters[train.STREAK] >= self.most_streak:
            return "stop_after_correct"
        if self.steps >= self.most_steps:
            return "max_steps" if self.steps - self.first_step == self.limits.get("max_steps") else "max_epochs"
        return None

    def _may_end(self) -> bool:
        """A rule that reads `t` may skip a mistake now and take a step on it later, so check its model first."""
        if self.names_every_row and not self.state.confirm_clean_epoch():
            return False
        if "t" not in self.rule.source.attributes or self.most_steps >= _NEVER:
            return True
        return makes_no_mistake(self.options, self.state.model_of(self.state.vector()), self.state.data)

    def _after_clean_epoch(self) -> str:
        self.returns.end_clean()
        if not self.returns.counts_every_step:
            return "converged"
        # No later step would make an update. So only count those steps, and do not run them.
        left = min(self.most_steps - self.steps, self.most_streak - int(self.counters[train.STREAK]))
        if left < _NEVER // 2:
            self.state.skip_steps(left)
            self.steps += left
            self.counters[train.STREAK] += left
        return self._limit_reached() or "finished"  # the only limit is max_updates, and it will never be reached
