"""How far chance could move a model's metrics, and the difference between two models on the same rows.

Both come from each row's influence on a metric. For the AUC that is DeLong's method, and for accuracy McNemar's test.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pla_flow.components.decision import Decision
from pla_flow.components.metric import Counts
from pla_flow.components.results import LOWER_IS_BETTER, Z_95, Scores
from pla_flow.data.arrays import Array
from pla_flow.data.table import Table
from pla_flow.errors import blame
from pla_flow.model.predictor import Predictor
from pla_flow.model.quality.metrics import class_counts, ratio_counts, row_losses, scores_of, with_ratios

_OF_RANKINGS = ("auc", "average_precision")
_OF_COUNTS = ("accuracy", "error_rate", "precision", "recall", "f1", "balanced_accuracy")
_WITH_INFLUENCE = (*_OF_COUNTS, *_OF_RANKINGS, "log_loss")


def wilson_interval(share: float, rows: float) -> list[float]:
    """Give the 95% interval of a share.

    >>> [round(end, 2) for end in wilson_interval(0.9, rows=50)]
    [0.79, 0.96]
    """
    z2 = Z_95**2 / rows
    middle = (share + z2 / 2) / (1 + z2)
    half = math.sqrt(z2 * share * (1 - share) + z2 * z2 / 4) / (1 + z2)
    return [max(0, middle - half), min(1, middle + half)]


def interval_of(value: float, error: float, smallest_class: float) -> list[float]:
    """Give the 95% interval of a metric between 0 and 1, from its standard error."""
    # Find how many rows a plain share would need to have this error. A perfect score has no error, so use the class.
    rows = value * (1 - value) / error**2 if error > 1e-12 and 0 < value < 1 else smallest_class
    return wilson_interval(value, rows)


@dataclass(frozen=True)
class Answers:
    """A model's predictions and scores for labelled rows."""

    y: Array
    predicted: Array
    scores: Array
    decision: Decision
    classes: int
    groups: Array | None = None  # rows of one group, such as one person's, are not independent
    ratios: Mapping[str, Counts] = field(default_factory=dict)  # of the metrics that plugins add

    @classmethod
    def of(cls, model: Predictor, table: Table) -> "Answers":
        """The table's classes must start with the model's classes. It may have more, which the model never predicts."""
        with blame("the model"):
            predicted, scores = model.classify(table)
        classes, decision = max(len(model.classes), len(table.class_names)), model.decision
        if unknown := classes - len(model.classes):
            scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
            scores, decision = np.pad(scores, [(0, 0), (0, unknown)], constant_values=scores.min()), Decision()
        return cls(table.y, predicted, scores, decision, classes, table.info.groups, ratio_counts(table, predicted))

    def take(self, rows: Array) -> "Answers":
        groups = None if self.groups is None else self.groups[rows]
        ratios = {name: (above[rows], below[rows]) for name, (above, below) in self.ratios.items()}
        y, predicted, scores = self.y[rows], self.predicted[rows], self.scores[rows]
        return Answers(y, predicted, scores, self.decision, self.classes, groups, ratios)

    @cached_property
    def metrics(self) -> Scores:
        return with_ratios(scores_of(self.y, self.classes, self.predicted, self.scores, self.decision), self.ratios)

    def value(self, metric: str) -> float | None:
        metrics: dict[str, Any] = dict(self.metrics)
        return metrics.get(metric)

    def intervals(self) -> dict[str, list[float]]:
        """Give the 95% interval of each metric."""
        counts = class_counts([self.metrics], self.classes)
        smallest = min(size for size in counts.actual if size)
        found = {}
        for metric in (*_WITH_INFLUENCE, *self.ratios):
            if (value := self.value(metric)) is None:
                continue
            error = self.standard_error(metric)
            if metric == "log_loss":
                found[metric] = [max(0, value - Z_95 * error), value + Z_95 * error]
            elif metric in self.ratios:
                total = float(self.ratios[metric][1].sum())
                found[metric] = interval_of(value, error, total) if total else [0, 1]
            elif metric in ("accuracy", "error_rate") and self.groups is not None:
                found[metric] = interval_of(value, error, len(self.y))
            elif metric in ("accuracy", "error_rate"):
                found[metric] = wilson_interval(value, len(self.y))
            elif metric == "precision" and self.classes == 2:  # a share of the rows that are predicted positive
                found[metric] = wilson_interval(value, counts.predicted[1]) if counts.predicted[1] else [0, 1]
            elif metric in ("recall", "f1") and self.classes == 2 and not counts.actual[1]:
                found[metric] = [0, 1]  # without a positive row, nothing is known
            else:
                found[metric] = interval_of(value, error, smallest)
        return found

    def standard_error(self, metric: str) -> float:
        return _error_of_mean(self.influence(metric), self.groups)

    def influence(self, metric: str) -> Array:
        """Say how much each row raises the metric, on the scale of a mean over the rows. These add up to 0."""
        if metric in _OF_RANKINGS:
            return np.asarray(self._influences_on_rankings[_OF_RANKINGS.index(metric)])
        if metric == "log_loss":
            values = row_losses(self._log_probabilities, self.y)
        elif metric in self.ratios:
            above, below = self.ratios[metric]
            values = (above - (self.value(metric) or 0.0) * below) / (below.mean() or 1)
        elif metric in ("accuracy", "error_rate"):
            values = (self.y == self.predicted) == (metric == "accuracy")
        else:
            values = self._influence_on_ratios(metric)
        return np.asarray(values - values.mean())

    @cached_property
    def _log_probabilities(self) -> Array:
        return self.decision.log_probabilities(self.scores)

    @cached_property
    def _influences_on_rankings(self) -> Array:
        """Both metrics need the scores in order, so they are sorted only once."""
        total, count = np.zeros((len(_OF_RANKINGS), len(self.y))), 0
        for scores, is_positive in self._rankings():
            values, places = np.unique(scores, return_inverse=True)
            cells = places + len(values) * is_positive
            negatives, positives = np.bincount(cells, minlength=2 * len(values)).reshape(2, -1)
            for row, influence in zip(total, (_auc_influence, _average_precision_influence), strict=True):
                row += np.concatenate(influence(negatives, positives))[cells]
            count += 1
        return total * (len(self.y) / count)

    def _rankings(self) -> Iterator[tuple[Array, Array]]:
        if self.scores.ndim == 1:
            yield self.scores, self.y == 1
            return
        scores = self.scores if self.decision.slope is None else self._log_probabilities
        yield from ((scores[:, index], self.y == index) for index in np.unique(self.y))

    def _influence_on_ratios(self, metric: str) -> Array:
        """These metrics divide a class's right rows by its actual rows, its predicted rows, or the mean of both."""
        right, actual, predicted = map(np.array, class_counts([self.metrics], self.classes))
        of_actual = {"precision": 0, "f1": 0.5}.get(metric, 1)
        totals = of_actual * actual + (1 - of_actual) * predicted
        if metric == "balanced_accuracy":
            counts = actual > 0
        else:
            counts = np.array([False, True]) if self.classes == 2 else actual + predicted > 0
        totals = np.where(totals > 0, totals, np.inf)
        gain = counts / counts.sum() * len(self.y) / totals
        loss = gain * right / totals
        gained = gain[self.y] * (self.y == self.predicted)
        return np.asarray(gained - (of_actual * loss)[self.y] - ((1 - of_actual) * loss)[self.predicted])


def _auc_influence(negatives: Array, positives: Array) -> tuple[Array, Array]:
    """Take each class's number of rows at each ascending score, and say how much one such row adds to the AUC.

    A row adds more if it is on the right side of more rows of the other class. A tie counts half.
    """
    negatives_below = (negatives.cumsum() - negatives / 2) / negatives.sum()
    positives_above = 1 - (positives.cumsum() - positives / 2) / positives.sum()
    auc = (negatives_below * positives).sum() / positives.sum()
    return (positives_above - auc) / negatives.sum(), (negatives_below - auc) / positives.sum()


def _average_precision_influence(negatives: Array, positives: Array) -> tuple[Array, Array]:
    """A row changes the precision at each positive row below it. A positive row also adds its own precision."""
    rows_above = (negatives + positives)[::-1].cumsum()[::-1]
    precisions = positives[::-1].cumsum()[::-1] / rows_above
    average = (precisions * positives).sum() / positives.sum()
    others_above = np.maximum(rows_above - 1, 1)  # as in the jackknife, which leaves the row itself out
    of_negative = -(positives * precisions / others_above).cumsum()
    of_positive = (positives * (1 - precisions) / others_above).cumsum() + precisions - average
    return of_negative / positives.sum(), of_positive / positives.sum()


def _error_of_mean(influence: Array, groups: Array | None) -> float:
    sums = influence if groups is None else np.bincount(np.unique(groups, return_inverse=True)[1], influence)
    return math.sqrt(np.square(sums).sum()) / len(influence)


class Difference(NamedTuple):
    """A metric of two models on the same rows."""

    metric: str
    first: float
    second: float
    error: float  # the standard error of the difference
    step: float  # how far one row can move a share. A difference of that size means nothing

    @property
    def drop(self) -> float:
        """How much worse the second model is. It is negative if that model is better."""
        return self.second - self.first if self.metric in LOWER_IS_BETTER else self.first - self.second

    def margin(self, z: float = Z_95) -> float:
        """How large a difference chance could give."""
        return z * self.error + self.step


def difference(first: Answers, second: Answers, metric: str) -> Difference | None:
    """Give None unless both models have the metric."""
    one, other = first.value(metric), second.value(metric)
    if one is None or other is None:
        return None
    rows = len(first.y)
    measured = metric if metric in (*_WITH_INFLUENCE, *first.ratios) else "error_rate"  # such as the number of errors
    scale = rows if metric == "errors" else 1
    # The error is that of two equally good models, so each row's difference is measured from 0.
    by_row = second.influence(measured) - first.influence(measured) + (other - one) / scale
    step = 0 if metric == "log_loss" else scale / rows
    return Difference(metric, one, other, scale * _error_of_mean(by_row, first.groups), step)
