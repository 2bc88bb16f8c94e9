from typing import TYPE_CHECKING

from pla_flow import KeptModel
from pla_flow_plugins.reporters.plotting.bases import FigureReporter

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Weights(FigureReporter, name="weights"):
    """Draw a bar for how much each feature moves the score, with its weight in the original units if it has them."""

    def draw(self, kept: KeptModel) -> "Figure | str":
        from pla_flow_plugins.reporters.quality.weights_figure import weights_figure

        return weights_figure(kept)
