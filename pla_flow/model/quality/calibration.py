"""Finds a model's probabilities and its threshold, mostly from scores of rows that it did not train on."""

import math
from dataclasses import replace
from typing import Literal, Self, TypeAlias

import numpy as np
from pydantic import Field, model_validator

from pla_flow.components.bases import Options, Trainer
from pla_flow.components.decision import Decision
from pla_flow.data.arrays import Array
from pla_flow.errors import DataError

_MOST_ROUNDS = 100


class Target(Options):
    """The threshold that reaches this recall, or that has the best recall at this precision."""

    recall: float | None = Field(None, gt=0, le=1)
    precision: float | None = Field(None, gt=0, le=1)

    @model_validator(mode="after")
    def _one(self) -> Self:
        if (self.recall is None) == (self.precision is None):
            raise ValueError("give either `recall` or `precision`, as in {recall: 0.9}")
        return self


Threshold: TypeAlias = float | Literal["f1", "balanced_accuracy"] | Target


def own_decision(trainer: Trainer, y: Array, class_count: int, row_weights: Array | None = None) -> Decision:
    """Give the probabilities that a trainer has without calibration, after training on the labels `y`."""
    if not trainer.scores_are_log_odds():
        return Decision()
    softmax = trainer.multiclass and class_count > 2
    if not trainer.balances_classes():
        return Decision(1.0, softmax=softmax)
    # Training saw odds of 1 to 1 for each class against the rest. Adding the true log odds undoes that.
    totals = np.bincount(y, row_weights, class_count).tolist()
    whole = sum(totals)
    if softmax:
        return Decision(1.0, [math.log(total / whole) if total else 0.0 for total in totals], softmax=True)
    log_odds = [math.log(total / (whole - total)) if 0 < total < whole else 0.0 for total in totals]
    return Decision(1.0, log_odds[1] if class_count == 2 else log_odds)


def with_true_rates(decision: Decision, y: Array, scores: Array, row_weights: Array | None = None) -> Decision:
    """Move the intercepts until each class's mean probability on these rows is its share of them.

    The intercepts of `own_decision` are exact only for a model that fits perfectly. They are off for a rare class.
    """
    count = 2 if scores.ndim == 1 else scores.shape[1]
    weights = np.ones(len(y)) if row_weights is None else row_weights
    totals = np.bincount(y, weights, count)
    for _ in range(_MOST_ROUNDS):
        expected = np.einsum("i,ij->j", weights, np.exp(decision.log_probabilities(scores)))
        gaps = np.log(np.divide(totals, expected, out=np.ones(count), where=(totals > 0) & (expected > 1e-100)))
        if np.abs(gaps).max() < 1e-3:
            break
        steps = gaps[1] - gaps[0] if count == 2 else gaps
        # Rounding keeps the last digits, which may depend on the processor, out of the model.
        decision = replace(decision, intercept=np.round(steps + decision.intercept, 6).tolist())
    return decision


def calibrated(y: Array, scores: Array, *, is_balanced: bool = False) -> Decision:
    """Fit probabilities to scores. `is_balanced` says that training treated all classes as equally common."""
    return _fitted_sigmoid(y, scores) if scores.ndim == 1 else _fitted_softmax(y, scores, is_balanced)


def _fitted_softmax(y: Array, scores: Array, is_balanced: bool) -> Decision:
    """Temperature scaling: the softmax of the scores times one factor, which is chosen for the least log loss.

    Balanced scores do not show how common each class is. So a second factor then adds the log of each class's size.
    """
    from scipy.optimize import minimize

    rows, count = scores.shape
    centred = scores - scores.mean(axis=1, keepdims=True)
    unit = float(np.abs(centred).mean()) or 1.0
    centred /= unit
    log_sizes = np.log(np.bincount(y, minlength=count) + 1) if is_balanced else np.zeros(count)
    # As in Platt's method, the targets are not quite 0 and 1. So the factor is finite even if no row is wrong.
    targets = np.full(scores.shape, 1 / (rows + 2) / (count - 1))
    targets[np.arange(rows), y] = (rows + 1) / (rows + 2)

    def loss_and_gradient(factors: Array) -> tuple[float, Array]:
        logs = Decision(factors[0], (factors[1] * log_sizes).tolist(), softmax=True).log_probabilities(centred)
        errors = np.exp(logs) - targets
        gradient = np.array([(errors * centred).sum(), (errors * log_sizes).sum()])
        return -(targets * logs).sum() / rows, gradient / rows

    # The first factor is not below 0, because a higher score must never mean a lower probability.
    factors = minimize(loss_and_gradient, [1.0, 1.0], jac=True, bounds=[(0, None), (None, None)]).x
    # Rounding keeps the last digits, which may depend on SciPy's version, out of the model.
    slope, size_factor = (float(f"{factor:.4g}") for factor in factors)
    return Decision(slope / unit, (size_factor * log_sizes).tolist() if is_balanced else 0.0, softmax=True)


def _fitted_sigmoid(y: Array, scores: Array) -> Decision:
    """Platt's method (1999): a sigmoid of the score, fitted by Newton's method to targets near 0 and 1."""
    is_positive = y == 1
    positives = int(is_positive.sum())
    negatives = int((~is_positive).sum())
    targets = np.where(is_positive, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    unit = float(np.abs(scores).mean()) or 1.0
    x = scores / unit
    w = np.array([0.0, math.log((positives + 1) / (negatives + 1))])

    def loss(w: Array) -> float:
        odds = w[0] * x + w[1]
        return float((np.logaddexp(0, odds) - targets * odds).sum())

    least = loss(w)
    for _ in range(100):
        p = np.exp(-np.logaddexp(0, -(w[0] * x + w[1])))
        error, curvature = p - targets, p * (1 - p)
        a = (curvature * x * x).sum() + 1e-9
        b = (curvature * x).sum()
        c = curvature.sum() + 1e-9
        by_slope = (error * x).sum()
        by_intercept = error.sum()
        step = np.array([c * by_slope - b * by_intercept, a * by_intercept - b * by_slope]) / (a * c - b * b)
        while np.abs(step).max() > 1e-7 and not (now := loss(w - step)) < least:
            step /= 2
        if not np.abs(step).max() > 1e-7:
            break
        w, least = w - step, now
    if w[0] <= 0:  # a higher score must never mean a lower probability, so give every row the same one
        return Decision(0.0, math.log((positives + 1) / (negatives + 1)))
    return Decision(float(w[0]) / unit, float(w[1]))


def score_for(threshold: float, decision: Decision) -> float:
    """Give a threshold as a score. It is taken as a probability if the model has probabilities."""
    if decision.slope is None:
        return threshold
    if not 0 < threshold < 1:
        raise DataError("threshold: this model has probabilities, so the threshold must be between 0 and 1")
    gap = math.log(threshold / (1 - threshold)) - decision.intercepts(1)[0]
    return gap / decision.slope if decision.slope else math.copysign(1e300, gap)


def counts_by_threshold(y: Array, scores: Array) -> tuple[Array, Array, Array]:
    """Give the different scores, highest first, and how many positives and negatives score at least that."""
    order = np.argsort(-scores)
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    positives = np.cumsum(y[order] == 1)[ends]
    return scores[order[ends]], positives, ends + 1 - positives


def tuned_threshold(wanted: str | Target, y: Array, scores: Array) -> float:
    cuts, found, false = counts_by_threshold(y, scores)
    if not found[-1] or not false[-1]:
        raise DataError("threshold: one class has too few training rows to choose a threshold. Give a number.")
    recall, precision = found / found[-1], found / (found + false)
    if not isinstance(wanted, Target):
        at = (found / (found + false + found[-1]) if wanted == "f1" else recall - false / false[-1]).argmax()
    elif wanted.recall:
        at = (recall >= wanted.recall - 1e-12).argmax()
    elif (reaches := precision >= (wanted.precision or 0) - 1e-12).any():
        at = np.where(reaches, recall, -1).argmax()
    else:
        raise DataError(
            f"threshold: none reaches a precision of {wanted.precision:g}. The best is {precision.max():.3g}. "
            "Ask for a lower precision."
        )
    return float(cuts[at : at + 2].mean())
