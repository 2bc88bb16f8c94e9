from typing import TYPE_CHECKING

from pla_flow import KeptModel
from pla_flow_plugins.reporters.plotting.options import FigureReporter

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Effects(FigureReporter, name="effects"):
    """Draw what each of your own columns adds to the score: a curve for a number, and bars for categories or words."""

    def draw(self, kept: KeptModel) -> "Figure | str":
        from pla_flow_plugins.reporters.effects_figure import effects_figure

        return effects_figure(kept)
