"""What `plaflow play` shows."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from pla_flow import KeptModel
from pla_flow_plugins.reporters.page.player import _ticks, playback_of
from pla_flow_plugins.reporters.page.playground_verdict import Offer, Verdicts, outcome_of
from pla_flow_plugins.reporters.page.templates import filled
from pla_flow_plugins.reporters.plotting.sample import PlotSample
from pla_flow_plugins.reporters.plotting.views import Limits
from pla_flow_plugins.reporters.training.frames import PlaybackFrame, frames_of

_SHADING_GRID = 25


class Playground:
    def page(self, setup: dict[str, Any]) -> str:
        return filled("playground.html", setup=setup | {"ticks": list(map(_ticks, setup["limits"]))})

    def training(self, kept: KeptModel, limits: Limits) -> "ShownTraining":
        return ShownTraining(kept, limits)


class ShownTraining:
    """One training on two classes, which the page shows one frame at a time."""

    def __init__(self, kept: KeptModel, limits: Limits) -> None:
        self._kept, self._limits = kept, limits
        self._final = PlaybackFrame.final(PlotSample(kept), limits)
        self._verdicts = Verdicts(self._final)

    def view(self, update: int | None) -> dict[str, Any]:
        """Show the nearest update that was kept. None shows the model that was returned."""
        frame = self._frame(update)
        return {
            "playback": playback_of(self._kept, [frame]),
            "scores": self._scores(frame),
            "update": frame.update.number if frame.update else None,
            "updates": self._kept.fit.updates,
            "curve": self._curve,
            "outcome": outcome_of(self._kept),
            "verdict": self._verdicts.about(frame)._asdict(),
        }

    def offers(self) -> Iterator[Offer]:
        return self._verdicts.offers()

    def _frame(self, update: int | None) -> PlaybackFrame:
        numbers = [kept.number for kept in self._kept.fit.history]
        if update is None or not numbers:
            return self._final
        nearest = min(numbers, key=lambda number: abs(number - update))
        return frames_of(self._kept, 1, limits=self._limits, numbers=[nearest])[0][0]

    @cached_property
    def _curve(self) -> dict[str, list[int]]:
        history, train = self._kept.fit.history, self._kept.train
        return {
            "updates": [update.number for update in history],
            "errors": [self._final.sample.errors(update.model, train) for update in history],
        }

    def _scores(self, frame: PlaybackFrame) -> list[list[float]]:
        """Give the scores on a grid, in rows from the bottom up, as shares of the largest."""
        x, y = np.meshgrid(*(np.linspace(*axis, _SHADING_GRID) for axis in self._limits))
        with np.errstate(all="ignore"):
            scores = np.nan_to_num(frame.view.scores_at(frame.model, np.column_stack([x.ravel(), y.ravel()])))
        shares = scores.reshape(x.shape) / (np.abs(scores).max() or 1)
        return list(np.round(shares, 2).tolist())
