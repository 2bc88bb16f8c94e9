from typing import ClassVar, Literal

from pydantic import Field

from pla_flow.toolkit import Returns
from pla_flow_plugins.trainers.pla import Pla


class Multiclass(Pla, name="multiclass"):
    """One weight vector for each class, and the highest score wins.

    A mistake adds the row to the weights of its own class, and subtracts it from those of the best other class.
    With no limit set, it stops at `max_epochs: 1000`.
    """

    multiclass: ClassVar[bool] = True

    average: bool = Field(False, description="The same as `returns: average`.")
    tie: Literal["mistake"] = Field("mistake", description="A tie for the best score is a mistake.")

    def returned_model(self) -> Returns:
        return "average" if self.average else self.returns

    def outside_theorem(self) -> str | None:
        return "its multiclass rule"

    def way_forward(self, go_on: str, *, has_verdict: bool) -> str:
        return f"Where classes overlap, set `average: true`. Otherwise {go_on}."
