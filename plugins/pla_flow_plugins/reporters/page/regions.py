"""A model's regions and boundary as SVG paths. Places are in thousandths of the plot."""

from typing import Any

import numpy as np
from contourpy import contour_generator

from pla_flow import Array, Model
from pla_flow_plugins.reporters.plotting.panel import field_of, is_straight, leads_of
from pla_flow_plugins.reporters.plotting.sample import PlotSample
from pla_flow_plugins.reporters.plotting.views import View

_GRID = 60
_CORNERS = [(0.0, 0.0), (1000.0, 0.0), (1000.0, 1000.0), (0.0, 1000.0)]

Point = tuple[float, float]


def paths_of(sample: PlotSample, view: View, model: Model) -> tuple[dict[int, str], str]:
    """Give each class's region, and the boundary between them."""
    if is_straight(view, model):
        return _straight_paths(field_of(sample, view, model, 2)[2])
    x, y, scores = field_of(sample, view, model, _GRID)
    regions, boundary = {}, ""
    for index, lead in leads_of(scores):
        tracer: Any = contour_generator(np.linspace(0, 1000, len(x)), np.linspace(0, 1000, len(y)), lead)
        if lead.max() > 0:
            filled = zip(*tracer.filled(0, np.inf), strict=True)
            regions[index] = _path([ring for points, cuts in filled for ring in np.split(points, cuts[1:-1])])
        boundary += _path(tracer.lines(0)) if index or scores.shape[2] > 1 else ""
    return regions, boundary


def _straight_paths(corners: Array) -> tuple[dict[int, str], str]:
    """Where scores are linear, each region is exactly the plot cut by a line for each rival."""
    scores = corners if corners.shape[2] > 1 else np.concatenate([0 * corners, corners], axis=2)
    planes = np.column_stack([scores[0, 0], (scores[0, 1] - scores[0, 0]) / 1000, (scores[1, 0] - scores[0, 0]) / 1000])
    regions, boundary = {}, ""
    for index, own in enumerate(planes):
        polygon = _CORNERS
        for at, lead in enumerate((own - planes).tolist()):
            polygon = polygon if at == index else _cut(polygon, lead) if any(lead) or at > index else []
        if polygon:
            regions[index] = _path([polygon])
            edges = zip(polygon, [*polygon[1:], polygon[0]], strict=True)
            inner = [(a, b) for a, b in edges if not any(a[k] == b[k] and a[k] in (0, 1000) for k in (0, 1))]
            boundary += _path(inner) if index else ""
    return regions, boundary


def _cut(polygon: list[Point], plane: list[float]) -> list[Point]:
    """Keep the part where the plane is not below 0."""
    heights, kept = [plane[0] + plane[1] * x + plane[2] * y for x, y in polygon], []
    for at, (point, height) in enumerate(zip(polygon, heights, strict=True)):
        last, last_height = polygon[at - 1], heights[at - 1]
        if (height >= 0) != (last_height >= 0):
            share = last_height / (last_height - height)
            kept.append((last[0] + share * (point[0] - last[0]), last[1] + share * (point[1] - last[1])))
        kept += [point] * (height >= 0)
    return kept


def _path(runs: list[Any]) -> str:
    return "".join("M" + " ".join(f"{value:g}" for value in np.round(run, 1).ravel().tolist()) for run in runs)
