"""A frame is the picture of one update. The playback, the animation and the page's player all draw frames."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pla_flow import Array, Fit, KeptModel, Model, Update
from pla_flow.toolkit import counted, listing
from pla_flow_plugins.reporters.fits import fits_of
from pla_flow_plugins.reporters.plotting.grid import why_no_line
from pla_flow_plugins.reporters.plotting.labels import first_shown, paragraph, short
from pla_flow_plugins.reporters.plotting.palette import GREY
from pla_flow_plugins.reporters.plotting.panel import MOST_BOXED, BoundaryLine, are_hyperplanes, lines_for
from pla_flow_plugins.reporters.plotting.sample import MOST_POINTS, PlotSample
from pla_flow_plugins.reporters.plotting.views import Limits, View, outliers_note, view_of, widened
from pla_flow_plugins.reporters.training.arithmetic import is_spelt_out, update_in_words

MOST_CLASSES = 10


@dataclass(frozen=True)
class PlaybackFrame:
    sample: PlotSample
    update: Update | None  # None for the model that was returned
    before: Model | None  # the model before the update, if this view can show it
    lines: list[BoundaryLine]  # the first is the line of the frame's model
    view: View

    @classmethod
    def of(cls, sample: PlotSample, update: Update, before: Model | None) -> "PlaybackFrame":
        lines = lines_for(sample, update.model, "after the update", update.returned)
        # A projection can show at most two hyperplanes exactly.
        if before and sample.needs_projection and not (len(lines) == 1 and are_hyperplanes(before, update.model)):
            before = None
        if before:
            lines = [lines[0]._replace(style="-"), BoundaryLine(before, "before it", GREY, "--"), *lines[1:]]
        view = view_of(sample, [line.model for line in lines], ringed=[sample.position_of(update.row)])
        return cls(sample, update, before, lines, view)

    @classmethod
    def final(cls, sample: PlotSample, limits: Limits | None) -> "PlaybackFrame":
        lines = lines_for(sample, sample.kept.fit.model, "the model returned")
        return cls(sample, None, None, lines, view_of(sample, [line.model for line in lines])._replace(limits=limits))

    @property
    def model(self) -> Model:
        return self.lines[0].model

    @property
    def shaded(self) -> Model:
        """The shading shows the model that made the mistake, so the ringed row lies in the wrong class's colour."""
        return self.before or self.model

    @property
    def problem(self) -> str:
        return "" if self.sample.against_rest is None else f"{short(self.sample.class_names[1], 18)} against the rest"

    @property
    def ringed(self) -> int | None:
        """The index of the sample's point that caused the update."""
        return self.sample.position_of(self.update.row) if self.update else None

    @cached_property
    def wrong(self) -> Array:
        """The indices of the sample's points that the shaded model predicts wrongly."""
        points = self.sample.points
        scores = np.asarray(self.shaded.decision_function(points.X))
        return np.flatnonzero(np.maximum(self.shaded.decide(scores), 0) != points.y)

    @cached_property
    def caption(self) -> str:
        kept = self.sample.kept
        indices, scores = kept.classify(kept.train, self.model)
        errors = counted(int(np.count_nonzero(indices != self.sample.labels(kept.train))), "error")
        caption = f"update {self.update.number:,}: {errors}" if self.update else f"the model returned: {errors}"
        if scores.ndim == 1 and (ties := int(np.count_nonzero(scores == 0))):
            caption += f", {ties:,} on the line"
        if self.update and self.update.returned is not None:
            caption += f", {kept.trainer.returned_name()} {self.sample.errors(self.update.returned, kept.train):,}"
        return caption

    @cached_property
    def explanation(self) -> list[str]:
        """The text above the picture: why the row caused an update, the sum, and the reason if no line is seen."""
        said = update_in_words(self.sample, self.update, self.before) if self.update and self.before else []
        said.append(why_no_line(self.sample, self.view, self.model))
        return list(filter(None, said))


def frames_of(
    kept: KeptModel,
    count: int,
    *,
    most_points: int = MOST_POINTS,
    limits: Limits | None = None,
    numbers: Sequence[int] = (),
) -> list[list[PlaybackFrame]]:
    """Return a list of up to `count` frames, or with one-vs-rest a list for each class. `numbers` picks the updates."""
    sequences = []
    for index, fit in enumerate(fits_of(kept)[:MOST_CLASSES]):
        updates = _numbered(fit, numbers) if numbers else _spaced(fit, count)
        if not updates:
            continue
        ringed = tuple(update.row for update in updates)
        sample = PlotSample(kept, against_rest=index if kept.fit.parts else None, ringed=ringed, most=most_points)
        models = {update.number: update.model for update in fit.history}
        sequences.append(
            [PlaybackFrame.of(sample, update, update.before or models.get(update.number - 1)) for update in updates]
        )
    if not sequences or not sequences[0][0].view.fixed:
        return sequences
    first = sequences[0][0]
    shown = [model for frames in sequences for frame in frames for model in (frame.model, frame.before) if model]
    limits = limits or widened(first.view, shown if len(first.sample.class_names) == 2 else [])
    return [[replace(frame, view=frame.view._replace(limits=limits)) for frame in frames] for frames in sequences]


def _numbered(fit: Fit[Model], numbers: Sequence[int]) -> list[Update]:
    known = {update.number: update for update in fit.history}
    return [known[number] for number in numbers if number in known]


def _spaced(fit: Fit[Model], count: int) -> list[Update]:
    """Pick evenly spaced updates. If training cycles, those could all look the same, so pick each step of the cycle."""
    cycle = fit.details.get("cycle")
    if not cycle or len(fit.history) <= count:
        return fit.history.evenly(count)
    period = cycle["updates"]
    chosen: list[Update] = []
    for update in fit.history:
        is_next_in_cycle = (update.number - 1) % period == len(chosen) % period
        if is_next_in_cycle and len(chosen) < count:
            chosen.append(update)
    return chosen if len(chosen) >= min(count, period) else fit.history.evenly(count)


def ending_note(kept: KeptModel) -> str:
    """Early stopping, `voted` and `rcd` can return a model that differs from the model after the last update."""
    rows = kept.train.part(slice(200))
    for fit in fits_of(kept)[:MOST_CLASSES]:
        if not len(fit.history):
            continue
        last = fit.history[-1].returned or fit.history[-1].model
        if not np.array_equal(last.decision_function(rows), fit.model.decision_function(rows)):
            errors = int(np.count_nonzero(kept.classify(kept.train)[0] != kept.train.y))
            return f"The model returned is not the last one shown: it makes {counted(errors, 'training error')}."
    return ""


def note_for(frames: Sequence[PlaybackFrame]) -> str:
    first = frames[0]
    kept = first.sample.kept
    notes = [_shading_note(frames)]
    if kept.preparation.transforms:
        notes.append("The numbers refer to the features after the transforms.")
    if first.before and is_spelt_out(first.before, kept.train.width):
        notes.append("Each sum is (weights, bias) + eta·y·(x, 1).")
    if cycle := kept.fit.details.get("cycle"):
        notes.append(f"Training cycles every {counted(cycle['updates'], 'update')}, so it never converges.")
    notes.append(first.view.note)
    if not first.view.fixed:
        notes.append("The projection changes with each update.")
    notes += [first.sample.note, outliers_note([frame.view for frame in frames])]
    if any(len(frame.wrong) > MOST_BOXED for frame in frames):
        notes.append(f"Where more than {MOST_BOXED} rows are wrong, they are not boxed.")
    notes += [first_shown(MOST_CLASSES, len(kept.fit.parts), "classes"), ending_note(kept)]
    return paragraph(notes)


def _shading_note(frames: Sequence[PlaybackFrame]) -> str:
    first = frames[0]
    if not first.before:
        return ""
    note = "The shading shows the predictions before the update"
    # A long run keeps only a sample of its updates, so the model before its last update may be unknown.
    if exceptions := [f"{frame.update.number:,}" for frame in frames if frame.update and not frame.before]:
        note += f" (after it, for update {listing(exceptions, 3)})"
    if len(first.sample.class_names) == 2 and not first.problem:
        note += ". Blue is the positive side"
    return f"{note}."
