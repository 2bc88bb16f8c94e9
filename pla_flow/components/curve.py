"""A piecewise-linear function of one number: what a transform does to a column, or a column to a score."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pla_flow.data.arrays import Array


@dataclass(frozen=True)
class Curve:
    """Straight lines that join the points and are flat beyond them, plus `slope * (x - xs[0])`."""

    xs: Array
    ys: Array
    slope: float = 0.0
    missing: float = math.nan  # its value for a missing cell

    @classmethod
    def line(cls, slope: float, x: float = 0.0, y: float = 0.0, missing: float = math.nan) -> Curve:
        """Give the straight line through (x, y)."""
        return cls(np.array([x], float), np.array([y], float), float(slope), float(missing))

    def __call__(self, x: Any) -> Array:
        values = np.interp(x, self.xs, self.ys) + self.slope * (x - self.xs[0])
        return np.where(np.isnan(x), self.missing, values)

    def after(self, inner: Curve) -> Curve | None:
        """Give the curve `self(inner(x))`, or None if both curves bend."""
        missing = float(self(inner.missing))
        if len(self.xs) == 1 or (len(inner.xs) == 1 and not inner.slope):
            return Curve(inner.xs, self(inner.ys), self.slope * inner.slope, missing)
        if len(inner.xs) == 1 and inner.slope > 0:
            xs = inner.xs[0] + (self.xs - inner.ys[0]) / inner.slope
            return Curve(xs, self.ys, self.slope * inner.slope, missing)
        return None

    @classmethod
    def total(cls, curves: Sequence[Curve]) -> Curve:
        if len(curves) < 2:
            return curves[0] if curves else cls.line(0, missing=0)
        bent = [curve.xs for curve in curves if len(curve.xs) > 1] or [max(curves, key=lambda c: abs(c.slope)).xs]
        xs = np.unique(np.concatenate(bent))
        slope = sum(curve.slope for curve in curves)
        ys = sum(curve(xs) for curve in curves) - slope * (xs - xs[0])
        return cls(xs, ys, slope, sum(curve.missing for curve in curves))
