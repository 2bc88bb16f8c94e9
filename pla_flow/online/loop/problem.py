"""The labels and weights of the training rows, and what counts as a mistake."""

from typing import Any, NamedTuple

import numpy as np

from pla_flow.compiling.marks import helper, record
from pla_flow.components.model import Model, overflow
from pla_flow.data.arrays import Array, read_only
from pla_flow.data.dataset import Dataset
from pla_flow.online.loop.rows import StoredRows
from pla_flow.online.options import OnlineOptions

_EMPTY = read_only(np.zeros(0))


@helper
def _wins_tie(label: Any, winner: float | None) -> Any:
    """With no winner, the compiler removes all the code for ties."""
    if winner is None:
        return False
    return label == winner


@record
class TrainingProblem(NamedTuple):
    y: Array
    sample_weights: Array  # empty if they are all 1
    x0: float
    margin: float
    # The label for which a score of exactly 0 is right; None if that is always a mistake.
    # With many classes, a row's label is +1 if its own class comes before its rival, and otherwise -1.
    tie_winner: float | None

    def is_right(self, signed: Any, label: Any) -> Any:
        """`signed` is label times score, as a number or an array. A score of NaN is never right."""
        return (signed > self.margin) | ((signed == 0) & _wins_tie(label, self.tie_winner) & (self.margin == 0))

    def mispredicts(self, signed: float, label: float) -> bool:
        """Unlike `is_right`, it ignores the margin."""
        return signed < 0 if _wins_tie(label, self.tie_winner) else signed <= 0

    def weighted(self, i: int, step: float) -> float:
        return step * self.sample_weights[i] if len(self.sample_weights) else step


def problem_of(options: OnlineOptions, data: Dataset, stored: StoredRows) -> TrainingProblem:
    weights = sample_weights(options, data)
    y = stored.by_place(data.y.astype(np.int32 if options.multiclass else np.int8))
    return _problem(options, y, _EMPTY if weights is None else stored.by_place(weights))


def _problem(options: OnlineOptions, y: Array, weights: Array) -> TrainingProblem:
    winner = ({"first": 1.0} if options.multiclass else {"positive": 1.0, "negative": -1.0}).get(options.tie)
    return TrainingProblem(y, weights, float(options.x0), float(options.margin), winner)


def sample_weights(options: OnlineOptions, data: Dataset) -> Array | None:
    """Give each row's weight, multiplied by its class's weight under `class_weight`. Give None if all are 1."""
    if options.class_weight is None:
        return data.row_weights
    classes = np.maximum(data.y, 0)
    totals = np.bincount(classes, data.row_weights)
    balanced: Array = totals.sum() / (np.count_nonzero(totals) * totals[classes])
    return balanced if data.row_weights is None else balanced * data.row_weights


def makes_no_mistake(options: OnlineOptions, model: Model, data: Dataset) -> bool:
    """Check every row, in blocks. The first blocks are small, because a mistake usually comes early."""
    problem = _problem(options, _EMPTY, _EMPTY)
    start = 0
    size = 128
    largest = max(size, (1 << 22) // max(1, data.features.stored_width, len(data.class_names)))
    while start < len(data):
        rows = slice(start, start + size)
        scores = model.score_features(data.features.take(rows))
        y = data.y[rows]
        if not (finite := np.isfinite(scores)).all():
            raise overflow(data, start + int(np.argwhere(~finite)[0, 0]))
        if not problem.is_right(*_signed_and_labels(scores, y)).all():
            return False
        start = start + size
        size = min(2 * size, largest)
    return True


def _signed_and_labels(scores: Array, y: Array) -> tuple[Array, Array]:
    if scores.ndim == 1:
        return np.asarray(scores * y), y
    own = np.arange(scores.shape[1]) == y[:, None]
    others = np.where(own, -np.inf, scores)
    return np.asarray(scores[own] - others.max(axis=1)), np.where(y < others.argmax(axis=1), 1, -1)
