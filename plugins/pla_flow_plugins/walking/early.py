"""Early stopping: judges each epoch's model on training rows that the walk does not see."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from pla_flow import Context, DataError, Dataset, History, Model, hold_out
from pla_flow_plugins.walking.course import row_gains
from pla_flow_plugins.walking.options import EarlyStopping, Walker


class Referee:
    def __init__(self, trainer: Walker, data: Dataset, context: Context) -> None:
        rules = trainer.early_stopping if isinstance(trainer.early_stopping, EarlyStopping) else EarlyStopping()
        held = hold_out(data.y, math.ceil(rules.fraction * len(data)), context.rng)
        if not held.any():
            raise DataError("early_stopping: there are too few training rows to hold any out. Remove it.")
        self._walked_rows = np.flatnonzero(~held)
        self.walked, self._held = data.take(self._walked_rows), data.take(np.flatnonzero(held))
        gains = row_gains(trainer, data)
        self._gains = None if gains is None else gains[held]
        self._patience, self._rows = rules.patience, len(data)
        self._best: tuple[float, int, Model, dict[str, Any]] | None = None

    def _error_of(self, model: Model) -> float:
        return float(np.average(self._held.map(model.predict) != self._held.y, weights=self._gains))

    def is_tired_of(self, model: Model, details: dict[str, Any], epoch: int) -> bool:
        error = self._error_of(model)
        if self._best is None or error < self._best[0]:
            self._best = error, epoch, model, details
        return epoch - self._best[1] >= self._patience

    def verdict(self, last: Model, details: dict[str, Any], epoch: int) -> tuple[Model, dict[str, Any]]:
        """Give the best model and its details. The last one wins a tie, having learned the most."""
        error, model = self._error_of(last), last
        if self._best is not None and self._best[0] < error:
            error, epoch, model, details = self._best
        if "alpha" in details:
            alpha = np.zeros(self._rows)
            alpha[self._walked_rows] = details["alpha"]
            details = details | {"alpha": alpha}
        return model, details | {"best_epoch": epoch, "validation_rows": len(self._held), "validation_error": error}

    def renumbered(self, history: History) -> History:
        """Give the history with its rows counted among all the training rows."""
        return history.mapped(lambda update: replace(update, row=int(self._walked_rows[update.row])))
