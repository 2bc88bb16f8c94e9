"""The state of one walk. A trainer subclasses it to follow the walk and return something else."""

from typing import Any

import numpy as np

from pla_flow import Array, Context, DataError, Dataset, LinearModel, Model, is_sparse, read_only, require_memory
from pla_flow_plugins.loops.learners import Argmax, Learner, Primal, Rule, Weights
from pla_flow_plugins.loops.rows import rows_of
from pla_flow_plugins.walking.options import SavedModel, Walker

_NO_LABEL = -2
_NONE = read_only(np.zeros(0))


class Course:
    learner: Learner
    size: int  # how many numbers one model holds
    step_work: int  # how many products one step takes, and one update
    update_work: int
    shows_returned = True  # whether the history has the model to return beside the walk's
    runs_to_its_limit = False  # whether steps after the last mistake still count

    def __init__(self, trainer: Walker, data: Dataset, context: Context) -> None:
        self.trainer, self.data, self.context = trainer, data, context
        self.gains = row_gains(trainer, data)
        self.rule = Rule(
            self.by_stored_row(data.y.astype(np.int32 if trainer.multiclass else np.int8)),
            _NONE if self.gains is None else self.by_stored_row(self.gains),
            *(float(trainer.eta), float(trainer.x0), float(trainer.margin)),
            _NO_LABEL if trainer.margin else {"positive": 1, "negative": -1}.get(trainer.tie, _NO_LABEL),
        )
        self.tie = "positive" if trainer.tie == "positive" else "negative"

    def by_stored_row(self, values: Array) -> Array:
        """Loops know a row by its place in storage, which for mapped data has other rows too."""
        if self.data.picks is not None:
            spread = np.zeros(self.data.storage.shape[0], values.dtype)
            spread[self.data.picks] = values
            values = spread
        return read_only(values)

    def current(self) -> Model:
        """The model that the walk has now."""
        raise NotImplementedError

    def returned(self, steps: int) -> Model | None:
        """The model to return if the walk ended now, if that is another."""
        return None

    def follow(self, log: Array) -> None:
        """Take note of new updates: the step and the row of each."""

    def make_ready(self, row: int) -> None:
        """Prepare an update that the learner could not make."""

    def settle(self) -> bool:
        """The walk found no mistake. Say whether it may end."""
        return True

    def details(self) -> dict[str, Any]:
        return {}


class WeightCourse(Course):
    """A walk that moves weight vectors."""

    learner: Primal | Argmax

    def __init__(self, trainer: Walker, data: Dataset, context: Context, *, averaging: bool = False) -> None:
        super().__init__(trainer, data, context)
        vectors = len(data.class_names) if trainer.multiclass else 1
        self.size = vectors * (data.width + 1)
        require_memory(32 * self.size, f"weights for {data.width:,} features")
        self.w = _first_weights(trainer, (vectors, data.width + 1), context)
        self.lag = np.zeros((vectors if averaging else 0, data.width + 1))
        self.runs_to_its_limit = averaging
        weights = Weights(rows_of(data.storage), self.w, self.lag)
        self.learner = (
            Argmax(self.rule, weights, np.zeros(1, int)) if trainer.multiclass else Primal(self.rule, weights)
        )
        self.update_work = 1 + (data.storage.nnz // len(data) if is_sparse(data.storage) else data.width)
        self.step_work = vectors * self.update_work

    def model_of(self, w: Array) -> LinearModel:
        w = w if self.trainer.multiclass else w.reshape(-1)
        return LinearModel(w[..., :-1], w[..., -1] * self.trainer.x0 + 0.0, self.tie)

    def current(self) -> Model:
        return self.model_of(self.w)

    def returned(self, steps: int) -> Model | None:
        return self.model_of(self.w - self.lag / max(1, steps)) if len(self.lag) else None


def row_gains(trainer: Walker, data: Dataset) -> Array | None:
    """Give each row's weight, times its class's under `class_weight`, or None if all are 1."""
    if trainer.class_weight is None:
        return data.row_weights
    classes = np.maximum(data.y, 0)
    totals = np.bincount(classes, data.row_weights)
    balanced: Array = totals.sum() / (np.count_nonzero(totals) * totals[classes])
    return balanced if data.row_weights is None else balanced * data.row_weights


def _first_weights(trainer: Walker, shape: tuple[int, int], context: Context) -> Array:
    if context.start is not None:
        return _saved_weights(context.start, trainer, shape)
    if isinstance(trainer.init, SavedModel):
        raise DataError("init.model: the saved model was not loaded. Run this trainer through plaflow.")
    if trainer.init == "random":
        return context.rng.uniform(-1, 1, shape)
    if isinstance(trainer.init, str):
        return np.zeros(shape) if trainer.init == "zeros" else np.ones(shape)
    if len(trainer.init) != shape[1]:
        raise DataError(
            f"init: the list has {len(trainer.init)} numbers, and needs {shape[1]}: "
            f"the bias weight, then one for each of the {shape[1] - 1} features."
        )
    return np.tile(np.roll(np.array(trainer.init, dtype=np.float64), -1), (shape[0], 1))


def _saved_weights(start: Any, trainer: Walker, shape: tuple[int, int]) -> Array:
    parts = getattr(start, "models", [start])
    if not all(hasattr(part, "weights") and hasattr(part, "bias") for part in parts):
        raise DataError("init.model: the saved model is not a hyperplane, so there are no weights to continue from")
    weights, bias = np.vstack([part.weights for part in parts]), np.hstack([part.bias for part in parts])
    if weights.shape != (shape[0], shape[1] - 1):
        raise DataError("init.model: a `multiclass` model and a two-class trainer cannot continue from each other")
    if not trainer.x0 and bias.any():
        raise DataError("init.model: the saved model has a bias, which `x0: 0` would lose. Remove `x0`.")
    return np.column_stack([weights, bias / (trainer.x0 or 1)])
