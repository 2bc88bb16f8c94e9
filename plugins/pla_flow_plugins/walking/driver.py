"""Drives the walk in slices: applies the limits, records the history, and checks the model."""

from collections.abc import Callable

import numpy as np

from pla_flow import Array, Context, Dataset, Fit, History, Model, Update, is_sparse, overflow, read_only
from pla_flow_plugins.loops import walk as loop
from pla_flow_plugins.loops.jit import slice_of
from pla_flow_plugins.walking.course import Course
from pla_flow_plugins.walking.early import Referee
from pla_flow_plugins.walking.options import Walker

_NEVER = 1 << 62
_LOG_ROOM = 1 << 13
_NEAR_CACHE_CELLS, _LAST_CACHE_CELLS = 130_000, 2_500_000


def fit_by_walking(trainer: Walker, data: Dataset, context: Context, start: Callable[..., Course]) -> Fit[Model]:
    """Train with the course that `start(trainer, data, context)` gives."""
    # Drawn first, so that the order of visits does not depend on `init` or on the trainer.
    shuffled = loop.ORDERS.index(trainer.order) >= loop.SHUFFLE_ONCE
    dice = int(context.rng.bit_generator.random_raw() >> 2) if shuffled else 0
    referee = Referee(trainer, data, context) if trainer.early_stopping else None
    walk = _Walk(start(trainer, referee.walked if referee else data, context), dice)
    with np.errstate(over="ignore", invalid="ignore"):
        stop = walk.run(referee)
        # A missing or infinite cell spoils its row's score, so a walk that has met every row has checked them all.
        if referee or not walk.met_every_row:
            context.check_rows()
        model, details = walk.model(), walk.course.details()
        history = walk.history
        if referee:
            model, details = referee.verdict(model, details, walk.epochs)
            history = referee.renumbered(history)
        # A clean walk has checked its own weights on every row, but no other model.
        checked = stop == "converged" and not referee
        converged = checked or makes_no_mistake(model, data, walk.course)
    if stop in ("converged", "finished"):
        stop = "converged" if converged else "early_stopping" if referee else "finished"
    return Fit(
        model,
        stop=stop,
        converged=converged,
        details=details,
        history=history,
        updates=walk.updates,
        epochs=walk.epochs,
    )


class _Walk:
    def __init__(self, course: Course, dice: int) -> None:
        self.course, self.n = course, len(course.data)
        trainer, data = course.trainer, course.data
        order = loop.ORDERS.index(trainer.order)
        members = np.arange(self.n, dtype=np.uint32) if data.picks is None else data.picks.astype(np.uint32)
        look_ahead = _look_ahead(self.n, course.step_work, shuffled=order >= loop.SHUFFLE_ONCE)
        self.route = loop.Route(
            order, read_only(members), members.copy() if order == loop.RANDOM else members, look_ahead
        )
        self.state = np.array([0, 0, self.n, 0, dice], dtype=np.int64)
        self.steps = self.updates = 0
        self.history = History(course.context.history, course.size)
        self.limits = trainer.limits()
        self.most_updates = self.limits.get("max_updates", _NEVER)
        self.most_steps = min(self.limits.get("max_steps", _NEVER), self.limits.get("max_epochs", _NEVER) * self.n)
        self.most_streak = trainer.stop_after_correct or _NEVER
        self._last = (0, 0)  # the step and the row of the last update

    @property
    def epochs(self) -> int:
        return -(-self.steps // self.n)

    @property
    def met_every_row(self) -> bool:
        return self.steps >= self.n and self.route.order not in (loop.RESTART, loop.RANDOM)

    def model(self) -> Model:
        return self.course.returned(self.steps) or self.course.current()

    def run(self, referee: Referee | None) -> str:
        """Walk to the end, and give the reason for it."""
        course, state, n = self.course, self.state, self.n
        log = np.empty((_LOG_ROOM, 2), dtype=np.int64)
        ahead = min(2 * n, self.most_steps) * (course.step_work + 8) * course.context.trials
        while (stop := self._limit_reached()) is None:
            work = slice_of(ahead)
            steps = min(self.most_steps, self.steps + 1 + work // (course.step_work + 8))
            updates = self.updates + min(_LOG_ROOM, 1 + work // course.update_work)
            limits = loop.Limits(
                min(steps, (self.steps // n + 1) * n) if referee else steps,
                min(updates, self.most_updates, self.history.next_wanted),
                self.most_streak,
            )
            outcome = loop.walk.sized(ahead)(course.learner, self.route, limits, state, log)
            self._take_in(log[: state[loop.UPDATES] - self.updates])
            if outcome == loop.OVERFLOW:
                raise overflow(course.data, self._position_of(self.route.visits[state[loop.POSITION]]))
            if outcome == loop.NOT_READY:
                course.make_ready(self.route.visits[state[loop.POSITION]])
            elif outcome == loop.CLEAN and course.settle():
                stop = self._after_clean_epoch()
                break
            elif referee and self.steps % n == 0 and referee.is_tired_of(self.model(), course.details(), self.epochs):
                stop = "early_stopping"
                break
            course.context.progress(max(self.steps / self.most_steps, self.updates / self.most_updates))
        if self.updates and self.history.detail != "none":
            self._record()
        return stop

    def _take_in(self, log: Array) -> None:
        self.steps, self.updates = int(self.state[loop.STEPS]), self.updates + len(log)
        if len(log):
            self._last = log[-1].tolist()
            self.course.follow(log)
            if self.updates == self.history.next_wanted:
                self._record()

    def _record(self) -> None:
        (step, row), course = self._last, self.course
        details = course.details() if self.history.detail == "all" else {}
        place = (self.updates, -(-step // self.n), self._position_of(row))
        kept = course.returned(self.steps) if course.shows_returned else None
        self.history.add(Update(*place, course.current(), kept, details))

    def _position_of(self, stored_row: int) -> int:
        picks = self.course.data.picks
        return int(stored_row if picks is None else np.searchsorted(picks, stored_row))

    def _limit_reached(self) -> str | None:
        if self.updates >= self.most_updates:
            return "max_updates"
        if self.state[loop.STREAK] >= self.most_streak:
            return "stop_after_correct"
        if self.steps >= self.most_steps:
            return "max_steps" if self.steps == self.limits.get("max_steps") else "max_epochs"
        return None

    def _after_clean_epoch(self) -> str:
        if not self.course.runs_to_its_limit:
            return "converged"
        # Every further step would be correct, so count them without taking them.
        left = min(self.most_steps - self.steps, self.most_streak - int(self.state[loop.STREAK]))
        if left < _NEVER // 2:
            self.steps += left
            self.state[loop.STREAK] += left
        return self._limit_reached() or "finished"  # only max_updates is set, and no more can come


def _look_ahead(rows: int, width: int, *, shuffled: bool) -> int | None:
    """Fetching by hand pays on rows that are shuffled or wide, or that stream from main memory."""
    streaming = width > 8 and rows * width > _LAST_CACHE_CELLS
    if rows * width < _NEAR_CACHE_CELLS or not (shuffled or width > 24 or streaming):
        return None
    return max(1, min(48, 800 // width))


def makes_no_mistake(model: Model, data: Dataset, course: Course) -> bool:
    """Check a model by the walk's own rule. Blocks grow, since a mistake usually shows early."""
    start, size = 0, 128
    most = len(data) if is_sparse(data.storage) else max(size, (1 << 22) // data.width)
    while start < len(data):
        rows = slice(start, start + size)
        scores, y = model.decision_function(data.part(rows)), data.y[rows]
        if not (finite := np.isfinite(scores)).all():
            raise overflow(data, start + int(np.argwhere(~finite)[0, 0]))
        if not course.rule.is_right(_signed(scores, y), y).all():
            return False
        start, size = start + size, min(8 * size, most)
    return True


def _signed(scores: Array, y: Array) -> Array:
    if scores.ndim == 1:
        return np.asarray(scores * y)
    own = np.arange(scores.shape[1]) == y[:, None]
    return np.asarray(scores[own] - np.where(own, -np.inf, scores).max(axis=1))
