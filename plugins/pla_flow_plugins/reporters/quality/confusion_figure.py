"""The figure of true classes against predicted ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from pla_flow import Array, KeptModel
from pla_flow.toolkit import confusion_matrix
from pla_flow_plugins.reporters.plotting.canvas import chart
from pla_flow_plugins.reporters.plotting.labels import short, told_apart
from pla_flow_plugins.reporters.plotting.palette import BLUE, INK

_MOST_WRITTEN = 14
_MOST_TICKS = 30


def confusion_figure(kept: KeptModel) -> Figure | str:
    if not kept.results:
        return "none of its trials succeeded"
    results: list[Any] = kept.results
    folds = len(results)
    names = kept.train.class_names
    parts = {"test": f"test rows of {folds} folds"} if folds > 1 else {"train": "training rows", "test": "test rows"}
    parts = {part: title for part, title in parts.items() if results[0][part]}
    side = min(7.5, 4.2 + 0.25 * len(names))
    title = f"{short(kept.title, 36)}: confusion"
    figure = chart(title, (max(6.4, side * len(parts) + 0.6), side), notes=["Shading is the share of each true class."])
    for number, (part, rows) in enumerate(parts.items(), 1):
        axes = figure.add_subplot(1, len(parts), number)
        counts = np.sum([confusion_matrix(result[part], len(names)) for result in results], axis=0)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        axes.imshow(shares, cmap=LinearSegmentedColormap.from_list("", ["white", BLUE]), vmin=0, vmax=1)
        if len(names) <= _MOST_WRITTEN:
            _write_counts(axes, counts, shares)
        _name_classes(axes, names)
        axes.set(title=f"{rows}: {np.trace(counts):,} of {counts.sum():,} right", xlabel="predicted", ylabel="true")
    return figure


def _write_counts(axes: Axes, counts: Array, shares: Array) -> None:
    size = min(13, 330 / len(counts) / len(f"{counts.max():,}"))
    for (row, column), count in np.ndenumerate(counts):
        ink = "white" if shares[row, column] > 0.6 else INK
        axes.text(column, row, f"{count:,}", ha="center", va="center", color=ink, size=size)


def _name_classes(axes: Axes, names: Sequence[str]) -> None:
    ticks = range(0, len(names), 1 + len(names) // _MOST_TICKS)
    labels = told_apart([names[tick] for tick in ticks], 16)
    if max(map(len, labels)) * len(labels) > 36:
        axes.set_xticks(ticks, labels, rotation=45, ha="right")
    else:
        axes.set_xticks(ticks, labels)
    axes.set_yticks(ticks, labels)
