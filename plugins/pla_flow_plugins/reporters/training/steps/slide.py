"""Lays out one slide of `steps`. Each update has a column: the reason, the picture, and the sum below it.

Places are in inches from the lower left corner. The text has fixed sizes, and the pictures get the height that is left.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pla_flow import Update
from pla_flow_plugins.reporters.plotting.canvas import ROUND_STEPS, Axes, Figure, add_key, limit_ticks, line_key
from pla_flow_plugins.reporters.plotting.labels import paragraph, short, told_apart
from pla_flow_plugins.reporters.plotting.palette import INK, NOTE_GREY
from pla_flow_plugins.reporters.plotting.panel import BoundaryLine, draw_panel, key_for
from pla_flow_plugins.reporters.plotting.sample import PlotSample
from pla_flow_plugins.reporters.plotting.views import view_of, widened
from pla_flow_plugins.reporters.training.frames import PlaybackFrame
from pla_flow_plugins.reporters.training.steps.weight_arrows import NEW, OLD, STEP, Panel, draw_arrows
from pla_flow_plugins.reporters.training.steps.worked_updates import WeightSum

UPDATES_A_SLIDE = 3
_WIDTH, _HEIGHT, _DPI = 40 / 3, 7.5, 144  # 1920 by 1080 pixels
_MARGIN, _GAP, _KEY_HEIGHT = 0.2, 0.2, 0.4
_LEFT = 1.45  # the names of a sum's rows, and the y axis, are to the left of the first column
_COLUMN = (_WIDTH - _LEFT - _MARGIN - 2 * _GAP) / UPDATES_A_SLIDE
_TITLE, _LARGE, _TEXT, _SMALL = 22, 18, 16, 14  # points
_MOST_LARGE_MARKERS = 120  # with more rows, larger markers would hide each other
_STEP_TEXT = "#007554"  # darker than the arrow's green, which is too pale for text


class UpdateColumn(NamedTuple):
    frame: PlaybackFrame
    heading: str
    reason: str
    sums: list[WeightSum]


class Slide(NamedTuple):
    title: str
    progress: str  # which updates these are
    rule: str
    step_name: str  # what the rule adds, such as eta·y·x
    columns: list[UpdateColumn]
    notes: list[str]


def frame_for_slide(sample: PlotSample, update: Update) -> PlaybackFrame:
    """The frame has only the new and the old line, because a projection can show no more than two exactly."""
    assert update.before
    lines = [BoundaryLine(update.model, "new line", NEW, "-", 2), BoundaryLine(update.before, "old line", OLD, "--", 2)]
    view = view_of(sample, [update.model, update.before], ringed=[sample.position_of(update.row)])
    return PlaybackFrame(sample, update, update.before, lines, view)


def fits_in_column(sums: Sequence[Sequence[WeightSum]]) -> bool:
    """`sums` has the sums of each weight."""
    return sum(map(_cell_width, sums)) <= _COLUMN


def draw_slide(slide: Slide) -> Figure:
    from matplotlib.figure import Figure

    figure = Figure((_WIDTH, _HEIGHT), dpi=_DPI)
    lefts = [_LEFT + at * (_COLUMN + _GAP) for at in range(len(slide.columns))]
    top = _draw_words(figure, slide, lefts)

    # Each note takes height from the pictures, and what they show at their new height may need another note.
    under_pictures = 0.6 if slide.columns[0].frame.view.fixed else 0.08  # room for the x axis
    notes = slide.notes
    while True:
        note_lines = _wrapped(paragraph(notes), _SMALL, _WIDTH - 2 * _MARGIN)
        top_of_notes = 0.08 + len(note_lines) * _line_height(_SMALL)
        top_of_sums = top_of_notes + _KEY_HEIGHT + len(WeightSum._fields) * _line_height(_TEXT)
        bottom = top_of_sums + under_pictures
        panels = _panels(slide, top - bottom)
        if not (more := [note for note in dict.fromkeys(_notes_on(panels)) if note not in notes]):
            break
        notes = [*notes, *more]

    boxes = [(left / _WIDTH, bottom / _HEIGHT, _COLUMN / _WIDTH, (top - bottom) / _HEIGHT) for left in lefts]
    all_axes = [figure.add_axes(box) for box in boxes]
    for axes, panel in zip(all_axes, panels, strict=True):
        _draw_picture(axes, panel, is_first=axes is all_axes[0])
    draw_arrows(panels, all_axes)
    _draw_sums(figure, slide, lefts, top_of_sums)
    _draw_key(figure, slide, top_of_notes)
    _write(figure, note_lines, _MARGIN, top_of_notes, _SMALL, color=NOTE_GREY)
    return figure


def _draw_words(figure: Figure, slide: Slide, lefts: list[float]) -> float:
    """Write all that is above the pictures, and give the height at which it ends."""
    page = _WIDTH - 2 * _MARGIN
    progress = f": {slide.progress}"
    title = _cut(slide.title, _TITLE, page - _width_of(progress, _TITLE)) + progress
    top = _write(figure, [title], _MARGIN, _HEIGHT - 0.1, _TITLE)
    top = _write(figure, _wrapped(slide.rule, _TEXT, page), _MARGIN, top, _TEXT, color=NOTE_GREY) - 0.08
    ends = []
    for left, column in zip(lefts, slide.columns, strict=True):
        heading = _wrapped(column.heading, _LARGE, _COLUMN, weight="bold")
        below = _write(figure, heading, left, top, _LARGE, weight="bold")
        ends.append(_write(figure, _wrapped(column.reason, _TEXT, _COLUMN), left, below, _TEXT))
    return min(ends) - 0.06


def _panels(slide: Slide, height: float) -> list[Panel]:
    frames = [column.frame for column in slide.columns]
    size = np.array([_COLUMN, height])
    if not frames[0].view.fixed:
        return [Panel.of(frame, widened(frame.view, []), size) for frame in frames]
    models = [model for frame in frames for model in (frame.before, frame.model) if model]
    return [Panel.of(frame, widened(frames[0].view, models), size) for frame in frames]


def _notes_on(panels: list[Panel]) -> Iterator[str]:
    triangles = np.array([panel.triangle() for panel in panels])
    steps = np.linalg.norm(triangles[:, 2] - triangles[:, 1], axis=1)
    if ((steps > 0) & (steps < 0.03 * np.abs(triangles).max())).any():
        yield "Some steps are too small to see."
    for panel in panels:
        if panel.is_stretched:
            yield "The axes differ in scale, so the arrows are stretched to stay at right angles to their lines."
        for line in panel.frame.lines:
            if not panel.slope(line.model).any():
                yield "Weights of 0 have no line and no arrow."
            elif not panel.shows_line(line.model):
                yield "Some lines lie outside the pictures."
        if panel.view.outliers:
            yield "Rows that are far from the others are left out."


def _draw_picture(axes: Axes, panel: Panel, *, is_first: bool) -> None:
    frame, view = panel.frame, panel.view
    draw_panel(axes, frame.sample, view, frame.lines, shaded=frame.model)
    if len(view.xy) <= _MOST_LARGE_MARKERS:
        for marks in axes.lines:
            marks.set_markersize(1.3 * marks.get_markersize())
    _draw_ringed_row(axes, frame)

    if not view.fixed:  # the numbers along a projection would mean nothing in the sums
        axes.set(xticks=[], yticks=[])
        return
    axes.tick_params(labelsize=_SMALL, pad=2)
    axes.set_xlabel(_cut(f"x1: {short(view.labels[0], 60)}", _SMALL, _COLUMN), size=_SMALL, labelpad=1)
    _few_ticks(axes, "x")
    if is_first and not view.lanes:
        axes.set_ylabel(_cut(f"x2: {short(view.labels[1], 60)}", _SMALL, panel.size[1]), size=_SMALL)
        _few_ticks(axes, "y")
    else:
        axes.set_yticks([])


def _draw_ringed_row(axes: Axes, frame: PlaybackFrame) -> None:
    """Draw the row again on a white disc, so that its class can be seen among many others."""
    assert frame.ringed is not None
    sample, (x, y) = frame.sample, frame.view.xy[frame.ringed]
    index = int(sample.points.y[frame.ringed])
    axes.plot(x, y, "o", markersize=19, color=INK, markerfacecolor=("white", 0.85), markeredgewidth=2.4, zorder=4)
    axes.plot(x, y, sample.marker_of(index), markersize=11, color=sample.colour_of(index), markeredgewidth=0, zorder=4)


def _few_ticks(axes: Axes, which: str) -> None:
    """Keep the ticks away from the ends of the axis, where their labels would reach the next picture."""
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = axis.get_view_interval()
    inset = 0.06 * (high - low)
    has_long_labels = max(abs(low), abs(high)) >= 1000 or high - low < 0.1
    limit_ticks(axis, 4 if has_long_labels else 7, steps=ROUND_STEPS)
    axis.set_ticks([tick for tick in axis.get_majorticklocs() if low + inset < tick < high - inset])
    axis.set_major_formatter(lambda tick, _: f"{0 if abs(tick) < 1e-6 * inset else tick:.7g}".replace("-", "−"))


def _draw_sums(figure: Figure, slide: Slide, lefts: list[float], top: float) -> None:
    from matplotlib.lines import Line2D

    names = ["", "row x", "old w", f"+ {slide.step_name}", "= new w"]
    colours = [NOTE_GREY, INK, NOTE_GREY, _STEP_TEXT, NEW]
    widths = np.array([_cell_width(sums) for sums in zip(*(column.sums for column in slide.columns), strict=True)])
    widths += min(0.45, (_COLUMN - widths.sum()) / len(widths))
    for row, (name, colour) in enumerate(zip(names, colours, strict=True)):
        y = top - row * _line_height(_TEXT)
        _write(figure, [name], _LEFT - 0.1, y, _TEXT, color=colour, ha="right")
        for left, column in zip(lefts, slide.columns, strict=True):
            for right, weight_sum in zip(left + widths.cumsum(), column.sums, strict=True):
                _write(figure, [weight_sum[row]], right - 0.05, y, _TEXT, color=colour, ha="right")
    y = top - (len(names) - 1) * _line_height(_TEXT)
    for left in lefts:
        ends = [left, left + widths.sum()]
        figure.add_artist(Line2D(ends, [y, y], color=INK, linewidth=1, transform=figure.dpi_scale_trans))


def _cell_width(sums: Sequence[WeightSum]) -> float:
    return 0.12 + max(_width_of(cell, _TEXT) for weight_sum in sums for cell in weight_sum)


def _draw_key(figure: Figure, slide: Slide, bottom: float) -> None:
    frame = slide.columns[0].frame
    key = [line_key(label, **look | {"markersize": 10}) for label, look in key_for(frame.sample, frame.lines[::-1])]
    for label, colour in (("old w", OLD), (slide.step_name, STEP), ("new w", NEW)):
        key.append(line_key(label, color=colour, linewidth=4, marker=">", markersize=9))
    labels = [_cut(label, _SMALL, 1.9) for label in told_apart([entry.label for entry in key], 16)]
    place: Any = {"loc": "lower center", "bbox_to_anchor": (0.5, bottom / _HEIGHT), "borderaxespad": 0}
    spacing: Any = {"columnspacing": 1.1, "handletextpad": 0.5, "handlelength": 1.4}
    add_key(figure, key, labels, ncols=len(key), fontsize=_SMALL, **place, **spacing)
    for handle in figure.legends[0].get_lines()[-3:]:
        handle.set_markevery([2])  # a handle has three points, and the head of the arrow is at the last


def _write(figure: Figure, lines: Sequence[str], x: float, top: float, size: float, **look: Any) -> float:
    """Write lines of text downwards from `top`, and give the height at which they end."""
    for line in lines:
        top -= _line_height(size)
        figure.text(x / _WIDTH, (top + 0.25 * _line_height(size)) / _HEIGHT, line, size=size, **look)
    return top


def _line_height(size: float) -> float:
    return 1.25 * size / 72


def _width_of(text: str, size: float, **font: Any) -> float:
    """Measure the text, because a count of its characters is far off for a script such as Chinese."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    points = text_to_path.get_text_width_height_descent(text, FontProperties(size=size, **font), ismath=False)[0]
    return float(1.02 * points / 72)  # on a grid of pixels, letters can be a little wider


def _cut(text: str, size: float, room: float) -> str:
    most = len(text)
    while _width_of(short(text, most), size) > room and most > 3:
        most -= 1
    return short(text, most)


def _wrapped(text: str, size: float, room: float, **font: Any) -> list[str]:
    """Break the text into lines, but never beside an equals sign, or between "add" and its number."""
    lines: list[str] = []
    for word in re.split(r"(?<!=)(?<!: add) (?!=)", text.strip()):
        if lines and _width_of(f"{lines[-1]} {word}", size, **font) <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(_cut(word, size, room))
    return lines
