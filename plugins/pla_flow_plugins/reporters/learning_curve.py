from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import Field

from pla_flow import Detail, Kept
from pla_flow_plugins.drawing.options import FigureReporter

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class LearningCurve(FigureReporter, name="learning_curve"):
    """Draw the training and test error as training goes on, with the pocket's staircase beside the walk."""

    history: ClassVar[Detail] = "sample"

    by: Literal["update", "epoch"] = Field("update", description="What runs along the bottom.")

    def draw(self, kept: Kept) -> "Figure | str":
        from pla_flow_plugins.drawing.curves import curve_figure

        return curve_figure(kept, self.by)
