"""The figure of errors by update or epoch."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from pla_flow import Array, Dataset, KeptModel, Model
from pla_flow_plugins.reporters.plotting.canvas import count_axis, line_key, short, small_multiples
from pla_flow_plugins.reporters.plotting.frames import ending_note
from pla_flow_plugins.reporters.plotting.palette import BLUE, GREEN, ORANGE, PURPLE

_MOST_PANELS = 12
_MOST_ROWS = 10_000
_MOST_UPDATES = 256
_COLOURS = {
    ("model", "training"): BLUE,
    ("model", "test"): ORANGE,
    ("returned", "training"): GREEN,
    ("returned", "test"): PURPLE,
}


def curve_figure(kept: KeptModel, by: str) -> Figure | str:
    fits = [(index, fit) for index, fit in enumerate(kept.fit.parts or [kept.fit]) if len(fit.history)][:_MOST_PANELS]
    if not fits:
        return "it recorded no updates"
    whole = {name: data for name, data in {"training": kept.train, "test": kept.test}.items() if data}
    parts = {name: _sample(data) for name, data in whole.items()}
    has_two = fits[0][1].history[-1].returned is not None
    curves = {
        (which, part): _look(colour, dashed=part == "test", bold=which == "returned")
        for (which, part), colour in _COLOURS.items()
        if part in parts and (which == "model" or has_two)
    }
    names = {"model": "current weights: " if has_two else "", "returned": f"{kept.trainer.returned_name()}: "}
    key = [line_key(f"{names[which]}{part} error", **look) for (which, part), look in curves.items()]
    notes = [f"Errors are estimated on {_MOST_ROWS:,} random rows."] * any(len(d) > _MOST_ROWS for d in whole.values())
    notes += ["Drawn through an even sample of the updates."] * any(
        min(len(f.history), _MOST_UPDATES) < f.history[-1].number for _, f in fits
    )
    notes += [f"The first {_MOST_PANELS} classes are shown."] * (len(kept.fit.parts) > _MOST_PANELS)
    notes += ["This is the first repeat."] * (kept.repeats > 1)
    figure, panels = small_multiples(
        f"{short(kept.title, 50)}: errors by {by}", len(fits), note=" ".join([*notes, ending_note(kept)]), key=key
    )
    for axes, (index, fit) in zip(panels, fits, strict=True):
        # An epoch is represented by its last recorded update.
        updates = {
            update.number if by == "update" else update.epoch: update for update in fit.history.evenly(_MOST_UPDATES)
        }
        for (which, part), look in curves.items():
            data = parts[part]
            y = (data.y == index).astype(int) if kept.fit.parts else data.y
            rates = [_error_rate(kept, getattr(update, which), data, y) for update in updates.values()]
            style = "steps-post" if which == "returned" else "default"
            axes.plot(list(updates), rates, drawstyle=style, marker="o" if len(updates) <= 30 else "", ms=3.5, **look)
        title = f"{short(kept.train.class_names[index], 20)} against the rest" if kept.fit.parts else ""
        axes.set(title=title, xlabel=by, ylabel="rows predicted wrongly")
        axes.set_ylim(bottom=-0.02 * axes.get_ylim()[1])
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        count_axis(axes.xaxis)
    return figure


def _look(colour: str, *, dashed: bool, bold: bool) -> dict[str, Any]:
    return {
        "color": colour,
        "linestyle": "--" if dashed else "-",
        "linewidth": 2.4 if bold else 1.1,
        "zorder": 2 + bold,
    }


def _sample(data: Dataset) -> Dataset:
    if len(data) <= _MOST_ROWS:
        return data
    return data.take(np.sort(np.random.default_rng(0).choice(len(data), _MOST_ROWS, replace=False)))


def _error_rate(kept: KeptModel, model: Model, data: Dataset, y: Array) -> float:
    return float(np.mean(kept.classify(data, model)[0] != y))
