from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pla_flow import Array, DataError, KeptModel
from pla_flow.toolkit import CategoryTerm, NumberTerm, Term, WordsTerm
from pla_flow_plugins.reporters.plotting.bases import FigureReporter
from pla_flow_plugins.reporters.plotting.canvas import limit_ticks, line_key, small_multiples
from pla_flow_plugins.reporters.plotting.labels import short, told_apart
from pla_flow_plugins.reporters.plotting.palette import BLUE, GREY, colour_of, colours_by_sign
from pla_flow_plugins.reporters.quality.columns import ranked_columns, typical_values

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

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

        largest = 0.0
        for axes, column in zip(panels, shown, strict=True):
            axes.set_title(short(column.name, 30))
            terms = column.terms[:_MOST_CLASSES]
            numbers = [term for term in terms if isinstance(term, NumberTerm)]
            largest = max(largest, _draw_curves(axes, numbers) if numbers else _draw_bars(axes, terms))
        for axes, column in zip(panels, shown, strict=True):  # one scale, so that panels can be compared
            _set_effect_axis(axes, 1.08 * largest or 1, upright=isinstance(column.terms[0], NumberTerm))
        return figure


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
    """Draw them over the usual values, which ticks mark. Give the largest effect."""
    first = terms[0]
    known = first.range
    usual = np.array(typical_values(first))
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
    if known and known.filled < 1 and len(terms) == 1 and np.isfinite(first.curve.missing):
        axes.set_xlabel(f"if missing: {first.curve.missing - first.mean:+.2f}", size=9.5)
    return float(np.abs(curves).max())


def _draw_bars(axes: Axes, terms: Sequence[Term]) -> float:
    """Draw the values or words that do most in all, so that a rare one does not crowd the others out.

    Give the largest effect.
    """
    names = _bar_names(terms[0])
    effects, importances = zip(*map(_effects_and_importances, terms), strict=True)
    chosen = np.argsort(-np.sum(importances, axis=0), kind="stable")[:_MOST_BARS]
    chosen = chosen[np.argsort(effects[0][chosen])]
    height = 0.8 / len(terms)
    for at, own in enumerate(effects):
        colours = colours_by_sign(own[chosen]) if len(terms) == 1 else colour_of(at)
        axes.barh(np.arange(len(chosen)) - 0.4 + (at + 0.5) * height, own[chosen], height, color=colours)
    axes.set_yticks(range(len(chosen)), told_apart([names[at] or "(missing)" for at in chosen], 20), size=8.5)
    if len(chosen) < len(names):
        axes.set_title(f"{short(terms[0].column, 20)}: {len(chosen)} of {len(names):,}")
    return float(np.abs(np.array(effects)[:, chosen]).max(initial=0))


def _bar_names(term: Term) -> Sequence[str]:
    if isinstance(term, WordsTerm):
        return term.vocabulary.terms
    assert isinstance(term, CategoryTerm)
    return list(term.effects)


def _effects_and_importances(term: Term) -> tuple[Array, Array]:
    if isinstance(term, WordsTerm):
        return term.weights, term.spreads
    values, shares = term.in_training()
    effects = values - term.mean
    return effects, np.abs(effects) * np.sqrt(shares)
