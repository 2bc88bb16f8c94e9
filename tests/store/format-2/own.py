import numpy as np

from pla_flow import Fit, FittedTransform, Model, Trainer, Transform, hookimpl


class Nearest(Model, name="nearest"):
    means: np.ndarray

    def decision_function(self, X):
        low, high = (np.linalg.norm(X - mean, axis=1) for mean in self.means)
        return low - high


class Means(Trainer, name="means"):
    def fit(self, data, context):
        return Fit(Nearest(np.array([data.X[data.y == sign].mean(axis=0) for sign in (-1, 1)])))


class Limits(FittedTransform, name="limits"):
    high: np.ndarray

    def apply(self, X):
        return np.minimum(X, self.high)


class Clip(Transform, name="clip"):
    def fit(self, data, context):
        return Limits(np.quantile(data.X, 0.9, axis=0))


@hookimpl
def plaflow_components():
    return [Means, Nearest, Clip, Limits]
