from typing import ClassVar

from pydantic import Field

from pla_flow import Rule, Visit
from pla_flow.toolkit import Order


class Adaline(Rule, name="adaline"):
    """The delta rule: at every visit, move the score a little towards the label.

    From Widrow and Hoff (1960). With no limit set, `max_epochs: 50`.
    """

    for_teaching = True
    default_limit: ClassVar[tuple[str, int]] = ("max_epochs", 50)
    diverged_at: ClassVar[float] = 100  # it aims at scores of -1 and +1

    eta: float = Field(0.001, gt=0, description="The step size. It diverges above 2/‖x‖², where x is a row.")
    order: Order = "shuffle"

    def step(self, row: Visit) -> float:
        return self.eta * (row.label - row.score)
