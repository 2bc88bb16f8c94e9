"""Sums up the results, and checks their means against `require`."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from pla_flow.components.registry import added_metrics
from pla_flow.components.results import Candidate, Result, SummaryRow
from pla_flow.model.quality.metrics import class_counts, is_uneven
from pla_flow.model.quality.uncertainty import interval_of, wilson_interval
from pla_flow.text.summaries import row_title
from pla_flow.workflow.plan import Requirement, metric_names


def summarise(
    results: Iterable[Result],
    reported: Mapping[str, Sequence[str]],
    selected: Candidate | None,
    not_converging: Collection[str] = (),
) -> list[SummaryRow]:
    """Give one row for each trainer and sweep point. With `select`, give one row for all the winners.

    The results must be in order. A row whose title is in `reported` also gets an interval and each class's recall.
    `not_converging` has the titles of those that do not aim to converge.
    """
    summary, metrics = [], metric_names()
    for _, group in groupby(results, key=lambda result: selected or (result["trainer"], repr(result["params"]))):
        trials: list[Any] = list(group)
        named = selected or trials[0]
        row: SummaryRow = {"trainer": named["trainer"], "params": named["params"], "trials": len(trials)}
        parts = {"": trials} | {part: [trial[part] for trial in trials if trial[part]] for part in ("train", "test")}
        for metric in metrics:
            part, _, name = metric.rpartition(".")
            if values := [value + 0 for holder in parts[part] if (value := holder.get(name)) is not None]:
                row[metric] = _statistics(values)
        if titles := {name: ratio.title for name, ratio in added_metrics().items() if f"train.{name}" in row}:
            row["added_metrics"] = titles
        if row_title(row) in not_converging:
            row["aims_to_converge"] = False
        if "mistake_curve" in trials[0]:
            row["shows_mistakes"] = True
        if parts["test"] and (classes := reported.get(row_title(row))):
            row["held_out"] = _held_out(trials, classes)
        summary.append(row)
    return summary


def _held_out(trials: list[Any], classes: Sequence[str]) -> dict[str, Any]:
    """Sum up the test rows. Repeats test on the same rows again, so the interval counts only those of one repeat."""
    right, actual, predicted = class_counts([trial["test"] for trial in trials], len(classes))
    rows = round(sum(actual) / len({trial["repeat"] for trial in trials}))
    present = [at for at, size in enumerate(actual) if size]
    held_out = {
        "rows": rows,
        "interval": wilson_interval(sum(right) / sum(actual), rows),
        "positive": classes[1] if len(classes) == 2 else None,
        "uneven": is_uneven([actual[at] for at in present]),
        "recall": {classes[at]: right[at] / actual[at] for at in present},
        "never_predicted": [classes[at] for at in present if not predicted[at]],
    }
    if errors := [trial["auc_error"] for trial in trials if "auc_error" in trial]:  # one for each fold
        auc = _statistics([auc for trial in trials if (auc := trial["test"]["auc"]) is not None])["mean"]
        smallest_class = rows * min(actual) / sum(actual)
        held_out["auc_interval"] = interval_of(auc, math.hypot(*errors) / len(errors), smallest_class)
    return held_out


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
            if wanted.metric not in row:
                why = "this trainer does not count them" if wanted.metric == "mistakes" else "its rows lack a class"
                if wanted.metric.rpartition(".")[2] in added_metrics():
                    why = "it does not apply to these labels"
                yield f"{row_title(row)}: {wanted.metric} is unknown, because {why}"
                continue
            mean = row[wanted.metric]["mean"]
            start = f"{row_title(row)}: {wanted.metric} is {mean:.6g}"
            # A mean that equals its bound may have been rounded to just the wrong side of it.
            if low is not None and mean < low - 1e-12:
                yield f"{start}, below the required {low:g}"
            if high is not None and mean > high + 1e-12:
                yield f"{start}, above the allowed {high:g}"
