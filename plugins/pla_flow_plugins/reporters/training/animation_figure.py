"""The playback as a GIF."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from pla_flow_plugins.reporters.plotting.canvas import sheet
from pla_flow_plugins.reporters.plotting.labels import short
from pla_flow_plugins.reporters.training.frames import Frame, note_for
from pla_flow_plugins.reporters.training.playback_figure import draw_frame, key_of

_PAUSE_AT_END = 2000  # milliseconds


def write_animation(path: Path, title: str, sequences: list[list[Frame]], seconds: float) -> None:
    frames = [frame for sequence in sequences for frame in sequence]
    figure, bottom, top = sheet(short(title, 60), (7.2, 5.4), notes=[note_for(frames)], key=key_of(frames[0]))
    figure.set_dpi(90)
    canvas = FigureCanvasAgg(figure)
    inch = 1 / figure.get_figheight()
    axes = figure.add_axes((0.14, bottom + 0.6 * inch, 0.83, top - bottom - 1.6 * inch))
    pictures = [_picture_of(frame, axes, canvas) for frame in frames]
    durations = [
        _PAUSE_AT_END if frame is sequence[-1] else round(1000 * seconds)
        for sequence in sequences
        for frame in sequence
    ]
    pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=durations, loop=0)


def _picture_of(frame: Frame, axes: Axes, canvas: FigureCanvasAgg) -> Image.Image:
    for artist in [*axes.collections, *axes.lines, *axes.texts]:
        artist.remove()
    draw_frame(axes, frame, font_size=10)
    axes.set(xlabel=short(frame.view.labels[0], 60), ylabel=short(frame.view.labels[1], 44))
    canvas.draw()
    picture = Image.frombytes("RGBA", canvas.get_width_height(), bytes(canvas.buffer_rgba()))
    return picture.convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
