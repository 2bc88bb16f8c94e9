from pydantic import Field

from pla_flow import MulticlassRule
from pla_flow.toolkit import Returns
from pla_flow_plugins.trainers.pla import Pla


class Multiclass(MulticlassRule, Pla, name="multiclass"):
    """One weight vector for each class, and the highest score wins.

    A mistake adds the row to the weights of its own class, and subtracts it from those of the best other class.
    With no limit set, it stops at `max_epochs: 1000`.
    """

    for_teaching = False

    average: bool = Field(False, description="The same as `returns: average`.")

    def returned_model(self) -> Returns:
        return "average" if self.average else self.returns

    def outside_theorem(self) -> str | None:
        return "its multiclass rule"

    def way_forward(self, go_on: str, *, has_verdict: bool) -> str:
        return f"Where classes overlap, set `average: true`. Otherwise {go_on}."
