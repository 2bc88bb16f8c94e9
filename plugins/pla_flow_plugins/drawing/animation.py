"""The playback as a GIF."""

from pathlib import Path

from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from pla_flow import Kept
from pla_flow_plugins.drawing.canvas import sheet, short
from pla_flow_plugins.drawing.playback import MOST_CLASSES, frames_of, key_of, note_for

_PAUSE_AT_END = 2000  # milliseconds


def write_animation(kept: Kept, path: Path, count: int, seconds: float) -> bool:
    """Say whether there were updates to show."""
    walks = frames_of(kept, max(2, count // max(1, min(MOST_CLASSES, len(kept.fit.parts)))))
    if not walks:
        return False
    first = walks[0][0]
    figure, bottom, top = sheet(short(kept.title, 60), (7.2, 4.9), note=note_for(kept, first), key=key_of(first))
    figure.set_dpi(90)
    inch, canvas = 1 / figure.get_figheight(), FigureCanvasAgg(figure)
    axes = figure.add_axes((0.14, bottom + 0.6 * inch, 0.83, top - bottom - 1.1 * inch))
    pictures, durations = [], []
    for walk in walks:
        for frame in walk:
            for artist in [*axes.collections, *axes.lines, *axes.texts]:
                artist.remove()
            frame.draw(axes)
            axes.set(xlabel=short(frame.view.labels[0], 60), ylabel=short(frame.view.labels[1], 44))
            canvas.draw()
            picture = Image.frombytes("RGBA", canvas.get_width_height(), bytes(canvas.buffer_rgba()))
            pictures.append(picture.convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE))
            durations.append(_PAUSE_AT_END if frame is walk[-1] else round(1000 * seconds))
    pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=durations, loop=0)
    return True
