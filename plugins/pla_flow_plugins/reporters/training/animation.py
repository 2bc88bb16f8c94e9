from pathlib import Path

from pydantic import Field

from pla_flow import Report
from pla_flow_plugins.reporters.fits import fits_of
from pla_flow_plugins.reporters.plotting.bases import UpdatesReporter, user_words
from pla_flow_plugins.reporters.plotting.canvas import blank_figure, styled
from pla_flow_plugins.reporters.plotting.labels import short
from pla_flow_plugins.reporters.training.frame_drawing import draw_frame, key_of
from pla_flow_plugins.reporters.training.frames import MOST_CLASSES, PlaybackFrame, frames_of, note_for

_PAUSE_AT_END = 2000  # milliseconds


class Animation(UpdatesReporter, name="animation"):
    """Play the updates as a GIF. With one-vs-rest, it shows one class after another."""

    for_teaching = True

    frames: int = Field(40, ge=2, le=256, description="The most frames to show. The last is the model returned.")
    seconds: float = Field(0.4, ge=0.02, le=60, description="How long each update is shown.")

    def report(self, run: Report) -> None:
        for kept in run.kept():
            self.say_absent(run, kept)
            count = max(2, self.frames // min(MOST_CLASSES, len(fits_of(kept))))
            with styled(user_words(kept), run.say):
                if sequences := frames_of(kept, count, limits=self.limits, numbers=self.updates):
                    self._write(run.file(f"animation-{kept.id}.gif"), short(kept.title, 60), sequences)
                else:
                    run.say(f"animation: nothing to play for {kept.title}, because it recorded no updates.")

    def _write(self, path: Path, title: str, sequences: list[list[PlaybackFrame]]) -> None:
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from PIL import Image

        frames = [frame for sequence in sequences for frame in sequence]
        figure, bottom, top = blank_figure(title, (7.2, 5.4), notes=[note_for(frames)], key=key_of(frames))
        figure.set_dpi(90)
        canvas = FigureCanvasAgg(figure)
        inch = 1 / figure.get_figheight()
        axes = figure.add_axes((0.14, bottom + 0.6 * inch, 0.83, top - bottom - 1.15 * inch))
        pictures, durations = [], []
        for frame in frames:
            for artist in [*axes.patches, *axes.lines, *axes.texts]:
                artist.remove()
            draw_frame(axes, frame, f"{frame.problem}\n{frame.caption}".strip(), size=12)
            axes.set(xlabel=short(frame.view.labels[0], 60), ylabel=short(frame.view.labels[1], 44))
            canvas.draw()
            picture = Image.frombytes("RGBA", canvas.get_width_height(), bytes(canvas.buffer_rgba())).convert("RGB")
            pictures.append(picture.quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE))
            is_last = any(frame is sequence[-1] for sequence in sequences)
            durations.append(_PAUSE_AT_END if is_last else round(1000 * self.seconds))
        pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=durations, loop=0)
