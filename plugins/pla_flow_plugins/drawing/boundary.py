"""The figure of a final model."""

from matplotlib.figure import Figure

from pla_flow import Kept, counted
from pla_flow_plugins.drawing.canvas import sheet, short
from pla_flow_plugins.drawing.cloud import Cloud
from pla_flow_plugins.drawing.panel import draw_panel, key_for, lines_for, view_for


def boundary_figure(kept: Kept) -> Figure:
    cloud, model = Cloud(kept, with_test=True), kept.fit.model
    lines = lines_for(cloud, model, "learned boundary")
    view = view_for(cloud, lines)
    parts = {"training": kept.train, "test": kept.test}
    errors = [
        f"{counted(cloud.errors(model, data), f'{part} error')} in {len(data):,}"
        for part, data in parts.items()
        if data
    ]
    title = f"{short(kept.title, 40)}: {', '.join(errors)}"
    figure, bottom, top = sheet(title, (8.4, 5.6), note=f"{view.note} {cloud.note}", key=key_for(cloud, lines))
    low = bottom + 0.6 / figure.get_figheight()
    axes = figure.add_axes((0.125, low, 0.845, top - low - 0.02))
    draw_panel(axes, cloud, view, lines)
    axes.set(xlabel=short(view.labels[0], 70), ylabel=short(view.labels[1], 56))
    return figure
