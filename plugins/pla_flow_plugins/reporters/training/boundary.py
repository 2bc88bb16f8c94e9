from typing import ClassVar

import numpy as np

from pla_flow import KeptModel, LinearModel
from pla_flow.toolkit import counted
from pla_flow_plugins.reporters.fits import returned_model
from pla_flow_plugins.reporters.plotting.bases import FigureReporter
from pla_flow_plugins.reporters.plotting.canvas import Figure, blank_figure
from pla_flow_plugins.reporters.plotting.labels import short
from pla_flow_plugins.reporters.plotting.palette import GREY
from pla_flow_plugins.reporters.plotting.panel import BoundaryLine, draw_panel, key_for, lines_for
from pla_flow_plugins.reporters.plotting.regions import regions_of
from pla_flow_plugins.reporters.plotting.sample import PlotSample
from pla_flow_plugins.reporters.plotting.views import PlotView, one_hyperplane, outliers_note, view_of


class Boundary(FigureReporter, name="boundary"):
    """Draw the final model with the training and test rows. If the true boundary is known, draw that too."""

    for_teaching = True
    takes_sequences: ClassVar[bool] = False

    def draw(self, kept: KeptModel) -> Figure:
        model = returned_model(kept)
        sample = PlotSample(kept, with_test=True)
        lines = lines_for(sample, model, "learned boundary")
        if len(lines) > 1:  # dashed, so that the true boundary is seen where the two lines meet
            lines[0] = lines[0]._replace(style="--")
        margins = _margins(kept)
        support = _support_rows(sample) if margins else []
        view = view_of(sample, [line.model for line in lines], ringed=support)
        key = key_for(sample, lines + margins[:1], ringed="support rows" if support else "")
        figure, bottom, top = blank_figure(_title(sample), (8.4, 5.6), notes=_notes(sample, view), key=key)
        low = bottom + 0.6 / figure.get_figheight()
        axes = figure.add_axes((0.125, low, 0.845, top - low - 0.02))
        draw_panel(axes, sample, view, lines + margins, shaded=model, ringed=support)
        axes.set(xlabel=short(view.labels[0], 70), ylabel=short(view.labels[1], 56))
        return figure


def _margins(kept: KeptModel) -> list[BoundaryLine]:
    """For the separator with the widest margin, the nearest rows lie on the lines of score -1 and +1."""
    if not kept.fit.details.get("widest") or not (plane := one_hyperplane(kept.fit.model)):
        return []
    return [
        BoundaryLine(LinearModel(plane.weights, plane.bias + side), "margin", GREY, "--", width=1) for side in (-1, 1)
    ]


def _support_rows(sample: PlotSample) -> list[int]:
    scores = sample.kept.fit.model.decision_function(sample.points.X)
    on_margin = np.abs(np.abs(scores) - 1) < 1e-6
    return np.flatnonzero(on_margin & ~sample.points.held_out).tolist()


def _title(sample: PlotSample) -> str:
    kept = sample.kept
    counts = []
    for part, data in (("training", kept.train), ("test", kept.test)):
        if data:
            errors = counted(sample.errors(returned_model(kept), data), f"{part} error")
            counts.append(f"{errors} in {len(data):,}")
    return f"{short(kept.title, 40)}: {', '.join(counts)}"


def _notes(sample: PlotSample, view: PlotView) -> list[str]:
    notes = [view.note, sample.note, outliers_note([view])]
    if remark := regions_of(sample, view, returned_model(sample.kept), 40, shaded=False).why_no_line:
        notes.append(f"{remark.capitalize()}.")
    if (margin := sample.kept.fit.details.get("margin")) is not None and sample.kept.fit.details.get("widest"):
        space = "the features after the transforms" if sample.kept.preparation.transforms else "the features"
        notes.append(
            f"The margin is {margin:.4g}: the distance from the boundary to the nearest training rows. "
            f"It is measured in the space of {space}, without the constant input 1."
        )
    if (threshold := sample.kept.decision.threshold) is not None:
        notes.append(f"The line is at the model's threshold, a score of {threshold:.3g}.")
    return notes
