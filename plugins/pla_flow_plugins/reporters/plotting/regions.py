"""A model's shaded regions and its boundary, as the figures and the pages draw them.

Coordinates run from 0 to 1000 across the plot, from the left and from the bottom.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pla_flow import Array, Model
from pla_flow_plugins.reporters.plotting.palette import GREY
from pla_flow_plugins.reporters.plotting.sample import PlotSample
from pla_flow_plugins.reporters.plotting.shapes import Point
from pla_flow_plugins.reporters.plotting.views import PlotView

_CORNERS = [(0.0, 0.0), (1000.0, 0.0), (1000.0, 1000.0), (0.0, 1000.0)]
# Each band starts at this share of the largest score in view, and has this opacity.
_BANDS = ((0.0, 0.09), (0.2, 0.045), (0.4, 0.045), (0.6, 0.045), (0.8, 0.045))


class Band(NamedTuple):
    """Where a class wins by at least some amount. Bands overlap, so the colour grows stronger away from the line."""

    colour: str
    opacity: float
    outlines: list[Array]


class Regions(NamedTuple):
    bands: list[Band]
    boundary: list[Array]  # each part is a list of points to join
    why_no_line: str  # empty if the boundary is in view


def regions_of(sample: PlotSample, view: PlotView, model: Model, size: int, *, shaded: bool = True) -> Regions:
    """A curved boundary is traced on a grid of `size` by `size` scores. A straight one is exact."""
    is_straight = view.flat and (model.as_linear() is not None or not view.fixed)
    scores = _scores_on_grid(view, model, 2 if is_straight else size)
    shapes = _Polygons(scores) if is_straight else _Contours(scores)
    bands = []
    if shaded:
        largest = float(_leads(scores).max())
        for index in range(scores.shape[2]):
            if not (colour := _shade_of(sample, view, index)):
                continue
            for share, opacity in _BANDS:
                if outlines := shapes.region(index, share * largest):
                    bands.append(Band(colour, opacity, outlines))
    boundary = shapes.boundary()
    return Regions(bands, boundary, "" if boundary else _why_no_line(scores))


def _scores_on_grid(view: PlotView, model: Model, size: int) -> Array:
    """The result is indexed by y, x and class. If two classes share one score, the first gets 0."""
    across, up = view.ranges
    x = np.linspace(*across, size)
    y = np.linspace(*up, 2 if view.lanes else size)
    with np.errstate(all="ignore"):
        scores = view.scores_at(model, np.column_stack([part.ravel() for part in np.meshgrid(x, y)]))
    scores = np.nan_to_num(scores, posinf=1e300, neginf=-1e300)
    if scores.ndim == 1:  # move a score of 0 to the side of the class that it predicts
        scores = np.where(scores == 0, 1e-290 if model.tie_is_positive() else -1e-290, scores)
        scores = np.column_stack([np.zeros(len(scores)), scores])
    return np.reshape(scores, (len(y), len(x), -1))


def _leads(scores: Array) -> Array:
    """Give each class's score minus the best other score. It is above 0 where the class is predicted."""
    ranked = np.partition(scores, -2, axis=2)
    second, best = ranked[..., -2:-1], ranked[..., -1:]
    return np.asarray(scores - np.where(scores == best, second, best))


def _shade_of(sample: PlotSample, view: PlotView, index: int) -> str | None:
    """If the regions mean wrong and right, only the wrong one is shaded."""
    if view.shows_classes:
        return sample.colour_of(index)
    return GREY if index == 0 else None


def _why_no_line(scores: Array) -> str:
    return "the line is out of view" if np.ptp(_leads(scores), axis=(0, 1)).any() else "no line: all scores are equal"


class _Contours:
    def __init__(self, scores: Array) -> None:
        from contourpy import contour_generator

        y, x = (np.linspace(0, 1000, count) for count in scores.shape[:2])
        self._tracers: list[Any] = [contour_generator(x, y, lead) for lead in np.moveaxis(_leads(scores), 2, 0)]

    def region(self, index: int, lead: float) -> list[Array]:
        filled = zip(*self._tracers[index].filled(lead, np.inf), strict=True)
        return [outline for points, cuts in filled for outline in np.split(points, cuts[1:-1])]

    def boundary(self) -> list[Array]:
        # The first class has no border that is not also a border of another class.
        return [part for tracer in self._tracers[1:] for part in tracer.lines(0)]


class _Polygons:
    """With linear scores, a class's region is a polygon: the plot, cut by one line for each other class."""

    def __init__(self, corners: Array) -> None:
        origin = corners[0, 0]
        self._planes = np.column_stack([origin, (corners[0, 1] - origin) / 1000, (corners[1, 0] - origin) / 1000])

    def region(self, index: int, lead: float) -> list[Array]:
        polygon = self._polygon(index, lead)
        return [np.array(polygon)] if polygon else []

    def boundary(self) -> list[Array]:
        parts = []
        for index in range(1, len(self._planes)):
            polygon = self._polygon(index, 0)
            edges = [edge for edge in pairwise(polygon + polygon[:1]) if not _is_on_border(*edge)]
            # Two regions share each edge. If both drew it, a dashed line would look solid.
            parts += [np.array(edge) for edge in edges if self._neighbour(index, *edge) < index]
        return parts

    def _neighbour(self, index: int, start: Point, end: Point) -> int:
        scores = self._planes @ (1, (start[0] + end[0]) / 2, (start[1] + end[1]) / 2)
        scores[(self._planes == self._planes[index]).all(axis=1)] = -np.inf
        return int(scores.argmax())

    def _polygon(self, index: int, lead: float) -> list[Point]:
        polygon = _CORNERS
        for rival, (constant, across, up) in enumerate((self._planes[index] - self._planes).tolist()):
            if rival < index and not (constant or across or up):  # a tie goes to the first class
                return []
            if rival != index:
                polygon = _cut(polygon, [constant - lead + across * x + up * y for x, y in polygon])
        return polygon


def _is_on_border(start: Point, end: Point) -> bool:
    return any(a == b and a in (0, 1000) for a, b in zip(start, end, strict=True))


def _cut(polygon: list[Point], heights: list[float]) -> list[Point]:
    """Keep the part of the polygon where a linear function is at least 0. `heights` are its values at the corners."""
    kept = []
    for at, (point, height) in enumerate(zip(polygon, heights, strict=True)):
        last, last_height = polygon[at - 1], heights[at - 1]
        if (height >= 0) != (last_height >= 0):
            share = last_height / (last_height - height)
            kept.append((last[0] + share * (point[0] - last[0]), last[1] + share * (point[1] - last[1])))
        if height >= 0:
            kept.append(point)
    return kept
