from pydantic import Field

from pla_flow import Report
from pla_flow_plugins.reporters.plotting.options import StepsReporter, words_of


class Animation(StepsReporter, name="animation"):
    """Play the updates as a GIF. Under one-vs-rest, the classes follow each other."""

    frames: int = Field(40, ge=2, le=256, description="The most updates to show, evenly spaced.")
    seconds: float = Field(0.4, ge=0.02, le=60, description="How long each is shown.")

    def report(self, run: Report) -> None:
        from pla_flow_plugins.reporters.animation_figure import write_animation
        from pla_flow_plugins.reporters.plotting.canvas import styled

        for kept in run.kept():
            self.say_absent(run, kept)
            with styled(words_of(kept), run.say):
                if not write_animation(
                    kept, run.file(f"animation-{kept.id}.gif"), self.frames, self.seconds, self.limits, self.updates
                ):
                    run.say(f"animation: nothing to play for {kept.title}, as it recorded no updates.")
