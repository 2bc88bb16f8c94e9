from typing import TYPE_CHECKING

from pla_flow import Kept
from pla_flow_plugins.drawing.options import FigureReporter

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Weights(FigureReporter, name="weights"):
    """Draw a bar for each feature's weight, in the original units where scaling can be undone."""

    def draw(self, kept: Kept) -> "Figure | str":
        from pla_flow_plugins.drawing.weights import weights_figure

        return weights_figure(kept)
