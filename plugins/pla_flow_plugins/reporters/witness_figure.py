"""The figure of why no hyperplane separates the rows: the hulls of a few rows of each class meet."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from pla_flow import Array, Dataset, KeptModel
from pla_flow_plugins.reporters.plotting.canvas import line_key, short, small_multiples
from pla_flow_plugins.reporters.plotting.palette import INK, colour_of, marker_of
from pla_flow_plugins.reporters.plotting.sample import PlotSample

_MOST_PANELS = 9


def witness_figure(kept: KeptModel, problems: Sequence[tuple[Dataset, tuple[Array, Array]]]) -> Figure:
    """Each problem has its rows, and its witness's rows and weights."""
    sample, width = PlotSample(kept), kept.train.width
    basis = np.column_stack(sample.spread) if width > 2 else np.eye(width, 2)
    note = "The star is a mean of the large rows of each class, so a line would have to put it on both sides."
    note += f" {width:,} features are shown along their two main directions." * (width > 2)
    key = [
        line_key(name, color=colour_of(at), marker=marker_of(at), linestyle="") for at, name in enumerate(("−1", "+1"))
    ]
    figure, panels = small_multiples(
        f"{short(kept.title, 40)}: why no line separates them", min(len(problems), _MOST_PANELS), note=note, key=key
    )
    labels = [*kept.train.feature_names, ""][:2] if width <= 2 else ["main direction", "second direction"]
    for axes, (data, (rows, shares)) in zip(panels, problems, strict=False):
        shown = np.arange(0, len(data), 1 + len(data) // 1000)
        all_xy, xy, y = data.part(shown) @ basis, data.part(rows) @ basis, data.y[rows]
        star = shares[y > 0] @ xy[y > 0]
        for at, label in enumerate((-1, 1)):
            own, colour = xy[y == label], colour_of(at)
            axes.plot(*all_xy[data.y[shown] == label].T, marker_of(at), color=colour, markersize=4, alpha=0.3)
            around = own[np.argsort(np.arctan2(*(own - own.mean(axis=0)).T))]
            axes.fill(*around.T, facecolor=(colour, 0.15), edgecolor=colour, linewidth=2)
            axes.plot(*own.T, marker_of(at), color=colour, markersize=10)
        axes.plot(*star, "*", color=INK, markersize=15)
        title = " against ".join(short(name, 16) for name in data.class_names[::-1])
        axes.set(title=title, xlabel=short(labels[0]), ylabel=short(labels[1]))
    return figure
