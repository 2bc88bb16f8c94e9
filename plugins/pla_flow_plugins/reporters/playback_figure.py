"""Updates as pictures: one frame, and the grid of them."""

from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pla_flow import KeptModel
from pla_flow.toolkit import counted
from pla_flow_plugins.reporters.boundary_figure import boundary_figure
from pla_flow_plugins.reporters.plotting.canvas import sheet, short
from pla_flow_plugins.reporters.plotting.frames import Frame, frames_of, note_for
from pla_flow_plugins.reporters.plotting.panel import draw_panel, key_for
from pla_flow_plugins.reporters.plotting.views import Limits

_POINTS_A_PANEL = 800


def draw_frame(axes: Axes, frame: Frame, size: float) -> None:
    ringed = [frame.sample.position_of(frame.update.row)] if frame.update else []
    draw_panel(axes, frame.sample, frame.view, frame.lines, frame.shaded, ringed, frame.wrong.tolist())
    said, caption = frame.explanation, f"{frame.problem}\n{frame.caption}".strip()
    axes.set_title(caption, size=size + 1.5 if len(frame.caption) < 40 else size, pad=6 + 1.3 * size * len(said))
    small = min(size, size * 54 / max(map(len, said), default=1))
    place: Any = {"xycoords": "axes fraction", "textcoords": "offset points", "ha": "center", "va": "bottom"}
    axes.annotate("\n".join(said), (0.5, 1), (0, 2), size=small, **place)


def key_of(frame: Frame) -> list[tuple[Artist, str]]:
    key = key_for(
        frame.sample, frame.lines, ringed="caused the update", boxed="wrong before it" if frame.before else "wrong"
    )
    if frame.problem:
        key[1] = (key[1][0], "the class")
    return key


def playback_figure(kept: KeptModel, limits: Limits | None, numbers: Sequence[int]) -> Figure:
    """With no updates to show, it shows the model."""
    if not (sequences := frames_of(kept, 3 if kept.fit.parts else 9, _POINTS_A_PANEL, limits, numbers)):
        return boundary_figure(kept)
    across = 2 if len(sequences[0]) == 4 else min(3, max(map(len, sequences)))
    rows = [sequence[start : start + across] for sequence in sequences for start in range(0, len(sequence), across)]
    first, fit = rows[0][0], kept.fit
    ending = "converged" if fit.converged else "did not converge"
    title = f"{short(kept.title, 44)}: {counted(fit.updates, 'update')} in {counted(fit.epochs, 'epoch')}, {ending}"
    texts = max(len(frame.explanation) for frames in rows for frame in frames)
    above = 0.32 + 0.15 * texts + 0.17 * bool(fit.parts)  # inches over each panel
    width, row_height = (7.5, 8.6, 10.8)[across - 1], (4.2, 3.2, 2.4)[across - 1] + above
    size = (width, row_height * len(rows) + 0.55)
    figure, bottom, top = sheet(title, size, note=note_for(kept, first), key=key_of(first))
    inch, shared = 1 / figure.get_figheight(), first.view.fixed
    grid = figure.add_gridspec(
        *(len(rows), across),
        left=1.0 / width,
        right=1 - 0.15 / width,
        bottom=bottom + 0.58 * inch,
        top=top - above * inch,
        wspace=0.05 if shared else 0.2,
        hspace=(above + 0.25 * (not shared)) / (row_height - above),
    )
    for row, frames in enumerate(rows):
        for column, frame in enumerate(frames):
            draw_frame(axes := figure.add_subplot(grid[row, column]), frame, 8)
            # Ticks are most of matplotlib's time, and a shared scale needs them only at the edges.
            if shared and column:
                axes.set_yticks([])
            if shared and row + 1 < len(rows) and column < len(rows[row + 1]):
                axes.set_xticks([])
    figure.text(0.5 + 0.4 / width, bottom + 0.1 * inch, short(first.view.labels[0], 70), ha="center", va="bottom")
    figure.text(0.15 / width, (bottom + top) / 2, short(first.view.labels[1], 48), rotation=90, va="center")
    return figure
