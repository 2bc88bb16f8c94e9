from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pla_flow import Array, DataError, KeptModel
from pla_flow.toolkit import NumberTerm, Term
from pla_flow_plugins.reporters.plotting.bases import FigureReporter
from pla_flow_plugins.reporters.plotting.canvas import Axes, Figure, limit_ticks, line_key, small_multiples
from pla_flow_plugins.reporters.plotting.labels import short, told_apart
from pla_flow_plugins.reporters.plotting.palette import BLUE, GREY, colour_of, colours_by_sign
from pla_flow_plugins.reporters.quality.columns import ranked_columns

_MOST_PANELS = 9
_MOST_BARS = 10
_MOST_CLASSES = 6


class Effects(FigureReporter, name="effects"):
    """Draw what each of your own columns adds to the score: a curve for a number, and bars for categories or words."""

    def draw(self, kept: KeptModel) -> Figure | str:
        try:
            columns = ranked_columns(kept)
        except DataError as error:
            return str(error).partition(". ")[0]
        shown = columns[:_MOST_PANELS]
        names = kept.train.class_names
        notes = ["What each column adds to the score, compared with its average. The most important come first."]
        if len(shown) < len(columns):
            notes.append(f"{len(shown)} of {len(columns):,} columns are shown.")
        if len(names) > _MOST_CLASSES:
            notes.append(f"The first {_MOST_CLASSES} classes are shown.")
        key = []
        if len(columns[0].terms) == 1:
            notes.append(f"An effect above 0 makes {short(names[1], 24)} more likely.")
        else:
            key = [line_key(name, color=colour_of(at), linewidth=4) for at, name in enumerate(names[:_MOST_CLASSES])]
        title = f"{short(kept.step, 40)}: effects"
        figure, panels = small_multiples(title, len(shown), 3.8, notes=notes, key=key)

        drawn = [_draw(axes, column.terms[:_MOST_CLASSES]) for axes, column in zip(panels, shown, strict=True)]
        reach = 1.08 * max(panel.largest for panel in drawn) or 1  # one scale, so that panels can be compared
        for axes, panel in zip(panels, drawn, strict=True):
            _set_effect_axis(axes, reach, upright=panel.upright)
        return figure


class _Drawn(NamedTuple):
    largest: float  # of the effects, by size
    upright: bool  # whether the effects are on the y axis


def _draw(axes: Axes, terms: Sequence[Term]) -> _Drawn:
    axes.set_title(short(terms[0].column, 30))
    if numbers := [term for term in terms if isinstance(term, NumberTerm)]:
        return _Drawn(_draw_curves(axes, numbers), upright=True)
    levels = [term.levels() for term in terms]
    names, in_order = levels[0].names, levels[0].in_order
    effects = np.array([own.effects for own in levels])
    if not in_order:  # choose by importance, so that rare values with large effects do not fill the panel
        chosen = np.argsort(-np.sum([own.importances for own in levels], axis=0), kind="stable")[:_MOST_BARS]
        chosen = chosen[np.argsort(effects[0, chosen])]
        if len(chosen) < len(names):
            axes.set_title(f"{short(terms[0].column, 20)}: {len(chosen)} of {len(names):,}")
        names, effects = [names[at] for at in chosen], effects[:, chosen]
    _draw_bars(axes, names, effects, upright=in_order)
    return _Drawn(float(np.abs(effects).max(initial=0)), upright=in_order)


def _set_effect_axis(axes: Axes, reach: float, *, upright: bool) -> None:
    if upright:
        axes.set_ylim(-reach, reach)
        axes.set_ylabel("effect", size=9.5)
        axes.axhline(0, color=GREY, linewidth=0.8)
    else:
        axes.set_xlim(-reach, reach)
        axes.set_xlabel("effect", size=9.5)
        axes.axvline(0, color=GREY, linewidth=0.8)


def _draw_curves(axes: Axes, terms: list[NumberTerm]) -> float:
    """Draw them over the usual values, and mark those with ticks. Give the largest effect."""
    first = terms[0]
    known = first.range
    usual = first.typical_values
    low, high = usual.min(), usual.max()
    if low == high and known and known.low is not None and known.high is not None:
        low, high = known.low, known.high
    knots = first.curve.xs
    xs = np.unique([low, high, *knots[(low < knots) & (knots < high)]])
    curves = [term.curve(xs) - term.mean for term in terms]
    for at, effects in enumerate(curves):
        axes.plot(xs, effects, color=BLUE if len(terms) == 1 else colour_of(at), linewidth=2)
    axes.plot(usual, np.full(len(usual), 0.02), "|", color=GREY, transform=axes.get_xaxis_transform())
    limit_ticks(axes.xaxis, 4, integer=bool((usual % 1 == 0).all()))
    if len(terms) == 1 and first.gap_effect is not None:
        axes.set_xlabel(f"if missing: {first.gap_effect:+.2f}", size=9.5)
    return float(np.abs(curves).max())


def _draw_bars(axes: Axes, names: Sequence[str], effects: Array, *, upright: bool) -> None:
    """`effects` has a row for each class."""
    places = np.arange(len(names))
    width = 0.8 / len(effects)
    draw = axes.bar if upright else axes.barh
    for at, own in enumerate(effects):
        colours = colours_by_sign(own) if len(effects) == 1 else colour_of(at)
        draw(places - 0.4 + (at + 0.5) * width, own, width, color=colours)
    if upright:
        step = 1 if len(names) <= 16 else 2
        labels = [name[:3] if name.isalpha() else name for name in names]
        axes.set_xticks(places[::-step], labels[::-step], size=8.5, rotation=90 if len(names) > 7 else 0)
    else:
        axes.set_yticks(places, told_apart(names, 20), size=8.5)
