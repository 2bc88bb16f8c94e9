from typing import TYPE_CHECKING, ClassVar

from pla_flow import Detail, KeptModel
from pla_flow_plugins.reporters.plotting.options import FigureReporter

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Playback(FigureReporter, name="playback"):
    """Draw nine evenly spaced updates, from the first to the last. Under one-vs-rest, three for each class."""

    history: ClassVar[Detail] = "sample"

    def draw(self, kept: KeptModel) -> "Figure":
        from pla_flow_plugins.reporters.playback_figure import playback_figure

        return playback_figure(kept)
