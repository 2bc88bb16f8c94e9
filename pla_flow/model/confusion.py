"""Counts true classes against predicted ones, in the form that a result stores."""

from typing import NamedTuple

import numpy as np

from pla_flow.components.results import Confusion
from pla_flow.data.arrays import Array, row_blocks

# With more, a full matrix would be mostly zeros, and megabytes for each trial.
_MOST_CLASSES_IN_FULL = 100


class ClassCounts(NamedTuple):
    """For each class, how many rows are rightly given it, have it, and are given it."""

    right: list[int]
    actual: list[int]
    predicted: list[int]


def confusion_of(y: Array, predicted: Array, classes: int) -> Confusion:
    if classes > _MOST_CLASSES_IN_FULL:
        pairs, counts = np.unique(y.astype(np.int64) * classes + predicted, return_counts=True)
        cells = np.column_stack([pairs // classes, pairs % classes, counts])
        return {"confusion": None, "confusion_cells": cells.tolist()}
    counts = np.zeros(classes * classes, np.int64)
    for rows in row_blocks(len(y), 1, 1 << 20):
        counts += np.bincount(y[rows] * classes + predicted[rows], minlength=len(counts))
    return {"confusion": counts.reshape(classes, classes).tolist()}


def confusion_cells(stored: Confusion) -> list[list[int]]:
    """Give the true class, the predicted class and the count of each cell that is not 0."""
    if (matrix := stored["confusion"]) is None:
        return stored["confusion_cells"]
    return [[true, given, count] for true, row in enumerate(matrix) for given, count in enumerate(row) if count]


def confusion_matrix(stored: Confusion, classes: int) -> Array:
    """Give the counts in a result's `train` or `test`, with true classes as rows, however they are stored."""
    matrix = np.zeros((classes, classes), np.int64)
    for true, given, count in confusion_cells(stored):
        matrix[true, given] = count
    return matrix


def class_counts(parts: list[Confusion], classes: int) -> ClassCounts:
    """Add up one or more parts."""
    counts = ClassCounts([0] * classes, [0] * classes, [0] * classes)
    for part in parts:
        for true, given, count in confusion_cells(part):
            counts.actual[true] += count
            counts.predicted[given] += count
            if true == given:
                counts.right[true] += count
    return counts
