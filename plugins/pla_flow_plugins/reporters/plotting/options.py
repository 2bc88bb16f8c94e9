"""The bases of the reporters that draw."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from pla_flow import KeptModel, Report, Reporter

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class DrawingReporter(Reporter):
    format: Literal["png", "svg", "pdf"] = Field("png", description="The figures' file type.")

    @contextmanager
    def drawing(self, run: Report, words: Iterable[str], stem: str) -> Iterator[Callable[["Figure"], None]]:
        """Draw inside this, in the shared style. It gives the function that saves the figure."""
        from pla_flow_plugins.reporters.plotting.canvas import save, styled

        with styled(words, run.say):
            yield lambda figure: save(figure, run.file(f"{stem}.{self.format}"), self.format)


class FigureReporter(DrawingReporter):
    """Draws one figure for each trainer and sweep point, as `NAME-ID.png`."""

    def draw(self, kept: KeptModel) -> "Figure | str":
        """Give the figure, or the reason why there is none."""
        raise NotImplementedError

    def report(self, run: Report) -> None:
        for kept in run.kept():
            with self.drawing(run, words_of(kept), f"{self.name}-{kept.id}") as save:
                if isinstance(figure := self.draw(kept), str):
                    run.say(f"{self.name}: no figure for {kept.title}, as {figure}.")
                else:
                    save(figure)


def words_of(kept: KeptModel) -> list[str]:
    """The user's words that a figure may show."""
    return [kept.title, *kept.train.class_names, *kept.raw_train.names[:5000], *kept.train.feature_names[:5000]]
