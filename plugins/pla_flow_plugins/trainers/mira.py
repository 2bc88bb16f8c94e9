from typing import ClassVar

from pydantic import Field

from pla_flow import MulticlassRule, Visit
from pla_flow.toolkit import Order


class Mira(MulticlassRule, name="mira"):
    """On a mistake, take the smallest step that puts the row's own class 1 above the best other, limited by `C`.

    The one-rival form of Crammer and Singer's MIRA (2003). With no limit set, `max_epochs: 20`.
    """

    mistakes_only: ClassVar[bool] = True
    default_limit: ClassVar[tuple[str, int]] = ("max_epochs", 20)

    C: float = Field(1.0, gt=0, description="The largest step. Lower it for noisy labels.")
    order: Order = "shuffle"

    def step(self, row: Visit) -> float:
        # The score is the own class's minus the rival's. Both classes move, so `norm2` is twice the squared length.
        return min(self.C, (1 - row.score) / row.norm2) if row.mistake else 0.0
