"""The functions of a model that was exported as Python. The export ends with a copy of what follows `MODEL`."""

import math
from typing import Any

from pla_flow.toolkit import ColumnSpec, RowReader, RowScorer

MODEL: dict[str, Any] = {"columns": {}, "terms": []}

_READER = RowReader({column: ColumnSpec(**settings) for column, settings in MODEL["columns"].items()})
_SCORER = RowScorer(MODEL)


def scores(row: dict[str, Any]) -> list[float]:
    """Give one score for two classes, or one for each class."""
    return _SCORER.scores(_READER.read(row))


def score(row: dict[str, Any]) -> float:
    """Give the score. Among more than two classes, it is the winner's."""
    return max(scores(row))


def predict(row: dict[str, Any]) -> Any:
    """Give the label."""
    label, is_sure = _SCORER.choose(_READER.read(row))
    if not is_sure and not MODEL["rounds_as_plaflow"]:
        raise ValueError("the row lies on the boundary between two classes, so only rounding errors would decide it")
    return label


def probability(row: dict[str, Any]) -> float:
    """Give the probability of the positive class. Among more than two classes, it is the winner's."""
    if MODEL["slope"] is None:
        raise ValueError("this model has no probabilities")
    found = scores(row)
    intercepts = MODEL["intercept"] if isinstance(MODEL["intercept"], list) else [MODEL["intercept"]] * len(found)
    odds = [MODEL["slope"] * value + intercepts[at] for at, value in enumerate(found)]
    logs = odds if MODEL["softmax"] else [min(value, 0) - math.log1p(math.exp(-abs(value))) for value in odds]
    if len(logs) == 1:
        return math.exp(logs[0])
    highest = max(logs)
    chances = [math.exp(value - highest) for value in logs]
    return chances[found.index(max(found))] / sum(chances)
