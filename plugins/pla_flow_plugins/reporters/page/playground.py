"""What `plaflow play` shows."""

from typing import Any

from pla_flow import KeptModel
from pla_flow_plugins.reporters.page.player import playback_of
from pla_flow_plugins.reporters.page.templates import filled
from pla_flow_plugins.reporters.plotting.sample import PlotSample
from pla_flow_plugins.reporters.plotting.views import Limits
from pla_flow_plugins.reporters.training.findings import Finding
from pla_flow_plugins.reporters.training.frames import PlaybackFrame, frames_of

_MOST_FRAMES = 60


class Playground:
    def page(self, setup: dict[str, Any]) -> str:
        return filled("playground.html", setup=setup)

    def view(self, kept: KeptModel, limits: Limits) -> dict[str, Any]:
        """Return the frames and the verdict for the page. The model must have two classes."""
        sequences = frames_of(kept, _MOST_FRAMES, limits=limits)
        frames = sequences[0] if sequences else []
        frames.append(PlaybackFrame.final(PlotSample(kept), limits))
        finding = Finding(kept, kept.train.against_rest(1))
        return {"playback": playback_of(kept, frames), "verdict": f"Verdict: {finding.in_words}"}
