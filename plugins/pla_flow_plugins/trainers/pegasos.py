import math
from typing import ClassVar, Literal

from pydantic import Field

from pla_flow import Rule, Visit
from pla_flow.toolkit import Order


class Pegasos(Rule, name="pegasos"):
    """A support vector machine by small steps: shrink the weights, and add each row whose margin is 1 or less.

    From Shalev-Shwartz, Singer and Srebro (2007), with the bias not shrunk. With no limit set, `max_epochs: 20`.
    """

    default_limit: ClassVar[tuple[str, int]] = ("max_epochs", 20)

    l2: float = Field(0.01, gt=0, description="The penalty on large weights: the paper's lambda.")
    rate: Literal["sqrt", "inverse"] = Field("sqrt", description="The step size at visit t: 1/√t, or 1/(l2 t).")
    order: Order = "shuffle"

    def eta(self, t: int) -> float:
        return 1 / math.sqrt(t) if self.rate == "sqrt" else 1 / (self.l2 * t)

    def shrink(self, row: Visit) -> float:
        return max(0.0, 1 - self.eta(row.t) * self.l2)  # a large `l2` must not turn the weights round

    def step(self, row: Visit) -> float:
        return self.eta(row.t) * row.label if row.label * row.score <= 1 else 0.0
