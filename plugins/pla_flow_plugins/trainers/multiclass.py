from functools import partial
from typing import ClassVar, Literal

from pydantic import Field

from pla_flow import Context, Dataset, Fit, Model
from pla_flow_plugins.walking.course import WeightCourse
from pla_flow_plugins.walking.driver import fit_by_walking
from pla_flow_plugins.walking.options import Walker


class Multiclass(Walker, name="multiclass"):
    """One weight vector a class. A mistake adds the row to its own class's, and takes it from the best other's.

    With no limit set, it stops at `max_epochs: 1000`.
    """

    multiclass: ClassVar[bool] = True
    keeps: ClassVar[str] = "mean"

    average: bool = Field(False, description="Run to the limit, and return the mean of the weights after every step.")
    tie: Literal["mistake"] = Field("mistake", description="A tie for the best score is a mistake.")

    def fit(self, data: Dataset, context: Context) -> Fit[Model]:
        return fit_by_walking(self, data, context, partial(WeightCourse, averaging=self.average))

    def outside_theorem(self) -> str | None:
        return "its multiclass rule"

    def way_forward(self, go_on: str) -> str:
        if self.average:
            return "That is usual with `average`: it aims to do well on new rows, not to fit every training row."
        return f"Where classes overlap, set `average: true`. Otherwise {go_on}."
