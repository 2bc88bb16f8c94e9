"""The figure of trainers and sweep points side by side."""

import math
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pla_flow import Array
from pla_flow.toolkit import title_of
from pla_flow_plugins.reporters.plotting.canvas import chart, count_axis, line_key, log_scale
from pla_flow_plugins.reporters.plotting.labels import short, told_apart
from pla_flow_plugins.reporters.plotting.palette import BLUE, GREY, ORANGE

_MOST_ROWS = 30
_BINS = 40


class _Part(NamedTuple):
    key: str  # in a result
    label: str
    colour: str
    marker: str

    def accuracies(self, results: list[Any]) -> Array:
        return np.array([result[self.key]["accuracy"] for result in results])


_PARTS = (_Part("train", "training", BLUE, "o"), _Part("test", "test", ORANGE, "s"))


def comparison_figure(name: str, results: list[Any]) -> Figure:
    by_title = groupby(results, lambda result: title_of(result["trainer"], result["params"]))
    groups = {title: list(group) for title, group in by_title}
    parts = [part for part in _PARTS if all(result[part.key] for result in results)]
    notes = []
    if (trials := max(map(len, groups.values()))) > 1:
        notes.append(f"Up to {trials:,} trials each. Marks are means, bars the middle half, and lines the range.")
    if len(groups) > _MOST_ROWS:
        ranked_by = parts[-1]
        notes.append(f"The {_MOST_ROWS} of {len(groups):,} with the best {ranked_by.label} accuracy are shown.")
        ranked = sorted(groups, key=lambda title: -ranked_by.accuracies(groups[title]).mean())
        groups = {title: groups[title] for title in ranked[:_MOST_ROWS]}
    key = [line_key(f"{part.label} rows", color=part.colour, marker=part.marker) for part in parts]
    figure = chart(f"{short(name, 50)}: comparison", (10.5, 1.6 + 0.5 * len(groups)), notes=notes, key=key)
    accuracy, updates = figure.subplots(1, 2, sharey=True)
    _draw_accuracies(accuracy, groups, parts)
    _draw_histograms(updates, [np.array([result["updates"] for result in group]) for group in groups.values()])
    for axes in (accuracy, updates):
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="x", color="#e6e6e6")
        axes.set_axisbelow(True)
    return figure


def _draw_accuracies(axes: Axes, groups: dict[str, list[Any]], parts: list[_Part]) -> None:
    offsets = (-0.14, 0.14) if len(parts) > 1 else (0,)
    for row, group in enumerate(groups.values()):
        for offset, part in zip(offsets, parts, strict=True):
            values = part.accuracies(group)
            y = row + offset
            low, lower, upper, high = np.quantile(values, [0, 0.25, 0.75, 1])
            axes.hlines([y, y], [low, lower], [high, upper], color=part.colour, linewidth=[1, 5], alpha=0.6)
            axes.plot(values.mean(), y, marker=part.marker, color=part.colour, markeredgecolor="white", ms=8)
    axes.set_yticks(range(len(groups)), told_apart(list(groups), 44))
    axes.set(ylim=(len(groups) - 0.5, -0.6), xlabel="accuracy")
    left, right = axes.get_xlim()
    axes.set_xlim(right=min(right, 1 + 0.04 * (1 - left)))
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _draw_histograms(axes: Axes, counts: list[Array]) -> None:
    low = min(values.min() for values in counts)
    high = max(values.max() for values in counts)
    is_wide = low > 0 and high > 50 * low
    step = math.ceil((high - low + 1) / _BINS)
    edges = np.geomspace(low * 0.95, high * 1.05, _BINS) if is_wide else np.arange(low - 0.5, high + step, step)
    for row, values in enumerate(counts):
        heights = np.histogram(values, edges)[0]
        axes.stairs(row + 0.4 - 0.8 * heights / heights.max(), edges, baseline=row + 0.4, fill=True, color=GREY)
    axes.set_xlabel("updates (histogram)")
    if is_wide:
        log_scale(axes, "x", "{x:,.0f}")
    else:
        axes.set_xlim(max(-1, edges[0] - 4 * step), edges[-1] + 4 * step)
        count_axis(axes.xaxis)
