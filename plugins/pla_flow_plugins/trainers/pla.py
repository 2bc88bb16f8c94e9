from typing import ClassVar

from pla_flow import Context, Dataset, Fit, Model
from pla_flow_plugins.walking.course import WeightCourse
from pla_flow_plugins.walking.driver import fit_by_walking
from pla_flow_plugins.walking.options import Walker


class Pla(Walker, name="pla"):
    """The perceptron learning algorithm: add eta * y * x to the weights on each mistake.

    With no limit set, it stops at `max_epochs: 1000`.
    """

    checks_rows: ClassVar[bool] = True

    def fit(self, data: Dataset, context: Context) -> Fit[Model]:
        return fit_by_walking(self, data, context, WeightCourse)
