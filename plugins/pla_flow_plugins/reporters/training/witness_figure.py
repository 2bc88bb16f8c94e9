"""The figure of why no hyperplane separates the rows: the hulls of a few rows of each class meet."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.spatial import ConvexHull, QhullError

from pla_flow import Array, KeptModel
from pla_flow_plugins.reporters.fits import THE_REST
from pla_flow_plugins.reporters.plotting.canvas import line_key, small_multiples
from pla_flow_plugins.reporters.plotting.labels import problem_name, short
from pla_flow_plugins.reporters.plotting.palette import INK, colour_of, marker_of
from pla_flow_plugins.reporters.plotting.sample import PlotSample
from pla_flow_plugins.reporters.plotting.views import TRANSFORMED_AXES
from pla_flow_plugins.reporters.training.findings import Finding

_MOST_PANELS = 9


def witness_figure(kept: KeptModel, findings: Sequence[Finding]) -> Figure:
    """Each finding has a witness."""
    width = kept.train.width
    notes = ["The star is a mean of the large rows of each class, so a line would have to put it on both sides."]
    if width > 2:
        basis = np.column_stack(PlotSample(kept).spread)
        labels = ["main direction", "second direction"]
        notes.append(f"{width:,} features are shown along their two main directions.")
    else:
        basis = np.eye(width, 2)
        labels = [*kept.train.feature_names, ""]
        if kept.preparation.transforms:
            notes.append(TRANSFORMED_AXES)
    shown = findings[:_MOST_PANELS]
    names = shown[0].data.class_names if len(shown) == 1 else (THE_REST, "the class")
    key = [line_key(name, color=colour_of(at), marker=marker_of(at), linestyle="") for at, name in enumerate(names)]
    title = f"{short(kept.title, 40)}: why no line separates them"
    figure, panels = small_multiples(title, len(shown), notes=notes, key=key)
    for axes, finding in zip(panels, shown, strict=True):
        _draw_witness(axes, finding, basis)
        axes.set(title=problem_name(finding.data.class_names), xlabel=short(labels[0]), ylabel=short(labels[1]))
    return figure


def _draw_witness(axes: Axes, finding: Finding, basis: Array) -> None:
    data, witness = finding.data, finding.verdict.witness
    assert witness is not None
    others = np.arange(0, len(data), 1 + len(data) // 1000)
    others_xy = data.part(others) @ basis
    xy = data.part(witness.rows) @ basis
    y = data.y[witness.rows]
    for at, label in enumerate((-1, 1)):
        colour, marker = colour_of(at), marker_of(at)
        own = xy[y == label]
        axes.plot(*others_xy[data.y[others] == label].T, marker, color=colour, markersize=4, alpha=0.3)
        axes.fill(*_hull(own).T, facecolor=(colour, 0.15), edgecolor=colour, linewidth=2)
        axes.plot(*own.T, marker, color=colour, markersize=10)
    common_mean = witness.shares[y > 0] @ xy[y > 0]
    axes.plot(*common_mean, "*", color=INK, markersize=15)


def _hull(xy: Array) -> Array:
    """Give the corners of the convex hull, in order. Points on one line are their own hull."""
    try:
        return np.asarray(xy[ConvexHull(xy).vertices])
    except QhullError:
        return xy
