"""The figure of trainers and sweep points side by side."""

from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pla_flow.toolkit import title_of
from pla_flow_plugins.reporters.plotting.canvas import chart, count_axis, line_key, short, told_apart
from pla_flow_plugins.reporters.plotting.palette import BLUE, GREY, ORANGE

_MOST_ROWS = 30
_BINS = 40


def comparison_figure(name: str, results: list[Any]) -> Figure:
    groups = {title: list(group) for title, group in groupby(results, lambda r: title_of(r["trainer"], r["params"]))}
    parts = {"train": ("training", BLUE, "o"), "test": ("test", ORANGE, "s")}
    parts = {part: look for part, look in parts.items() if all(result[part] for result in results)}
    trials = max(map(len, groups.values()))
    note = f"Up to {trials:,} trials each. Marks are means, bars the middle half, and lines the range." * (trials > 1)
    if len(groups) > _MOST_ROWS:
        ranked_by = list(parts)[-1]
        note += f" The {_MOST_ROWS} of {len(groups):,} with the best {parts[ranked_by][0]} accuracy are shown."
        best = sorted(groups, key=lambda title: -np.mean([result[ranked_by]["accuracy"] for result in groups[title]]))
        groups = {title: groups[title] for title in best[:_MOST_ROWS]}
    key = [line_key(f"{label} rows", color=colour, marker=marker) for label, colour, marker in parts.values()]
    figure = chart(f"{short(name, 50)}: comparison", (10.5, 1.6 + 0.5 * len(groups)), note=note, key=key)
    accuracy, updates = figure.subplots(1, 2, sharey=True)
    for row, group in enumerate(groups.values()):
        for offset, (part, (_, colour, marker)) in zip(
            (-0.14, 0.14) if len(parts) > 1 else (0,), parts.items(), strict=True
        ):
            values = np.array([result[part]["accuracy"] for result in group])
            low, lower, upper, high = np.quantile(values, [0, 0.25, 0.75, 1])
            accuracy.hlines([row + offset] * 2, [low, lower], [high, upper], color=colour, linewidth=[1, 5], alpha=0.6)
            accuracy.plot(values.mean(), row + offset, marker=marker, color=colour, markeredgecolor="white", ms=8)
    accuracy.set_yticks(range(len(groups)), told_apart(list(groups), 44))
    accuracy.set(ylim=(len(groups) - 0.5, -0.6), xlabel="accuracy")
    accuracy.set_xlim(right=min(accuracy.get_xlim()[1], 1 + 0.04 * (1 - accuracy.get_xlim()[0])))
    accuracy.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    accuracy.xaxis.set_major_formatter(PercentFormatter(1))
    _histograms(updates, [np.array([result["updates"] for result in group]) for group in groups.values()])
    for axes in (accuracy, updates):
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="x", color="#e6e6e6")
        axes.set_axisbelow(True)
    return figure


def _histograms(axes: Axes, counts: list[Any]) -> None:
    low, high = min(map(np.min, counts)), max(map(np.max, counts))
    wide = low > 0 and high > 50 * low
    step = max(1, -(-(high - low + 1) // _BINS))
    edges = np.geomspace(low * 0.95, high * 1.05, _BINS) if wide else np.arange(low - 0.5, high + step, step)
    for row, values in enumerate(counts):
        heights = np.histogram(values, edges)[0]
        axes.stairs(row + 0.4 - 0.8 * heights / heights.max(), edges, baseline=row + 0.4, fill=True, color=GREY)
    axes.set(xscale="log" if wide else "linear", xlabel="updates (histogram)")
    if wide:
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.tick_params(axis="x", which="minor", labelbottom=False)
        axes.xaxis.set_minor_formatter("")
    else:
        axes.set_xlim(max(-1, edges[0] - 4 * step), edges[-1] + 4 * step)
        count_axis(axes.xaxis)
