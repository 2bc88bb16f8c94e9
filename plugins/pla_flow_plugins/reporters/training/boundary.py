from typing import TYPE_CHECKING

from pla_flow import KeptModel
from pla_flow_plugins.reporters.plotting.bases import FigureReporter

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Boundary(FigureReporter, name="boundary"):
    """Draw the final model among the training and test rows, beside the true boundary where that is known."""

    def draw(self, kept: KeptModel) -> "Figure":
        from pla_flow_plugins.reporters.training.boundary_figure import boundary_figure

        return boundary_figure(kept)
