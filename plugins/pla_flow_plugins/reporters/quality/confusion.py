from typing import TYPE_CHECKING

from pla_flow import KeptModel
from pla_flow_plugins.reporters.plotting.bases import FigureReporter

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Confusion(FigureReporter, name="confusion"):
    """Draw the true classes against the predicted ones. With folds, the test rows of all folds are added up."""

    def draw(self, kept: KeptModel) -> "Figure | str":
        from pla_flow_plugins.reporters.quality.confusion_figure import confusion_figure

        return confusion_figure(kept)
