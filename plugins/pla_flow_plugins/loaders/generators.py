"""The loaders that draw random points."""

import math
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from pla_flow import Array, Context, DataError, Dataset, LinearModel, Loader, Matrix, Model, Options, Source
from pla_flow.toolkit import require_memory, row_blocks


class Generator(Loader):
    for_teaching = True

    self_contained: ClassVar[bool] = True

    n: int = Field(100, ge=1, description="The number of points.")
    noise: float = Field(0.0, ge=0, le=1, description="The share of labels to flip.")

    def check_size(self, width: int) -> None:
        require_memory(8 * self.n * (width + 6), f"{self.n:,} points of {width:,} features")

    def inherited_boundary(self, context: Context) -> Model | None:
        """Test points are labelled by the training points' true boundary."""
        return context.like.boundary if context.like else None

    def labelled(self, X: Array, boundary: Model, context: Context, names: tuple[str, ...]) -> Dataset:
        y = (boundary.decision_function(X) > 0).astype(np.int64)
        return self.dataset(X, y, context, names=names, boundary=boundary)

    def even_classes(self, count: int, context: Context) -> Array:
        return context.rng.permutation(np.arange(self.n) % count)

    def dataset(
        self,
        X: Array,
        y: Array,
        context: Context,
        *,
        names: tuple[str, ...],
        count: int = 2,
        boundary: Model | None = None,
    ) -> Dataset:
        """`y` has indices among `count` classes, before the noise."""
        if self.noise:
            changed = context.rng.choice(self.n, round(self.noise * self.n), replace=False)
            shift = context.rng.integers(1, count, len(changed)) if count > 2 else 1
            y[changed] = (y[changed] + shift) % count
        classes = ("-1", "1") if count == 2 else tuple(map(str, range(count)))
        source = Source(self.name, label="label", columns=(*names, "label"), named=True)
        return Dataset(X, y, feature_names=names, class_names=classes, boundary=boundary, source=source)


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


class BoundaryDrift(Options):
    """The boundary turns by `degrees`: evenly from the first row to the last, or at once after the row `at`."""

    degrees: float = 90.0
    at: int | None = Field(None, ge=1)

    def angles(self, count: int) -> Array:
        """Give how far the boundary has turned at each row, in radians."""
        shares = np.linspace(0, 1, count) if self.at is None else np.arange(count) >= self.at
        return np.asarray(math.radians(self.degrees) * shares)


class Hyperplane(Generator, name="hyperplane"):
    """Uniform points in [-1, 1] in any number of dimensions, labelled by a random hyperplane through 0."""

    shared_with_test: ClassVar[tuple[str, ...]] = ("dimensions", "margin", "noise")

    dimensions: int = Field(2, ge=1, description="The number of features: `x1`, `x2`, ...")
    relevant: int | None = Field(None, ge=1, description="How many features decide the label: the first ones.")
    margin: float = Field(0.0, ge=0, description="Move every point this much further from the hyperplane.")
    drift: float | BoundaryDrift | None = Field(
        None,
        description="Turn the hyperplane by this many degrees, evenly from the first row to the last. "
        "`{degrees: 90, at: 500}` turns it at once, after row 500. Test rows get the last hyperplane. "
        "A rule meets the drift only with `order: cyclic`.",
    )

    @model_validator(mode="after")
    def _can_turn(self) -> Self:
        if self.drift and min(self.relevant or self.dimensions, self.dimensions) < 2:
            raise ValueError("`drift` needs room to turn. Set `dimensions` and `relevant` to 2 or more.")
        if isinstance(self.drift, BoundaryDrift) and (self.drift.at or 0) >= self.n:
            raise ValueError(
                f"`drift` turns after row {self.drift.at:,}, and `n` is {self.n:,}. Lower `at`, or raise `n`."
            )
        return self

    def _drawn_boundary(self, context: Context) -> LinearModel:
        weights = context.rng.standard_normal(self.dimensions)
        weights[self.relevant or self.dimensions :] = 0
        return LinearModel(weights)

    def load(self, context: Context) -> Dataset:
        self.check_size(self.dimensions)
        boundary = self.inherited_boundary(context) or self._drawn_boundary(context)
        if not isinstance(boundary, LinearModel) or len(boundary.weights) != self.dimensions:
            raise DataError("test: `hyperplane` needs training points from a hyperplane in as many dimensions")
        X = context.rng.random((self.n, self.dimensions))
        X *= 2
        X -= 1
        names = tuple(f"x{number + 1}" for number in range(self.dimensions))
        if self.drift:
            drift = self.drift if isinstance(self.drift, BoundaryDrift) else BoundaryDrift(degrees=self.drift)
            y, last = self._drifting_labels(X, boundary, drift, context)
            return self.dataset(X, y, context, names=names, boundary=last)
        if self.margin:
            push = boundary.weights * (self.margin / math.hypot(*boundary.weights))
            for rows in row_blocks(*X.shape):
                X[rows] += np.outer(boundary.predict(X[rows]), push)
        return self.labelled(X, boundary, context, names)

    def _drifting_labels(
        self, X: Array, first: LinearModel, drift: BoundaryDrift, context: Context
    ) -> tuple[Array, Model]:
        """Label each row by the hyperplane of its own time, and move it by `margin`. Also give the last hyperplane."""
        start = first.weights / math.hypot(*first.weights)
        # The normal turns from `start` towards a random direction that is at a right angle to it.
        towards = self._drawn_boundary(context).weights
        towards = towards - math.fsum(towards * start) * start
        towards /= math.hypot(*towards)
        angles = drift.angles(self.n)
        y = np.empty(self.n, np.int64)
        for rows in row_blocks(*X.shape):
            normals = np.outer(np.cos(angles[rows]), start) + np.outer(np.sin(angles[rows]), towards)
            y[rows] = (X[rows] * normals).sum(axis=1) > 0
            X[rows] += self.margin * (2 * y[rows, None] - 1) * normals
        return y, LinearModel(normals[-1].copy())


class Blobs(Generator, name="blobs"):
    """A Gaussian cloud of points for each class. Two classes are -1 and 1, and more are 0, 1, 2, ..."""

    shared_with_test: ClassVar[tuple[str, ...]] = ("centres", "spread", "noise")

    centres: list[Annotated[list[float], Field(min_length=1)]] = Field(
        [[-2, -2], [2, 2]], min_length=2, description="Each class's mean, in any number of dimensions."
    )
    spread: float = Field(1.0, ge=0, description="The standard deviation in each direction.")

    @field_validator("centres")
    @classmethod
    def _of_one_length(cls, centres: list[list[float]]) -> list[list[float]]:
        if len(set(map(len, centres))) > 1:
            raise ValueError("give each centre the same number of coordinates")
        return centres

    def load(self, context: Context) -> Dataset:
        width = len(self.centres[0])
        self.check_size(width)
        y = self.even_classes(len(self.centres), context)
        X = np.array(self.centres)[y] + self.spread * context.rng.standard_normal((self.n, width))
        names = ("x", "y") if width == 2 else tuple(f"x{number + 1}" for number in range(width))
        return self.dataset(X, y, context, names=names, count=len(self.centres))


class Circles(Generator, name="circles"):
    """Uniform points in two rings around 0. The inner one is +1, and no line separates them."""

    shared_with_test: ClassVar[tuple[str, ...]] = ("radius", "thickness", "gap", "noise")

    radius: float = Field(1.0, ge=0, description="Where the inner ring begins.")
    thickness: float = Field(0.5, ge=0, description="The width of each ring.")
    gap: float = Field(0.5, ge=0, description="The space between the rings.")

    def load(self, context: Context) -> Dataset:
        self.check_size(2)
        y = self.even_classes(2, context)
        inner = np.where(y, self.radius, self.radius + self.thickness + self.gap)
        X = _ring_points(inner, self.thickness, 2 * np.pi, context)
        return self.dataset(X, y, context, names=("x", "y"))


class Semicircles(Generator, name="semicircles"):
    """Two half rings: -1 above and +1 below. From problem 3.1 of Learning From Data (Abu-Mostafa and others)."""

    shared_with_test: ClassVar[tuple[str, ...]] = ("radius", "thickness", "gap", "noise")

    radius: float = Field(10.0, ge=0, description="The inner radius.")
    thickness: float = Field(5.0, ge=0, description="The width of each half ring.")
    gap: float = Field(5.0, description="The space between them. Below 0, no line separates them.")

    def load(self, context: Context) -> Dataset:
        self.check_size(2)
        y = self.even_classes(2, context)
        X = _ring_points(np.full(self.n, self.radius), self.thickness, np.pi, context)
        X[y == 1] = X[y == 1] * [1, -1] + [self.radius + self.thickness / 2, -self.gap]
        return self.dataset(X, y, context, names=("x", "y"))


def _ring_points(inner: Array, thickness: float, angle: float, context: Context) -> Array:
    """Draw a point for each inner radius, uniformly over the area of its ring up to that angle."""
    radii = np.sqrt(context.rng.uniform(inner**2, (inner + thickness) ** 2))
    angles = context.rng.uniform(0, angle, len(inner))
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])
