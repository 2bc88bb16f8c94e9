"""The figure of the ROC curve, and of precision against recall."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pla_flow import KeptModel
from pla_flow_plugins.reporters.plotting.canvas import chart
from pla_flow_plugins.reporters.plotting.labels import short
from pla_flow_plugins.reporters.plotting.palette import BLUE, GREY, ORANGE
from pla_flow_plugins.reporters.quality.threshold_counts import ThresholdCounts


def thresholds_figure(kept: KeptModel, class_name: str, kind_of_rows: str, counts: ThresholdCounts) -> Figure:
    name = short(class_name, 24)
    rows = f"{counts.positives + counts.negatives:,} {kind_of_rows} rows"
    note = f"On {rows}. The dot is the model's threshold, and the dashed line is guessing."
    figure = chart(f"{short(kept.title, 44)}: finding {name}", (9.6, 5.2), notes=[note])
    roc, precision = figure.subplots(1, 2)
    step = 1 + len(counts.thresholds) // 5000
    _draw_roc(roc, counts, step)
    roc.set(xlabel="share of the other rows flagged", ylabel=f"recall of {name}")
    _draw_precision(precision, counts, step)
    precision.set(xlabel=f"recall of {name}", ylabel="precision")
    for axes in (roc, precision):
        axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    return figure


def _draw_roc(axes: Axes, counts: ThresholdCounts, step: int) -> None:
    x = np.append(0, counts.false_positive_rate)
    y = np.append(0, counts.recall)
    axes.plot([*x[::step], 1], [*y[::step], 1], color=BLUE)
    axes.plot([0, 1], [0, 1], color=GREY, linestyle="--")
    _draw_dot(axes, counts.own_false_positives / counts.negatives, counts.own_true_positives / counts.positives)
    axes.set_title(f"ROC curve: AUC {np.trapezoid(y, x):.3f}")


def _draw_precision(axes: Axes, counts: ThresholdCounts, step: int) -> None:
    recall, precision = counts.recall, counts.precision
    axes.plot([0, *recall[::step]], [precision[0], *precision[::step]], color=BLUE, drawstyle="steps-pre")
    axes.axhline(precision[-1], color=GREY, linestyle="--")
    if flagged := counts.own_true_positives + counts.own_false_positives:
        _draw_dot(axes, counts.own_true_positives / counts.positives, counts.own_true_positives / flagged)
    axes.set_title(f"average precision {(np.diff(recall, prepend=0) * precision).sum():.3f}")


def _draw_dot(axes: Axes, x: float, y: float) -> None:
    axes.plot(x, y, "o", color=ORANGE, markersize=9)
