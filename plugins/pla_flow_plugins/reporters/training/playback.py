from typing import TYPE_CHECKING

from pla_flow import KeptModel, Report
from pla_flow_plugins.reporters.plotting.bases import FigureReporter, StepsReporter

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Playback(StepsReporter, FigureReporter, name="playback"):
    """Draw nine updates, each with the line before and after, and its sum. Under one-vs-rest, three a class."""

    def report(self, run: Report) -> None:
        super().report(run)
        if self.updates:
            for kept in run.kept():
                self.say_absent(run, kept)

    def draw(self, kept: KeptModel) -> "Figure":
        from pla_flow_plugins.reporters.training.playback_figure import playback_figure

        return playback_figure(kept, self.limits, self.updates)
