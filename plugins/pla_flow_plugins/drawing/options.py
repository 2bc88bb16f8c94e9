"""The base of the reporters that draw."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from pla_flow import Kept, Report, Reporter

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class FigureReporter(Reporter):
    """Draws one figure for each trainer and sweep point, as `NAME-ID.png`."""

    format: Literal["png", "svg", "pdf"] = Field("png", description="The file type.")

    def draw(self, kept: Kept) -> "Figure | str":
        """Give the figure, or the reason why there is none."""
        raise NotImplementedError

    def report(self, run: Report) -> None:
        from pla_flow_plugins.drawing.canvas import save, styled, words_of

        for kept in run.kept():
            with styled(words_of(kept), run.say):
                if isinstance(figure := self.draw(kept), str):
                    run.say(f"{self.name}: no figure for {kept.title}, as {figure}.")
                else:
                    save(figure, run.file(f"{self.name}-{kept.id}.{self.format}"), self.format)
