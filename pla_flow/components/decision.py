"""How scores become probabilities and classes."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from pla_flow.data.arrays import Array


@dataclass(frozen=True)
class Decision:
    slope: float | None = None  # the log odds are slope * score + intercept; None if there are no probabilities
    intercept: float | list[float] = 0.0  # with more than two classes, there may be one for each class
    threshold: float | None = None  # the lowest score of the positive class; None to let the model decide
    softmax: bool = False  # with more than two classes: use the softmax, and not a sigmoid for each class

    def settings(self) -> dict[str, Any]:
        """Give the fields to store. `softmax` is left out unless it is set."""
        return {name: value for name, value in asdict(self).items() if value is not False}

    def indices(self, by_model: Array, scores: Array) -> Array:
        return by_model if self.threshold is None else (scores >= self.threshold).astype(np.int64)

    def intercepts(self, count: int) -> list[float]:
        """Give an intercept for each of `count` scores."""
        return self.intercept if isinstance(self.intercept, list) else [self.intercept] * count

    def log_probabilities(self, scores: Array) -> Array:
        """Give a column for each class. With more than two classes, a row's probabilities are scaled to add up to 1."""
        assert self.slope is not None
        odds = self.slope * scores + self.intercept
        if scores.ndim == 1:
            return np.asarray(-np.logaddexp(0, np.column_stack([odds, -odds])))
        logs = odds if self.softmax else -np.logaddexp(0, -odds)
        logs -= logs.max(axis=1, keepdims=True)
        return np.asarray(logs - np.log(np.exp(logs).sum(axis=1, keepdims=True)))

    def probability(self, scores: Array) -> Array:
        """Give the probability of the positive class or, with more than two classes, of the predicted one."""
        logs = self.log_probabilities(scores)
        return np.asarray(np.exp(logs[:, 1] if scores.ndim == 1 else logs[np.arange(len(logs)), scores.argmax(axis=1)]))
