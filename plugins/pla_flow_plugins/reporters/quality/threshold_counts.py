"""What each threshold on one class's score would flag."""

from dataclasses import dataclass

import numpy as np

from pla_flow import Array


@dataclass(frozen=True)
class ThresholdCounts:
    thresholds: Array  # falling, so that the last flags every row
    true_positives: Array
    false_positives: Array
    # At the model's own threshold.
    own_true_positives: int
    own_false_positives: int

    @property
    def positives(self) -> int:
        return int(self.true_positives[-1])

    @property
    def negatives(self) -> int:
        return int(self.false_positives[-1])

    @property
    def flagged(self) -> Array:
        return np.asarray(self.true_positives + self.false_positives)

    @property
    def precision(self) -> Array:
        return np.asarray(self.true_positives / self.flagged)

    @property
    def recall(self) -> Array:
        return self.true_positives / self.positives

    @property
    def false_positive_rate(self) -> Array:
        return self.false_positives / self.negatives

    @property
    def f1(self) -> Array:
        return np.asarray(2 * self.true_positives / (self.flagged + self.positives))
