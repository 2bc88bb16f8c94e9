"""What each cut-off would catch and wrongly flag. The page holds only these counts, and no row's score."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pla_flow import Array
from pla_flow.toolkit import json_line, score_for
from pla_flow_plugins.reporters.page.decision.judged import Judged

_QUANTILES = 60  # of each class


class Stop(NamedTuple):
    """One position of the slider."""

    value: str  # empty if the model's own cut-off is no single number
    caught: int
    false_alarms: int
    setting: str  # what `threshold` must be; empty to set none


def cutoff_of(judged: Judged, threshold: Any) -> dict[str, Any] | None:
    """Give the slider's stops, from the lowest cut-off to the highest. `threshold` comes from the workflow."""
    if not judged.has_both_classes or judged.kept.fit.model.needs_sequences:
        return None
    # With `select`, one fold's winner may give probabilities and another's only scores. No cut-off suits both.
    if len({part.decision.slope is None for part in judged.parts}) > 1 or not np.isfinite(judged.values).all():
        return None
    cuts = _cuts(judged)
    if is_number := isinstance(threshold, int | float):
        cuts = np.union1d(cuts, [threshold])
    counts = zip(map(_text, cuts), _counts(judged, cuts), strict=True)
    stops = [Stop(value, caught, false_alarms, setting=value) for value, (caught, false_alarms) in counts]
    own = int(cuts.searchsorted(threshold)) if is_number else _add_own_stop(stops, judged, threshold)
    return {
        "stops": stops,
        "own": own,
        "sought": judged.sizes[judged.sought],
        "others": judged.sizes[1 - judged.sought],
    }


def _cuts(judged: Judged) -> Array:
    """Give round numbers that lie between the quantiles of each class. Probabilities also get each whole percent."""
    values, shares = judged.values, np.linspace(0, 1, _QUANTILES + 1)
    marks = np.unique([np.quantile(values[judged.y == index], shares, method="lower") for index in (0, 1)])
    if not judged.has_probabilities:
        return np.unique([_roundest(*ends) for ends in pairwise([marks[0] - 1, *marks, marks[-1] + 1])])
    marks = np.unique([0, *marks.clip(1e-9, 1 - 1e-9), 1])
    percents = np.arange(1, 100) / 100
    percents = percents[(marks[1] < percents) & (percents < marks[-2])]
    return np.union1d([_roundest(*ends) for ends in pairwise(marks)], percents)


def _roundest(low: float, high: float) -> float:
    """Give a number with few digits between the two."""
    middle = float(low + high) / 2
    most = 1 - math.floor(math.log10(high - low or 1))
    return next((cut + 0.0 for digits in range(most - 20, most) if low < (cut := round(middle, digits)) < high), middle)


def _text(cut: float) -> str:
    return np.format_float_positional(cut, trim="-")


def _counts(judged: Judged, cuts: Array) -> list[list[int]]:
    """Count the caught and the wrongly flagged rows, as a run with each `threshold` would."""
    at_least = np.zeros((len(cuts), 2), np.int64)
    for part in judged.parts:
        lowest = [score_for(cut, part.decision) for cut in cuts.tolist()]
        for index in (0, 1):
            scores = np.sort(part.scores[part.data.y == index])
            at_least[:, index] += len(scores) - scores.searchsorted(lowest)
    return list((at_least[:, ::-1] if judged.sought else judged.sizes - at_least).tolist())


def _add_own_stop(stops: list[Stop], judged: Judged, threshold: Any) -> int:
    """If `threshold` is no number, the model's own cut-off is not among the stops. Add it, and give its place."""
    sought = judged.sought
    caught, false_alarms = judged.confusion[sought, sought], judged.confusion[1 - sought, sought]
    value = _own_value(judged)
    if value:
        stops[:] = [stop for stop in stops if stop.value != value]
        place = sum(float(stop.value) < float(value) for stop in stops)
    else:  # a lower cut-off calls more rows positive
        direction = 1 if sought else -1
        place = sum(direction * (stop.caught + stop.false_alarms - caught - false_alarms) > 0 for stop in stops)
    setting = "" if threshold is None else _as_yaml(threshold)
    if value and not setting and _is_allowed(judged, float(value)):
        setting = value if _counts(judged, np.array([float(value)])) == [[caught, false_alarms]] else ""
    stops.insert(place, Stop(value, caught, false_alarms, setting))
    return place


def _is_allowed(judged: Judged, cut: float) -> bool:
    return 0 < cut < 1 or not judged.has_probabilities


def _own_value(judged: Judged) -> str:
    """Give the model's own cut-off, rounded. It is empty if the folds have different ones."""
    cuts = set()
    for part in judged.parts:
        score = np.array([part.decision.threshold or 0.0])
        cuts.add(float((part.decision.probability(score) if judged.has_probabilities else score)[0]))
    return _text(float(f"{cuts.pop():.6g}")) if len(cuts) == 1 else ""


def _as_yaml(threshold: Any) -> str:
    if isinstance(threshold, str):
        return threshold
    return json_line({key: value for key, value in threshold.items() if value is not None})
