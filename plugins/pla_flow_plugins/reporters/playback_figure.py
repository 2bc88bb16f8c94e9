"""Updates as pictures: one frame, and the grid of them."""

from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pla_flow import KeptModel, Update
from pla_flow.toolkit import counted
from pla_flow_plugins.reporters.boundary_figure import boundary_figure
from pla_flow_plugins.reporters.plotting.canvas import sheet, short
from pla_flow_plugins.reporters.plotting.panel import Line, draw_panel, key_for, lines_for, view_for
from pla_flow_plugins.reporters.plotting.sample import MOST_POINTS, PlotSample
from pla_flow_plugins.reporters.plotting.views import View

MOST_CLASSES = 10
_POINTS_A_PANEL = 800


@dataclass(frozen=True)
class Frame:
    sample: PlotSample
    update: Update
    lines: list[Line]
    view: View

    @classmethod
    def of(cls, sample: PlotSample, update: Update) -> "Frame":
        lines = lines_for(
            sample, update.model, "after the update", update.returned, sample.kept.trainer.returned_name()
        )
        return cls(sample, update, lines, view_for(sample, lines))

    @property
    def problem(self) -> str:
        return "" if self.sample.against_rest is None else f"{short(self.sample.class_names[1], 18)} against the rest"

    @property
    def caption(self) -> str:
        sample, update, train = self.sample, self.update, self.sample.kept.train
        caption = f"update {update.number:,}: {counted(sample.errors(update.model, train), 'error')}"
        if update.returned is not None:
            caption += f", {sample.kept.trainer.returned_name()} {sample.errors(update.returned, train):,}"
        return caption

    def draw(self, axes: Axes) -> None:
        draw_panel(axes, self.sample, self.view, self.lines, self.update.row)
        caption = self.caption
        axes.set_title(f"{self.problem}\n{caption}".strip(), size=10 if len(caption) < 40 else 8)


def frames_of(kept: KeptModel, count: int, most_points: int = MOST_POINTS) -> list[list[Frame]]:
    """Give up to `count` frames of the fit or, under one-vs-rest, of each class's fit."""
    sequences = []
    for index, fit in enumerate(kept.fit.parts[:MOST_CLASSES] or [kept.fit]):
        if updates := fit.history.evenly(count):
            ringed = tuple(update.row for update in updates)
            sample = PlotSample(kept, against_rest=index if kept.fit.parts else None, ringed=ringed, most=most_points)
            sequences.append([Frame.of(sample, update) for update in updates])
    return sequences


def ending_note(kept: KeptModel) -> str:
    """Early stopping, the vote and `rcd` return a model that is not where the updates end."""
    rows = kept.train.part(slice(200))
    for fit in kept.fit.parts or [kept.fit]:
        last = (fit.history[-1].returned or fit.history[-1].model) if len(fit.history) else fit.model
        if not np.array_equal(last.decision_function(rows), fit.model.decision_function(rows)):
            errors = int(np.count_nonzero(kept.classify(kept.train)[0] != kept.train.y))
            return f"The model returned is not the last one shown: it makes {counted(errors, 'training error')}."
    return ""


def note_for(kept: KeptModel, frame: Frame) -> str:
    moving = "" if frame.view.fixed else "The projection follows each update."
    classes = len(kept.fit.parts)
    cut = f"The first {MOST_CLASSES} of {classes} classes are shown." if classes > MOST_CLASSES else ""
    return " ".join(filter(None, (frame.view.note, moving, frame.sample.note, cut, ending_note(kept))))


def key_of(frame: Frame) -> list[tuple[Artist, str]]:
    key = key_for(frame.sample, frame.lines, ringed=True)
    if frame.problem:
        key[1] = (key[1][0], "the class")
    return key


def playback_figure(kept: KeptModel) -> Figure:
    """With no updates to show, it shows the model."""
    if not (sequences := frames_of(kept, 3 if kept.fit.parts else 9, _POINTS_A_PANEL)):
        return boundary_figure(kept)
    across = 2 if len(sequences[0]) == 4 else min(3, max(map(len, sequences)))
    rows = [sequence[start : start + across] for sequence in sequences for start in range(0, len(sequence), across)]
    first, fit = rows[0][0], kept.fit
    ending = "converged" if fit.converged else "did not converge"
    title = f"{short(kept.title, 44)}: {counted(fit.updates, 'update')} in {counted(fit.epochs, 'epoch')}, {ending}"
    width, row_height = (6.5, 8.0, 10.0)[across - 1], (4.2, 3.2, 2.55)[across - 1] + 0.2 * bool(fit.parts)
    size = (width, row_height * len(rows) + 0.55)
    figure, bottom, top = sheet(title, size, note=note_for(kept, first), key=key_of(first))
    inch, shared = 1 / figure.get_figheight(), first.view.fixed
    grid = figure.add_gridspec(
        *(len(rows), across),
        left=1.0 / width,
        right=1 - 0.15 / width,
        bottom=bottom + 0.58 * inch,
        top=top - (0.5 if fit.parts else 0.3) * inch,
        wspace=0.05 if shared else 0.2,
        hspace=(0.16 if shared else 0.3) + 0.1 * bool(fit.parts),
    )
    for row, frames in enumerate(rows):
        for column, frame in enumerate(frames):
            frame.draw(axes := figure.add_subplot(grid[row, column]))
            # Ticks are most of matplotlib's time, and a shared scale needs them only at the edges.
            if shared and column:
                axes.set_yticks([])
            if shared and row + 1 < len(rows) and column < len(rows[row + 1]):
                axes.set_xticks([])
    figure.text(0.5 + 0.4 / width, bottom + 0.1 * inch, short(first.view.labels[0], 70), ha="center", va="bottom")
    figure.text(0.15 / width, (bottom + top) / 2, short(first.view.labels[1], 48), rotation=90, va="center")
    return figure
