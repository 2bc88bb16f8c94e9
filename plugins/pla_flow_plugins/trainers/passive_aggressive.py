from typing import ClassVar, Literal

from pydantic import Field

from pla_flow import Rule, Visit
from pla_flow.toolkit import Order


class PassiveAggressive(Rule, name="passive_aggressive"):
    """Take the smallest step that would give the row a margin of 1, limited by `C`.

    From Crammer, Dekel, Keshet, Shalev-Shwartz and Singer (2006). With no limit set, `max_epochs: 20`.
    """

    default_limit: ClassVar[tuple[str, int]] = ("max_epochs", 20)

    C: float = Field(0.1, gt=0, description="How aggressive it is. Lower it for noisy labels.")
    variant: Literal[1, 2] = Field(1, description="1 caps the step at `C`. 2 makes every step smaller.")
    order: Order = "shuffle"

    def step(self, row: Visit) -> float:
        loss = 1 - row.label * row.score
        if loss <= 0:
            return 0.0
        if self.variant == 1:
            return row.label * min(self.C, loss / row.norm2)
        return row.label * loss / (row.norm2 + 0.5 / self.C)
