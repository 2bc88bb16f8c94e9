import math
from typing import ClassVar

from pydantic import Field

from pla_flow import Feature, Rule, Visit
from pla_flow.toolkit import Order, Returns


class Logistic(Rule, name="logistic"):
    """The sigmoid neuron: logistic regression, one row at a time. It gives probabilities.

    Each feature has its own step size, as in AdaGrad (Duchi, Hazan and Singer, 2011). With no limit set,
    `max_epochs: 20`.
    """

    default_limit: ClassVar[tuple[str, int]] = ("max_epochs", 20)

    eta: float = Field(0.3, gt=0, description="The size of each feature's first step.")
    l2: float = Field(1.0, ge=0, description="The penalty on large weights, as 1/C in scikit-learn.")
    order: Order = "shuffle"
    returns: Returns = "average"

    def step(self, row: Visit) -> float:
        return row.label / (1 + math.exp(min(row.label * row.score, 500.0)))

    def update(self, feature: Feature, step: float) -> tuple[float, float]:
        # The rows that have a feature share its weight's penalty. So a sparse row changes only its non-zero features.
        penalty = 0.0 if feature.is_constant else self.l2 * feature.weight / feature.rows
        slope = step * feature.value - penalty
        squares = feature.state + slope * slope
        return feature.weight + self.eta * slope / math.sqrt(squares + 1e-12), squares

    def scores_are_log_odds(self) -> bool:
        return self.returns != "vote"
