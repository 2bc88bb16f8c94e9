from typing import TYPE_CHECKING

from pla_flow import Kept
from pla_flow_plugins.drawing.options import FigureReporter

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Confusion(FigureReporter, name="confusion"):
    """Draw the true classes against the predicted ones. With folds, the test rows of all folds are added up."""

    def draw(self, kept: Kept) -> "Figure | str":
        from pla_flow_plugins.drawing.confusion import confusion_figure

        return confusion_figure(kept)
