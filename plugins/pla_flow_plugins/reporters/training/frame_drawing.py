"""Draws one frame and the key, for the playback and the animation."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from pla_flow_plugins.reporters.fits import THE_REST
from pla_flow_plugins.reporters.plotting.canvas import Axes, KeyEntry
from pla_flow_plugins.reporters.plotting.labels import (
    short_number,
)
from pla_flow_plugins.reporters.plotting.panel import BoundaryLine, draw_panel, key_for
from pla_flow_plugins.reporters.training.frames import PlaybackFrame

LINE_HEIGHT, LETTER_WIDTH = 0.225, 0.1  # of text, in inches
_MOST_ROWS_WITH_ALPHAS = 12  # with more, the numbers would hide the rows
_WHITE_BOX = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}


def draw_frame(axes: Axes, frame: PlaybackFrame, heading: str, size: float) -> None:
    ringed = [] if frame.ringed is None else [frame.ringed]
    wrong = frame.wrong.tolist()
    regions = draw_panel(axes, frame.sample, frame.view, frame.lines, shaded=frame.model, ringed=ringed, boxed=wrong)
    axes.set_title(heading, size=size, pad=4)
    if regions.why_no_line:
        _write_where_empty(axes, frame, regions.why_no_line, size)
    if len(frame.sample.points.y) <= _MOST_ROWS_WITH_ALPHAS:
        for row, alpha in frame.alphas.items():
            x, y = frame.view.xy[frame.sample.position_of(row)]
            side = 1 if x < sum(frame.view.ranges[0]) / 2 else -1
            place: Any = {"textcoords": "offset points", "ha": "left" if side > 0 else "right", "va": "center"}
            axes.annotate(
                f"α={short_number(alpha)}", (x, y), (11 * side, 0), size=size, bbox=_WHITE_BOX, zorder=3.2, **place
            )


def _write_where_empty(axes: Axes, frame: PlaybackFrame, text: str, size: float) -> None:
    """Write in the corner that has the fewest rows, or in the middle if that has fewer."""
    inches_across = axes.bbox.width / axes.figure.dpi
    text = textwrap.fill(text, max(10, int(inches_across / LETTER_WIDTH) - 1))
    lines = text.splitlines()
    width = max(map(len, lines)) * LETTER_WIDTH / inches_across
    height = (len(lines) * LINE_HEIGHT + 0.1) * axes.figure.dpi / axes.bbox.height
    low, high = np.transpose(frame.view.ranges)
    rows = (frame.view.xy - low) / (high - low)
    half = np.array([width, height]) / 2
    middles = [half + (1 - 2 * half) * place for place in [(0, 1), (1, 1), (0, 0), (1, 0), (0.5, 0.5)]]
    x, y = min(middles, key=lambda middle: np.count_nonzero((np.abs(rows - middle) < half).all(axis=1)))
    place: Any = {"transform": axes.transAxes, "ha": "center", "va": "center", "zorder": 1.5}
    axes.text(x, y, text, size=size, bbox=_WHITE_BOX, **place)


def key_of(frames: Sequence[PlaybackFrame]) -> list[KeyEntry]:
    """Name each class and each kind of line that any of the frames has."""
    lines: dict[tuple[str, str], BoundaryLine] = {}
    for frame in sorted(frames, key=lambda frame: -len(frame.lines)):
        for line in frame.lines:
            lines.setdefault((line.colour, line.style), line)
    samples = list({frame.sample: None for frame in frames})
    key = key_for(samples[-1], list(lines.values()), ringed="caused the update", boxed="predicted wrongly")
    if len(samples) == 1:
        return key
    classes = {entry.label: entry for sample in samples for entry in key_for(sample, [])}
    names = sorted(classes, key=lambda name: name == THE_REST)
    return [classes[name] for name in names] + key[len(key_for(samples[-1], [])) :]
