import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from pla_flow import Array, Report, StepError
from pla_flow.toolkit import Ranking, aims_to_converge, rank_results, row_title, title_of
from pla_flow_plugins.reporters.plotting.bases import DrawingReporter
from pla_flow_plugins.reporters.plotting.canvas import (
    ROUND_STEPS,
    Axes,
    Figure,
    chart,
    count_axis,
    limit_ticks,
    line_key,
    log_scale,
    percent_axis,
)
from pla_flow_plugins.reporters.plotting.labels import short, told_apart
from pla_flow_plugins.reporters.plotting.palette import BLUE, GREY, GRID_GREY, ORANGE, colour_of, marker_of
from pla_flow_plugins.separability.verdict import decide_separability

_MOST_ROWS = 30
_MOST_LINES = 10
_BINS = 40


class Comparison(DrawingReporter, name="comparison"):
    """Draw trainers and sweep points side by side: a measure that suits the classes, and a histogram of updates.

    The best result, or all that are within chance of it, are named in bold.

    For each number in `sweep`, `comparison-PATH` shows how the metrics change with that number. The updates are
    drawn beside Novikoff's bound.
    """

    metrics: list[str] = Field([], max_length=3, description="The metrics to plot. Default: that measure, and updates.")

    def report(self, run: Report) -> None:
        ranking = rank_results(run)
        with self.drawing(run, [run.name, *map(row_title, run.summary)], self.name) as save:
            save(_comparison_figure(run, ranking))
        metrics = self._metrics_for(run, ranking.measure)
        for path in _swept_paths(run):
            rows = [row for row in run.summary if type(row["params"].get(path)) in (int, float)]
            if len({row["params"][path] for row in rows}) > 2:
                with self.drawing(run, [run.name, path], f"{self.name}-{path}") as save:
                    save(_sweep_figure(run.name, path, rows, metrics, _bounds(run, path)))

    def _metrics_for(self, run: Report, measure: str) -> list[str]:
        for name in self.metrics:
            if not _is_measured(run, name):
                raise StepError(f"comparison: the results have no metric {name!r}. Name one such as {measure}.")
        return self.metrics or [measure, *(["updates"] if _shows_updates(run) else [])]


def _shows_updates(run: Report) -> bool:
    return any(map(aims_to_converge, run.summary))


def _is_measured(run: Report, metric: str) -> bool:
    return all(isinstance(row.get(metric), dict) and "mean" in row[metric] for row in run.summary)


def _swept_paths(run: Report) -> list[str]:
    return list(dict.fromkeys(path for row in run.summary for path in row["params"]))


def _bounds(run: Report, path: str) -> dict[float, float]:
    """Compute Novikoff's bound for each value of `path`, if it is the only swept option that changes the rows."""
    if [swept for swept in _swept_paths(run) if not swept.startswith("train.")] != [path]:
        return {}
    bounds = {}
    for kept in run.kept():
        is_covered = kept.trainer.outside_theorem() is None and kept.trainer.has_bias() and kept.fit.converged
        is_quick = len(kept.train.class_names) == 2 and kept.train.width <= 200
        if is_covered and is_quick and (bound := decide_separability(kept.train.against_rest(1)).mistake_bound):
            bounds[kept.params[path]] = bound
    return bounds


class _RowSet(NamedTuple):
    key: str  # its key in a result
    label: str
    colour: str
    marker: str

    def values(self, results: list[Any], metric: str) -> Array:
        return np.array([result[self.key][metric] for result in results])


_PARTS = (_RowSet("train", "training", BLUE, "o"), _RowSet("test", "test", ORANGE, "s"))


def _comparison_figure(run: Report, ranking: Ranking) -> Figure:
    results: list[Any] = run.results
    metric = ranking.measure.partition(".")[2]
    by_title = groupby(results, lambda result: title_of(result["trainer"], result["params"]))
    groups = {title: list(group) for title, group in by_title}
    parts = [part for part in _PARTS if all((result[part.key] or {}).get(metric) is not None for result in results)]
    notes = [ranking.sentence] if ranking.sentence else []
    if (trials := max(map(len, groups.values()))) > 1:
        notes.append(f"Each row has up to {trials:,} trials. The mark is their mean.")
        notes.append("The thick bar covers the middle half of the trials, and the thin line covers all.")
    if len(groups) > _MOST_ROWS:
        ranked_by = parts[-1]
        notes.append(
            f"The {_MOST_ROWS} of {len(groups):,} with the best {ranked_by.label} {ranking.measure_name} are shown."
        )
        ranked = sorted(groups, key=lambda title: -ranked_by.values(groups[title], metric).mean())
        groups = {title: groups[title] for title in ranked[:_MOST_ROWS]}
    key = [line_key(f"{part.label} rows", color=part.colour, marker=part.marker) for part in parts]
    figure = chart(f"{short(run.name, 50)}: comparison", (10.5, 1.6 + 0.5 * len(groups)), notes=notes, key=key)
    panels = figure.subplots(1, 2 if _shows_updates(run) else 1, sharey=True, squeeze=False)[0]
    _draw_measure(panels[0], groups, parts, metric)
    panels[0].set_xlabel(ranking.measure_name)
    best = set(map(row_title, ranking.best)) if len(run.summary) > 1 else set()
    for title, label in zip(groups, panels[0].get_yticklabels(), strict=True):
        label.set_fontweight("bold" if title in best else "normal")
    if len(panels) > 1:
        _draw_histograms(panels[1], [np.array([result["updates"] for result in group]) for group in groups.values()])
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="x", color=GRID_GREY)
        axes.set_axisbelow(True)
    return figure


def _draw_measure(axes: Axes, groups: dict[str, list[Any]], parts: list[_RowSet], metric: str) -> None:
    offsets = (-0.14, 0.14) if len(parts) > 1 else (0,)
    for row, group in enumerate(groups.values()):
        for offset, part in zip(offsets, parts, strict=True):
            values = part.values(group, metric)
            y = row + offset
            low, lower, upper, high = np.quantile(values, [0, 0.25, 0.75, 1])
            axes.hlines([y, y], [low, lower], [high, upper], color=part.colour, linewidth=[1, 5], alpha=0.6)
            axes.plot(values.mean(), y, marker=part.marker, color=part.colour, markeredgecolor="white", ms=8)
    axes.set_yticks(range(len(groups)), told_apart(list(groups), 44))
    axes.set_ylim(len(groups) - 0.5, -0.6)
    left, right = axes.get_xlim()
    axes.set_xlim(right=min(right, 1 + 0.04 * (1 - left)))
    limit_ticks(axes.xaxis, 5, steps=ROUND_STEPS)
    if metric == "accuracy":
        percent_axis(axes.xaxis)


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


def _sweep_figure(name: str, path: str, rows: list[Any], metrics: Sequence[str], bounds: dict[float, float]) -> Figure:
    """`rows` are the summary's rows that have a value for `path`. `bounds` maps a value to Novikoff's bound."""
    lines = _lines(rows, path)
    titles = sorted(lines, key=lambda title: -max(row[metrics[0]]["mean"] for row in lines[title]))[:_MOST_LINES]
    notes = []
    if any(row["trials"] > 1 for row in rows):
        notes.append("A line shows the mean, and its band shows one standard deviation.")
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
    """Rows that differ only in the value of `path` form one line. Return the lines by title."""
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
