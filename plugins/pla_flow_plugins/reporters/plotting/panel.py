"""Draws one model among its rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from pla_flow import Array, Model
from pla_flow_plugins.reporters.plotting.canvas import short
from pla_flow_plugins.reporters.plotting.palette import GREEN, GREY, INK, colour_of, marker_of
from pla_flow_plugins.reporters.plotting.sample import PlotSample
from pla_flow_plugins.reporters.plotting.views import View, one_hyperplane, view_of

_GRID = 150
_MOST_IN_KEY = 20
_MOST_BOXED = 150
_BOX: Any = {"marker": "s", "markersize": 10, "markerfacecolor": "none", "markeredgecolor": INK, "linestyle": ""}
_RING: Any = {"marker": "o", "markersize": 15, "markerfacecolor": "none", "markeredgecolor": INK, "linestyle": ""}


@dataclass(frozen=True)
class Line:
    model: Model
    label: str
    colour: str = INK
    style: Literal["-", "--"] = "-"
    width: float = 1.6


def lines_for(
    sample: PlotSample, model: Model, label: str, returned: Model | None = None, returned_label: str = ""
) -> list[Line]:
    """The model's line, dashed where it stands beside the true one, and that of the model that would be returned."""
    train, transforms = sample.kept.train, sample.kept.preparation.transforms
    truth = train.boundary
    direct = sample.in_raw_space or (train.width <= 2 and not transforms)
    linear = one_hyperplane(model) is not None
    projected = linear and truth and one_hyperplane(truth) and returned is None and not transforms
    lines = [Line(model, label, style="--" if truth and (direct or projected) else "-")]
    if returned and (sample.in_raw_space or train.width <= 2 or (linear and one_hyperplane(returned))):
        lines.append(Line(returned, returned_label, GREEN, "-", 4.0))
    if truth and (direct or projected):
        lines.append(Line(truth, "true boundary", GREY, "-", 1.6))
    return lines


def view_for(sample: PlotSample, lines: Sequence[Line]) -> View:
    return view_of(sample, lines[0].model, lines[1].model if len(lines) > 1 else None)


def is_straight(view: View, model: Model) -> bool:
    """Whether the model's scores are linear across the view."""
    return view.flat and (model.as_linear() is not None or not view.fixed)


def unseen_remark(sample: PlotSample, view: View, model: Model) -> str:
    scores = field_of(sample, view, model, 40)[2]
    if scores.shape[2] > 1 or scores.min() < 0 < scores.max():
        return ""
    return "the line is out of view" if np.ptp(scores) else "no line: all scores are equal"


def field_of(sample: PlotSample, view: View, model: Model, fine: int = _GRID) -> tuple[Array, Array, Array]:
    """Give a grid's x and y, and the model's scores on it."""
    straight = len(sample.class_names) == 2 and is_straight(view, model)
    size = 2 if straight or not view.shows_classes else fine
    across, up = view.ranges(len(sample.class_names))
    x, y = np.linspace(*across, size), np.linspace(*up, 2 if view.lanes else size)
    with np.errstate(all="ignore"):
        scores = view.scores_at(model, np.column_stack([part.ravel() for part in np.meshgrid(x, y)]))
    scores = np.nan_to_num(scores, posinf=1e300, neginf=-1e300)
    if scores.ndim == 1:  # a score of 0 predicts a class too
        scores = np.where(scores == 0, 1e-290 if model.tie_is_positive() else -1e-290, scores)
    return x, y, scores.reshape(len(y), len(x), -1)


def draw_panel(
    axes: Axes,
    sample: PlotSample,
    view: View,
    lines: Sequence[Line],
    shaded: Model | None = None,
    ringed: Sequence[int] = (),
    boxed: Sequence[int] = (),
) -> None:
    """By default, the first line's regions are shaded. `ringed` and `boxed` are places among the sample's points."""
    for number, line in enumerate(lines):
        x, y, scores = field_of(sample, view, line.model)
        for index, lead in leads_of(scores):
            if line.model is (shaded or lines[0].model) and lead.max() > 0 and (view.shows_classes or index == 0):
                shade = colour_of(index) if view.shows_classes else GREY
                axes.contourf(x, y, lead, [0, lead.max()], colors=[shade], alpha=0.13)
            if lead.min() < 0 < lead.max() and (index or scores.shape[2] > 1):
                look: Any = {"colors": line.colour, "linestyles": line.style, "linewidths": line.width}
                axes.contour(x, y, lead, [0], zorder=3 - number / 10, **look)
    points = sample.points
    size = 7 if len(points.y) <= 60 else 5.5 if len(points.y) <= 300 else 3.5
    for index in np.unique(points.y):
        for held_out in (False, True):
            if (rows := (points.y == index) & (points.held_out == held_out)).any():
                axes.plot(*view.xy[rows].T, **_look_of(index, held_out, size), alpha=1 if size > 4 else 0.65)
    if 0 < len(boxed) <= _MOST_BOXED:
        axes.plot(
            *view.xy[list(boxed)].T, **_BOX | {"markersize": size + 3}, markeredgewidth=0.5, alpha=0.5, zorder=3.5
        )
    if len(ringed):
        axes.plot(*view.xy[list(ringed)].T, **_RING, markeredgewidth=1.8, zorder=4)
    across, up = view.ranges(len(sample.class_names))
    axes.set(xlim=across, ylim=up)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    if view.lanes:
        lanes = range(0, len(sample.class_names), 1 + len(sample.class_names) // 30)
        axes.set_yticks(lanes, [short(sample.class_names[lane], 10) for lane in lanes])
    else:
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))


def leads_of(scores: Array) -> list[tuple[int, Array]]:
    """Give, for each class, by how much it wins at each place."""
    if scores.shape[2] == 1:
        return [(0, -scores[..., 0]), (1, scores[..., 0])]
    second, best = np.moveaxis(np.partition(scores, -2, axis=2)[..., -2:], 2, 0)
    return [(k, own - np.where(own == best, second, best)) for k, own in enumerate(np.moveaxis(scores, 2, 0))]


def _look_of(index: int, held_out: bool, size: float) -> dict[str, Any]:
    colour = colour_of(index)
    inside = {"markerfacecolor": "white", "markeredgewidth": 1.0} if held_out else {"markeredgewidth": 0}
    return {
        "marker": marker_of(index),
        "markersize": size + (index == 0) * (1 + 2 * held_out),
        "color": colour,
        "linestyle": "",
        **inside,
    }


def key_for(
    sample: PlotSample, lines: Sequence[Line], *, ringed: str = "", boxed: str = ""
) -> list[tuple[Artist, str]]:
    key: list[tuple[Artist, str]] = [
        (Line2D([], [], **_look_of(index, False, 7)), name)
        for index, name in enumerate(sample.class_names[:_MOST_IN_KEY])
    ]
    if (more := len(sample.class_names) - _MOST_IN_KEY) > 0:
        key.append((Line2D([], [], linestyle=""), f"and {more:,} more classes"))
    if sample.points.held_out.any():
        key.append((Line2D([], [], marker="o", color=INK, markerfacecolor="white", linestyle=""), "hollow: test rows"))
    key += [
        (Line2D([], [], color=line.colour, linestyle=line.style, linewidth=line.width), line.label) for line in lines
    ]
    key += [(Line2D([], [], **_RING | {"markersize": 12}), ringed)] * bool(ringed)
    return key + [(Line2D([], [], **_BOX, markeredgewidth=0.5), boxed)] * bool(boxed)
