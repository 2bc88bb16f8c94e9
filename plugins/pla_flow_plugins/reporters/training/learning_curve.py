from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import Field

from pla_flow import Detail, KeptModel
from pla_flow_plugins.reporters.plotting.bases import FigureReporter

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class LearningCurve(FigureReporter, name="learning_curve"):
    """Draw the training and test error as training goes on, for the current weights and for the pocket or the mean."""

    history: ClassVar[Detail] = "sample"

    by: Literal["update", "epoch"] = Field("update", description="What runs along the bottom.")

    def draw(self, kept: KeptModel) -> "Figure | str":
        from pla_flow_plugins.reporters.training.learning_curve_figure import curve_figure

        return curve_figure(kept, self.by)
