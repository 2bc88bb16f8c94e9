"""A piecewise-linear function of one number: what a transform does to a column, or a column to a score."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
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
    special: Mapping[float, float] = field(default_factory=dict)  # codes such as -9 have values of their own

    @classmethod
    def line(cls, slope: float, x: float = 0.0, y: float = 0.0, missing: float = math.nan) -> Curve:
        """Give the straight line through (x, y)."""
        return cls(np.array([x], float), np.array([y], float), float(slope), float(missing))

    def __call__(self, x: Any) -> Array:
        values = np.where(np.isnan(x), self.missing, self.on_lines(x))
        for code, value in self.special.items():
            values[x == code] = value
        return values

    def on_lines(self, x: Any) -> Array:
        """Give its values as if no number were special."""
        return np.asarray(np.interp(x, self.xs, self.ys) + self.slope * (x - self.xs[0]))

    def inverse(self, values: Array) -> Array:
        """Give each x at which the curve has one of these values. Its flat parts are left out."""
        xs, ys = self.xs, self.on_lines(self.xs)
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = (values[:, None] - ys[:-1]) / np.diff(ys)
            found = [(xs[:-1] + shares * np.diff(xs))[(shares >= 0) & (shares <= 1)]]
        if self.slope:
            before, after = (xs[end] + (values - ys[end]) / self.slope for end in (0, -1))
            found += [before[before <= xs[0]], after[after >= xs[-1]]]
        return np.unique(np.concatenate(found))

    def after(self, inner: Curve) -> Curve | None:
        """Give the curve `self(inner(x))`, or None if both curves bend or one has special values."""
        if self.special or inner.special:
            return None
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
        ys = sum(curve.on_lines(xs) for curve in curves) - slope * (xs - xs[0])
        codes = np.unique([code for curve in curves for code in curve.special])
        special = zip(codes.tolist(), np.sum([curve(codes) for curve in curves], axis=0).tolist(), strict=True)
        return cls(xs, ys, slope, sum(curve.missing for curve in curves), dict(special))
