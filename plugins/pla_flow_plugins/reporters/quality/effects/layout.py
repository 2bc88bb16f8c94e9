"""Turns a chart into shapes, for the width that it gets. The text has one size, so it is legible on a phone too."""

import math
from collections.abc import Sequence

import numpy as np

from pla_flow import Array
from pla_flow_plugins.reporters.plotting.labels import short, told_apart
from pla_flow_plugins.reporters.plotting.palette import BLUE, GREY, GRID_GREY, INK, NOTE_GREY, ORANGE, colours_by_sign
from pla_flow_plugins.reporters.plotting.shapes import Drawing, FilledArea, Line, PixelScale, Text
from pla_flow_plugins.reporters.quality.effects.charts import BarChart, Chart, CurveChart, HeatMap, Marks

HEIGHT = 270
_LETTER = 7.4  # about the width of a character
_TOP, _BOTTOM, _LEFT, _RIGHT = 44, HEIGHT - 42, 44, 16
_BAND = "#C4DEEE"
_WIDEST_BAR = 30


def drawing_of(chart: Chart, width: int, reach: float) -> Drawing:
    """Effects are shown from `-reach` to `reach`. Charts with the same `reach` can be compared."""
    drawing = Drawing(width, HEIGHT)
    drawing.texts.append(Text(width / 2, 13, short(chart.title, int(width / 8.6)), size=14))
    drawing.texts.append(Text(width / 2, 31, short(chart.subtitle, int(width / _LETTER)), colour=NOTE_GREY))
    if isinstance(chart, CurveChart):
        _draw_curve(drawing, chart, reach)
    elif isinstance(chart, HeatMap):
        _draw_heat_map(drawing, chart, reach)
    elif chart.in_order:
        _draw_vertical_bars(drawing, chart, reach)
    else:
        _draw_horizontal_bars(drawing, chart, reach)
    return drawing


def _vertical_axis(drawing: Drawing, reach: float) -> PixelScale:
    y = PixelScale(-reach, reach, _BOTTOM, _TOP)
    right = drawing.width - _RIGHT
    for at, label in y.ticks(24):
        drawing.add_box(_LEFT, at - 0.25, right, at + 0.25, GRID_GREY)
        drawing.texts.append(Text(_LEFT - 6, at, label, "right"))
    drawing.lines.append(Line([(_LEFT, y(0)), (right, y(0))], GREY))
    return y


def _draw_curve(drawing: Drawing, chart: CurveChart, reach: float) -> None:
    y = _vertical_axis(drawing, reach)
    right = drawing.width - _RIGHT
    if names := chart.marks.names:
        slot = _LETTER * max(map(len, names)) + 6
        marks_width = min(slot * len(names), 0.45 * (right - _LEFT))
        right -= round(marks_width) + 12
        drawing.lines.append(Line([(right + 9, _TOP), (right + 9, _BOTTOM)], GRID_GREY))
        places = _label_row(drawing, names, right + 12, drawing.width - _RIGHT)
        for at, effect in zip(places, chart.marks.effects, strict=True):
            drawing.add_box(at - 4, y(effect) - 4, at + 4, y(effect) + 4, BLUE)
        _draw_intervals(drawing, chart.marks, places, y, vertical=True)

    low, high = chart.xs[0], chart.xs[-1]
    padding = 0.02 * (high - low) or abs(low) or 1
    x = PixelScale(low - padding, high + padding, _LEFT, right)
    xs = list(map(x, chart.xs)) if high > low else [x(low) - 8, x(low) + 8]

    def along(effects: Array) -> list[tuple[float, float]]:
        return list(zip(xs, map(y, np.resize(effects, len(xs))), strict=True))

    if chart.margins is not None:
        outline = along(chart.effects + chart.margins) + along(chart.effects - chart.margins)[::-1]
        drawing.areas.append(FilledArea(outline, _BAND))
    drawing.lines.append(Line(along(chart.effects), BLUE, 2))
    drawing.lines.append(Line([(_LEFT, _BOTTOM), (right, _BOTTOM)], GREY))
    drawing.lines += [Line([(x(value), _BOTTOM - 6), (x(value), _BOTTOM)], GREY) for value in np.unique(chart.usual)]
    whole = bool((np.append(chart.usual, [low, high]) % 1 == 0).all())
    ticks = x.ticks(36, whole=whole)
    if (room := _LETTER * max((len(label) for _, label in ticks), default=0) + 6) > 36:
        ticks = x.ticks(room, whole=whole)
    for at, label in ticks:
        drawing.lines.append(Line([(at, _BOTTOM), (at, _BOTTOM + 4)], INK))
        overhang = max(0, at + _LETTER * len(label) / 2 - right - 12)
        drawing.texts.append(Text(at - overhang, _BOTTOM + 13, label))


def _draw_intervals(
    drawing: Drawing, marks: Marks, places: Sequence[float], scale: PixelScale, *, vertical: bool
) -> None:
    if marks.margins is None:
        return
    for at, effect, margin in zip(places, marks.effects, marks.margins, strict=True):
        ends = scale(effect - margin), scale(effect + margin)
        drawing.lines.append(Line([(at, end) if vertical else (end, at) for end in ends], INK))


def _middles(start: float, end: float, count: int) -> list[float]:
    return [start + (end - start) * (at + 0.5) / count for at in range(count)]


def _label_row(drawing: Drawing, names: Sequence[str], left: float, right: float) -> list[float]:
    """Write the names below equal slots, and give the slots' middles. Long names alternate between two lines."""
    places = _middles(left, right, len(names))
    slot = (right - left) / len(names)
    lines = 1 if _LETTER * max(map(len, names)) <= slot + 1 else 2
    labels = told_apart(names, max(7, int(lines * slot / _LETTER)))
    for number, (at, label) in enumerate(zip(places, labels, strict=True)):
        overhang = max(0, at + _LETTER * len(label) / 2 - drawing.width)
        drawing.texts.append(Text(at - overhang, _BOTTOM + 13 + 14 * (number % lines), label))
    return places


def _label_column(drawing: Drawing, names: Sequence[str], places: Sequence[float], share: float) -> float:
    """Write the names on the left, in at most this share of the width. Give where the room beside them starts."""
    labels = told_apart(names, int(share * drawing.width / _LETTER))
    left = max(_LEFT, _LETTER * max(map(len, labels), default=0) + 12)
    drawing.texts += [Text(left - 6, at, label, "right") for at, label in zip(places, labels, strict=True)]
    return left


def _draw_vertical_bars(drawing: Drawing, chart: BarChart, reach: float) -> None:
    y, bars = _vertical_axis(drawing, reach), chart.bars
    places = _middles(_LEFT, drawing.width - _RIGHT, len(bars.names))
    slot = (drawing.width - _RIGHT - _LEFT) / len(places)
    half = min(0.8 * slot, _WIDEST_BAR) / 2
    for at, effect, colour in zip(places, bars.effects, colours_by_sign(bars.effects), strict=True):
        drawing.add_box(at - half, y(0), at + half, y(effect), colour)
    _draw_intervals(drawing, bars, places, y, vertical=True)
    labels = [name[:3] if name.isalpha() else name for name in bars.names]
    step = math.ceil(_LETTER * (len(labels[0]) + 1.5) / slot)
    for number, (at, label) in enumerate(zip(places, labels, strict=True)):
        if len(label) > 3:  # the bar of missing dates
            drawing.texts.append(Text(drawing.width - 2, _BOTTOM + 27, label, "right"))
        elif number % step == 0:
            drawing.texts.append(Text(at, _BOTTOM + 13, label))


def _draw_horizontal_bars(drawing: Drawing, chart: BarChart, reach: float) -> None:
    bars = chart.bars
    places = _middles(_TOP, _BOTTOM, len(bars.names))
    x = PixelScale(-reach, reach, _label_column(drawing, bars.names, places, 0.4), drawing.width - _RIGHT)
    for at, label in x.ticks(36):
        drawing.add_box(at - 0.25, _TOP, at + 0.25, _BOTTOM, GRID_GREY)
        drawing.texts.append(Text(at, _BOTTOM + 13, label))
    for at, effect, colour in zip(places, bars.effects, colours_by_sign(bars.effects), strict=True):
        half = min(0.75 * (_BOTTOM - _TOP) / len(places), _WIDEST_BAR) / 2
        drawing.add_box(x(0), at - half, x(effect), at + half, colour)
    drawing.lines.append(Line([(x(0), _TOP), (x(0), _BOTTOM)], GREY))
    _draw_intervals(drawing, bars, places, x, vertical=False)


def _draw_heat_map(drawing: Drawing, chart: HeatMap, shared_reach: float) -> None:
    """A heat map has its own colour scale, since a pair's effects are usually much smaller than a column's."""
    rows = _middles(_BOTTOM, _TOP, len(chart.row_names))
    left, right = _label_column(drawing, chart.row_names, rows, 0.27), drawing.width - 62
    columns = _label_row(drawing, chart.column_names, left, right)
    across, down = (right - left) / len(columns) / 2, (_BOTTOM - _TOP) / len(rows) / 2
    reach = max(float(np.abs(chart.effects).max()), shared_reach / 10)  # a pair that adds nothing stays pale
    for y, effects in zip(rows, chart.effects.tolist(), strict=True):
        for x, effect in zip(columns, effects, strict=True):
            drawing.add_box(x - across, y - down, x + across, y + down, _shade(effect / reach))
    key = PixelScale(-1, 1, _BOTTOM, _TOP)
    for share in np.linspace(-1, 1, 21).tolist():
        drawing.add_box(right + 6, key(share - 0.05), right + 14, key(share + 0.05), _shade(share))
    for share in (-1, 0, 1):
        label = f"{share * reach:+.2f}" if share else "0"
        drawing.texts.append(Text(right + 18, key(0.95 * share), label, "left"))


def _shade(share: float) -> str:
    """Go from orange at -1, through nearly white at 0, to blue at 1."""
    full = bytes.fromhex((BLUE if share > 0 else ORANGE)[1:])
    return "#" + bytes(round(247 + abs(share) * (part - 247)) for part in full).hex()
