"""What to show of each term of a scorecard, as plain data with no sizes or colours."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pla_flow import Array
from pla_flow.toolkit import NumberTerm, PairAxis, PairTerm, Term
from pla_flow_plugins.reporters.plotting.labels import short_number

_MOST_BARS = 10
_MOST_SPECIAL_VALUES = 4
_MOST_ROWS, _MOST_COLUMNS = 12, 10  # of a heat map


class Marks(NamedTuple):
    names: Sequence[str]
    effects: Array
    margins: Array | None  # each effect's 95% band reaches this far to both sides


class CurveChart(NamedTuple):
    title: str
    subtitle: str
    xs: Array
    effects: Array
    margins: Array | None
    usual: Array  # evenly spaced quantiles of the training rows
    marks: Marks  # the special values and the gap


class BarChart(NamedTuple):
    title: str
    subtitle: str
    bars: Marks
    in_order: bool  # whether they have an order of their own, as weekdays do


class HeatMap(NamedTuple):
    title: str
    subtitle: str
    row_names: Sequence[str]  # from the bottom
    column_names: Sequence[str]
    effects: Array


Chart = CurveChart | BarChart | HeatMap


def chart_of(term: Term, names: Sequence[str], towards: str = "") -> Chart:
    """`names` has one column's name, or two for a pair. `towards` names the term's class, if there are over two."""
    remarks = [f"for the class '{towards}'"] if towards else []
    if isinstance(term, PairTerm):
        return _heat_map(term, names, remarks)
    return _curve(term, names[0], remarks) if isinstance(term, NumberTerm) else _bars(term, names[0], remarks)


def reach_of(charts: Sequence[Chart]) -> float:
    """Give the largest effect that the charts' shared axis must show. A very wide band is cut off."""
    parts: list[CurveChart | Marks] = [chart.bars for chart in charts if isinstance(chart, BarChart)]
    parts += [part for chart in charts if isinstance(chart, CurveChart) for part in (chart, chart.marks)]
    effects = np.abs(np.concatenate([[0], *(part.effects for part in parts)])).max()
    bands = [(np.abs(part.effects) + part.margins).max(initial=0) for part in parts if part.margins is not None]
    return float(1.05 * min(max([effects, *bands]), 1.5 * effects)) or 1.0


def _curve(term: NumberTerm, title: str, remarks: list[str]) -> CurveChart:
    curve, margin, known = term.curve, term.margin, term.range
    typical = term.typical_values if known else np.zeros(0)  # sparse data has no ranges
    special = sorted(curve.special, key=lambda value: -abs(curve.special[value] - curve.on_lines(value)))
    if len(special) > _MOST_SPECIAL_VALUES:
        remarks = [*remarks, f"{_MOST_SPECIAL_VALUES} of {len(special)} special values"]
    usual = typical[~np.isin(typical, special)]
    ends = usual
    if len(np.unique(usual)) < 2:  # nearly all rows have one value
        whole_range = [known.low, known.high] if known and known.low is not None else term.typical_values
        ends = curve.xs if len(curve.xs) > 1 else np.array(whole_range)
    low, high = ends.min(), ends.max()
    xs = np.unique([low, high, *curve.xs[(low < curve.xs) & (curve.xs < high)]])

    cells = np.array([*sorted(special[:_MOST_SPECIAL_VALUES]), *([] if term.gap_effect is None else [np.nan])])
    names = ["missing" if np.isnan(cell) else f"{cell:.12g}" for cell in cells]
    marks = Marks(names, curve(cells) - term.mean, margin(cells) if margin else None)
    margins = margin.on_lines(xs) if margin else None
    return CurveChart(title, ", ".join(remarks), xs, curve.on_lines(xs) - term.mean, margins, usual, marks)


def _bars(term: Term, title: str, remarks: list[str]) -> BarChart:
    levels = term.levels()
    chosen = np.arange(len(levels.names))
    if not levels.in_order:  # choose by importance, so that rare values with large effects do not fill the chart
        chosen = np.argsort(-levels.importances, kind="stable")[:_MOST_BARS]
        chosen = chosen[np.argsort(-levels.effects[chosen], kind="stable")]
    if len(chosen) < len(levels.names):
        remarks = [*remarks, f"{len(chosen)} of {len(levels.names):,}"]
    margins = None if levels.margins is None else levels.margins[chosen]
    bars = Marks([levels.names[at] for at in chosen.tolist()], levels.effects[chosen], margins)
    return BarChart(title, ", ".join(remarks), bars, levels.in_order)


def _heat_map(term: PairTerm, names: Sequence[str], remarks: list[str]) -> HeatMap:
    """The side with the longer labels goes on the left, where there is more room for them."""
    lengths = [sum(map(len, _labels(axis, _entries(axis)))) for axis in term.axes]
    down, across = (0, 1) if lengths[0] >= lengths[1] else (1, 0)
    rows, columns = _shown(term.axes[down], _MOST_ROWS), _shown(term.axes[across], _MOST_COLUMNS)
    if len(rows) < len(_entries(term.axes[down])) or len(columns) < len(_entries(term.axes[across])):
        remarks = [*remarks, "not all values"]
    return HeatMap(
        f"{names[down]} and {names[across]}",
        ", ".join([*remarks, f"across: {names[across]}"]),
        _labels(term.axes[down], rows),
        _labels(term.axes[across], columns),
        term.table.transpose(down, across)[np.ix_(rows, columns)],
    )


def _labels(axis: PairAxis, entries: Array) -> list[str]:
    """Round the knots, if they stay different."""
    rounded = [short_number(knot, grouped=True) for knot in axis.knots]
    labels = [*rounded, *axis.labels[len(rounded) :]]
    return [(labels if len(set(labels)) == len(labels) else axis.labels)[entry] for entry in entries]


def _entries(axis: PairAxis) -> Array:
    """Leave out the last entry, for a gap or any other value, if no training row had it."""
    return np.arange(axis.size - int(axis.shares[-1] == 0))


def _shown(axis: PairAxis, most: int) -> Array:
    entries = _entries(axis)
    if axis.origin.part and not axis.is_number:  # of hours and days, show every second or third
        return entries[:: -(-len(entries) // most)]
    is_gap_or_special = axis.is_number & (entries >= len(axis.knots))  # these are chosen first
    return np.sort(np.argsort(-(axis.shares[entries] + is_gap_or_special), kind="stable")[:most])
