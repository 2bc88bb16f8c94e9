"""Points in a square, labelled by a line or by a curve."""

from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from pla_flow import Array, Context, Dataset, LinearModel, Matrix, Model
from pla_flow_plugins.loaders.generators.generator import Generator


class SquareGenerator(Generator):
    shared_with_test: ClassVar[tuple[str, ...]] = ("domain", "noise")

    domain: tuple[float, float] = Field((0.0, 1.0), description="The range of both coordinates.")

    @field_validator("domain")
    @classmethod
    def _rising(cls, domain: tuple[float, float]) -> tuple[float, float]:
        if domain[0] >= domain[1]:
            raise ValueError("give the low end first, as in [-1, 1]")
        return domain

    def draw_boundary(self, context: Context) -> Model:
        raise NotImplementedError

    def load(self, context: Context) -> Dataset:
        self.check_size(2)
        boundary = self.inherited_boundary(context) or self.draw_boundary(context)
        return self.labelled(self.points(self.n, context), boundary, context, ("x", "y"))

    def points(self, count: int, context: Context) -> Array:
        low, high = self.domain
        return low + (high - low) * context.rng.random((count, 2))


class LineGenerator(SquareGenerator, name="line"):
    """Uniform points (x, y) in a square, labelled +1 below a line and -1 above it."""

    slope: float | None = Field(None, description="Drawn from [0, 1) unless given.")
    intercept: float | None = Field(None, description="Drawn from [0, 1) unless given.")
    through: Literal["two_points"] | None = Field(None, description="Draw the line through two random points instead.")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.through and (self.slope is not None or self.intercept is not None):
            raise ValueError("give `through`, or `slope` and `intercept`, not both")
        return self

    def draw_boundary(self, context: Context) -> Model:
        if self.through:
            (x1, y1), (x2, y2) = self.points(2, context)
            slope = (y2 - y1) / (x2 - x1)
            intercept = y1 - slope * x1
        else:
            slope, intercept = context.rng.random(2)
            slope = slope if self.slope is None else self.slope
            intercept = intercept if self.intercept is None else self.intercept
        return LinearModel(np.array([slope, -1.0]), intercept)


class BelowCurve(Model):
    coefficients: list[float]

    def decision_function(self, X: Matrix) -> Array:
        return np.asarray(np.polyval(self.coefficients[::-1], X[:, 0]) - X[:, 1])


class CurveGenerator(SquareGenerator, name="curve"):
    """Uniform points (x, y) in a square, labelled +1 below a polynomial and -1 above it."""

    coefficients: list[float] = Field([0, 0, 1], min_length=1, description="Those of 1, x, x², ... The default is x².")

    def draw_boundary(self, context: Context) -> Model:
        return BelowCurve(self.coefficients)
