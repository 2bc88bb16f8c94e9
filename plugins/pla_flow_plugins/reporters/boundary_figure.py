"""The figure of a final model."""

import numpy as np
from matplotlib.figure import Figure

from pla_flow import KeptModel, LinearModel
from pla_flow.toolkit import counted
from pla_flow_plugins.reporters.plotting.canvas import sheet, short
from pla_flow_plugins.reporters.plotting.palette import GREY
from pla_flow_plugins.reporters.plotting.panel import Line, draw_panel, key_for, lines_for, unseen_remark, view_for
from pla_flow_plugins.reporters.plotting.sample import PlotSample
from pla_flow_plugins.reporters.plotting.views import one_hyperplane


def boundary_figure(kept: KeptModel) -> Figure:
    sample, model = PlotSample(kept, with_test=True), kept.fit.model
    lines = lines_for(sample, model, "learned boundary")
    view, support = view_for(sample, lines), []
    if kept.fit.details.get("widest") and (plane := one_hyperplane(model)):  # its nearest rows score -1 and +1
        lines += [Line(LinearModel(plane.weights, plane.bias + side), "margin", GREY, "--", 1) for side in (-1, 1)]
        scores = np.abs(model.decision_function(sample.points.X))
        support = np.flatnonzero((np.abs(scores - 1) < 1e-6) & ~sample.points.held_out).tolist()
    parts = {"training": kept.train, "test": kept.test}
    errors = [
        f"{counted(sample.errors(model, data), f'{part} error')} in {len(data):,}"
        for part, data in parts.items()
        if data
    ]
    title = f"{short(kept.title, 40)}: {', '.join(errors)}"
    remark, threshold = unseen_remark(sample, view, model), kept.decision.threshold
    notes = [view.note, sample.note, remark and f"{remark.capitalize()}."]
    notes += [] if threshold is None else [f"The line is at a score of 0, and the threshold at {threshold:.3g}."]
    key = key_for(sample, list({line.label: line for line in lines}.values()), ringed="support rows" * bool(support))
    figure, bottom, top = sheet(title, (8.4, 5.6), note=" ".join(filter(None, notes)), key=key)
    low = bottom + 0.6 / figure.get_figheight()
    axes = figure.add_axes((0.125, low, 0.845, top - low - 0.02))
    draw_panel(axes, sample, view, lines, ringed=support)
    axes.set(xlabel=short(view.labels[0], 70), ylabel=short(view.labels[1], 56))
    return figure
