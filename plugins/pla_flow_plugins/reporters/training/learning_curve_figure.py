"""The figure of errors by update or epoch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from pla_flow import Array, Dataset, Fit, KeptModel, Model, Update
from pla_flow_plugins.reporters.fits import fits_of
from pla_flow_plugins.reporters.plotting.canvas import count_axis, line_key, small_multiples
from pla_flow_plugins.reporters.plotting.labels import short
from pla_flow_plugins.reporters.plotting.palette import BLUE, GREEN, ORANGE, PURPLE
from pla_flow_plugins.reporters.plotting.sample import FIRST_REPEAT
from pla_flow_plugins.reporters.training.frames import ending_note

_MOST_PANELS = 12
_MOST_ROWS = 10_000
_MOST_UPDATES = 256


@dataclass(frozen=True)
class _Curve:
    label: str
    data: Dataset
    colour: str
    held_out: bool = False
    of_returned: bool = False  # the pocket or the mean, and not the current weights

    @property
    def look(self) -> dict[str, Any]:
        return {
            "color": self.colour,
            "linestyle": "--" if self.held_out else "-",
            "linewidth": 2.4 if self.of_returned else 1.1,
            "zorder": 3 if self.of_returned else 2,
        }

    def model_at(self, update: Update) -> Model | None:
        return update.returned if self.of_returned else update.model


def curve_figure(kept: KeptModel, by: str) -> Figure | str:
    recorded = [(index, fit) for index, fit in enumerate(fits_of(kept)) if len(fit.history)]
    if not recorded:
        return "it recorded no updates"
    indices, fits = zip(*recorded[:_MOST_PANELS], strict=True)
    curves = _curves(kept, has_returned=fits[0].history[-1].returned is not None)
    key = [line_key(curve.label, **curve.look) for curve in curves]
    title = f"{short(kept.title, 50)}: errors by {by}"
    figure, panels = small_multiples(title, len(fits), notes=_notes(kept, fits), key=key)
    for axes, index, fit in zip(panels, indices, fits, strict=True):
        # An epoch is represented by its last recorded update.
        updates = {
            update.number if by == "update" else update.epoch: update for update in fit.history.evenly(_MOST_UPDATES)
        }
        for curve in curves:
            y = (curve.data.y == index).astype(int) if kept.fit.parts else curve.data.y
            rates = [_error_rate(kept, curve.model_at(update), curve.data, y) for update in updates.values()]
            style = "steps-post" if curve.of_returned else "default"
            marker = "o" if len(updates) <= 30 else ""
            axes.plot(list(updates), rates, drawstyle=style, marker=marker, ms=3.5, **curve.look)
        problem = f"{short(kept.train.class_names[index], 20)} against the rest" if kept.fit.parts else ""
        axes.set(title=problem, xlabel=by, ylabel="rows predicted wrongly")
        axes.set_ylim(bottom=-0.02 * axes.get_ylim()[1])
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        count_axis(axes.xaxis)
    return figure


def _curves(kept: KeptModel, *, has_returned: bool) -> list[_Curve]:
    train = _sample(kept.train)
    test = _sample(kept.test) if kept.test else None
    current = "current weights: " if has_returned else ""
    curves = [_Curve(f"{current}training error", train, BLUE)]
    if test:
        curves.append(_Curve(f"{current}test error", test, ORANGE, held_out=True))
    if has_returned:
        returned = kept.trainer.returned_name()
        curves.append(_Curve(f"{returned}: training error", train, GREEN, of_returned=True))
        if test:
            curves.append(_Curve(f"{returned}: test error", test, PURPLE, held_out=True, of_returned=True))
    return curves


def _notes(kept: KeptModel, fits: Sequence[Fit[Model]]) -> list[str]:
    notes = []
    if any(len(data) > _MOST_ROWS for data in (kept.train, kept.test) if data):
        notes.append(f"Errors are estimated on {_MOST_ROWS:,} random rows.")
    if any(min(len(fit.history), _MOST_UPDATES) < fit.history[-1].number for fit in fits):
        notes.append("Drawn through an even sample of the updates.")
    if len(kept.fit.parts) > _MOST_PANELS:
        notes.append(f"The first {_MOST_PANELS} classes are shown.")
    if kept.repeats > 1:
        notes.append(FIRST_REPEAT)
    return [*notes, ending_note(kept)]


def _sample(data: Dataset) -> Dataset:
    if len(data) <= _MOST_ROWS:
        return data
    return data.take(np.sort(np.random.default_rng(0).choice(len(data), _MOST_ROWS, replace=False)))


def _error_rate(kept: KeptModel, model: Model | None, data: Dataset, y: Array) -> float:
    return float(np.mean(kept.classify(data, model)[0] != y))
