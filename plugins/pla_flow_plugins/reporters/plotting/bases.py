"""The base classes of the reporters that draw."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

from pydantic import Field, PositiveInt, field_validator

from pla_flow import Detail, KeptModel, Report, Reporter
from pla_flow.toolkit import listing
from pla_flow_plugins.reporters.fits import fits_of
from pla_flow_plugins.reporters.plotting.canvas import Figure, save, styled
from pla_flow_plugins.reporters.plotting.views import Limits


class DrawingReporter(Reporter):
    format: Literal["png", "svg", "pdf"] = Field("png", description="The figures' file type.")

    @contextmanager
    def drawing(self, run: Report, words: Iterable[str], stem: str) -> Iterator[Callable[[Figure], None]]:
        """Set the shared style, and yield the function that saves the figure."""
        with styled(words, run.say):
            yield lambda figure: save(figure, run.file(f"{stem}.{self.format}"), self.format)


class UpdatesReporter(Reporter):
    """The options of the reporters that show single updates."""

    limits: Limits | None = Field(
        None, description="The ranges of x and y, as in [[0, 8], [-2, 7]]. Only for one or two features."
    )
    updates: list[PositiveInt] = Field(
        [], max_length=60, description="Which updates to show. The first is 1. Default: evenly spaced."
    )

    @property
    def history(self) -> Detail:  # type: ignore[override]
        return "all" if max(self.updates, default=0) > 1 else "sample"

    @field_validator("limits")
    @classmethod
    def _rising(cls, limits: Any) -> Any:
        if limits and any(low >= high for low, high in limits):
            raise ValueError("write the smaller number of each range first")
        return limits

    def say_absent(self, run: Report, kept: KeptModel) -> None:
        known = {update.number for fit in fits_of(kept) for update in fit.history}
        if absent := [number for number in self.updates if number not in known]:
            run.say(f"{self.name}: {kept.title} has no update {listing(absent)} to show. It made {kept.fit.updates:,}.")


class FigureReporter(DrawingReporter):
    """Draws one figure for each trainer and sweep point, as `NAME-ID.png`."""

    def draw(self, kept: KeptModel) -> Figure | str:
        """Return the figure, or the reason why there is none."""
        raise NotImplementedError

    def report(self, run: Report) -> None:
        for kept in run.kept():
            with self.drawing(run, user_words(kept), f"{self.name}-{kept.id}") as save:
                if isinstance(figure := self.draw(kept), str):
                    run.say(f"{self.name}: no figure for {kept.title}, because {figure}.")
                else:
                    save(figure)


def user_words(kept: KeptModel) -> list[str]:
    """The user's words that a figure may show."""
    return [kept.title, *kept.train.class_names, *kept.raw_train.names[:5000], *kept.train.feature_names[:5000]]
