from collections.abc import Sequence
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from pla_flow import Dataset, Detail, Fit, KeptModel, Model
from pla_flow_plugins.reporters.fits import fits_of
from pla_flow_plugins.reporters.plotting.bases import FigureReporter
from pla_flow_plugins.reporters.plotting.canvas import Figure, count_axis, line_key, percent_axis, small_multiples
from pla_flow_plugins.reporters.plotting.labels import first_shown, short
from pla_flow_plugins.reporters.plotting.palette import BLUE, GREEN, ORANGE, PURPLE
from pla_flow_plugins.reporters.plotting.sample import FIRST_REPEAT
from pla_flow_plugins.reporters.training.frames import ending_note

_MOST_PANELS = 12
_MOST_ROWS = 10_000
_MOST_UPDATES = 256


class LearningCurve(FigureReporter, name="learning_curve"):
    """Draw the training and test error during training, for the current weights and for the pocket or the mean."""

    for_teaching = True
    history: ClassVar[Detail] = "sample"

    by: Literal["update", "epoch"] = Field("update", description="What the x axis counts.")

    def draw(self, kept: KeptModel) -> Figure | str:
        recorded = [(index, fit) for index, fit in enumerate(fits_of(kept)) if len(fit.history)]
        if not recorded:
            return "it recorded no updates"
        indices, fits = zip(*recorded[:_MOST_PANELS], strict=True)
        curves = _curves(kept, has_returned=fits[0].history[-1].returned is not None)
        key = [line_key(curve.label, **curve.look) for curve in curves]
        title = f"{short(kept.title, 50)}: errors by {self.by}"
        figure, panels = small_multiples(title, len(fits), notes=_notes(kept, fits), key=key)
        for axes, index, fit in zip(panels, indices, fits, strict=True):
            # For an epoch, the dict keeps its last recorded update.
            sample = fit.history.evenly(_MOST_UPDATES)
            updates = {update.number if self.by == "update" else update.epoch: update for update in sample}
            marker = "o" if len(updates) <= 30 else ""
            for curve in curves:
                y = curve.data.y == index if kept.fit.parts else curve.data.y
                models = [update.returned if curve.of_returned else update.model for update in updates.values()]
                rates = [np.mean(kept.classify(curve.data, model)[0] != y) for model in models]
                style = "steps-post" if curve.of_returned else "default"
                axes.plot(list(updates), rates, drawstyle=style, marker=marker, ms=3.5, **curve.look)
            problem = f"{short(kept.train.class_names[index], 20)} against the rest" if kept.fit.parts else ""
            axes.set(title=problem, xlabel=self.by, ylabel="rows predicted wrongly")
            axes.set_ylim(bottom=-0.02 * axes.get_ylim()[1])
            percent_axis(axes.yaxis)
            count_axis(axes.xaxis)
        return figure


class _ErrorCurve(NamedTuple):
    label: str
    data: Dataset
    colour: str
    held_out: bool = False
    of_returned: bool = False  # True for the pocket or the mean, False for the current weights

    @property
    def look(self) -> dict[str, Any]:
        return {
            "color": self.colour,
            "linestyle": "--" if self.held_out else "-",
            "linewidth": 2.4 if self.of_returned else 1.1,
            "zorder": 3 if self.of_returned else 2,
        }


def _curves(kept: KeptModel, *, has_returned: bool) -> list[_ErrorCurve]:
    train = _sample(kept.train)
    test = _sample(kept.test) if kept.test else None
    current = "current weights: " if has_returned else ""
    curves = [_ErrorCurve(f"{current}training error", train, BLUE)]
    if test:
        curves.append(_ErrorCurve(f"{current}test error", test, ORANGE, held_out=True))
    if has_returned:
        returned = kept.trainer.returned_name()
        curves.append(_ErrorCurve(f"{returned}: training error", train, GREEN, of_returned=True))
        if test:
            curves.append(_ErrorCurve(f"{returned}: test error", test, PURPLE, held_out=True, of_returned=True))
    return curves


def _notes(kept: KeptModel, fits: Sequence[Fit[Model]]) -> list[str]:
    notes = []
    if any(len(data) > _MOST_ROWS for data in (kept.train, kept.test) if data):
        notes.append(f"Errors are estimated on {_MOST_ROWS:,} random rows.")
    if any(min(len(fit.history), _MOST_UPDATES) < fit.history[-1].number for fit in fits):
        notes.append("The curves use an evenly spaced sample of the updates.")
    if kept.repeats > 1:
        notes.append(FIRST_REPEAT)
    return [*notes, first_shown(_MOST_PANELS, len(kept.fit.parts), "classes"), ending_note(kept)]


def _sample(data: Dataset) -> Dataset:
    if len(data) <= _MOST_ROWS:
        return data
    return data.take(np.sort(np.random.default_rng(0).choice(len(data), _MOST_ROWS, replace=False)))
