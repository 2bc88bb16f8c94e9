"""The state of one training: the arrays that the loop changes, and how they become a model."""

from typing import Any

import numpy as np

from pla_flow.components.context import Context
from pla_flow.components.model import LinearModel, Model
from pla_flow.data.arrays import Array, read_only
from pla_flow.data.dataset import Dataset
from pla_flow.errors import DataError
from pla_flow.online.loop.learners import ArgmaxLearner, Learner, PrimalLearner
from pla_flow.online.loop.problem import problem_of, sample_weights
from pla_flow.online.loop.rows import StoredRows
from pla_flow.online.loop.weights import (
    SCALE,
    SCALE_SUM,
    CountingWeights,
    PerFeatureWeights,
    PlainWeights,
    ScaledWeights,
)
from pla_flow.online.options import OnlineOptions, SavedModel
from pla_flow.online.regression import regression_weights
from pla_flow.system.memory import require_memory


class TrainingState:
    """A `vector` is a flat copy of the weights, as the learner's `copy_to` makes it."""

    learner: Learner
    size: int  # how many numbers a vector holds
    step_work: int  # the multiplications in one step; `update_work` has those in one update
    update_work: int
    arrays: tuple[Array, ...] = ()  # all that the loop changes, weights first; empty if training cannot continue
    row_counts: Array = np.zeros(0)  # for each weight, `Feature.rows`; empty unless the rule has `update`
    adds_rows = True  # whether each update only adds a multiple of its row

    def __init__(self, options: OnlineOptions, data: Dataset) -> None:
        self.options, self.data = options, data
        self.stored = StoredRows(data.features)
        self.problem = problem_of(options, data, self.stored)

    def vector(self) -> Array:
        raise NotImplementedError

    def mean_vector(self, steps: int) -> Array:
        raise NotImplementedError

    def model_of(self, vector: Array) -> Model:
        raise NotImplementedError

    def details(self, vector: Array) -> dict[str, Any]:
        return {}

    def skip_steps(self, count: int) -> None:
        """Count steps that change no weight."""

    def prepare_update(self, row: int) -> None:
        """Provide what the learner needs before it can update on this row."""

    def confirm_clean_epoch(self) -> bool:
        """Say whether training may end, now that the loop has gone through an epoch with no update."""
        return True


class PrimalState(TrainingState):
    def __init__(self, options: OnlineOptions, data: Dataset, context: Context) -> None:
        super().__init__(options, data)
        shape = len(data.class_names) if options.multiclass else 1, data.width + 1
        self.size = shape[0] * shape[1]
        require_memory(32 * self.size, f"weights for {data.width:,} features")
        self.w = _first_weights(options, data, shape, context)
        self.lag = np.zeros((shape[0] if options.returned_model() == "average" else 0, shape[1]))
        self.scaling = np.array([1.0, 0.0])
        self.adds_rows = options.only_adds_rows()
        self.update_work = 1 + data.features.stored_width
        self.step_work = shape[0] * self.update_work
        plain = PlainWeights(self.stored.rows, self.w, self.lag)
        self.arrays = self.w, self.lag, self.scaling
        if options.multiclass:
            self.learner = ArgmaxLearner(self.problem, plain, np.zeros(1, int))
        elif self.adds_rows:
            self.learner = PrimalLearner(self.problem, plain)
        else:
            if not options.is_written("update"):
                weights = ScaledWeights(*plain, self.scaling, np.zeros(0), read_only(np.zeros(0)))
            elif context.is_stream:
                self.row_counts = np.zeros(shape[1])
                weights = CountingWeights(*plain, self.scaling, np.zeros(shape[1]), self.row_counts)
            else:
                self.row_counts = np.append(data.features.nonzero_counts(), len(data)).astype(np.float64)
                weights = PerFeatureWeights(*plain, self.scaling, np.zeros(shape[1]), read_only(self.row_counts))
            self.learner = PrimalLearner(self.problem, weights)
            self.arrays = (*self.arrays, weights.state)

    def vector(self) -> Array:
        w = self.w.copy()
        w[:, :-1] *= self.scaling[SCALE]
        return w.ravel()

    def mean_vector(self, steps: int) -> Array:
        w = self.w.copy()
        if not self.adds_rows and steps:
            w[:, :-1] *= self.scaling[SCALE_SUM] / steps
        return np.ravel(w - self.lag / max(1, steps))

    def skip_steps(self, count: int) -> None:
        self.scaling[SCALE_SUM] += count * self.scaling[SCALE]

    def model_of(self, vector: Array) -> LinearModel:
        w = vector.reshape(self.w.shape) if self.options.multiclass else vector
        return LinearModel(w[..., :-1], w[..., -1] * self.options.x0 + 0.0, self.options.model_tie())


def _first_weights(options: OnlineOptions, data: Dataset, shape: tuple[int, int], context: Context) -> Array:
    if context.start is not None:
        return _saved_weights(context.start, options, shape)
    if isinstance(options.init, SavedModel):
        raise DataError("init.model: the saved model was not loaded. Run this trainer through plaflow.")
    if options.init == "random":
        return context.rng.uniform(-1, 1, shape)
    if options.init == "least_squares":
        context.check_rows()
        targets = np.where(data.y[:, None] == np.arange(shape[0]), 1, -1) if options.multiclass else data.y[:, None]
        return np.ascontiguousarray(regression_weights(data, targets, sample_weights(options, data), options.x0))
    if isinstance(options.init, str):
        return np.zeros(shape) if options.init == "zeros" else np.ones(shape)
    if len(options.init) != shape[1]:
        raise DataError(
            f"init: the list has {len(options.init)} numbers, and needs {shape[1]}: "
            f"the bias weight, then one for each of the {shape[1] - 1} features."
        )
    return np.tile(np.roll(np.array(options.init, dtype=np.float64), -1), (shape[0], 1))


def _saved_weights(start: Model, options: OnlineOptions, shape: tuple[int, int]) -> Array:
    if (linear := start.as_linear()) is None:
        raise DataError("init.model: the saved model is not a hyperplane, so there are no weights to continue from")
    weights = np.atleast_2d(linear.weights)
    bias = np.atleast_1d(linear.bias)
    if weights.shape != (shape[0], shape[1] - 1):
        raise DataError("init.model: a `multiclass` model and a two-class trainer cannot continue from each other")
    if not options.x0 and bias.any():
        raise DataError("init.model: the saved model has a bias, which `x0: 0` would lose. Remove `x0`.")
    return np.column_stack([weights, bias / (options.x0 or 1)])
