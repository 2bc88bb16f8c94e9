from pydantic import Field

from pla_flow import Report
from pla_flow_plugins.reporters.fits import fits_of
from pla_flow_plugins.reporters.plotting.bases import StepsReporter, words_of


class Animation(StepsReporter, name="animation"):
    """Play the updates as a GIF. Under one-vs-rest, the classes follow each other."""

    frames: int = Field(40, ge=2, le=256, description="The most updates to show, evenly spaced.")
    seconds: float = Field(0.4, ge=0.02, le=60, description="How long each is shown.")

    def report(self, run: Report) -> None:
        from pla_flow_plugins.reporters.plotting.canvas import styled
        from pla_flow_plugins.reporters.training.animation_figure import write_animation
        from pla_flow_plugins.reporters.training.frames import MOST_CLASSES, frames_of

        for kept in run.kept():
            self.say_absent(run, kept)
            count = max(2, self.frames // min(MOST_CLASSES, len(fits_of(kept))))
            with styled(words_of(kept), run.say):
                if sequences := frames_of(kept, count, limits=self.limits, numbers=self.updates):
                    write_animation(run.file(f"animation-{kept.id}.gif"), kept.title, sequences, self.seconds)
                else:
                    run.say(f"animation: nothing to play for {kept.title}, as it recorded no updates.")
