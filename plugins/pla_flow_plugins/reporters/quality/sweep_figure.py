"""The figure of metrics against a swept number."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pla_flow.toolkit import title_of
from pla_flow_plugins.reporters.plotting.canvas import chart, line_key, log_scale
from pla_flow_plugins.reporters.plotting.labels import short
from pla_flow_plugins.reporters.plotting.palette import GREY, colour_of, marker_of

_MOST_LINES = 10


def sweep_figure(name: str, path: str, rows: list[Any], metrics: Sequence[str], bounds: dict[float, float]) -> Figure:
    """`rows` are those of the summary that have the path. `bounds` has Novikoff's for each value, where it holds."""
    lines = _lines(rows, path)
    titles = sorted(lines, key=lambda title: -max(row[metrics[0]]["mean"] for row in lines[title]))[:_MOST_LINES]
    notes = []
    if any(row["trials"] > 1 for row in rows):
        notes.append("Means, with a band of one standard deviation.")
    if len(lines) > _MOST_LINES:
        notes.append(f"The {_MOST_LINES} highest of {len(lines):,} lines are shown.")
    key = [line_key(title, color=colour_of(at), marker=marker_of(at)) for at, title in enumerate(titles)]
    if bounds:
        key.append(line_key("Novikoff's bound, first repeat", color=GREY, linestyle="--"))
    figure = chart(f"{short(name, 40)}: by {short(path, 40)}", (5.2 * len(metrics), 4.2), notes=notes, key=key)
    xs = [row["params"][path] for row in rows]
    for axes, metric in zip(figure.subplots(1, len(metrics), squeeze=False)[0], metrics, strict=True):
        _draw_lines(axes, [lines[title] for title in titles], path, metric)
        if metric == "updates" and bounds:
            values = sorted(bounds)
            axes.plot(values, [bounds[value] for value in values], color=GREY, linestyle="--")
            log_scale(axes, "y", "{x:,.0f}")
        if min(xs) > 0 and max(xs) >= 30 * min(xs):
            log_scale(axes, "x", "{x:g}")
        axes.set(xlabel=short(path, 50), ylabel=metric.replace(".", " ").replace("_", " "))
    return figure


def _lines(rows: list[Any], path: str) -> dict[str, list[Any]]:
    """Group the rows that differ only in the path, under their title."""
    lines: dict[str, list[Any]] = {}
    for row in sorted(rows, key=lambda row: row["params"][path]):
        others = {key: value for key, value in row["params"].items() if key != path}
        lines.setdefault(title_of(row["trainer"], others), []).append(row)
    return lines


def _draw_lines(axes: Axes, lines: list[list[Any]], path: str, metric: str) -> None:
    for at, rows in enumerate(lines):
        x = np.array([row["params"][path] for row in rows], float)
        mean = np.array([row[metric]["mean"] for row in rows])
        deviation = np.array([row[metric]["std"] for row in rows])
        axes.plot(x, mean, color=colour_of(at), marker=marker_of(at))
        axes.fill_between(x, mean - deviation, mean + deviation, color=colour_of(at), alpha=0.15, linewidth=0)
