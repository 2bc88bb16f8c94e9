"""The state of training in the dual form."""

from threading import Lock
from typing import Any

import numpy as np

from pla_flow.components.context import Context
from pla_flow.components.kernel import Kernel
from pla_flow.components.model import LinearModel, Model
from pla_flow.data.arrays import Array, dense, is_sparse, read_only
from pla_flow.data.dataset import Dataset
from pla_flow.data.features import features_of
from pla_flow.online.dual.cache import CACHE_BYTES, KernelCache
from pla_flow.online.dual.models import KernelModel, VotedKernelModel
from pla_flow.online.dual.windows import WINDOW_ROWS, Windows, new_window
from pla_flow.online.loop.learners import DualLearner
from pla_flow.online.loop.problem import makes_no_mistake
from pla_flow.online.loop.state import TrainingState
from pla_flow.online.options import OnlineOptions
from pla_flow.online.returns.choices import RETURNS, PocketWeights, VotedWeights, require_voters_fit
from pla_flow.online.returns.error_counter import ErrorCounter

_WINDOWS_FROM_ROWS, _WINDOWS_FROM_WIDTH = 1000, 32
_EPOCHS_IN_WINDOWS = 5


def _shared_cache(kernel: Kernel, data: Dataset, shared: dict[str, Any] | None) -> KernelCache:
    """Give the cache of another class, if that has the same kernel and rows."""
    if shared is None:
        return KernelCache(kernel, data.features)
    with shared.setdefault("kernel lock", Lock()):
        cache: KernelCache | None = shared.get("kernel cache")
        if cache is None or cache.features is not data.features or cache.kernel.kernel != kernel:
            cache = shared["kernel cache"] = KernelCache(kernel, data.features)
        return cache


class DualState(TrainingState):
    learner: DualLearner

    def __init__(self, options: OnlineOptions, data: Dataset, context: Context, reads_norm: bool) -> None:
        self.kernel = options.chosen_kernel()
        self._is_shared = context.shared is not None and not options.early_stopping  # which holds out other rows
        self._cache = _shared_cache(self.kernel, data, context.shared if self._is_shared else None)
        self.X = self._cache.X
        data = type(data).of(features_of(self.X), data.feature_names, data.y, data.class_names, data.info)
        super().__init__(options, data)
        n = len(data)
        self._slots = max(1, min(n, CACHE_BYTES // (8 * n)))
        self._cached_rows: list[int] = []  # the row in each slot of the cache
        self._rescored = np.zeros(0)  # the weights at the last time that the sums were computed again
        self._windows = Windows(self._cache) if self._gains_from_windows() else None
        self.learner = DualLearner(
            self.problem,
            w=np.zeros((1, n + 1)),
            lag=np.zeros((int(options.returned_model() == "average"), n + 1)),
            sums=np.full(n, np.nan if self._windows else 0.0),
            diagonal=read_only(self._cache.diagonal if reads_norm else np.ones(n)),
            cached=np.empty((0 if self._windows else self._slots, n)),
            slot_of=np.full(n, -1),
            window=new_window(),
        )
        self.size, self.step_work, self.update_work = 2 * n + 1, 1, n

    def _gains_from_windows(self) -> bool:
        """Windows need an order that goes through all rows in turn. The pocket needs all sums after each update."""
        is_large = len(self.data) >= _WINDOWS_FROM_ROWS and self.data.width >= _WINDOWS_FROM_WIDTH
        is_in_turn = self.options.order in ("cyclic", "shuffle_once", "shuffle")
        has_products = self._cache.kernel.uses_products and not is_sparse(self.X)
        return is_large and is_in_turn and has_products and self.options.returned_model() != "pocket"

    def prepare_visit(self, visits: Array, position: int) -> bool:
        windows, n = self._windows, len(self.data)
        if windows is None or visits[position] in self.learner.window.rows:
            return False
        is_long = windows.opened * WINDOW_ROWS >= _EPOCHS_IN_WINDOWS * n
        if is_long and np.count_nonzero(self.learner.w) <= self._slots:
            # Late epochs update the same few rows again and again. That is fastest with their whole kernel rows.
            closed = windows.close(self.learner)
            self.learner = closed._replace(sums=windows.all_sums(), cached=np.empty((self._slots, n)))
            self._windows = None
        else:
            self.learner = windows.move(self.learner, visits, position)
        return True

    def prepare_update(self, row: int) -> None:
        if self._windows:
            self._windows.prepare_update(self.learner, row)
            return
        cached, slot_of = self.learner.cached, self.learner.slot_of
        if len(self._cached_rows) == len(cached):
            # Each epoch visits the rows again, so the oldest rows are needed next. So reuse the newest slot.
            slot_of[self._cached_rows.pop()] = -1
        slot_of[row] = slot = len(self._cached_rows)
        self._cached_rows.append(row)
        if self._is_shared:
            cached[slot] = self._cache.block().values(np.array([row]))[0]
        else:
            self._cache.block().compute(np.array([row]), cached[slot : slot + 1])

    def vector(self) -> Array:
        return np.concatenate([self.learner.w[0], self.learner.sums])

    def mean_vector(self, steps: int) -> Array:
        return np.ravel(self.learner.w - self.learner.lag / max(1, steps))

    def model_of(self, vector: Array) -> Model:
        support = np.flatnonzero(vector[: len(self.data)])
        return self._model(support, vector[support], float(vector[len(self.data)] * self.options.x0 + 0.0))

    def _model(self, support: Array, coefficients: Array, bias: float) -> Model:
        if not self.kernel.is_linear:
            return KernelModel(dense(self.X[support]), coefficients, bias, self.kernel, self.options.model_tie())
        weights = features_of(self.X[support].T).dot(coefficients) if len(support) else np.zeros(self.data.width)
        return LinearModel(weights, bias, self.options.model_tie())

    def details(self, vector: Array) -> dict[str, Any]:
        return {"alpha": vector[: len(self.data)] * self.data.y + 0.0}

    def confirm_clean_epoch(self) -> bool:
        """The running sums round differently from the model. If the model makes a mistake, continue from its scores."""
        w = self.learner.w[0]
        if np.array_equal(w, self._rescored) or makes_no_mistake(self.options, self.model_of(w), self.data):
            return True
        support = np.flatnonzero(w[:-1])
        self._rescored = w.copy()
        sums = self._model(support, w[support], 0.0).score_features(self.data.features)
        if self._windows:
            self.learner = self._windows.close(self.learner)
            self._windows.replace_sums(sums)
        else:
            self.learner.sums[:] = sums
        return False


class _DualErrorCounter(ErrorCounter):
    """In the dual form, a vector already holds the score of each row."""

    def errors_of(self, candidates: Array, limit: float) -> Array:
        n = len(self.data)
        return np.array([self.errors_in(vector[n + 1 :] + vector[n] * self.x0) for vector in candidates])

    def errors_of_the_best(self, candidates: Array, limit: float) -> Array:
        return self.errors_of(candidates, limit)


class _DualPocket(PocketWeights):
    counter_type = _DualErrorCounter


class _DualVote(VotedWeights):
    state: DualState

    def from_updates(self, rows: Array, order: Array, steps: Array, counts: Array) -> Model:
        require_voters_fit(len(rows) * self.state.data.width + 3 * len(order))
        state, tie = self.state, self.state.options.model_tie()
        return VotedKernelModel(dense(state.X[rows]), steps, 0.0, state.kernel, tie, order, counts, state.problem.x0)


DUAL_RETURNS = RETURNS | {"vote": _DualVote, "pocket": _DualPocket}
