"""What one step of training looks like. The playback, the animation and the player all draw from this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pla_flow import Array, Fit, KeptModel, Model, Update, dense
from pla_flow.toolkit import counted
from pla_flow_plugins.reporters.plotting.canvas import short
from pla_flow_plugins.reporters.plotting.palette import GREY
from pla_flow_plugins.reporters.plotting.panel import Line, lines_for, unseen_remark, view_for
from pla_flow_plugins.reporters.plotting.sample import MOST_POINTS, PlotSample
from pla_flow_plugins.reporters.plotting.views import Limits, View, one_hyperplane, two_class, view_of, widened

MOST_CLASSES = 10
_MOST_SPELT_OUT = 3  # features


@dataclass(frozen=True)
class Frame:
    sample: PlotSample
    update: Update | None  # None for the model that was returned
    before: Model | None  # if it can be drawn in this view
    lines: list[Line]  # the model's own first
    view: View

    @classmethod
    def of(cls, sample: PlotSample, update: Update, before: Model | None) -> "Frame":
        kept = sample.kept
        lines = lines_for(sample, update.model, "after the update", update.returned, kept.trainer.returned_name())
        view = view_for(sample, lines)
        if before and not view.fixed:
            # A projection can show two hyperplanes exactly, and no more.
            fits = len(lines) == 1 and one_hyperplane(before) and one_hyperplane(update.model)
            before, view = (before, view_of(sample, update.model, before)) if fits else (None, view)
        if before:
            lines = [replace(lines[0], style="-"), Line(before, "before it", GREY, "--"), *lines[1:]]
        return cls(sample, update, before, lines, view)

    @classmethod
    def final(cls, sample: PlotSample, limits: Limits | None) -> "Frame":
        lines = lines_for(sample, sample.kept.fit.model, "the model returned")
        return cls(sample, None, None, lines, replace(view_for(sample, lines), limits=limits))

    @property
    def shaded(self) -> Model:
        """The model that made the mistake, so that the ringed row lies in the other class's colour."""
        return self.before or self.lines[0].model

    @property
    def problem(self) -> str:
        return "" if self.sample.against_rest is None else f"{short(self.sample.class_names[1], 18)} against the rest"

    @cached_property
    def wrong(self) -> Array:
        """The places, among the sample's points, of those that the shaded model gets wrong."""
        points, model = self.sample.points, self.shaded
        return np.flatnonzero(np.maximum(model.decide(np.asarray(model.decision_function(points.X))), 0) != points.y)

    @property
    def caption(self) -> str:
        sample, update, train, model = self.sample, self.update, self.sample.kept.train, self.lines[0].model
        indices, scores = sample.kept.classify(train, model)
        errors = counted(int(np.count_nonzero(indices != sample.labels(train))), "error")
        caption = f"update {update.number:,}: {errors}" if update else f"the model returned: {errors}"
        if scores.ndim == 1 and (ties := int(np.count_nonzero(scores == 0))):
            caption += f", {ties:,} on the line"
        if update and update.returned is not None:
            caption += f", {sample.kept.trainer.returned_name()} {sample.errors(update.returned, train):,}"
        return caption

    @property
    def explanation(self) -> list[str]:
        """Why the row caused an update, the arithmetic of it, and why there is no line, if there is none."""
        said = [unseen_remark(self.sample, self.view, self.lines[0].model)]
        if self.update and self.before and len(self.sample.class_names) == 2:
            train = self.sample.kept.train
            x = dense(train.part(np.array([self.update.row])))
            score = float(two_class(np.asarray(self.before.decision_function(x)))[0])
            label = "+1" if self.sample.points.y[self.sample.position_of(self.update.row)] else "−1"
            which = _tuple(x[0]) if train.width <= _MOST_SPELT_OUT else "the ringed row"
            said[:0] = [
                f"{which} is {label}, and scored {_number(score)}",
                _arithmetic(self.before, self.update.model, x[0]),
            ]
        elif self.update and self.before:
            scores = self.before.decision_function(self.sample.kept.train.part(np.array([self.update.row])))[0]
            own = int(self.sample.kept.train.y[self.update.row])
            rival, names = (
                int(np.where(np.arange(len(scores)) == own, -np.inf, scores).argmax()),
                self.sample.class_names,
            )
            said[:0] = [f"its class, {short(names[own], 14)}, scored {_number(scores[own])}"]
            said[1:1] = [f"and {short(names[rival], 14)} scored {_number(scores[rival])}"]
        return list(filter(None, said))


def _number(value: float) -> str:
    value = 0.0 if abs(value) < 1e-12 else value
    return (f"{value:.0f}" if 100 <= abs(value) < 1e6 else f"{value:.3g}").replace("-", "−")


def _tuple(values: Array) -> str:
    return f"({', '.join(map(_number, values))})"


def _is_spelt_out(model: Model, width: int) -> bool:
    return one_hyperplane(model) is not None and width <= _MOST_SPELT_OUT


def _arithmetic(before: Model, after: Model, x: Array) -> str:
    old, new = one_hyperplane(before), one_hyperplane(after)
    if not old or not new or len(x) > _MOST_SPELT_OUT:
        return ""
    w, moved = np.append(old.weights, old.bias), np.append(new.weights, new.bias)
    row = np.append(x, float(old.bias != new.bias))
    size = (moved - w) @ row / (row @ row or 1)
    if not np.allclose(w + size * row, moved):
        return f"(w, b): {_tuple(w)} → {_tuple(moved)}"
    return f"{_tuple(w)} {'−' if size < 0 else '+'} {_number(abs(size))}·{_tuple(row)} = {_tuple(moved)}"


def _chosen(fit: Fit[Model], count: int, numbers: Sequence[int]) -> list[Update]:
    """In a cycle, evenly spaced updates could all be the same one, so go through it in order."""
    if numbers:
        known = {update.number: update for update in fit.history}
        return [known[number] for number in numbers if number in known]
    if not (cycle := fit.details.get("cycle")) or len(fit.history) <= count:
        return fit.history.evenly(count)
    chosen: list[Update] = []
    for update in fit.history:
        if len(chosen) < count and (update.number - 1 - len(chosen)) % cycle["updates"] == 0:
            chosen.append(update)
    return chosen if len(chosen) >= min(count, cycle["updates"]) else fit.history.evenly(count)


def frames_of(
    kept: KeptModel,
    count: int,
    most_points: int = MOST_POINTS,
    limits: Limits | None = None,
    numbers: Sequence[int] = (),
) -> list[list[Frame]]:
    """Give up to `count` frames of the fit or, under one-vs-rest, of each class's fit."""
    sequences = []
    for index, fit in enumerate(kept.fit.parts[:MOST_CLASSES] or [kept.fit]):
        if updates := _chosen(fit, count, numbers):
            ringed, earlier = tuple(update.row for update in updates), {u.number + 1: u.model for u in fit.history}
            sample = PlotSample(kept, against_rest=index if kept.fit.parts else None, ringed=ringed, most=most_points)
            sequences.append([Frame.of(sample, u, u.before or earlier.get(u.number)) for u in updates])
    frames = [frame for sequence in sequences for frame in sequence]
    if frames and frames[0].view.fixed:
        models = [line.model for frame in frames for line in frame.lines[: 1 + bool(frame.before)]]
        limits = limits or widened(frames[0].view, len(frames[0].sample.class_names), models)
        return [[replace(frame, view=replace(frame.view, limits=limits)) for frame in own] for own in sequences]
    return sequences


def ending_note(kept: KeptModel) -> str:
    """Early stopping, the vote and `rcd` return a model that is not where the updates end."""
    rows = kept.train.part(slice(200))
    for fit in kept.fit.parts[:MOST_CLASSES] or [kept.fit]:
        last = (fit.history[-1].returned or fit.history[-1].model) if len(fit.history) else fit.model
        if not np.array_equal(last.decision_function(rows), fit.model.decision_function(rows)):
            errors = int(np.count_nonzero(kept.classify(kept.train)[0] != kept.train.y))
            return f"The model returned is not the last one shown: it makes {counted(errors, 'training error')}."
    return ""


def note_for(kept: KeptModel, frame: Frame) -> str:
    classes, cycle = len(kept.fit.parts), kept.fit.details.get("cycle")
    notes = [
        "Shading is what was predicted before the update; blue is the positive side."
        if frame.before and len(frame.sample.class_names) == 2 and not frame.problem
        else "Shading is what was predicted before the update." * bool(frame.before),
        "The numbers are over the transformed features." * bool(kept.preparation.transforms),
        "Each sum is (weights, bias) + eta·y·(x, 1)."
        * bool(frame.before and _is_spelt_out(frame.before, kept.train.width)),
        f"It cycles every {counted(cycle['updates'], 'update')}, for ever." if cycle else "",
        frame.view.note,
        "" if frame.view.fixed else "The projection follows each update.",
        frame.sample.note,
        f"The first {MOST_CLASSES} of {classes:,} classes are shown." * (classes > MOST_CLASSES),
        ending_note(kept),
    ]
    return " ".join(filter(None, notes))
