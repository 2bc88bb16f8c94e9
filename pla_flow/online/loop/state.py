"""The state of one training: the arrays that the loop changes, and how they become a model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pla_flow.components.context import Context
from pla_flow.components.model import LinearModel, Model
from pla_flow.data.arrays import Array, read_only
from pla_flow.data.dataset import Dataset
from pla_flow.errors import DataError
from pla_flow.online.loop.learners import AllClassesLearner, ArgmaxLearner, Learner, PrimalLearner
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
from pla_flow.text.names import counted, listing


class TrainingState:
    """A `vector` is a flat copy of the weights, as the learner's `copy_to` makes it."""

    learner: Learner
    size: int  # how many numbers a vector holds
    step_work: int  # the multiplications in one step; `update_work` has those in one update
    update_work: int
    arrays: tuple[Array, ...] = ()  # all that the loop changes, weights first; empty if training cannot continue
    row_counts: Array = np.zeros(0)  # for each weight, `Feature.rows`; empty unless the rule has `update` or `summand`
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

    def prepare_visit(self, visits: Array, position: int) -> bool:
        """The loop found no finite score at this position. If the learner only lacked it, provide it and say so."""
        return False

    def prepare_update(self, row: int) -> None:
        """Provide what the learner needs before it can update on this row."""

    def confirm_clean_epoch(self) -> bool:
        """Say whether training may end, now that the loop has gone through an epoch with no update."""
        return True


class PrimalState(TrainingState):
    def __init__(self, options: OnlineOptions, data: Dataset, context: Context, reads_rows: bool) -> None:
        super().__init__(options, data)
        shape = len(data.class_names) if options.multiclass else 1, data.width + 1
        self.size = shape[0] * shape[1]
        require_memory((24 + 8 * np.size(options.first_state)) * self.size, f"weights for {data.width:,} features")
        self.w = _first_weights(options, data, shape, context)
        self.lag = np.zeros((shape[0] if options.returned_model() == "average" else 0, shape[1]))
        self.scaling = np.array([1.0, 0.0])
        self.adds_rows = options.only_adds_rows()
        self.update_work = 1 + data.features.stored_width
        self.step_work = shape[0] * self.update_work
        self.arrays = self.w, self.lag, self.scaling
        weights = self._weights(context, reads_rows)
        if isinstance(weights, ScaledWeights):
            self.arrays = (*self.arrays, weights.state)
        if options.method == "class_steps":
            self.learner = AllClassesLearner(self.problem, weights, np.zeros(1, int), *np.zeros((2, shape[0])))
        elif options.multiclass:
            self.learner = ArgmaxLearner(self.problem, weights, np.zeros(1, int), None, None)
        else:
            self.learner = PrimalLearner(self.problem, weights)

    def _weights(self, context: Context, reads_rows: bool) -> PlainWeights | ScaledWeights:
        """Give the simplest kind of weights that can do what the rule needs."""
        options, features = self.options, self.data.features
        plain = PlainWeights(self.stored.rows, self.w, self.lag)
        if self.adds_rows:
            return plain
        if not (options.is_written("update") or options.is_written("summand")):
            return ScaledWeights(*plain, self.scaling, np.zeros(0), read_only(np.zeros(0)), None)
        state = np.array([np.full(self.w.shape, float(first)) for first in np.atleast_1d(options.first_state)])
        whole_row = np.zeros((1, self.w.shape[1])) if options.updates_zeros else None
        if options.updates_zeros:
            self.update_work = self.size
        self.row_counts = np.zeros(self.w.shape[1])
        if reads_rows and context.is_stream:
            return CountingWeights(*plain, self.scaling, state, self.row_counts, whole_row)
        if reads_rows:  # counting can take as long as an epoch
            self.row_counts[:] = np.append(features.nonzero_counts(), len(self.data))
        return PerFeatureWeights(*plain, self.scaling, state, read_only(self.row_counts), whole_row)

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
    return _listed_weights(options.init, shape, data.class_names)


def _listed_weights(init: list[Any], shape: tuple[int, int], classes: Sequence[str]) -> Array:
    """`init` is one list for all classes, or a list for each. Its bias weight comes first, and the loop's is last."""
    is_by_class = bool(init) and isinstance(init[0], list)
    if is_by_class and len(init) != shape[0]:
        raise DataError(
            f"init: it has {counted(len(init), 'list')} of weights for {shape[0]} classes. "
            f"Give one for each, in this order: {listing(classes)}."
        )
    lists = init if is_by_class else [init] * shape[0]
    for name, weights in zip(classes, lists, strict=False):
        if len(weights) != shape[1]:
            which = f"the list for the class {name!r}" if is_by_class else "the list"
            raise DataError(
                f"init: {which} has {len(weights)} numbers, and needs {shape[1]}: "
                f"the bias weight, then one for each of the {shape[1] - 1} features."
            )
    return np.roll(np.array(lists, dtype=np.float64), -1, axis=1)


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
