import math
import textwrap
from typing import Any, ClassVar

import numpy as np

from pla_flow import KeptModel, Report
from pla_flow_plugins.reporters.fits import ending_of, work_of
from pla_flow_plugins.reporters.plotting.bases import FigureReporter, UpdatesReporter
from pla_flow_plugins.reporters.plotting.canvas import Axes, Figure, add_key, panels_across
from pla_flow_plugins.reporters.plotting.labels import (
    paragraph,
    short,
    signed_number,
    told_apart,
    vector_text,
)
from pla_flow_plugins.reporters.plotting.palette import NOTE_GREY
from pla_flow_plugins.reporters.plotting.views import one_hyperplane
from pla_flow_plugins.reporters.training.boundary import Boundary
from pla_flow_plugins.reporters.training.frame_drawing import LETTER_WIDTH, LINE_HEIGHT, draw_frame, key_of
from pla_flow_plugins.reporters.training.frames import PlaybackFrame, frames_of, note_for

_POINTS_A_PANEL = 800
_MOST_WEIGHTS_IN_NOTE = 4
_TYPE_SIZE = 13  # of all text, in points
_SIZE_SETTINGS: Any = ["font.size", "legend.fontsize", "axes.labelsize", "xtick.labelsize", "ytick.labelsize"]
_DOTS_AN_INCH = 120
# The other lengths are in inches.
_SLIDE_WIDTH, _SLIDE_HEIGHT = 40 / 3, 7.5
_KEY_WIDTH = 2.4
_LEAST_PANEL_HEIGHT = 1.15  # the figure grows taller than a slide if its panels would be lower than this
_LABEL_ROOM = 0.3
_TICKS_HEIGHT = 0.3
_GAP = 0.14
_KEY_LAYOUT = {"labelspacing": 0.75, "handlelength": 1.5, "handletextpad": 0.5, "borderpad": 0, "borderaxespad": 0}


class Playback(UpdatesReporter, FigureReporter, name="playback"):
    """Draw nine moments of training on one slide, ending with the model returned. With one-vs-rest, three per class."""

    for_teaching = True
    takes_sequences: ClassVar[bool] = False

    def report(self, run: Report) -> None:
        super().report(run)
        if self.updates:
            for kept in run.kept():
                self.say_absent(run, kept)

    def draw(self, kept: KeptModel) -> Figure:
        count = 3 if kept.fit.parts else 9
        sequences = frames_of(kept, count, most_points=_POINTS_A_PANEL, limits=self.limits, numbers=self.updates)
        return _PanelGrid(kept, sequences).draw() if sequences else Boundary().draw(kept)


class _PanelGrid:
    """The panels in rows, with the key at the right. One-vs-rest has one more column, for all classes together."""

    def __init__(self, kept: KeptModel, sequences: list[list[PlaybackFrame]]) -> None:
        self.kept = kept
        self.frames = [frame for sequence in sequences for frame in sequence]
        self.together = sequences.pop()[0] if self.frames[-1].fit.parts else None
        self.across = across = panels_across(max(map(len, sequences)))
        self.rows = [frames[at : at + across] for frames in sequences for at in range(0, len(frames), across)]
        self.view = self.frames[0].view
        self.ticks_width = max(map(_ticks_width, self.frames))
        self.left = _LABEL_ROOM + 0.1 + self.ticks_width
        self.gap = _GAP if self.view.fixed else _GAP + self.ticks_width
        self.aside = 0.0  # more room before that column, for its own ticks or label
        if self.together:
            self.aside = self.ticks_width if self.view.fixed else _LABEL_ROOM
        columns = across + bool(self.together)
        self.width = (_SLIDE_WIDTH - _KEY_WIDTH - self.left - self.aside + self.gap) / columns - self.gap

    def draw(self) -> Figure:
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        key = key_of(self.frames)
        labels = [textwrap.fill(label, 17) for label in told_apart([entry.label for entry in key])]
        key_height = 0.8 + sum(0.11 + LINE_HEIGHT * (1 + label.count("\n")) for label in labels)
        note = paragraph([note_for(self.frames), self._weights_note()])
        beside, under = textwrap.wrap(note, 20), list[str]()
        if key_height + 0.3 + LINE_HEIGHT * len(beside) > _SLIDE_HEIGHT:  # the note does not fit below the key
            beside, under = [], textwrap.wrap(note, 132)
        above = [self._room_above(row) for row in self.rows]
        below = 0 if self.view.fixed else _TICKS_HEIGHT
        bottom = 0.1 + LINE_HEIGHT * len(under) + _LABEL_ROOM + _TICKS_HEIGHT
        margins = 0.45 + sum(above) + below * (len(self.rows) - 1) + bottom
        height = max(_SLIDE_HEIGHT, key_height + bottom, margins + len(self.rows) * _LEAST_PANEL_HEIGHT)
        panel_height = (height - margins) / len(self.rows)
        tops = height - 0.45 - np.cumsum(above) - (panel_height + below) * np.arange(len(self.rows))

        with rc_context(dict.fromkeys(_SIZE_SETTINGS, _TYPE_SIZE)):
            figure = Figure((_SLIDE_WIDTH, height), dpi=_DOTS_AN_INCH)
            self._draw_panels(figure, tops.tolist(), panel_height)
            inches: Any = {"transform": figure.dpi_scale_trans}
            middle = self.left + (self.across * (self.width + self.gap) - self.gap) / 2
            figure.text(0.15, height - 0.12, self._title(), va="top", weight="bold", **inches)
            figure.text(0.15, 0.1, "\n".join(under), va="bottom", color=NOTE_GREY, **inches)
            key_left = _SLIDE_WIDTH - _KEY_WIDTH + 0.17
            figure.text(key_left, height - key_height - 0.2, "\n".join(beside), va="top", color=NOTE_GREY, **inches)
            x_label, y_label = (short(label, 56) for label in self.view.labels)
            figure.text(middle, bottom - _TICKS_HEIGHT, x_label, ha="center", va="top", **inches)
            figure.text(0.12, (bottom + tops[0]) / 2, y_label, rotation=90, va="center", **inches)
            corner = (key_left / _SLIDE_WIDTH, 1 - 0.75 / height)
            add_key(figure, key, labels, loc="upper left", bbox_to_anchor=corner, **_KEY_LAYOUT)
        return figure

    def _draw_panels(self, figure: Figure, tops: list[float], height: float) -> None:
        for row, frames in enumerate(self.rows):
            panels_below = len(self.rows[row + 1]) if row + 1 < len(self.rows) else 0
            for column, frame in enumerate(frames):
                left = self.left + column * (self.width + self.gap)
                axes = self._panel(figure, frame, left, tops[row], height)
                # Panels that share one scale need ticks only at the left and the bottom.
                axes.yaxis.set_visible(not frame.view.fixed or column == 0)
                axes.xaxis.set_visible(not frame.view.fixed or column >= panels_below)
                if frame.view.fixed and axes.xaxis.get_visible():
                    _drop_ticks_at_the_ends(axes)
                if frame.problem and column == 0:
                    up = 72 * (self._room_above(frames) - LINE_HEIGHT - 0.04)
                    axes.annotate(frame.problem, (0, 1), (0, up), "axes fraction", "offset points", weight="bold")
        if frame_of_all := self.together:
            left = self.left + self.across * (self.width + self.gap) + self.aside
            top = tops[-2:][0]  # it is as high as the last two rows
            axes = self._panel(figure, frame_of_all, left, top, top - tops[-1] + height)
            if not self.view.fixed:
                axes.set(xlabel=short(frame_of_all.view.labels[0], 44), ylabel=short(frame_of_all.view.labels[1], 44))

    def _panel(self, figure: Figure, frame: PlaybackFrame, left: float, top: float, height: float) -> Axes:
        across, up = figure.get_size_inches()
        axes = figure.add_axes((left / across, (top - height) / up, self.width / across, height / up))
        # Otherwise matplotlib would measure every tick to place labels that are empty, which is slow.
        axes.xaxis.set_label_coords(0.5, -(_TICKS_HEIGHT + 0.05) / height)
        axes.yaxis.set_label_coords(-self.ticks_width / self.width, 0.5)
        draw_frame(axes, frame, "\n".join(self._heading(frame)), _TYPE_SIZE)
        return axes

    def _room_above(self, row: list[PlaybackFrame]) -> float:
        lines = max(len(self._heading(frame)) for frame in row) + bool(row[0].problem)
        return 0.1 + LINE_HEIGHT * lines

    def _heading(self, frame: PlaybackFrame) -> list[str]:
        """Break a caption that is wider than its panel, if possible between two of its parts."""
        letters = int((self.width + self.gap) / LETTER_WIDTH)
        caption, last_line = frame.caption, []
        pocket = frame.update.returned if frame.update and self._shows_pocket else None
        if pocket and (plane := one_hyperplane(pocket)):
            caption, _, about_pocket = caption.rpartition(", ")
            last_line = [f"{about_pocket} {vector_text([*plane.weights, plane.bias])}"]
        parts = caption.replace(" ", "\0").replace(",\0", ", ").replace(":\0", ": ")
        lines = [line.replace("\0", " ") for line in textwrap.wrap(parts, letters, break_long_words=False)]
        return [frame.problem, *lines] if frame is self.together else lines + last_line

    @property
    def _shows_pocket(self) -> bool:
        fit = self.kept.fit
        return bool(fit.history.gains and one_hyperplane(fit.model)) and self.kept.train.width <= 2

    def _title(self) -> str:
        fit = self.kept.fit
        return f"{short(self.kept.title, 50)}: {work_of(fit)}, {ending_of(fit)}"

    def _weights_note(self) -> str:
        plane = one_hyperplane(self.kept.fit.model)
        if not plane or len(plane.weights) > _MOST_WEIGHTS_IN_NOTE:
            return ""
        scaled = ", after the transforms" if self.kept.preparation.transforms else ""
        pocket = " The pocket's numbers in brackets are its weights and then its bias." if self._shows_pocket else ""
        weights, bias = vector_text(plane.weights), signed_number(plane.bias)
        return f"The model returned has the weights {weights} and the bias {bias}{scaled}.{pocket}"


def _drop_ticks_at_the_ends(axes: Axes) -> None:
    """The labels of ticks at the ends would touch those of the next panel."""
    low, high = axes.get_xlim()
    inner = [tick for tick in axes.get_xticks() if abs(tick - (low + high) / 2) < 0.46 * (high - low)]
    if len(inner) > 1:
        axes.set_xticks(inner)


def _ticks_width(frame: PlaybackFrame) -> float:
    """Estimate the room that the numbers or names on the y axis need."""
    low, high = frame.view.ranges[1]
    whole_digits = min(7, len(f"{max(abs(low), abs(high)):.0f}"))
    decimals = min(7, max(0, -math.floor(math.log10((high - low) / 4))))
    letters = (low < 0) + whole_digits + (decimals and decimals + 0.5)
    if frame.view.lanes:
        letters = min(10, max(map(len, frame.sample.class_names)))
    return 0.12 + 0.12 * letters
