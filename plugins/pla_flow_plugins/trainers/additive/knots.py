"""Where a number's curve may bend, and which of its values get a level of their own."""

from typing import NamedTuple

import numpy as np

from pla_flow import Array
from pla_flow.toolkit import Axis, FeatureColumn

_MOST_COMMON_VALUES = 12
_MOST_CODES = 5  # at each end of the range
_SMALLEST = 1e-290  # between smaller numbers, a slope could overflow
_FAR_SHARE = 0.002  # of the rows at each end. The curve is level there, so that a few far values do not stretch it


class NumberAxis(NamedTuple):
    axis: Axis
    ranks: Array  # each knot's place among the values, from 0 to 1


def number_axis(column: FeatureColumn, cells: Array, y: Array, most_knots: int, *, is_monotone: bool) -> NumberAxis:
    """Put the knots at quantiles. A common value inside the range may get a level, unless the curve is monotone."""
    y, cells = y[~np.isnan(cells)], cells[~np.isnan(cells)]
    values, counts = np.unique(np.where(np.abs(cells) < _SMALLEST, 0, cells), return_counts=True)
    if not len(values):
        return NumberAxis(Axis(column, np.zeros(1), values), np.zeros(1))
    is_level = _codes(values, counts)
    first, last = np.flatnonzero(~is_level)[[0, -1]]
    is_common = _standing_out(counts) & (len(values) > most_knots)
    inside = first + 1 + np.flatnonzero(is_common[first + 1 : last])
    if len(inside) and not is_monotone:
        order = np.argsort(cells, kind="stable")
        cells, y = cells[order], y[order]
        is_level[inside] = [_has_other_labels(value, cells, y) for value in values[inside]]
    levels, values, counts = values[is_level], values[~is_level], counts[~is_level]
    # Half of a value's share ignores how often it occurs, so that a very common value does not take most knots.
    shares = (counts / counts.sum() + 1 / len(values)) / 2
    ranks = np.cumsum(shares) - shares / 2
    chosen = np.arange(len(values))
    if len(values) > most_knots:
        low, high = np.searchsorted(np.cumsum(counts) / counts.sum(), [_FAR_SHARE, 1 - _FAR_SHARE])
        inner = np.searchsorted(ranks, np.linspace(ranks[low], ranks[high], most_knots)[1:-1])
        # The curve may jump between a common value at its end, such as 0, and the next value.
        beside_ends = [1] * int(is_common[first]) + [len(values) - 2] * int(is_common[last])
        chosen = np.unique([low, *inner, high, *beside_ends])
    return NumberAxis(Axis(column, values[chosen], levels), ranks[chosen])


def coarser(fine: NumberAxis, most_knots: int) -> NumberAxis:
    """Keep some of the knots, and the levels outside their range. Those are the codes."""
    axis, ranks = fine
    wanted = np.linspace(ranks[0], ranks[-1], most_knots)
    kept = np.unique(np.abs(ranks[:, None] - wanted).argmin(axis=0)) if len(ranks) > most_knots else slice(None)
    codes = axis.levels[(axis.levels < axis.knots[0]) | (axis.levels > axis.knots[-1])]
    return NumberAxis(Axis(axis.column, axis.knots[kept], codes), ranks[kept])


def _codes(values: Array, counts: Array) -> Array:
    """Mark codes such as -9 or 999: common whole numbers, negative or starting with 9, that lie apart from the rest."""
    is_code = np.zeros(len(values), bool)
    could_be = (values == np.round(values)) & (counts >= max(3, _FAR_SHARE * counts.sum()))
    negatives = int(np.searchsorted(values, 0))
    for count in range(min(_MOST_CODES, negatives, len(values) - 2), 0, -1):
        rest = values[count:]
        least_gap = 3 * np.diff(rest[:6]).max() if count == negatives else rest[-1] - rest[0]
        stands_out = count == negatives and len(rest) >= 10 and _standing_out(counts)[:count].all()
        if could_be[:count].all() and (rest[0] - values[count - 1] > least_gap or stands_out):
            is_code[:count] = True
            break
    values = values[~is_code]
    for count in range(min(_MOST_CODES, len(values) - 2), 0, -1):
        rest, highest = values[:-count], values[-count:]
        is_apart = highest[0] - rest[-1] > max((rest[-1] - rest[0]) / 2, 3 * np.diff(rest[-6:]).max())
        if is_apart and could_be[-count:].all() and all(f"{value:.0f}".startswith("9") for value in highest):
            is_code[-count:] = True
            break
    return is_code


def _standing_out(counts: Array) -> Array:
    """Mark the values that hold over 1% of the rows, and are several times as common as the values near them."""
    marks = np.zeros(len(counts), bool)
    for at in np.argsort(-counts, kind="stable")[:_MOST_COMMON_VALUES].tolist():
        near = np.concatenate([counts[max(0, at - 4) : at], counts[at + 1 : at + 5]])
        marks[at] = counts[at] > 0.01 * counts.sum() and len(near) and counts[at] > 4 * np.median(near) + 5
    return marks


def _has_other_labels(value: float, cells: Array, y: Array) -> bool:
    """Whether a value's rows differ beyond chance from the nearest rows on each side. Most round amounts do not.

    The rows are sorted by their `cells`.
    """
    start, stop = np.searchsorted(cells, value), np.searchsorted(cells, value, "right")
    size = stop - start
    near = np.concatenate([y[max(0, start - size) : start], y[stop : stop + size]])
    counts = np.array([np.bincount(labels, minlength=y.max() + 1) for labels in (y[start:stop], near)])
    counts = counts[:, counts.any(axis=0)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    freedom = counts.shape[1] - 1
    # With two classes, this limit on Pearson's chi-square is three standard errors.
    return bool(((counts - expected) ** 2 / expected).sum() > freedom + 8 * np.sqrt(freedom) + 1e-9)
