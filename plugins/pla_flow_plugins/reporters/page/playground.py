"""What `plaflow play` shows."""

from typing import Any

from pla_flow import KeptModel
from pla_flow_plugins.reporters.page.player import playback_of
from pla_flow_plugins.reporters.page.templates import filled
from pla_flow_plugins.reporters.plotting.frames import Frame, frames_of
from pla_flow_plugins.reporters.plotting.sample import PlotSample
from pla_flow_plugins.reporters.plotting.views import Limits
from pla_flow_plugins.reporters.separability import verdict_in_words

_MOST_FRAMES = 60


class Playground:
    def page(self, setup: dict[str, Any]) -> str:
        return filled("playground.html", setup=setup)

    def view(self, kept: KeptModel, limits: Limits) -> dict[str, Any]:
        steps = frames_of(kept, _MOST_FRAMES, limits=limits)
        frames = [*(steps[0] if steps else []), Frame.final(PlotSample(kept), limits)]
        return {"playback": playback_of(kept, frames), "verdict": verdict_in_words(kept)}
