import math
from typing import ClassVar, NamedTuple

import numpy as np

from pla_flow import Array, KeptModel, Report
from pla_flow.toolkit import MistakeCurve, csv_text, listing
from pla_flow_plugins.reporters.plotting.bases import DrawingReporter
from pla_flow_plugins.reporters.plotting.canvas import Axes, Figure, chart, count_axis, line_key, percent_axis
from pla_flow_plugins.reporters.plotting.labels import short
from pla_flow_plugins.reporters.plotting.palette import GRID_GREY, colour_of, marker_of

_MOST_LINES = 10
_INTERVALS = 40  # the share of mistakes is measured in this many intervals of rows
_ONE_VS_REST = "With one-vs-rest, the mistakes of all classes are added up."


class _MistakeCounts(NamedTuple):
    """The running counts of one trainer and sweep point."""

    title: str
    rows: Array
    counts: Array  # for each trial, its mistakes up to each of `rows`
    notes: list[str]


class Online(DrawingReporter, name="online"):
    """Draw each rule's running count of mistakes against the rows seen, with the mean and a band over repeats.

    `online.csv` has the same numbers: `trainer`, `rows`, and the `mean`, `std`, `min` and `max` of its `trials`.
    """

    reads_mistake_curves: ClassVar[bool] = True

    def report(self, run: Report) -> None:
        lines, others = [], []
        for kept in run.kept():
            if curves := kept.mistake_curves():
                lines.append(_line_of(kept, curves))
                if _shuffles_a_drift(run, kept):
                    run.say(f"{kept.title}: its order mixes the rows, which hides the drift. Set `order: cyclic`.")
            else:
                others.append(kept.title)
        if others:
            run.say(f"online: no curve for {listing(others)}. Only a rule that learns row by row counts its mistakes.")
        if lines:
            run.say(_totals(lines))
            run.write("online.csv", _table(lines))
            with self.drawing(run, [run.name, *(line.title for line in lines)], self.name) as save:
                save(_figure(run.name, lines))


def _shuffles_a_drift(run: Report, kept: KeptModel) -> bool:
    drifts = kept.params.get("load.drift", run.workflow["load"].get("drift"))
    return bool(drifts) and dict(kept.trainer).get("order") in ("shuffle", "shuffle_once", "random")


def _line_of(kept: KeptModel, curves: list[MistakeCurve]) -> _MistakeCounts:
    rows = _shared_points(curves)
    counts = np.array([np.interp(rows, curve["rows"], curve["mistakes"]) for curve in curves])
    notes = []
    if rows[-1] > len(kept.train):
        notes.append("A row counts again in each epoch. With max_epochs: 1, every row is new to the rule.")
    if any(curve["rows"][-1] < rows[-1] for curve in curves):
        notes.append("A trial that ends early keeps its last count.")
    if kept.fit.parts:
        notes.append(_ONE_VS_REST)
    return _MistakeCounts(kept.title, rows, counts, notes)


def _shared_points(curves: list[MistakeCurve]) -> Array:
    """Give the numbers of rows at which every trial's count is known. A longer trial stores fewer of them."""
    rows = np.unique(np.concatenate([curve["rows"] for curve in curves]))
    for curve in curves:
        unchanged_from = curve["rows"][curve["mistakes"].index(curve["mistakes"][-1])]
        rows = rows[np.isin(rows, curve["rows"]) | (rows >= unchanged_from)]
    return rows


def _totals(lines: list[_MistakeCounts]) -> str:
    totals = []
    for line in _fewest_first(lines)[:_MOST_LINES]:
        last = line.counts[:, -1]
        count = f"{last.mean():,.1f} ± {last.std():,.1f}" if len(last) > 1 else f"{last[0]:,.0f}"
        totals.append(f"{count} for {line.title}")
    more = " online.csv has the others." if len(lines) > _MOST_LINES else ""
    summed = f" {_ONE_VS_REST}" if any(_ONE_VS_REST in line.notes for line in lines) else ""
    return f"Mistakes during training: {'; '.join(totals)}.{more}{summed}"


def _fewest_first(lines: list[_MistakeCounts]) -> list[_MistakeCounts]:
    return sorted(lines, key=lambda line: line.counts[:, -1].mean())


def _table(lines: list[_MistakeCounts]) -> str:
    text = ["trainer,rows,mean,std,min,max,trials\n"]
    for title, rows, counts, _ in lines:
        columns = rows, counts.mean(axis=0), counts.std(axis=0), counts.min(axis=0), counts.max(axis=0)
        for numbers in zip(*columns, strict=True):
            cells = [csv_text(title), *(f"{number:.12g}" for number in numbers), str(len(counts))]
            text.append(",".join(cells) + "\n")
    return "".join(text)


def _figure(name: str, lines: list[_MistakeCounts]) -> Figure:
    notes = ["A mistake is a wrong prediction for a row, made before the rule learns from it. The key has the totals."]
    if (trials := max(len(line.counts) for line in lines)) > 1:
        notes.append(f"A line is the mean of {trials:,} trials. Its band is one standard deviation to each side.")
    if len(lines) > _MOST_LINES:
        notes.append(f"The {_MOST_LINES} of {len(lines):,} with the fewest mistakes are shown. online.csv has all.")
        lines = _fewest_first(lines)[:_MOST_LINES]
    notes += dict.fromkeys(note for line in lines for note in line.notes)
    key = [
        line_key(f"{line.title}: {line.counts[:, -1].mean():,.0f}", color=colour_of(at), marker=marker_of(at))
        for at, line in enumerate(lines)
    ]
    figure = chart(f"{short(name, 50)}: mistakes during training", (10.5, 4.2), notes=notes, key=key)
    total, recent = figure.subplots(1, 2, sharex=True)
    for at, line in enumerate(lines):
        _draw_band(total, at, line.rows, line.counts)
        _draw_band(recent, at, *_recent_shares(line))
    total.set_title("Mistakes so far")
    recent.set_title("Mistakes as a share of the latest rows")
    total.set_ylim(top=max(1, total.get_ylim()[1]))
    count_axis(total.yaxis)
    percent_axis(recent.yaxis)
    for axes in (total, recent):
        axes.set(xlabel="rows seen", xlim=(0, None), ylim=(0, None))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color=GRID_GREY)
        count_axis(axes.xaxis)
    return figure


def _recent_shares(line: _MistakeCounts) -> tuple[Array, Array]:
    """Cut the rows into intervals. Give the end of each, and each trial's share of mistakes in it."""
    count = min(_INTERVALS, math.ceil(line.rows[-1] / 10))  # a few rows alone would give only noise
    edges = np.unique(np.searchsorted(line.rows, np.linspace(0, line.rows[-1], count + 1)))
    return line.rows[edges[1:]], np.diff(line.counts[:, edges]) / np.diff(line.rows[edges])


def _draw_band(axes: Axes, at: int, rows: Array, values: Array) -> None:
    mean, deviations, colour = values.mean(axis=0), values.std(axis=0), colour_of(at)
    axes.fill_between(rows, mean - deviations, mean + deviations, color=colour, alpha=0.15, linewidth=0)
    axes.plot(rows, mean, color=colour, marker=marker_of(at), markevery=slice(-1, None))
