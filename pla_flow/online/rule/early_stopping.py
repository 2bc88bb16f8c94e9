"""Early stopping: scores each epoch's model on training rows that the rule does not see."""

import math
from typing import Any, NamedTuple

import numpy as np

from pla_flow.components.context import Context
from pla_flow.components.model import Model
from pla_flow.data.dataset import Dataset
from pla_flow.data.sampling import held_rows
from pla_flow.errors import DataError
from pla_flow.online.loop.problem import sample_weights
from pla_flow.online.options import EarlyStopping, OnlineOptions


class _ScoredModel(NamedTuple):
    error: float
    epoch: int
    model: Model
    details: dict[str, Any]


class EarlyStopper:
    def __init__(self, options: OnlineOptions, data: Dataset, context: Context) -> None:
        rules = options.early_stopping if isinstance(options.early_stopping, EarlyStopping) else EarlyStopping()
        held = held_rows(data.y, data.info, math.ceil(rules.fraction * len(data)), context.rng)
        if not held.any():
            raise DataError("early_stopping: there are too few training rows to hold any out. Remove it.")
        self.trained_rows = np.flatnonzero(~held)
        self.trained = data.take(self.trained_rows)
        self._held = data.take(np.flatnonzero(held))
        weights = sample_weights(options, data)
        self._weights = None if weights is None else weights[held]
        self._patience = rules.patience
        self._rows = len(data)
        self._best: _ScoredModel | None = None

    def _checkpoint(self, model: Model, details: dict[str, Any], epoch: int) -> _ScoredModel:
        wrong = model.decide(model.score_features(self._held.features)) != self._held.y
        return _ScoredModel(float(np.average(wrong, weights=self._weights)), epoch, model, details)

    def should_stop(self, model: Model, details: dict[str, Any], epoch: int) -> bool:
        checkpoint = self._checkpoint(model, details, epoch)
        if self._best is None or checkpoint.error < self._best.error:
            self._best = checkpoint
        return epoch - self._best.epoch >= self._patience

    def best(self, last: Model, details: dict[str, Any], epoch: int) -> tuple[Model, dict[str, Any]]:
        """Give the best model and its details. The last model wins a tie, because it has trained the longest."""
        best = self._checkpoint(last, details, epoch)
        if self._best is not None and self._best.error < best.error:
            best = self._best
        details = dict(best.details)
        if "alpha" in details:
            details["alpha"] = np.zeros(self._rows)
            details["alpha"][self.trained_rows] = best.details["alpha"]
        about = {"best_epoch": best.epoch, "validation_rows": len(self._held), "validation_error": best.error}
        return best.model, details | about
