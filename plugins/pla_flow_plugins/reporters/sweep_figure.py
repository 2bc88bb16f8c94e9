"""The figure of metrics against a swept number."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pla_flow.toolkit import title_of
from pla_flow_plugins.reporters.plotting.canvas import chart, line_key, short
from pla_flow_plugins.reporters.plotting.palette import GREY, colour_of, marker_of

_MOST_LINES = 10


def sweep_figure(name: str, path: str, rows: list[Any], metrics: Sequence[str], bounds: dict[float, float]) -> Figure:
    """`rows` are those of the summary that have the path. `bounds` has Novikoff's for each value, where it holds."""
    lines: dict[str, list[Any]] = {}
    for row in sorted(rows, key=lambda row: row["params"][path]):
        others = {key: value for key, value in row["params"].items() if key != path}
        lines.setdefault(title_of(row["trainer"], others), []).append(row)
    titles = sorted(lines, key=lambda title: -max(row[metrics[0]]["mean"] for row in lines[title]))[:_MOST_LINES]
    note = "Means, with a band of one standard deviation." * any(row["trials"] > 1 for row in rows)
    note += f" The {_MOST_LINES} highest of {len(lines):,} lines are shown." * (len(lines) > _MOST_LINES)
    key = [line_key(title, color=colour_of(at), marker=marker_of(at)) for at, title in enumerate(titles)]
    key += [line_key("Novikoff's bound, first repeat", color=GREY, linestyle="--")] * bool(bounds)
    figure = chart(f"{short(name, 40)}: by {short(path, 40)}", (5.2 * len(metrics), 4.2), note=note, key=key)
    xs = [row["params"][path] for row in rows]
    for axes, metric in zip(figure.subplots(1, len(metrics), squeeze=False)[0], metrics, strict=True):
        for at, title in enumerate(titles):
            x, mean, spread = np.transpose(
                [(r["params"][path], r[metric]["mean"], r[metric]["std"]) for r in lines[title]]
            )
            axes.plot(x, mean, color=colour_of(at), marker=marker_of(at))
            axes.fill_between(x, mean - spread, mean + spread, color=colour_of(at), alpha=0.15, linewidth=0)
        if metric == "updates" and bounds:
            axes.plot(*zip(*sorted(bounds.items()), strict=True), color=GREY, linestyle="--")
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:,.0f}")
            axes.yaxis.set_minor_formatter("")
        if min(xs) > 0 and max(xs) >= 30 * min(xs):
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("")
        axes.set(xlabel=short(path, 50), ylabel=metric.replace(".", " ").replace("_", " "))
    return figure
