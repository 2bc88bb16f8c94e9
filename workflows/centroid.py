"""A whole plugin. centroid.yaml uses it."""

from pla_flow import Context, Dataset, Fit, LinearModel, Trainer, hookimpl


class Centroid(Trainer, name="centroid"):
    """Put the boundary between the two class means."""

    shift: float = 0.5

    def fit(self, data: Dataset, context: Context) -> Fit:
        low, high = data.X[data.y < 0].mean(axis=0), data.X[data.y > 0].mean(axis=0)
        weights = high - low
        return Fit(LinearModel(weights, bias=-weights @ (low + self.shift * weights)))


@hookimpl
def plaflow_components():
    return [Centroid]
