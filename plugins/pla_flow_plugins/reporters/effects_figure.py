"""The figure of each column's effect on the score."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pla_flow import DataError, KeptModel
from pla_flow.toolkit import CategoryTerm, NumberTerm, Term, WordsTerm, column_ranges, scorecards
from pla_flow_plugins.reporters.plotting.canvas import line_key, short, small_multiples, told_apart
from pla_flow_plugins.reporters.plotting.palette import BLUE, GREY, ORANGE, colour_of

_MOST_PANELS, _MOST_BARS, _MOST_CLASSES = 9, 10, 6


def effects_figure(kept: KeptModel) -> Figure | str:
    try:
        cards = scorecards(kept.fit.model, kept.preparation, column_ranges(kept.raw_train, kept.preparation.schema))
    except DataError as error:
        return str(error).partition(". ")[0]
    names, count = kept.train.class_names, len(cards[0].terms)
    order = sorted(range(count), key=lambda at: -sum(card.terms[at].spread for card in cards))[:_MOST_PANELS]
    note = "What each column adds to the score, against its average. The most important come first."
    note += f" {len(order)} of {count:,} columns are shown." * (len(order) < count)
    note += f" The first {_MOST_CLASSES} classes are shown." * (len(cards) > _MOST_CLASSES)
    cards = cards[:_MOST_CLASSES]
    key = [line_key(name, color=colour_of(at), linewidth=4) for at, name in enumerate(names[: len(cards)])]
    note += f" Above 0 speaks for {short(names[1], 24)}." * (len(cards) == 1)
    title = f"{short(kept.title.partition(' (')[0], 40)}: effects"
    figure, panels = small_multiples(title, len(order), 3.8, note=note, key=key if len(cards) > 1 else [])
    drawn = []
    for axes, at in zip(panels, order, strict=True):
        terms = [card.terms[at] for card in cards]
        axes.set_title(short(terms[0].column, 30))
        numbers = [term for term in terms if isinstance(term, NumberTerm)]
        drawn.append((axes, bool(numbers), _curves(axes, numbers) if numbers else _bars(axes, terms)))
    reach = 1.08 * max(size for _, _, size in drawn) or 1  # one scale, so that panels can be compared
    for axes, is_curve, _ in drawn:
        (axes.set_ylim if is_curve else axes.set_xlim)(-reach, reach)
        (axes.set_ylabel if is_curve else axes.set_xlabel)("effect", size=9.5)
        (axes.axhline if is_curve else axes.axvline)(0, color=GREY, linewidth=0.8)
    return figure


def _curves(axes: Axes, terms: list[NumberTerm]) -> float:
    """Draw them over the usual values, which ticks mark. Give the largest effect."""
    known, xs = terms[0].range, terms[0].curve.xs
    usual = np.array(known.typical if known and known.typical else [0.0, 1.0])
    low, high = usual.min(), usual.max()
    if low == high and known and known.low is not None and known.high is not None:
        low, high = known.low, known.high
    xs, largest = np.unique([low, high, *xs[(low < xs) & (xs < high)]]), 0.0
    for at, term in enumerate(terms):
        effects = term.curve(xs) - term.mean
        axes.plot(xs, effects, color=BLUE if len(terms) == 1 else colour_of(at), linewidth=2)
        largest = max(largest, float(np.abs(effects).max()))
    axes.plot(usual, np.full(len(usual), 0.02), "|", color=GREY, transform=axes.get_xaxis_transform())
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=bool((usual % 1 == 0).all())))
    if known and known.filled < 1 and len(terms) == 1 and np.isfinite(terms[0].curve.missing):
        axes.set_xlabel(f"if missing: {terms[0].curve.missing - terms[0].mean:+.2f}", size=9.5)
    return largest


def _bars(axes: Axes, terms: list[Term]) -> float:
    """Draw the values or words that do most in all, so that a rare one does not crowd the others out."""
    first, effects, weights = terms[0], [], []
    for term in terms:
        if isinstance(term, WordsTerm):
            effects.append(term.weights)
            weights.append(term.spreads)
        else:
            values, shares = term.in_training()
            effects.append(values - term.mean)
            weights.append(np.abs(effects[-1]) * np.sqrt(shares))
    names = (
        first.vocabulary.terms
        if isinstance(first, WordsTerm)
        else list(first.effects if isinstance(first, CategoryTerm) else ())
    )
    chosen = np.argsort(-np.sum(weights, axis=0), kind="stable")[:_MOST_BARS]
    chosen, height = chosen[np.argsort(effects[0][chosen])], 0.8 / len(terms)
    for at, own in enumerate(effects):
        colours = [BLUE if value > 0 else ORANGE for value in own[chosen]] if len(terms) == 1 else colour_of(at)
        axes.barh(np.arange(len(chosen)) - 0.4 + (at + 0.5) * height, own[chosen], height, color=colours)
    axes.set_yticks(range(len(chosen)), told_apart([names[at] or "(missing)" for at in chosen], 20), size=8.5)
    if len(chosen) < len(names):
        axes.set_title(f"{short(first.column, 20)}: {len(chosen)} of {len(names):,}")
    return float(np.abs(np.array(effects)[:, chosen]).max(initial=0))
