"""Draws the rows, a model's boundary and its shaded regions on one pair of axes."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from pla_flow import Array, Model
from pla_flow_plugins.reporters.plotting.canvas import ROUND_STEPS, Axes, KeyEntry, limit_ticks, line_key
from pla_flow_plugins.reporters.plotting.labels import short
from pla_flow_plugins.reporters.plotting.palette import GREEN, GREY, INK
from pla_flow_plugins.reporters.plotting.regions import Regions, regions_of
from pla_flow_plugins.reporters.plotting.sample import PlotSample
from pla_flow_plugins.reporters.plotting.views import PlotView, one_hyperplane

_GRID = 150
_MOST_IN_KEY = 20
MOST_BOXED = 150
_BOX: Any = {"marker": "s", "markersize": 10, "markerfacecolor": "none", "markeredgecolor": INK, "linestyle": ""}
RING: Any = {"marker": "o", "markersize": 15, "markerfacecolor": "none", "markeredgecolor": INK, "linestyle": ""}


class BoundaryLine(NamedTuple):
    model: Model
    label: str
    colour: str = INK
    style: Literal["-", "--"] = "-"
    width: float = 1.6


def lines_for(sample: PlotSample, model: Model, label: str, returned: Model | None = None) -> list[BoundaryLine]:
    """List the lines of the model, of the pocket or mean (`returned`), and of the true boundary if it is known."""
    truth = _true_boundary(sample, model, returned)
    lines = [BoundaryLine(model, label, width=2.0)]
    if returned and (not sample.needs_projection or are_hyperplanes(model, returned)):
        lines.append(BoundaryLine(returned, sample.kept.trainer.returned_name(), GREEN, width=4.0))
    if truth:
        lines.append(BoundaryLine(truth, "true boundary", GREY, width=1.2))
    return lines


def are_hyperplanes(*models: Model) -> bool:
    return all(one_hyperplane(model) for model in models)


def _true_boundary(sample: PlotSample, model: Model, returned: Model | None) -> Model | None:
    """Return the boundary that generated the data, if it is known and this view can show it exactly."""
    truth: Model | None = sample.kept.train.boundary
    if truth is None or sample.in_raw_space:
        return truth
    if sample.kept.preparation.transforms:
        return None
    if not sample.needs_projection or (returned is None and are_hyperplanes(model, truth)):
        return truth
    return None


def draw_panel(
    axes: Axes,
    sample: PlotSample,
    view: PlotView,
    lines: Sequence[BoundaryLine],
    *,
    shaded: Model,
    ringed: Sequence[int] = (),
    boxed: Sequence[int] = (),
) -> Regions:
    """Return the regions of `shaded`, the model of one of the lines. `ringed` and `boxed` index the sample's points."""
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    _set_axes(axes, sample, view)
    low, high = np.transpose(view.ranges)

    def placed(points: Array) -> Array:
        return np.asarray(low + points / 1000 * (high - low))

    regions = regions_of(sample, view, shaded, _GRID)
    for band in regions.bands:
        outlines = [Path(placed(np.vstack([outline, outline[:1]])), closed=True) for outline in band.outlines]
        path = Path.make_compound_path(*outlines)
        axes.add_artist(PathPatch(path, facecolor=band.colour, alpha=band.opacity, linewidth=0))
    for number, line in enumerate(lines):
        own = regions if line.model is shaded else regions_of(sample, view, line.model, _GRID, shaded=False)
        look: Any = {"color": line.colour, "linestyle": line.style, "linewidth": line.width, "label": line.label}
        for part in own.boundary:
            _plot(axes, placed(part), zorder=3 - number / 10, **look)
    _draw_rows(axes, sample, view, ringed, boxed)
    return regions


def _plot(axes: Axes, points: Array, **look: Any) -> None:
    """Add a line without updating the axes' limits, which are set already. That is quicker than `axes.plot`."""
    from matplotlib.lines import Line2D

    axes.add_artist(Line2D(points[:, 0], points[:, 1], **look))


def _draw_rows(axes: Axes, sample: PlotSample, view: PlotView, ringed: Sequence[int], boxed: Sequence[int]) -> None:
    points = sample.points
    size = _marker_size(len(points.y))
    for index in np.unique(points.y):
        for held_out in (False, True):
            rows = (points.y == index) & (points.held_out == held_out)
            if rows.any():
                look = _look_of(sample, index, size, held_out=held_out)
                _plot(axes, view.xy[rows], **look, alpha=1 if size > 4 else 0.65)
    if 0 < len(boxed) <= MOST_BOXED:
        box = _BOX | {"markersize": size + 3}
        _plot(axes, view.xy[list(boxed)], **box, markeredgewidth=0.7, alpha=0.6, zorder=3.5, label="boxed")
    if ringed:
        _plot(axes, view.xy[list(ringed)], **RING, markeredgewidth=1.8, zorder=4, label="ringed")


def _set_axes(axes: Axes, sample: PlotSample, view: PlotView) -> None:
    across, up = view.ranges
    axes.set(xlim=across, ylim=up)
    limit_ticks(axes.xaxis, 6 if axes.bbox.width > 3 * axes.figure.dpi else 4, steps=ROUND_STEPS)
    if view.lanes:
        lanes = range(0, view.lanes, 1 + view.lanes // 30)
        axes.set_yticks(lanes, [short(sample.class_names[lane], 10) for lane in lanes])
    else:
        limit_ticks(axes.yaxis, 6 if axes.bbox.height > 1.5 * axes.figure.dpi else 4, steps=ROUND_STEPS)


def _marker_size(row_count: int) -> float:
    if row_count <= 60:
        return 7
    return 5.5 if row_count <= 300 else 3.5


def _look_of(sample: PlotSample, index: int, size: float, *, held_out: bool = False) -> dict[str, Any]:
    marker = sample.marker_of(index)
    if marker in "X.":  # these look smaller than the other markers
        size += 3 if held_out else 1
    inside = {"markerfacecolor": "white", "markeredgewidth": 1.0} if held_out else {"markeredgewidth": 0}
    return {"marker": marker, "markersize": size, "color": sample.colour_of(index), "linestyle": "", **inside}


def key_for(sample: PlotSample, lines: Sequence[BoundaryLine], *, ringed: str = "", boxed: str = "") -> list[KeyEntry]:
    names = sample.class_names[:_MOST_IN_KEY]
    key = [line_key(name, **_look_of(sample, index, 7)) for index, name in enumerate(names)]
    if (more := len(sample.class_names) - _MOST_IN_KEY) > 0:
        key.append(line_key(f"and {more:,} more classes", linestyle=""))
    if sample.points.held_out.any():
        key.append(line_key("hollow: test rows", marker="o", color=INK, markerfacecolor="white", linestyle=""))
    for line in lines:
        key.append(line_key(line.label, color=line.colour, linestyle=line.style, linewidth=line.width))
    if ringed:
        key.append(line_key(ringed, **RING | {"markersize": 12}))
    if boxed:
        key.append(line_key(boxed, **_BOX, markeredgewidth=0.5))
    return key
