"""Sums results up, and holds the means to `require`."""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from pla_flow.components.results import Result, SummaryRow
from pla_flow.text.summaries import title_of
from pla_flow.workflow.plan import METRICS, Requirement


def summarise(results: Iterable[Result]) -> list[SummaryRow]:
    """Give one row for each trainer and sweep point. Their results must stand together."""
    summary = []
    for _, group in groupby(results, key=lambda result: (result["trainer"], repr(result["params"]))):
        trials: list[Any] = list(group)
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


def unmet(requirements: Iterable[Requirement], summary: list[SummaryRow]) -> Iterator[str]:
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
