"""The figure of the ROC curve, and of precision against recall."""

import numpy as np
from matplotlib.figure import Figure

from pla_flow import Array, KeptModel
from pla_flow_plugins.reporters.plotting.canvas import chart, short
from pla_flow_plugins.reporters.plotting.palette import BLUE, GREY, ORANGE


def thresholds_figure(
    kept: KeptModel, name: str, rows: str, found: Array, false: Array, hits: int, called: int
) -> Figure:
    """`found` and `false` count the positives and negatives at each threshold. The model calls `called` positive."""
    positives, negatives, name = found[-1], false[-1], short(name, 24)
    recall, alarms, precision = (
        np.append(0, found / positives),
        np.append(0, false / negatives),
        found / (found + false),
    )
    auc = (np.diff(alarms) * (recall[1:] + recall[:-1])).sum() / 2
    note = f"On {rows}. The dot is the model's threshold, and the dashed line is guessing."
    figure = chart(f"{short(kept.title, 44)}: finding {name}", (9.6, 5.2), note=note)
    roc, trade = figure.subplots(1, 2)
    step = 1 + len(found) // 5000
    roc.plot([*alarms[::step], 1], [*recall[::step], 1], color=BLUE)
    roc.plot([0, 1], [0, 1], color=GREY, linestyle="--")
    roc.plot((called - hits) / negatives, hits / positives, "o", color=ORANGE, markersize=9)
    roc.set(title=f"ROC curve: AUC {auc:.3f}", xlabel="share of the other rows flagged", ylabel=f"recall of {name}")
    trade.plot(recall[1::step], precision[::step], color=BLUE, drawstyle="steps-pre")
    trade.axhline(precision[-1], color=GREY, linestyle="--")
    if called:
        trade.plot(hits / positives, hits / called, "o", color=ORANGE, markersize=9)
    title = f"average precision {(np.diff(recall) * precision).sum():.3f}"
    trade.set(title=title, xlabel=f"recall of {name}", ylabel="precision")
    for axes in (roc, trade):
        axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    return figure
