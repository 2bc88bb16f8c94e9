"""The state of training in the dual form, with its cache of kernel rows."""

from typing import Any

import numpy as np

from pla_flow.components.model import LinearModel, Model
from pla_flow.data.arrays import Array, dense, is_sparse, read_only
from pla_flow.data.dataset import Dataset
from pla_flow.data.features import features_of
from pla_flow.online.dual.kernels import KernelModel, VotedKernelModel, kernel_diagonal, kernel_row
from pla_flow.online.loop.learners import DualLearner
from pla_flow.online.loop.problem import makes_no_mistake
from pla_flow.online.loop.rows import DenseRows
from pla_flow.online.loop.state import TrainingState
from pla_flow.online.options import OnlineOptions
from pla_flow.online.returns.choices import RETURNS, PocketWeights, VotedWeights, require_voters_fit
from pla_flow.online.returns.error_counter import ErrorCounter

_CACHE_BYTES = 1 << 28


class DualState(TrainingState):
    learner: DualLearner

    def __init__(self, options: OnlineOptions, data: Dataset, reads_norm: bool) -> None:
        self.X = data.features.compact() if options.kernel == "linear" else dense(data.features.whole())
        data = type(data).of(features_of(self.X), data.feature_names, data.y, data.class_names, data.info)
        super().__init__(options, data)
        n = len(data)
        self._columns = None if is_sparse(self.X) else read_only(np.ascontiguousarray(self.X.T, dtype=np.float64))
        self._kernel = self.kernel_model(np.zeros(0, int), np.zeros(0), 0).settings
        self._cached_rows: list[int] = []  # the row in each slot of the cache
        self._rescored = np.zeros(0)  # the weights at the last time that the sums were computed again
        self.learner = DualLearner(
            self.problem,
            w=np.zeros((1, n + 1)),
            lag=np.zeros((int(options.returned_model() == "average"), n + 1)),
            sums=np.zeros(n),
            diagonal=read_only(kernel_diagonal(self._kernel, self.X) if reads_norm else np.ones(n)),
            cached=np.empty((max(1, min(n, _CACHE_BYTES // (8 * n))), n)),
            slot_of=np.full(n, -1),
        )
        self.size, self.step_work, self.update_work = 2 * n + 1, 1, n

    def prepare_update(self, row: int) -> None:
        cached, slot_of = self.learner.cached, self.learner.slot_of
        if len(self._cached_rows) == len(cached):
            # Each epoch visits the rows again, so the oldest rows are needed next. So reuse the newest slot.
            slot_of[self._cached_rows.pop()] = -1
        slot_of[row] = slot = len(self._cached_rows)
        self._cached_rows.append(row)
        if self._columns is None:
            cached[slot] = self.data.features.dot(dense(self.X[[row]])[0])
        else:
            point = DenseRows(read_only(dense(self.X[row : row + 1]).copy()))
            kernel_row.sized(8 * self._columns.size)(self._kernel, point, 0, self._columns, cached[slot])

    def vector(self) -> Array:
        return np.concatenate([self.learner.w[0], self.learner.sums])

    def mean_vector(self, steps: int) -> Array:
        return np.ravel(self.learner.w - self.learner.lag / max(1, steps))

    def model_of(self, vector: Array) -> Model:
        support = np.flatnonzero(vector[: len(self.data)])
        return self._model(support, vector[support], float(vector[len(self.data)] * self.options.x0 + 0.0))

    def _model(self, support: Array, coefficients: Array, bias: float) -> Model:
        if self.options.kernel != "linear":
            return self.kernel_model(support, coefficients, bias)
        weights = features_of(self.X[support].T).dot(coefficients) if len(support) else np.zeros(self.data.width)
        return LinearModel(weights, bias, self.options.model_tie())

    def kernel_model(self, support: Array, coefficients: Array, bias: float) -> KernelModel:
        options = self.options
        settings = str(options.kernel), options.degree, options.gamma, options.coef0
        return KernelModel(dense(self.X[support]), coefficients, bias, *settings, options.model_tie())

    def details(self, vector: Array) -> dict[str, Any]:
        return {"alpha": vector[: len(self.data)] * self.data.y + 0.0}

    def confirm_clean_epoch(self) -> bool:
        """The running sums round differently from the model. If the model makes a mistake, continue from its scores."""
        w = self.learner.w[0]
        if np.array_equal(w, self._rescored) or makes_no_mistake(self.options, self.model_of(w), self.data):
            return True
        support = np.flatnonzero(w[:-1])
        self._rescored = w.copy()
        self.learner.sums[:] = self._model(support, w[support], 0.0).score_features(self.data.features)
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
        fields = vars(self.state.kernel_model(rows, steps, 0.0))
        return VotedKernelModel(**fields, order=order, counts=counts, x0=self.state.problem.x0)


DUAL_RETURNS = RETURNS | {"vote": _DualVote, "pocket": _DualPocket}
