"""Scores a model on labelled rows."""

import math

import numpy as np

from pla_flow.components.model import Model, classify
from pla_flow.components.results import Scores
from pla_flow.data.dataset import ClassDataset
from pla_flow.errors import StepError


def score(model: Model, data: ClassDataset) -> Scores:
    """Precision, recall and F1 are the positive class's or, among more classes, the mean of those present."""
    count = len(data.class_names)
    pairs = np.zeros(count * count, np.int64)
    for block in data.blocks(count):
        predicted, scores = classify(model, block)
        if (scores.shape[1] if scores.ndim == 2 else 2) != count:
            raise StepError(f"{type(model).__name__} must give a column of scores for each of the {count} classes")
        pairs += np.bincount(block.y * count + predicted, minlength=count * count)
    confusion = pairs.reshape(count, count).tolist()
    hits = [confusion[index][index] for index in range(count)]
    actual, called = list(map(sum, confusion)), list(map(sum, zip(*confusion, strict=True)))
    present = [1] if count == 2 else [index for index in range(count) if actual[index] or called[index]]

    def mean_ratio(factor: int, totals: list[int]) -> float:
        return math.fsum([factor * hits[index] / totals[index] for index in present if totals[index]]) / len(present)

    rows, right = len(data), sum(hits)
    return {
        "rows": rows,
        "errors": rows - right,
        "error_rate": (rows - right) / rows,
        "accuracy": right / rows,
        "precision": mean_ratio(1, called),
        "recall": mean_ratio(1, actual),
        "f1": mean_ratio(2, [one + other for one, other in zip(actual, called, strict=True)]),
        "confusion": confusion,
    }
