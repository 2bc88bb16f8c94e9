from typing import ClassVar

from pydantic import Field

from pla_flow import Rule, Visit


class Pla(Rule, name="pla"):
    """The perceptron learning algorithm: add eta * y * x to the weights on each mistake.

    With no limit set, it stops at `max_epochs: 1000`.
    """

    for_teaching = True
    mistakes_only: ClassVar[bool] = True

    eta: float = Field(1.0, gt=0, description="The step size.")

    def step(self, row: Visit) -> float:
        return self.eta * row.label if row.mistake else 0.0

    def outside_theorem(self) -> str | None:
        if type(self).step is not Pla.step:
            return super().outside_theorem()
        unusual = {
            "init": self.init != "zeros",
            "x0": self.x0 not in (0, 1),
            "margin": self.margin,
            "class_weight": self.class_weight,
            "kernel": self.bends(),
        }
        return next((f"its `{name}`" for name, is_set in unusual.items() if is_set), None)

    def finds_any_separator(self) -> bool:
        return type(self).step is Pla.step and not self.bends()
