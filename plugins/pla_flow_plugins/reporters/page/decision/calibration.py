"""Compares a model's probabilities with what really happened."""

from typing import NamedTuple

import numpy as np

from pla_flow.toolkit import wilson_interval
from pla_flow_plugins.reporters.page.decision.judged import Judged
from pla_flow_plugins.reporters.page.svg import WIDTH, svg_of
from pla_flow_plugins.reporters.plotting.palette import BLUE, GREY, GRID_GREY
from pla_flow_plugins.reporters.plotting.shapes import Drawing, Line, PixelScale, Text

_EDGES = np.array([0, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99, 100]) / 100
_FEWEST_IN_A_GROUP = 20
_MOST_SCORES = 20_000_000  # rows times classes
_HEIGHT = 290


class Group(NamedTuple):
    """The rows whose probability is from `low` up to `high`."""

    low: float
    high: float
    rows: int
    expected: float  # the sum of their probabilities
    actual: int

    @property
    def interval(self) -> list[float]:
        return wilson_interval(self.actual / self.rows, self.rows)

    @property
    def agrees(self) -> bool:
        low, high = self.interval
        return low <= self.expected / self.rows <= high


class Calibration(NamedTuple):
    groups: list[Group]
    chart: str


def calibration_of(judged: Judged) -> Calibration | None:
    """With two classes, use the probability of the sought class. With more, use that of the predicted class."""
    if judged.kept.decision.slope is None or judged.total * len(judged.classes) > _MOST_SCORES:
        return None
    if judged.total < _FEWEST_IN_A_GROUP or not judged.has_probabilities:
        return None
    if len(judged.classes) == 2:
        probabilities, happened = judged.values if judged.sought else 1 - judged.values, judged.y == judged.sought
    else:
        probabilities, happened = judged.values, judged.y == np.concatenate([part.indices for part in judged.parts])
    bins = _EDGES[1:-1].searchsorted(probabilities, side="right")
    totals = [np.bincount(bins, weights, len(_EDGES) - 1) for weights in (None, probabilities, happened)]
    groups = []
    for start, end in _joined(totals[0].tolist()):
        rows, expected, actual = (total[start:end].sum() for total in totals)
        groups.append(Group(_EDGES[start], _EDGES[end], int(rows), expected, int(actual)))
    return Calibration(groups, svg_of(_drawing(groups), "The probabilities, against what happened"))


def _joined(sizes: list[int]) -> list[tuple[int, int]]:
    """Join neighbouring bins until each group has enough rows. Give each group's first bin and the one after it."""
    filled = np.flatnonzero(sizes).tolist()
    starts = [filled[0]]
    for at in filled[1:]:
        if min(sum(sizes[starts[-1] : at]), sum(sizes[at:])) >= _FEWEST_IN_A_GROUP:
            starts.append(at)
    return list(zip(starts, [*starts[1:], filled[-1] + 1], strict=True))


def _drawing(groups: list[Group]) -> Drawing:
    most = min(100, 105 * max(max(group.interval[1], group.expected / group.rows) for group in groups))
    x, y = PixelScale(0, most, 44, WIDTH - 20), PixelScale(0, most, _HEIGHT - 42, 26)
    drawing = Drawing(WIDTH, _HEIGHT)
    drawing.texts += [Text(0, 8, "what happened", "left"), Text(x(most / 2), _HEIGHT - 9, "the model's probability")]
    for at, label in x.ticks(44):
        drawing.add_box(at - 0.5, y.end, at + 0.5, y.start, GRID_GREY)
        drawing.texts.append(Text(at, y.start + 14, f"{label}%"))
    for at, label in y.ticks(33):
        drawing.add_box(x.start, at - 0.5, x.end, at + 0.5, GRID_GREY)
        drawing.texts.append(Text(x.start - 6, at, f"{label}%", "right"))
    drawing.lines.append(Line([(x.start, y.start), (x.end, y.end)], GREY))
    for group in groups:
        across, up = x(100 * group.expected / group.rows), y(100 * group.actual / group.rows)
        drawing.lines.append(Line([(across, y(100 * end)) for end in group.interval], BLUE))
        drawing.add_box(across - 4, up - 4, across + 4, up + 4, BLUE)
    return drawing
