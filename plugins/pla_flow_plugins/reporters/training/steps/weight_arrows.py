"""Draws the weights before and after an update as arrows among the rows, with the step between their tips.

The arrows are worked out in inches on the page. So each is at right angles to its line, whatever the axes' scales are.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pla_flow import Array, Model
from pla_flow_plugins.reporters.plotting.canvas import Axes
from pla_flow_plugins.reporters.plotting.palette import GREEN, INK
from pla_flow_plugins.reporters.plotting.views import Limits, PlotView
from pla_flow_plugins.reporters.training.frames import PlaybackFrame

OLD, STEP, NEW = "#707070", GREEN, INK
_MOST_SCALE_RATIO = 4  # both axes get the same scale, unless their own scales differ by this factor
_SHARES = (0.55, 0.45, 0.35)  # of a panel's width or height, that the arrows may take
_EDGE = 0.15  # inches between the arrows and the edge of a panel


class Panel(NamedTuple):
    """A frame and the part of its view that is drawn. A place is in inches from the lower left corner."""

    frame: PlaybackFrame
    view: PlotView
    size: Array

    @classmethod
    def of(cls, frame: PlaybackFrame, limits: Limits, size: Array) -> "Panel":
        """Widen the limits of one axis, so that a unit is equally long on both."""
        low, high = np.transpose(limits)
        per_inch = (high - low) / size
        if not frame.view.lanes and per_inch.max() < _MOST_SCALE_RATIO * per_inch.min():
            extra = (per_inch.max() - per_inch) * size / 2
            low, high = low - extra, high + extra
        return cls(frame, frame.view._replace(limits=((low[0], high[0]), (low[1], high[1]))), size)

    @property
    def corner(self) -> Array:
        return np.array(self.view.ranges)[:, 0]

    @property
    def per_inch(self) -> Array:
        return np.asarray(np.ptp(self.view.ranges, axis=1) / self.size)

    @property
    def is_stretched(self) -> bool:
        return not self.view.lanes and not np.isclose(self.per_inch[0] / self.per_inch[1], 1)

    def scores(self, model: Model, places: Array) -> Array:
        return self.view.scores_at(model, self.corner + places * self.per_inch)

    def slope(self, model: Model) -> Array:
        """How much the score rises for an inch across, and for an inch up."""
        at_corner, *moved = self.scores(model, np.array([[0, 0], [1, 0], [0, 1]]))
        return np.asarray(np.array(moved) - at_corner)

    def shows_line(self, model: Model) -> bool:
        at_corners = self.scores(model, np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * self.size)
        return bool(at_corners.min() < 0 < at_corners.max())

    def triangle(self) -> Array:
        """The common tail, the old tip and the new tip. If the axes have one scale, the tips are the weights."""
        assert self.frame.before
        slopes = [np.zeros(2), self.slope(self.frame.before), self.slope(self.frame.model)]
        return np.asarray(np.array(slopes) / self.per_inch[0])


def draw_arrows(panels: Sequence[Panel], axes_of_panels: Sequence[Axes]) -> None:
    """All panels have one scale for the weights, so that an update's new arrow is the next one's old arrow."""
    triangles = np.array([panel.triangle() for panel in panels])
    largest = (np.ptp(triangles, axis=1) / panels[0].size).max()
    if not largest:
        return

    def count_on_lines(scaled: Array) -> int:
        return sum(len(_tails_on_line(panel, inches)) > 0 for panel, inches in zip(panels, scaled, strict=True))

    # Smaller arrows are chosen only if more of them can then start on their lines.
    scaled = max((triangles * share / largest for share in _SHARES), key=count_on_lines)
    for panel, axes, inches in zip(panels, axes_of_panels, scaled, strict=True):
        tail, old, new = panel.corner + (inches + _tail_for(panel, inches)) * panel.per_inch
        # The step is the widest, so that it is still seen where it lies under another arrow.
        _draw_arrow(axes, panel, old, new, STEP, 7, "step")
        _draw_arrow(axes, panel, tail, old, OLD, 3.5, "old w")
        _draw_arrow(axes, panel, tail, new, NEW, 3, "new w")


def _tails(panel: Panel, triangle: Array) -> Array:
    """A grid of the places where the arrows can start, and still be inside the panel."""
    low = _EDGE - triangle.min(axis=0)
    high = panel.size - _EDGE - triangle.max(axis=0)
    return np.stack(np.meshgrid(*np.linspace(low, high, 12).T), axis=-1).reshape(-1, 2)


def _tails_on_line(panel: Panel, triangle: Array) -> Array:
    places, slope = _tails(panel, triangle), panel.slope(panel.frame.model)
    if not slope.any():
        return places[:0]
    on_line = places - np.outer(panel.scores(panel.frame.model, places), slope) / (slope @ slope)
    fits = ((places.min(axis=0) - 1e-6 <= on_line) & (on_line <= places.max(axis=0) + 1e-6)).all(axis=1)
    return np.asarray(on_line[fits])


def _tail_for(panel: Panel, triangle: Array) -> Array:
    """Choose where the arrows start: on the new line if they fit there, and as far as possible from the rows."""
    places = _tails_on_line(panel, triangle)
    if not len(places):
        places = _tails(panel, triangle)
    rows = (panel.view.xy - panel.corner) / panel.per_inch
    outline = np.linspace(triangle, np.roll(triangle, 1, axis=0), 5).reshape(-1, 2)
    covered = []
    for place in places:
        distances = np.linalg.norm(rows[:, None] - (place + outline), axis=2).min(axis=1)
        nearness = np.exp(-distances / 0.15)
        covered.append(nearness.mean() + nearness[panel.frame.ringed])  # the ringed row counts as much as all rows
    return np.asarray(places[np.argmin(covered)])


def _draw_arrow(axes: Axes, panel: Panel, start: Array, end: Array, colour: str, width: float, name: str) -> None:
    from matplotlib.patches import FancyArrowPatch

    points = 72 * float(np.linalg.norm((end - start) / panel.per_inch))
    if points < 0.5:
        return
    head = min(13, 0.7 * points)
    style = f"simple,head_length={head},head_width={width + 8},tail_width={width}"
    look: Any = {"facecolor": colour, "edgecolor": "white", "linewidth": 0.5, "zorder": 5, "label": name}
    axes.add_artist(FancyArrowPatch(tuple(start), tuple(end), arrowstyle=style, shrinkA=0, shrinkB=0, **look))
