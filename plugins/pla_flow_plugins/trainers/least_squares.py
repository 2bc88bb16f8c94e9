from typing import ClassVar

from pla_flow import Context, Dataset, Fit, LinearModel, Model, Trainer
from pla_flow.toolkit import regression_weights


class LeastSquares(Trainer, name="least_squares"):
    """The regression line of the labels -1 and +1, as a classifier. Of equally good weights, it takes the shortest."""

    for_teaching = True
    sparse: ClassVar[bool] = True

    def fit(self, data: Dataset, context: Context) -> Fit[Model]:
        [w] = regression_weights(data, data.y[:, None], data.row_weights)
        return Fit(LinearModel(w[:-1], w[-1]))

    def aims_to_converge(self) -> bool:
        return False
