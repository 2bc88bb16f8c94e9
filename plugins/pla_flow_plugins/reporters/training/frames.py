"""A frame is the picture of one model: the weights after an update, or the model that training returned.

Its line, shading, boxes and count all describe that model. The playback, the animation and the players draw frames.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pla_flow import Array, Fit, KeptModel, Model, Update
from pla_flow.toolkit import counted
from pla_flow_plugins.reporters.fits import fits_of, returned_model
from pla_flow_plugins.reporters.plotting.labels import first_shown, paragraph, short
from pla_flow_plugins.reporters.plotting.palette import NOTE_GREY
from pla_flow_plugins.reporters.plotting.panel import MOST_BOXED, BoundaryLine, are_hyperplanes, lines_for
from pla_flow_plugins.reporters.plotting.sample import MOST_POINTS, PlotSample
from pla_flow_plugins.reporters.plotting.views import Limits, PlotView, outliers_note, view_of, widened

MOST_CLASSES = 10


@dataclass(frozen=True)
class PlaybackFrame:
    sample: PlotSample
    update: Update | None  # None for the model that was returned, if no update shows that model
    before: Model | None  # the model before the update, if this view can show it
    lines: list[BoundaryLine]  # the first is the line of the frame's model
    view: PlotView

    @classmethod
    def of(cls, sample: PlotSample, update: Update, before: Model | None) -> "PlaybackFrame":
        lines = lines_for(sample, update.model, "after the update", update.returned)
        # A projection can show at most two hyperplanes exactly.
        if before and sample.needs_projection:
            has_second = not all(_are_same(line.model, update.model, sample.kept) for line in lines[1:])
            before = before if not has_second and are_hyperplanes(before, update.model) else None
        if before:
            lines.insert(1, BoundaryLine(before, "before the update", NOTE_GREY, "--", width=1.4))
        view = view_of(sample, [line.model for line in lines], ringed=[sample.position_of(update.row)])
        return cls(sample, update, before, lines, view)

    @classmethod
    def final(cls, sample: PlotSample, limits: Limits | None = None) -> "PlaybackFrame":
        lines = lines_for(sample, returned_model(sample.kept, sample.against_rest), "the model returned")
        return cls(sample, None, None, lines, view_of(sample, [line.model for line in lines])).within(limits)

    def within(self, limits: Limits | None) -> "PlaybackFrame":
        """A projection keeps its own limits."""
        return replace(self, view=self.view._replace(limits=limits)) if limits and self.view.fixed else self

    @property
    def model(self) -> Model:
        return self.lines[0].model

    @property
    def fit(self) -> Fit[Model]:
        kept, index = self.sample.kept, self.sample.against_rest
        return kept.fit if index is None else kept.fit.parts[index]

    @property
    def problem(self) -> str:
        if self.sample.against_rest is None:
            return "all classes together" if self.fit.parts else ""
        return f"{short(self.sample.class_names[1], 18)} against the rest"

    @property
    def ringed(self) -> int | None:
        """The index of the sample's point that caused the update."""
        return self.sample.position_of(self.update.row) if self.update else None

    @cached_property
    def _judged(self) -> tuple[Array, Array]:
        """For each training row, whether the model predicts it wrongly, and its scores."""
        kept = self.sample.kept
        indices, scores = kept.classify(kept.train, self.model)
        return indices != self.sample.labels(kept.train), scores

    @property
    def errors(self) -> int:
        return int(np.count_nonzero(self._judged[0]))

    @property
    def wrong(self) -> Array:
        """The indices of the sample's points that the model predicts wrongly."""
        return np.flatnonzero(self._judged[0][self.sample.points.rows])

    @property
    def is_gain(self) -> bool:
        """Whether the pocket took weights with fewer errors at this update."""
        return bool(self.update and any(gain.number == self.update.number for gain in self.fit.history.gains))

    @cached_property
    def alphas(self) -> dict[int, float]:
        """In the dual form, each alpha that is not 0, by the position of its row among the training rows."""
        alpha = (self.update or self.fit).details.get("alpha")
        if alpha is None or self.fit.parts:
            return {}
        train = self.sample.kept.train
        # Rows of weight 0 have no alpha. In the updates, the rows that early stopping holds out have none.
        rows = np.arange(len(train)) if train.row_weights is None else np.flatnonzero(train.row_weights)
        if self.update and self.fit.history.rows is not None:
            rows = self.fit.history.rows
        return {int(rows[at]): float(alpha[at]) for at in np.flatnonzero(alpha)}

    @cached_property
    def caption(self) -> str:
        name = f"update {self.update.number:,}" if self.update else "the model returned"
        caption = f"{name}: {counted(self.errors, 'error')}"
        scores = self._judged[1]
        if scores.ndim == 1 and (ties := int(np.count_nonzero(scores == 0))):
            caption += f", {ties:,} on the line"
        if self.update and self.update.returned is not None:
            caption += f", {self._about_returned(self.update.returned)}"
        return caption

    def _about_returned(self, returned: Model) -> str:
        kept = self.sample.kept
        name = kept.trainer.returned_name()
        if self.is_gain and _are_same(returned, self.model, kept):
            return f"new {name}"
        return f"{'new ' if self.is_gain else ''}{name} {self.sample.errors(returned, kept.train):,}"


def frames_of(
    kept: KeptModel,
    count: int,
    *,
    most_points: int = MOST_POINTS,
    limits: Limits | None = None,
    numbers: Sequence[int] = (),
) -> list[list[PlaybackFrame]]:
    """Return a list of up to `count` frames, of which the last shows the model that was returned.

    With one-vs-rest there is such a list for each class, and then a list with one frame of all classes together.
    With `numbers`, there are only the frames of those updates.
    """
    sequences = []
    for index, fit in enumerate(fits_of(kept)[:MOST_CLASSES]):
        against_rest = index if kept.fit.parts else None
        returned = returned_model(kept, against_rest)
        known = recorded_updates(fit)
        updates = [known[number] for number in numbers if number in known] if numbers else _chosen(fit, count)
        if not updates:
            continue
        needs_final = not numbers and not _are_same(updates[-1].model, returned, kept)
        if needs_final and len(updates) == count:
            updates = _chosen(fit, count - 1)
        ringed = tuple(update.row for update in updates)
        sample = PlotSample(kept, against_rest=against_rest, ringed=ringed, most=most_points)
        frames = [PlaybackFrame.of(sample, update, _model_before(update, known)) for update in updates]
        sequences.append([*frames, PlaybackFrame.final(sample)] if needs_final else frames)
    if not sequences:
        return []
    if kept.fit.parts and not numbers:
        sequences.append([PlaybackFrame.final(PlotSample(kept, most=most_points))])
    limits = limits or _shared_limits([frame for frames in sequences for frame in frames])
    return [[frame.within(limits) for frame in frames] for frames in sequences]


def recorded_updates(fit: Fit[Model]) -> dict[int, Update]:
    return {update.number: update for update in (*fit.history.gains, *fit.history)}


def _model_before(update: Update, known: dict[int, Update]) -> Model | None:
    previous = known.get(update.number - 1)
    return update.before or (previous.model if previous else None)


def _shared_limits(frames: list[PlaybackFrame]) -> Limits | None:
    if not frames[0].view.fixed:
        return None
    of_two_classes = [frame for frame in frames if len(frame.sample.class_names) == 2]
    return widened(frames[0].view, [line.model for frame in of_two_classes for line in frame.lines])


def _are_same(one: Model, other: Model, kept: KeptModel) -> bool:
    if type(one) is not type(other):
        return False
    if (first := one.as_linear()) and (second := other.as_linear()):
        return np.array_equal(first.weights, second.weights) and np.array_equal(first.bias, second.bias)
    rows = kept.train.part(slice(200))
    return np.array_equal(one.decision_function(rows), other.decision_function(rows))


def _chosen(fit: Fit[Model], count: int) -> list[Update]:
    """Pick the updates at which the pocket gained, and fill the other places with evenly spaced updates."""
    gains = fit.history.gains
    if len(fit.history) <= count and len(known := recorded_updates(fit)) <= count:
        return [known[number] for number in sorted(known)]
    if not gains:
        return _spaced(fit, count)
    chosen = {gain.number: gain for gain in _evenly(gains, count)}
    others = [update for update in fit.history if update.number not in chosen]
    chosen |= {update.number: update for update in _evenly(others, count - len(chosen))}
    return [chosen[number] for number in sorted(chosen)]


def _spaced(fit: Fit[Model], count: int) -> list[Update]:
    """Pick evenly spaced updates. If training cycles, those could all look the same, so pick each step of the cycle."""
    evenly = _evenly(list(fit.history), count)
    if not (cycle := fit.details.get("cycle")):
        return evenly
    period = cycle["updates"]
    chosen: list[Update] = []
    for update in fit.history:
        is_next_in_cycle = (update.number - 1) % period == len(chosen) % period
        if is_next_in_cycle and len(chosen) < count:
            chosen.append(update)
    return chosen if len(chosen) >= min(count, period) else evenly


def _evenly(updates: list[Update], count: int) -> list[Update]:
    """The last update is always among those picked."""
    places = np.linspace(len(updates) - 1, 0, min(count, len(updates)))
    return [updates[round(place)] for place in places[::-1]]


def ending_note(kept: KeptModel) -> str:
    """Early stopping, a threshold, `voted` and `rcd` return a model that no update has recorded."""
    for index, fit in enumerate(fits_of(kept)[:MOST_CLASSES]):
        if not len(fit.history):
            continue
        last = fit.history[-1].returned or fit.history[-1].model
        if not _are_same(last, returned_model(kept, index if kept.fit.parts else None), kept):
            errors = int(np.count_nonzero(kept.classify(kept.train)[0] != kept.train.y))
            return f"The model returned is not the last one shown: it makes {counted(errors, 'training error')}."
    return ""


def note_for(frames: Sequence[PlaybackFrame]) -> str:
    first = frames[0]
    kept = first.sample.kept
    notes = [_returned_note(frames)]
    if cycle := kept.fit.details.get("cycle"):
        notes.append(f"Training cycles every {counted(cycle['updates'], 'update')}, so it never converges.")
    notes.append(first.view.note)
    if not first.view.fixed:
        notes.append("The projection changes with each update.")
    if (last := frames[-1]).view.labels != first.view.labels and last.sample is first.sample:
        notes.append(f"For the model returned, the axis across is the {last.view.labels[0]}.")
    notes += [first.sample.note, outliers_note([frame.view for frame in frames])]
    if any(len(frame.wrong) > MOST_BOXED for frame in frames):
        notes.append(f"Where more than {MOST_BOXED} rows are wrong, they are not boxed.")
    notes.append(first_shown(MOST_CLASSES, len(kept.fit.parts), "classes"))
    return paragraph(notes)


def _returned_note(frames: Sequence[PlaybackFrame]) -> str:
    first, kept = frames[0], frames[0].sample.kept
    notes = []
    name = kept.trainer.returned_name()
    if any(frame.is_gain for frame in frames):
        notes.append(f"“New {name}” means the fewest errors so far.")
    if first.update and any(re.search(rf"{re.escape(name)} \d", frame.caption) for frame in frames):
        notes.append(f"A number after “{name}” counts the errors of the {name}.")
    shown = sum(frame.is_gain for frame in frames)
    if not kept.fit.parts and shown < (gains := len(kept.fit.history.gains)):
        notes.append(f"The pocket improved {counted(gains, 'time')}, and {shown} of these are shown.")
    if kept.decision.threshold is not None and not frames[-1].update:
        notes.append(f"The model returned has its line at the threshold, a score of {kept.decision.threshold:.3g}.")
    return paragraph(notes)
