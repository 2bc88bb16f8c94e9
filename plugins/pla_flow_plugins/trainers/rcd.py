from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from pla_flow import Array, Context, Dataset, Fit, LinearModel, Model, dense
from pla_flow.toolkit import ErrorCounter
from pla_flow_plugins.trainers.pocket import Pocket


class Rcd(Pocket, name="rcd"):
    """Random coordinate descent (Li and Lin): start from the pocket, and search along lines for fewer training errors.

    The limits, with `max_updates: 10000` if none is set, apply to the pocket that it starts from.
    """

    searches: int = Field(10_000, ge=0, description="How many random directions to search along.")
    early_stopping: Literal[False] = Field(False, description="Not available: it minimises the training errors.")
    returns: Literal["pocket"] = Field("pocket", description="It always starts from the pocket.")
    kernel: None = Field(None, description="Not available: it searches among hyperplanes.")

    def fit(self, data: Dataset, context: Context) -> Fit[Model]:
        start = super().fit(data, context)
        if start.converged:
            return start
        assert isinstance(start.model, LinearModel)
        descent = _Descent(ErrorCounter(self, data), start.model, context.rng)
        made = 0
        while made < self.searches and descent.errors:
            descent.search()
            made += 1
            context.progress(made / self.searches)
        converged = self.makes_no_mistake(descent.model, data)
        stop = "converged" if converged else start.stop
        if made == self.searches:
            stop = "searches"
        return replace(start, model=descent.model, stop=stop, converged=converged, details={"searches": made})

    def way_forward(self, go_on: str, *, has_verdict: bool) -> str:
        return "That is usual when no line separates the rows. More `searches` may find one with fewer errors."


class _Descent:
    def __init__(self, counter: ErrorCounter, model: LinearModel, rng: "np.random.Generator") -> None:
        self.counter, self.model, self.rng = counter, model, rng
        data = counter.data
        self.positive = data.y > 0
        self.scores = self.counter.scores_of(model.weights, model.bias)
        self.errors = self.counter.errors_in(self.scores)
        # Directions are drawn as if the features were standardised, so that their units do not matter.
        sample = dense(data.part(slice(None, None, 1 + len(data) // max(50, min(2000, 4_000_000 // data.width)))))
        mean = sample.mean(axis=0)
        spread = sample.std(axis=0)
        self._centre = mean * bool(counter.x0)
        self._spread = np.where(spread > 1e-12 * np.abs(mean), spread, np.inf)

    def _direction(self) -> tuple[Array, float]:
        """Most directions change only a few weights, because changing all of them at once makes too many rows wrong."""
        size = len(self._spread) + 1
        direction = np.zeros(size)
        chosen = self.rng.integers(0, size, min(2 * size, 1 << int(self.rng.integers(0, 5))))
        direction[chosen] = self.rng.random(len(chosen)) - 0.5
        weights = direction[:-1] / self._spread
        return weights, (direction[-1] - (weights * self._centre).sum()) * bool(self.counter.x0)

    def search(self) -> None:
        """Move along one direction to the fewest errors. Also accept equal errors, so as to cross flat regions."""
        weights, bias = self._direction()
        slopes = self.counter.scores_of(weights, bias)
        if not len(moving := np.flatnonzero(slopes)):
            return
        with np.errstate(all="ignore"):
            crossings = -self.scores[moving] / slopes[moving]
            order = np.argsort(crossings)
            crossings, moving = crossings[order], moving[order]
            # When the step passes a row's crossing, the row becomes right if its slope has the sign of its label.
            changes = np.where((slopes[moving] > 0) == self.positive[moving], -1, 1) * self.counter.costs[moving]
            totals = np.concatenate([[0], np.cumsum(changes)])
            reach = 1 + crossings[-1] - crossings[0]
            edges = np.concatenate([[crossings[0] - reach], crossings, [crossings[-1] + reach]])
            totals[edges[1:] <= edges[:-1]] = np.inf
            best = np.flatnonzero(totals == totals.min())
            gap = best[self.rng.integers(len(best))]
            step = edges[gap] + (edges[gap + 1] - edges[gap]) * (0.05 + 0.9 * self.rng.random())
            moved = LinearModel(self.model.weights + step * weights, self.model.bias + step * bias, self.model.tie)
        scores = self.counter.scores_of(moved.weights, moved.bias)
        if np.isfinite(scores).all() and (errors := self.counter.errors_in(scores)) <= self.errors:
            self.model, self.scores, self.errors = moved, scores, errors
