from collections.abc import Sequence
from typing import Any

import numpy as np

from pla_flow import Array, KeptModel
from pla_flow.toolkit import confusion_matrix
from pla_flow_plugins.reporters.plotting.bases import FigureReporter
from pla_flow_plugins.reporters.plotting.canvas import Axes, Figure, chart
from pla_flow_plugins.reporters.plotting.labels import short, told_apart
from pla_flow_plugins.reporters.plotting.palette import BLUE, INK

_MOST_WRITTEN = 14  # with more classes, the counts do not fit in the cells
_MOST_TICKS = 30


class ConfusionReporter(FigureReporter, name="confusion"):
    """Draw the true classes against the predicted ones. With folds, the test rows of all folds are added up."""

    def draw(self, kept: KeptModel) -> Figure | str:
        if not kept.results:
            return "none of its trials succeeded"
        results: list[Any] = kept.results
        folds = len(results)
        names = kept.train.class_names
        parts = (
            {"test": f"test rows of {folds} folds"} if folds > 1 else {"train": "training rows", "test": "test rows"}
        )
        parts = {part: title for part, title in parts.items() if results[0][part]}
        side = min(7.5, 4.2 + 0.25 * len(names))
        size = (max(6.4, side * len(parts) + 0.6), side)
        notes = ["A darker cell has a larger share of its true class."]
        figure = chart(f"{short(kept.title, 36)}: confusion", size, notes=notes)
        for number, (part, rows) in enumerate(parts.items(), 1):
            axes = figure.add_subplot(1, len(parts), number)
            counts = np.sum([confusion_matrix(result[part], len(names)) for result in results], axis=0)
            _draw_cells(axes, counts)
            _name_classes(axes, names)
            axes.set(title=f"{rows}: {np.trace(counts):,} of {counts.sum():,} right", xlabel="predicted", ylabel="true")
        return figure


def _draw_cells(axes: Axes, counts: Array) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap=LinearSegmentedColormap.from_list("", ["white", BLUE]), vmin=0, vmax=1)
    if len(counts) > _MOST_WRITTEN:
        return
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
