from typing import ClassVar

from pydantic import Field

from pla_flow import Feature, Rule, Visit
from pla_flow.toolkit import Order


class Arow(Rule, name="arow"):
    """Keep a variance for each weight, and move the uncertain weights most. It copes well with noisy labels.

    Adaptive regularisation of weights, from Crammer, Kulesza and Dredze (2009), with a diagonal covariance.
    With no limit set, `max_epochs: 3`.
    """

    default_limit: ClassVar[tuple[str, int]] = ("max_epochs", 3)
    first_state: ClassVar[float] = 1.0  # the variance

    r: float = Field(10.0, gt=0, description="A larger value gives smaller steps, and the variances fall more slowly.")
    order: Order = "shuffle"

    def summand(self, feature: Feature) -> float:
        variance: float = feature.state
        return variance * feature.value * feature.value

    def step(self, row: Visit) -> float:
        loss = 1 - row.label * row.score
        return loss * row.label / (row.feature_sum + self.r) if loss > 0 else 0.0

    def update(self, feature: Feature, step: float) -> tuple[float, float]:
        direction = feature.state * feature.value
        variance = feature.state - direction * direction / (feature.row.feature_sum + self.r)
        return feature.weight + step * direction, max(variance, 0.0)  # rounding could take it below 0
