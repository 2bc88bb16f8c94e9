"""Scores a model on rows, and sums results up."""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import numpy as np

from pla_flow.core.dataset import Dataset
from pla_flow.core.errors import StepError
from pla_flow.core.model import Model
from pla_flow.core.predictor import classify
from pla_flow.core.wording import title_of
from pla_flow.workflow.plan import METRICS, Requirement


def score(model: Model, data: Dataset) -> dict[str, Any]:
    """Precision, recall and F1 are the positive class's or, among more classes, the mean of those present."""
    count = len(data.class_names)
    predicted, scores = classify(model, data)
    if (scores.shape[1] if scores.ndim == 2 else 2) != count:
        raise StepError(f"{type(model).__name__} must give a column of scores for each of the {count} classes")
    confusion = np.bincount(data.y * count + predicted, minlength=count * count).reshape(count, count).tolist()
    hits = [confusion[index][index] for index in range(count)]
    actual, called = list(map(sum, confusion)), list(map(sum, zip(*confusion, strict=True)))
    present = [1] if count == 2 else [index for index in range(count) if actual[index] or called[index]]

    def mean_ratio(factor: int, totals: list[int]) -> float:
        return math.fsum([factor * hits[index] / totals[index] for index in present if totals[index]]) / len(present)

    rows, right = len(predicted), sum(hits)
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


def summarise(results: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """Give one row for each trainer and sweep point. Their results must stand together."""
    summary = []
    for _, group in groupby(results, key=lambda result: (result["trainer"], repr(result["params"]))):
        trials = list(group)
        row = {"trainer": trials[0]["trainer"], "params": trials[0]["params"], "trials": len(trials)}
        for metric in METRICS:
            part, _, name = metric.rpartition(".")
            holders = [trial[part] for trial in trials] if part else trials
            if holders[0] is not None:
                row[metric] = _statistics([holder[name] + 0 for holder in holders])
        summary.append(row)
    return summary


def _statistics(values: list[float]) -> dict[str, float]:
    values.sort()
    count = len(values)
    mean = values[0] if values[0] == values[-1] else math.fsum(values) / count
    return {
        "mean": mean,
        "std": math.sqrt(math.fsum([(value - mean) * (value - mean) for value in values]) / count),
        "median": values[count // 2] if count % 2 else (values[count // 2 - 1] + values[count // 2]) / 2,
        "min": values[0],
        "max": values[-1],
    }


def unmet(requirements: Iterable[Requirement], summary: list[dict[str, Any]]) -> Iterator[str]:
    for wanted in requirements:
        low, high = wanted.bounds.min, wanted.bounds.max
        for row in summary:
            if wanted.step not in (None, row["trainer"]):
                continue
            mean = row[wanted.metric]["mean"]
            start = f"{title_of(row['trainer'], row['params'])}: {wanted.metric} is {mean:.6g}"
            # A mean that equals its bound may have been rounded to just the wrong side of it.
            if low is not None and mean < low - 1e-12:
                yield f"{start}, below the required {low:g}"
            if high is not None and mean > high + 1e-12:
                yield f"{start}, above the allowed {high:g}"
