"""Scores a model on labelled rows."""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple, cast

import numpy as np

from pla_flow.components.decision import Decision
from pla_flow.components.metric import Counts
from pla_flow.components.model import Model, classify
from pla_flow.components.registry import added_metrics
from pla_flow.components.results import Scores, StoredConfusion
from pla_flow.data.arrays import Array, row_blocks
from pla_flow.data.dataset import ClassDataset, Dataset
from pla_flow.data.table import Table
from pla_flow.errors import StepError
from pla_flow.system.memory import allocate

_MOST_RANKED_SCORES = 50_000_000  # rows times classes
_LOG_EPSILON = math.log(np.finfo(float).eps)  # limits each row's loss, as scikit-learn does
_MOST_CLASSES_IN_FULL = 100  # a larger confusion matrix is mostly zeros, so only its other cells are stored
_TITLES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "auc": "AUC",
    "average_precision": "average precision",
    "log_loss": "log loss",
}


class ClassCounts(NamedTuple):
    """Each list has a number of rows for each class. The `right` rows are in the class and are predicted as it."""

    right: list[int]
    actual: list[int]
    predicted: list[int]


def _confusion_of(y: Array, predicted: Array, classes: int) -> StoredConfusion:
    if classes > _MOST_CLASSES_IN_FULL:
        pairs, counts = np.unique(y.astype(np.int64) * classes + predicted, return_counts=True)
        cells = np.column_stack([pairs // classes, pairs % classes, counts])
        return {"confusion": None, "confusion_cells": cells.tolist()}
    counts = np.zeros(classes * classes, np.int64)
    for rows in row_blocks(len(y), 1, 1 << 20):
        counts += np.bincount(y[rows] * classes + predicted[rows], minlength=len(counts))
    return {"confusion": counts.reshape(classes, classes).tolist()}


def confusion_cells(stored: StoredConfusion) -> list[list[int]]:
    """Give the true class, the predicted class and the count of each cell that is not 0."""
    if (matrix := stored["confusion"]) is None:
        return stored["confusion_cells"]
    return [[true, given, count] for true, row in enumerate(matrix) for given, count in enumerate(row) if count]


def confusion_matrix(stored: StoredConfusion, classes: int) -> Array:
    """Give the confusion matrix of a result's `train` or `test`. It has a row for each true class."""
    matrix = np.zeros((classes, classes), np.int64)
    for true, given, count in confusion_cells(stored):
        matrix[true, given] = count
    return matrix


def class_counts(parts: list[StoredConfusion], classes: int) -> ClassCounts:
    """Add up one or more confusion matrices."""
    counts = ClassCounts([0] * classes, [0] * classes, [0] * classes)
    for part in parts:
        for true, given, count in confusion_cells(part):
            counts.actual[true] += count
            counts.predicted[given] += count
            if true == given:
                counts.right[true] += count
    return counts


def metric_titles() -> dict[str, str]:
    """Give the name that users read for each metric. Those that plugins add come first."""
    return {name: ratio.title for name, ratio in added_metrics().items()} | _TITLES


def is_uneven(sizes: Collection[int]) -> bool:
    return max(sizes) >= 1.5 * min(sizes)


def has_rare_class(sizes: Collection[int]) -> bool:
    return max(sizes) >= 4 * min(sizes)


def classified(model: Model, data: ClassDataset) -> tuple[Array, Array | None]:
    """Give the model's class indices, and its scores unless there are too many to hold."""
    count = len(data.class_names)
    for rows in data.info.blocks(count, 1 << 22):
        block = data if rows == slice(0, len(data)) else data.take(rows)
        predicted, scores = classify(model, block)
        if (scores.shape[1] if scores.ndim == 2 else 2) != count:
            raise StepError(f"{type(model).__name__} must give a column of scores for each of the {count} classes")
        if block is data:
            return predicted, scores
        if not rows.start:
            fits = count == 2 or len(data) * count <= _MOST_RANKED_SCORES
            indices = allocate(len(data), np.int32)
            all_scores = allocate((len(data), *scores.shape[1:]), np.float64) if fits else None
        indices[rows] = predicted
        if all_scores is not None:
            all_scores[rows] = scores
    return indices, all_scores


def score(model: Model, data: ClassDataset, decision: Decision, majority: int | None = None) -> Scores:
    return scores_on(data, *classified(model, data), decision, majority)


def scores_on(
    data: ClassDataset, by_model: Array, scores: Array | None, decision: Decision, majority: int | None = None
) -> Scores:
    """Give what `scores_of` gives for these rows, and also the metrics that plugins add."""
    found = scores_of(data.y, len(data.class_names), by_model, scores, decision, majority)
    return with_ratios(found, ratio_counts(data, by_model if scores is None else decision.indices(by_model, scores)))


def ratio_counts(rows: Dataset | Table, predicted: Array) -> dict[str, Counts]:
    return {name: counts for name, ratio in added_metrics().items() if (counts := ratio.counts(rows, predicted))}


def with_ratios(scores: Scores, counts: Mapping[str, Counts]) -> Scores:
    """Add the metrics of plugins to the scores. A ratio whose divisor is 0 counts as 0."""
    values = {name: float(above.sum() / (below.sum() or 1)) for name, (above, below) in counts.items()}
    return cast(Scores, {**scores, **values})


def scores_of(
    y: Array, count: int, by_model: Array, scores: Array | None, decision: Decision, majority: int | None = None
) -> Scores:
    """Work out every built-in metric for the labels `y` of `count` classes.

    Precision, recall and F1 are those of the positive class. With more classes, they are means over the classes.
    When scoring test rows, `majority` is the commonest class in training.
    """
    predicted = by_model if scores is None else decision.indices(by_model, scores)
    confusion = _confusion_of(y, predicted, count)
    hits, actual, called = class_counts([confusion], count)
    present = [1] if count == 2 else [index for index in range(count) if actual[index] or called[index]]

    def mean_ratio(factor: int, totals: list[int]) -> float:
        return math.fsum([factor * hits[index] / totals[index] for index in present if totals[index]]) / len(present)

    rows, right = len(y), sum(hits)
    recalls = [hit / total for hit, total in zip(hits, actual, strict=True) if total]
    logs = None if scores is None or decision.slope is None else _log_probabilities(scores, count, decision)
    auc = average_precision = None
    if scores is not None and len(recalls) > 1:
        auc, average_precision = _ranking(y, scores if logs is None or count == 2 else logs, actual)
    found: Scores = {
        "rows": rows,
        "errors": rows - right,
        "error_rate": (rows - right) / rows,
        "accuracy": right / rows,
        "precision": mean_ratio(1, called),
        "recall": mean_ratio(1, actual),
        "f1": mean_ratio(2, [one + other for one, other in zip(actual, called, strict=True)]),
        "balanced_accuracy": sum(recalls) / len(recalls),
        "baseline_accuracy": (max(actual) if majority is None else actual[majority]) / rows,
        "auc": auc,
        "average_precision": average_precision,
        "confusion": confusion["confusion"],
    }
    if "confusion_cells" in confusion:
        found["confusion_cells"] = confusion["confusion_cells"]
    if logs is not None:
        found["log_loss"] = float(row_losses(logs, y).mean())
    return found


def row_losses(log_probabilities: Array, y: Array) -> Array:
    losses = allocate(len(y), np.float64)
    for rows in row_blocks(len(y), 1):
        losses[rows] = -np.maximum(np.take_along_axis(log_probabilities[rows], y[rows, None], 1)[:, 0], _LOG_EPSILON)
    return losses


def top_tenth(scores: Array) -> Array:
    """Mark the highest tenth of the scores. Equal scores at its edge are all in, or all out if that passes a fifth."""
    lowest = np.quantile(scores, 0.9, method="higher")
    is_top = scores >= lowest
    return np.asarray(scores > lowest if is_top.mean() > 0.2 and scores.max() > lowest else is_top)


def majority_of(scores: Scores, classes: int) -> int:
    sizes = class_counts([scores], classes).actual
    return sizes.index(max(sizes))


def _log_probabilities(scores: Array, count: int, decision: Decision) -> Array:
    """It works in blocks, so that a long file needs no large temporary arrays."""
    logs = allocate((len(scores), count), np.float64)
    for rows in row_blocks(len(scores), count):
        logs[rows] = decision.log_probabilities(scores[rows])
    return logs


def _ranking(y: Array, scores: Array, sizes: list[int]) -> tuple[float, float]:
    """Give the AUC and the average precision. With more classes, give their means, for each against the rest."""
    if scores.ndim == 1:
        return _ranking_of(scores, y.astype(bool))
    each = [_ranking_of(scores[:, index], y == index) for index, size in enumerate(sizes) if size]
    return math.fsum(auc for auc, _ in each) / len(each), math.fsum(precision for _, precision in each) / len(each)


def _ranking_of(scores: Array, is_positive: Array) -> tuple[float, float]:
    positives, negatives = scores[is_positive], scores[~is_positive]
    positives.sort()
    negatives.sort()
    if positives[0] > negatives[-1]:
        return 1.0, 1.0
    ranks, precisions = 0, 0.0
    for rows in row_blocks(len(positives), 1):
        part = positives[rows]
        below = negatives.searchsorted(part)
        found = len(positives) - positives.searchsorted(part)  # the positives that score at least as high
        ranks += int((below + negatives.searchsorted(part, "right")).sum())
        precisions += float((found / (found + len(negatives) - below)).sum())
    return ranks / (2 * len(positives) * len(negatives)), precisions / len(positives)
