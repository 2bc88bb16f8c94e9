from typing import Any

from pla_flow import KeptModel, Report
from pla_flow.toolkit import counted
from pla_flow_plugins.reporters.fits import ending_of
from pla_flow_plugins.reporters.plotting.bases import FigureReporter, StepsReporter
from pla_flow_plugins.reporters.plotting.canvas import Axes, Figure, GridSpec, KeyEntry, blank_figure, panels_across
from pla_flow_plugins.reporters.plotting.labels import short
from pla_flow_plugins.reporters.plotting.panel import draw_panel, key_for
from pla_flow_plugins.reporters.training.boundary import Boundary
from pla_flow_plugins.reporters.training.frames import PlaybackFrame, frames_of, note_for

_POINTS_A_PANEL = 800
_CHARACTERS_A_PANEL = 48  # a longer sum gets a smaller font, so that it does not touch the next panel
# In inches, by the number of panels across.
_FIGURE_WIDTH = {1: 7.5, 2: 8.6, 3: 10.8}
_PANEL_HEIGHT = {1: 4.2, 2: 3.2, 3: 2.4}


class Playback(StepsReporter, FigureReporter, name="playback"):
    """Draw nine updates, each with its sum and the line before and after. With one-vs-rest, draw three per class."""

    def report(self, run: Report) -> None:
        super().report(run)
        if self.updates:
            for kept in run.kept():
                self.say_absent(run, kept)

    def draw(self, kept: KeptModel) -> Figure:
        count = 3 if kept.fit.parts else 9
        sequences = frames_of(kept, count, most_points=_POINTS_A_PANEL, limits=self.limits, numbers=self.updates)
        return _grid_figure(kept, sequences) if sequences else Boundary().draw(kept)


def draw_frame(axes: Axes, frame: PlaybackFrame, font_size: float) -> None:
    ringed = [] if frame.ringed is None else [frame.ringed]
    wrong = frame.wrong.tolist()
    draw_panel(axes, frame.sample, frame.view, frame.lines, shaded=frame.shaded, ringed=ringed, boxed=wrong)
    said = frame.explanation
    title_size = font_size + 1.5 if len(frame.caption) < 40 else font_size
    axes.set_title(f"{frame.problem}\n{frame.caption}".strip(), size=title_size, pad=6 + 1.3 * font_size * len(said))
    longest = max(map(len, said), default=1)
    size = font_size * min(1, _CHARACTERS_A_PANEL / longest)
    place: Any = {"xycoords": "axes fraction", "textcoords": "offset points", "ha": "center", "va": "bottom"}
    axes.annotate("\n".join(said), (0.5, 1), (0, 2), size=size, **place)


def key_of(frame: PlaybackFrame) -> list[KeyEntry]:
    boxed = "wrong before it" if frame.before else "wrong"
    key = key_for(frame.sample, frame.lines, ringed="caused the update", boxed=boxed)
    if frame.problem:
        key[1] = key[1]._replace(label="the class")
    return key


def _grid_figure(kept: KeptModel, sequences: list[list[PlaybackFrame]]) -> Figure:
    across = panels_across(max(map(len, sequences)))
    rows = [sequence[start : start + across] for sequence in sequences for start in range(0, len(sequence), across)]
    figure, grid = _laid_out(kept, rows, across)
    for row, frames in enumerate(rows):
        panels_below = len(rows[row + 1]) if row + 1 < len(rows) else 0
        for column, frame in enumerate(frames):
            axes = figure.add_subplot(grid[row, column])
            draw_frame(axes, frame, font_size=8)
            # Ticks are slow to draw. Panels that share one scale need them only at the left and the bottom.
            if frame.view.fixed and column > 0:
                axes.set_yticks([])
            if frame.view.fixed and column < panels_below:
                axes.set_xticks([])
    return figure


def _laid_out(kept: KeptModel, rows: list[list[PlaybackFrame]], across: int) -> tuple[Figure, GridSpec]:
    """Return the figure with its title, notes and key, and the empty grid for its panels."""
    frames = [frame for row in rows for frame in row]
    view = frames[0].view
    above = 0.32 + 0.15 * max(len(frame.explanation) for frame in frames)  # inches of text over each panel
    if kept.fit.parts:
        above += 0.17
    below = 0 if view.fixed else 0.25  # inches under each panel for its ticks
    width = _FIGURE_WIDTH[across]
    height = (_PANEL_HEIGHT[across] + above) * len(rows) + 0.55
    totals = f"{counted(kept.fit.updates, 'update')} in {counted(kept.fit.epochs, 'epoch')}"
    title = f"{short(kept.title, 44)}: {totals}, {ending_of(kept.fit)}"
    figure, bottom, top = blank_figure(title, (width, height), notes=[note_for(frames)], key=key_of(frames[0]))
    inch = 1 / figure.get_figheight()
    grid = figure.add_gridspec(
        len(rows),
        across,
        left=1.0 / width,
        right=1 - 0.15 / width,
        bottom=bottom + 0.58 * inch,
        top=top - above * inch,
        wspace=0.05 if view.fixed else 0.24,
        hspace=(above + below) / _PANEL_HEIGHT[across],
    )
    figure.text(0.5 + 0.4 / width, bottom + 0.1 * inch, short(view.labels[0], 70), ha="center", va="bottom")
    figure.text(0.15 / width, (bottom + top) / 2, short(view.labels[1], 48), rotation=90, va="center")
    return figure, grid
