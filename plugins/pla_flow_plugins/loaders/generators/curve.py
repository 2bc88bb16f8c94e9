import numpy as np
from pydantic import Field

from pla_flow import Array, Context, Matrix, Model
from pla_flow_plugins.loaders.generators.generator import PlaneGenerator


class BelowCurve(Model):
    coefficients: list[float]

    def decision_function(self, X: Matrix) -> Array:
        return np.asarray(np.polyval(self.coefficients[::-1], X[:, 0]) - X[:, 1])


class Curve(PlaneGenerator, name="curve"):
    """Uniform points (x, y) in a square, labelled +1 below a polynomial and -1 above it."""

    coefficients: list[float] = Field([0, 0, 1], min_length=1, description="From the constant up. The default is x².")

    def draw_boundary(self, context: Context) -> Model:
        return BelowCurve(self.coefficients)
