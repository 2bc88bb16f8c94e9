"""How scores become probabilities and classes."""

from dataclasses import dataclass

import numpy as np

from pla_flow.data.arrays import Array


@dataclass(frozen=True)
class Decision:
    slope: float | None = None  # the log odds are slope * score + intercept; None if there are no probabilities
    intercept: float = 0.0
    threshold: float | None = None  # the lowest score of the positive class; None to let the model decide

    def indices(self, by_model: Array, scores: Array) -> Array:
        return by_model if self.threshold is None else (scores >= self.threshold).astype(np.int64)

    def log_probabilities(self, scores: Array) -> Array:
        """Give a column for each class. With more than two classes, a row's probabilities are scaled to add up to 1."""
        assert self.slope is not None
        odds = self.slope * scores + self.intercept
        if scores.ndim == 1:
            return np.asarray(-np.logaddexp(0, np.column_stack([odds, -odds])))
        logs = -np.logaddexp(0, -odds)
        logs -= logs.max(axis=1, keepdims=True)
        return np.asarray(logs - np.log(np.exp(logs).sum(axis=1, keepdims=True)))

    def probability(self, scores: Array) -> Array:
        """Give the probability of the positive class or, with more than two classes, of the likeliest one."""
        logs = self.log_probabilities(scores)
        return np.asarray(np.exp(logs[:, 1] if scores.ndim == 1 else logs.max(axis=1)))
