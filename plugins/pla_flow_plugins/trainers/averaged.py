from functools import partial
from typing import ClassVar

from pla_flow import Context, Dataset, Fit, Model
from pla_flow_plugins.walking.course import WeightCourse
from pla_flow_plugins.walking.driver import fit_by_walking
from pla_flow_plugins.walking.options import FixedEpochs


class Averaged(FixedEpochs, name="averaged"):
    """Walk as `pla` does, and return the mean of the weights after every step. The best default for new rows.

    It runs all its epochs: with no limit set, `max_epochs: 20`.
    """

    checks_rows: ClassVar[bool] = True
    keeps: ClassVar[str] = "mean"

    def fit(self, data: Dataset, context: Context) -> Fit[Model]:
        return fit_by_walking(self, data, context, partial(WeightCourse, averaging=True))
