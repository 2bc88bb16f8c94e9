from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import Field, PositiveInt

from pla_flow import Array, Detail, Fit, KeptModel, Model, Report, Rule, Table, Update
from pla_flow.toolkit import counted
from pla_flow_plugins.reporters.fits import ending_of, fits_of
from pla_flow_plugins.reporters.plotting.bases import DrawingReporter, user_words
from pla_flow_plugins.reporters.plotting.canvas import Figure, save, styled
from pla_flow_plugins.reporters.plotting.labels import first_shown, short, shown_name, signed_number, told_apart
from pla_flow_plugins.reporters.plotting.sample import PlotSample
from pla_flow_plugins.reporters.training.frames import MOST_CLASSES
from pla_flow_plugins.reporters.training.steps.slide import (
    UPDATES_A_SLIDE,
    Slide,
    UpdateColumn,
    draw_slide,
    fits_in_column,
    frame_for_slide,
)
from pla_flow_plugins.reporters.training.steps.worked_updates import (
    WeightSum,
    WorkedUpdate,
    constant_input,
    is_rounded,
    perceptron_eta,
    reason_for,
    rule_in_words,
    sums_of,
    weights_to_show,
)

_POINTS_A_PICTURE = 400


class StepsReporter(DrawingReporter, name="steps"):
    """Draw 16:9 slides of three updates each: the row, why it caused an update, the sum, and the weights as arrows.

    The slides are `steps-ID-1.png`, `steps-ID-2.png` and so on. With `format: pdf`, they are the pages of
    `steps-ID.pdf`. With one-vs-rest, each class has its own slides.
    """

    for_teaching = True
    history: ClassVar[Detail] = "all"

    start: PositiveInt = Field(1, description="The update that the first slide starts with.")
    slides: int = Field(3, ge=1, le=100, description="How many slides to draw from there on.")
    last: bool = Field(True, description="Add a slide of the last updates.")

    def report(self, run: Report) -> None:
        for kept in run.kept():
            if why := _why_no_slides(kept):
                run.say(f"steps: no slides for {kept.title}, because {why}.")
                continue
            with styled(user_words(kept), run.say):
                self._save(run, kept, map(draw_slide, self._slides_of(run, kept)))
            if note := first_shown(MOST_CLASSES, len(kept.fit.parts), "classes"):
                run.say(f"steps: {note}")

    def _save(self, run: Report, kept: KeptModel, figures: Iterable[Figure]) -> None:
        from matplotlib.backends.backend_pdf import PdfPages

        if self.format == "pdf":
            with PdfPages(run.file(f"steps-{kept.id}.pdf"), metadata={"CreationDate": None}) as pages:
                for figure in figures:
                    pages.savefig(figure)
            return
        # With equally many digits in each name, the files sort in the order of the slides.
        digits = len(str((self.slides + self.last) * len(fits_of(kept)[:MOST_CLASSES])))
        for number, figure in enumerate(figures, 1):
            save(figure, run.file(f"steps-{kept.id}-{number:0{digits}}.{self.format}"), self.format)

    def _slides_of(self, run: Report, kept: KeptModel) -> Iterator[Slide]:
        for index, fit in enumerate(fits_of(kept)[:MOST_CLASSES]):
            against_rest = index if kept.fit.parts else None
            if self.start > len(fit.history):
                made = f"It made {counted(len(fit.history), 'update')}"
                run.say(f"steps: {_title(kept, against_rest)} has no update {self.start:,}. {made}.")
            for updates in self._ranges_to_show(_with_models_before(fit)):
                yield from _slides_of_range(kept, against_rest, updates)

    def _ranges_to_show(self, updates: list[Update]) -> list[list[Update]]:
        """Choose the updates to show, as lists of consecutive ones."""
        first = self.start - 1
        end = first + UPDATES_A_SLIDE * self.slides
        if not self.last or first < len(updates) <= end:
            ranges = [updates[first:end]]
        elif first < len(updates) <= end + UPDATES_A_SLIDE:
            ranges = [updates[first:]]
        else:
            ranges = [updates[first:end], updates[-UPDATES_A_SLIDE:]]
        return list(filter(None, ranges))


def _why_no_slides(kept: KeptModel) -> str:
    histories = [fit.history for fit in fits_of(kept)[:MOST_CLASSES] if len(fit.history)]
    if not histories:
        return "it does not record its updates" if kept.fit.updates else "it made no updates"
    linear = histories[0][0].model.as_linear()
    if linear is None:
        return "its model has no weight vector to draw. `playback` shows how its boundary changes"
    if linear.weights.ndim > 1:
        return "it has one weight vector for each class. `trace` lists them all, and `pla` gives slides for each class"
    if isinstance(kept.trainer, Rule) and kept.trainer.is_written("shrink"):
        return "its weights also shrink between updates, so one sum would not lead to the next. `trace` lists them"
    if any(history[-1].number > len(history) for history in histories):
        return f"its {kept.fit.updates:,} updates are too many to record. Set `max_updates` lower"
    if any(history[0].before is None and history.start is None for history in histories):
        return "its history does not have the first weights. Set `history.start` in its `fit`"
    return ""


def _with_models_before(fit: Fit[Model]) -> list[Update]:
    earlier = [fit.history.start, *(update.model for update in fit.history)]
    pairs = zip(fit.history, earlier, strict=False)
    return [update if update.before else replace(update, before=before) for update, before in pairs]


class _RowsAsTrained(PlotSample):
    """The rows after the transforms, so that the picture has the same numbers as the sums."""

    def _raw_numbers(self, tables: Iterable[Table]) -> Array | None:
        return None


def _slides_of_range(kept: KeptModel, against_rest: int | None, updates: list[Update]) -> Iterator[Slide]:
    ringed = tuple(update.row for update in updates)
    sample = _RowsAsTrained(kept, against_rest=against_rest, ringed=ringed, most=_POINTS_A_PICTURE)
    frames = [frame_for_slide(sample, update) for update in updates]
    worked = [WorkedUpdate.of(frame) for frame in frames]
    eta = perceptron_eta(kept.trainer, worked)
    sums = _sums_that_fit(kept, worked)
    notes = _notes(sample, [at for at in sums if at < kept.train.width])
    if any(is_rounded(sums[at], worked, at) for at in sums):
        notes.append("The numbers are rounded so that each sum adds up.")
    negative, positive = told_apart(sample.class_names, 18)
    class_names = {1: positive, -1: negative if against_rest is None else f"not {positive}"}
    columns = [
        UpdateColumn(frame, _heading(update), reason_for(kept, update, class_names[update.y]), list(own_sums))
        for frame, update, own_sums in zip(frames, worked, zip(*sums.values(), strict=True), strict=True)
    ]

    fit = frames[0].fit
    for at in range(0, len(columns), UPDATES_A_SLIDE):
        shown = columns[at : at + UPDATES_A_SLIDE]
        first, last = updates[at], updates[at + len(shown) - 1]
        numbers = f"update {first.number:,}" if first is last else f"updates {first.number:,} to {last.number:,}"
        progress = f"{numbers} of {len(fit.history):,}"
        if last.number == len(fit.history):
            progress += f", {ending_of(fit)}"
            notes = [*notes, _returned_note(sample, fit)]
        yield Slide(
            _title(kept, against_rest), progress, rule_in_words(kept, eta), "eta·y·x" if eta else "step", shown, notes
        )


def _title(kept: KeptModel, against_rest: int | None) -> str:
    title = short(kept.title, 36)
    if against_rest is None:
        return title
    return f"{title}, {told_apart(kept.train.class_names, 18)[against_rest]} against the rest"


def _heading(update: WorkedUpdate) -> str:
    heading = f"Update {update.number:,}"
    return f"{heading}: add {signed_number(update.factor)}·x" if update.factor else heading


def _sums_that_fit(kept: KeptModel, updates: list[WorkedUpdate]) -> dict[int, list[WeightSum]]:
    """Give the sums of the bias, and of the weights that there is room for, by the position of the weight."""
    width, x0 = kept.train.width, constant_input(kept.trainer)
    bias = {width: sums_of(updates, width, "b" if x0 == 1 else "w0")} if x0 else {}
    sums = {at: sums_of(updates, at, f"w{at + 1}") for at in weights_to_show(updates, width)}
    while len(sums) > 1 and not fits_in_column([*sums.values(), *bias.values()]):
        sums.popitem()
    return dict(sorted(sums.items())) | bias


def _notes(sample: PlotSample, positions: list[int]) -> list[str]:
    kept, width = sample.kept, sample.kept.train.width
    notes = ["The score of the ringed row uses the old w. The shading uses the new w."]
    if sample.needs_projection:
        names = told_apart([shown_name(kept, kept.train.feature_names[at]) for at in positions], 16)
        notes.append(f"The {width:,} features are projected onto the plane of old w and new w.")
        if names != [f"x{at + 1}" for at in positions]:
            notes.append(", ".join(f"w{at + 1} is for {name}" for at, name in zip(positions, names, strict=True)) + ".")
    if len(positions) < width:
        notes.append(f"The sums show {len(positions)} of the {width:,} weights.")
    if kept.preparation.transforms:
        notes.append("x is the row after the transforms.")
    if len(sample.points.y) < sample.total:
        notes.append(f"{len(sample.points.y):,} of {sample.total:,} rows are shown.")
    return notes


def _returned_note(sample: PlotSample, fit: Fit[Model]) -> str:
    last, returned = (model.decision_function(sample.points.X) for model in (fit.history[-1].model, fit.model))
    return "" if np.allclose(last, returned) else "The trainer returns other weights than these last ones."
