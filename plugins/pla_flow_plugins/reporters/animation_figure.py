"""The playback as a GIF."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from pla_flow import KeptModel
from pla_flow_plugins.reporters.playback_figure import draw_frame, key_of
from pla_flow_plugins.reporters.plotting.canvas import sheet, short
from pla_flow_plugins.reporters.plotting.frames import MOST_CLASSES, frames_of, note_for
from pla_flow_plugins.reporters.plotting.views import Limits

_PAUSE_AT_END = 2000  # milliseconds


def write_animation(
    kept: KeptModel, path: Path, count: int, seconds: float, limits: Limits | None, numbers: Sequence[int]
) -> bool:
    """Say whether there were updates to show."""
    sequences = frames_of(
        kept, max(2, count // max(1, min(MOST_CLASSES, len(kept.fit.parts)))), limits=limits, numbers=numbers
    )
    if not sequences:
        return False
    first = sequences[0][0]
    figure, bottom, top = sheet(short(kept.title, 60), (7.2, 5.4), note=note_for(kept, first), key=key_of(first))
    figure.set_dpi(90)
    inch, canvas = 1 / figure.get_figheight(), FigureCanvasAgg(figure)
    axes = figure.add_axes((0.14, bottom + 0.6 * inch, 0.83, top - bottom - 1.6 * inch))
    pictures, durations = [], []
    for sequence in sequences:
        for frame in sequence:
            for artist in [*axes.collections, *axes.lines, *axes.texts]:
                artist.remove()
            draw_frame(axes, frame, 10)
            axes.set(xlabel=short(frame.view.labels[0], 60), ylabel=short(frame.view.labels[1], 44))
            canvas.draw()
            picture = Image.frombytes("RGBA", canvas.get_width_height(), bytes(canvas.buffer_rgba()))
            pictures.append(picture.convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE))
            durations.append(_PAUSE_AT_END if frame is sequence[-1] else round(1000 * seconds))
    pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=durations, loop=0)
    return True
