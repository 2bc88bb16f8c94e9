"""A model's regions and boundary as SVG paths. Coordinates run from 0 to 1000 across the plot."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from contourpy import contour_generator

from pla_flow import Array, Model
from pla_flow_plugins.reporters.plotting.grid import ScoreGrid, grid_of, is_straight
from pla_flow_plugins.reporters.plotting.sample import PlotSample
from pla_flow_plugins.reporters.plotting.views import View

_GRID = 60
_CORNERS = [(0.0, 0.0), (1000.0, 0.0), (1000.0, 1000.0), (0.0, 1000.0)]

Point = tuple[float, float]


class Paths(NamedTuple):
    regions: dict[int, str]  # by class
    boundary: str


def paths_of(sample: PlotSample, view: View, model: Model) -> Paths:
    if is_straight(view, model):
        return _straight_paths(grid_of(sample, view, model, 2))
    return _traced_paths(grid_of(sample, view, model, _GRID))


def _traced_paths(grid: ScoreGrid) -> Paths:
    x, y = np.linspace(0, 1000, len(grid.x)), np.linspace(0, 1000, len(grid.y))
    regions = {}
    boundary = ""
    for index, lead in enumerate(grid.leads()):
        tracer: Any = contour_generator(x, y, lead)
        if lead.max() > 0:
            filled = zip(*tracer.filled(0, np.inf), strict=True)
            regions[index] = _path([ring for points, cuts in filled for ring in np.split(points, cuts[1:-1])])
        if grid.is_outlined(index):
            boundary += _path(tracer.lines(0))
    return Paths(regions, boundary)


def _straight_paths(corners: ScoreGrid) -> Paths:
    """With linear scores, a class's region is a polygon: the plot, cut by one line for each other class."""
    scores = corners.scores
    if corners.has_one_score:
        scores = np.concatenate([0 * scores, scores], axis=2)
    at_origin = scores[0, 0]
    planes = np.column_stack([at_origin, (scores[0, 1] - at_origin) / 1000, (scores[1, 0] - at_origin) / 1000])
    regions = {}
    boundary = ""
    for index in range(len(planes)):
        if polygon := _region(planes, index):
            regions[index] = _path([polygon])
            if index > 0:
                edges = pairwise([*polygon, polygon[0]])
                boundary += _path([edge for edge in edges if not _is_on_border(*edge)])
    return Paths(regions, boundary)


def _region(planes: Array, index: int) -> list[Point]:
    polygon = _CORNERS
    for rival, lead in enumerate((planes[index] - planes).tolist()):
        if rival < index and not any(lead):  # a tie goes to the first class
            return []
        if rival != index:
            polygon = _cut(polygon, lead)
    return polygon


def _is_on_border(start: Point, end: Point) -> bool:
    return any(a == b and a in (0, 1000) for a, b in zip(start, end, strict=True))


def _cut(polygon: list[Point], plane: list[float]) -> list[Point]:
    """Keep the part of the polygon where the linear function `plane` is at least 0."""
    heights = [plane[0] + plane[1] * x + plane[2] * y for x, y in polygon]
    kept = []
    for at, (point, height) in enumerate(zip(polygon, heights, strict=True)):
        last, last_height = polygon[at - 1], heights[at - 1]
        if (height >= 0) != (last_height >= 0):
            share = last_height / (last_height - height)
            kept.append((last[0] + share * (point[0] - last[0]), last[1] + share * (point[1] - last[1])))
        if height >= 0:
            kept.append(point)
    return kept


def _path(runs: list[Any]) -> str:
    return "".join("M" + " ".join(f"{value:g}" for value in np.round(run, 1).ravel().tolist()) for run in runs)
