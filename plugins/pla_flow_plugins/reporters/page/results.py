"""The results side by side: a chart of the measure that ranks them, and the table of all measures."""

from typing import Any, NamedTuple

from pla_flow import Report
from pla_flow.toolkit import Ranking, auc_interval, row_title, summary_table
from pla_flow_plugins.reporters.plotting.labels import short

_MOST_ROWS = 100
_MOST_DOTS = 15


class Dot(NamedTuple):
    """One result in the chart. Its places are in percent of the chart's width."""

    title: str
    value: str
    is_best: bool
    place: float
    start: float
    end: float


class Results(NamedTuple):
    heading: list[str]
    rows: list[tuple[list[str], bool]]  # the cells, and whether it is among the best
    more_rows: int
    has_deviations: bool
    dots: list[Dot]
    ends: tuple[str, str]  # of the chart's axis


def results_of(run: Report, ranking: Ranking) -> Results:
    shown = ranking.rows[:_MOST_ROWS]
    best = set(map(row_title, ranking.best)) if len(shown) > 1 else set()
    heading, *cells = [[short(cell, 120) for cell in line] for line in summary_table(shown)]
    charted = shown[:_MOST_DOTS]
    spans = [_span(row, ranking.measure) for row in charted]
    low, high = min(start for start, _ in spans), max(end for _, end in spans)
    low, high = max(0, int(20 * low - 0.01) / 20), min(1, int(20 * high + 1) / 20)

    def dot(row: dict[str, Any], span: tuple[float, float]) -> Dot:
        mean, title = row[ranking.measure]["mean"], row_title(row)
        places = (round(100 * (value - low) / (high - low), 1) for value in (mean, *span))
        return Dot(short(title, 120), f"{mean:.4f}", title in best, *places)

    return Results(
        heading=heading,
        rows=[(line, row_title(row) in best) for line, row in zip(cells, shown, strict=True)],
        more_rows=len(run.summary) - len(shown),
        has_deviations=any(row["trials"] > 1 for row in shown),
        dots=list(map(dot, charted, spans)),
        ends=(f"{low:g}", f"{high:g}"),
    )


def _span(row: dict[str, Any], measure: str) -> tuple[float, float]:
    """Give one standard deviation to each side or, for a single trial, its 95% interval if that is known."""
    mean, deviation = row[measure]["mean"], row[measure]["std"]
    if row["trials"] > 1:
        return max(0, mean - deviation), min(1, mean + deviation)
    intervals = {"test.auc": auc_interval(row), "test.accuracy": row.get("held_out", {}).get("interval")}
    start, end = intervals.get(measure) or (mean, mean)
    return start, end
