import math
from typing import ClassVar, Literal

from pydantic import Field

from pla_flow import Feature, Rule, Visit
from pla_flow.toolkit import Order


class Ftrl(Rule, name="ftrl"):
    """Logistic regression whose `l1` penalty sets many weights to exactly 0. It suits wide, sparse data.

    FTRL-Proximal: algorithm 1 of McMahan and others (2013). The bias is treated as any other weight.
    It gives probabilities. With no limit set, `max_epochs: 5`.
    """

    default_limit: ClassVar[tuple[str, int]] = ("max_epochs", 5)
    first_state: ClassVar[tuple[float, float]] = (0.0, 0.0)  # the paper's z and n; n adds up the squared slopes

    alpha: float = Field(0.1, gt=0, description="The step size. Each feature's steps fall as it is seen more often.")
    beta: float = Field(1.0, ge=0, description="A larger value makes the first steps smaller.")
    l1: float = Field(1.0, ge=0, description="The penalty that sets weights to 0.")
    l2: float = Field(1.0, ge=0, description="The penalty on large weights.")
    order: Order = "shuffle"
    init: Literal["zeros"] = Field("zeros", description="Only zeros: the weights follow from sums that start at 0.")

    def step(self, row: Visit) -> float:
        return row.label / (1 + math.exp(min(row.label * row.score, 500.0)))

    def update(self, feature: Feature, step: float) -> tuple[float, tuple[float, float]]:
        z, n = feature.state
        slope = -step * feature.value
        new_n = n + slope * slope
        root = math.sqrt(new_n)
        z += slope - (root - math.sqrt(n)) / self.alpha * feature.weight
        divisor = (self.beta + root) / self.alpha + self.l2
        if abs(z) <= self.l1 or divisor == 0:
            return 0.0, (z, new_n)
        return (math.copysign(self.l1, z) - z) / divisor, (z, new_n)

    def scores_are_log_odds(self) -> bool:
        return self.returns != "vote"
