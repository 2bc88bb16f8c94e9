"""The bases of the reporters that draw."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, PositiveInt, field_validator

from pla_flow import Detail, KeptModel, Report, Reporter
from pla_flow.toolkit import listing
from pla_flow_plugins.reporters.fits import fits_of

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


class StepsReporter(Reporter):
    """The options of those that show updates."""

    limits: tuple[tuple[float, float], tuple[float, float]] | None = Field(
        None, description="With one or two features: the ranges of x and y, as in [[0, 8], [-2, 7]]. Default: to fit."
    )
    updates: list[PositiveInt] = Field(
        [], max_length=60, description="The updates to show, from 1. Default: evenly spaced."
    )

    @property
    def history(self) -> Detail:  # type: ignore[override]
        return "all" if max(self.updates, default=0) > 1 else "sample"

    @field_validator("limits")
    @classmethod
    def _rising(cls, limits: Any) -> Any:
        if limits and any(low >= high for low, high in limits):
            raise ValueError("give each range's low end first")
        return limits

    def say_absent(self, run: Report, kept: KeptModel) -> None:
        known = {update.number for fit in fits_of(kept) for update in fit.history}
        if absent := [number for number in self.updates if number not in known]:
            run.say(f"{self.name}: {kept.title} has no update {listing(absent)} to show. It made {kept.fit.updates:,}.")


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
