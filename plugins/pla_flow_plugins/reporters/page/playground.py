"""What `plaflow play` shows."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from pla_flow import Dataset, FittedTransform, KeptModel, Trainer
from pla_flow_plugins.reporters.page.player import playback_of, ticks_of
from pla_flow_plugins.reporters.page.playground_verdict import VerdictWriter, outcome_of
from pla_flow_plugins.reporters.page.templates import filled
from pla_flow_plugins.reporters.plotting.sample import PlotSample
from pla_flow_plugins.reporters.plotting.views import Limits
from pla_flow_plugins.reporters.training.frames import PlaybackFrame, frames_of, recorded_updates


class Playground:
    def page(self, setup: dict[str, Any]) -> str:
        return filled("playground.html", setup=setup | {"ticks": list(map(ticks_of, setup["limits"]))})

    def training(self, kept: KeptModel, limits: Limits) -> "ShownTraining":
        return ShownTraining(kept, limits)

    def refusal(self, trainer: Trainer, data: Dataset, transforms: Sequence[FittedTransform]) -> dict[str, Any] | None:
        """Give a plainer error and a verdict, if `max_margin` refused the points because no line separates them."""
        if trainer.name != "max_margin":
            return None
        verdict = VerdictWriter(trainer, data, transforms).why_impossible(is_linear=True)
        return {"error": "So max_margin has no model to show.", "verdict": verdict._asdict()} if verdict else None


class ShownTraining:
    """One training on two classes, which the page shows one frame at a time."""

    def __init__(self, kept: KeptModel, limits: Limits) -> None:
        self._kept, self._limits = kept, limits
        self._final = PlaybackFrame.final(PlotSample(kept), limits)
        self._verdicts = VerdictWriter(kept.trainer, kept.train.against_rest(1), kept.preparation.transforms)
        self._updates = dict(sorted(recorded_updates(kept.fit).items()))

    def view(self, update: int | None) -> dict[str, Any]:
        """Show the nearest update that was kept. None shows the model that was returned."""
        frame = self._frame(update)
        return {
            "playback": playback_of(self._kept, [frame]),
            "update": frame.update.number if frame.update else None,
            "updates": self._kept.fit.updates,
            "curve": self._curve,
            "outcome": outcome_of(self._kept),
            "verdict": self._verdicts.about(self._kept, frame)._asdict(),
        }

    def _frame(self, update: int | None) -> PlaybackFrame:
        if update is None or not self._updates:
            return self._final
        nearest = min(self._updates, key=lambda number: abs(number - update))
        return frames_of(self._kept, 1, limits=self._limits, numbers=[nearest])[0][0]

    @cached_property
    def _curve(self) -> dict[str, list[int]]:
        sample, train = self._final.sample, self._kept.train
        return {
            "updates": list(self._updates),
            "errors": [sample.errors(update.model, train) for update in self._updates.values()],
        }
