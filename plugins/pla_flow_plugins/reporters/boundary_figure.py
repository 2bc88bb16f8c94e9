"""The figure of a final model."""

from matplotlib.figure import Figure

from pla_flow import KeptModel
from pla_flow.toolkit import counted
from pla_flow_plugins.reporters.plotting.canvas import sheet, short
from pla_flow_plugins.reporters.plotting.panel import draw_panel, key_for, lines_for, view_for
from pla_flow_plugins.reporters.plotting.sample import PlotSample


def boundary_figure(kept: KeptModel) -> Figure:
    sample, model = PlotSample(kept, with_test=True), kept.fit.model
    lines = lines_for(sample, model, "learned boundary")
    view = view_for(sample, lines)
    parts = {"training": kept.train, "test": kept.test}
    errors = [
        f"{counted(sample.errors(model, data), f'{part} error')} in {len(data):,}"
        for part, data in parts.items()
        if data
    ]
    title = f"{short(kept.title, 40)}: {', '.join(errors)}"
    figure, bottom, top = sheet(title, (8.4, 5.6), note=f"{view.note} {sample.note}", key=key_for(sample, lines))
    low = bottom + 0.6 / figure.get_figheight()
    axes = figure.add_axes((0.125, low, 0.845, top - low - 0.02))
    draw_panel(axes, sample, view, lines)
    axes.set(xlabel=short(view.labels[0], 70), ylabel=short(view.labels[1], 56))
    return figure
