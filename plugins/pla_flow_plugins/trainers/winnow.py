import math
from typing import ClassVar

from pydantic import Field

from pla_flow import Feature, Rule, Visit
from pla_flow.toolkit import Order


class Winnow(Rule, name="winnow"):
    """On each mistake, multiply the weights instead of adding to them. It suits many features of which few matter.

    Littlestone's balanced Winnow (1989): a weight is u - v, both 1 at first. A mistake multiplies u by
    exp(eta * y * x), and divides v by it. With no limit set, `max_epochs: 100`.
    """

    for_teaching = True
    mistakes_only: ClassVar[bool] = True
    default_limit: ClassVar[tuple[str, int]] = ("max_epochs", 100)

    eta: float = Field(0.1, gt=0, description="The step size. If features are 0 or 1, then 0.693 doubles or halves u.")
    order: Order = "shuffle"

    def step(self, row: Visit) -> float:
        return self.eta * row.label if row.mistake else 0.0

    def update(self, feature: Feature, step: float) -> tuple[float, float]:
        # u times v stays 1, so the weight alone gives the larger of the two.
        sign = math.copysign(1, feature.weight)
        size = abs(feature.weight)
        larger = (size + math.sqrt(size * size + 4)) / 2 * math.exp(sign * step * feature.value)
        return sign * (larger - 1 / larger), 0.0
