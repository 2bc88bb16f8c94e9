"""The part of the plane that the playground shows, and the ready-made sets of points in it."""

import math

import numpy as np

from pla_flow.components.context import Context
from pla_flow.components.registry import Registry
from pla_flow.model.loading import load
from pla_flow.workflow.steps import component_from

Limits = tuple[tuple[float, float], tuple[float, float]]
Point = tuple[float, float, int]  # its label is -1 or +1

_GENERATED: dict[str, dict[str, float]] = {"line": {"n": 20, "slope": 0.6, "intercept": 0.2}, "blobs": {"n": 100}}
_GENERATED |= {name: {"n": 60} for name in ("semicircles", "circles", "curve")}
_CORNERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
_LEAST_STEPS = 300  # a point can be put at this many places or more along each axis


def limits_around(points: list[Point]) -> Limits:
    if not points:
        return (-5, 5), (-5, 5)
    x, y, _ = zip(*points, strict=True)
    return _padded(min(x), max(x)), _padded(min(y), max(y))


def _padded(low: float, high: float) -> tuple[float, float]:
    pad = 0.2 * (high - low) or 0.1 * abs(high) or 1
    decimals = decimals_for(low - pad, high + pad) - 1
    return round(low - pad, decimals) + 0.0, round(high + pad, decimals) + 0.0  # never -0


def decimals_for(low: float, high: float) -> int:
    """Give the decimals to round a place on this axis to. They depend on the axis's length, not on its values."""
    return math.ceil(math.log10(_LEAST_STEPS) - math.log10(high - low))


def shapes_within(limits: Limits, registry: Registry) -> dict[str, list[Point]]:
    unplaced = {}
    for name, options in _GENERATED.items():
        table = load(component_from(registry, "loader", name, options), Context(seed=1))
        unplaced[name] = table.numbers.whole(), table.y.tolist()
    unplaced |= {"AND": (_CORNERS, [0, 0, 0, 1]), "XOR": (_CORNERS, [0, 1, 1, 0])}

    low, high = np.transpose(limits)
    across, up = (decimals_for(*axis) for axis in limits)
    shapes = {}
    for name, (X, classes) in unplaced.items():
        shares = 0.1 + 0.8 * (X - X.min(axis=0)) / np.ptp(X, axis=0)
        places = (low + (high - low) * shares).tolist()
        shapes[name] = [
            (round(x, across), round(y, up), 2 * index - 1) for (x, y), index in zip(places, classes, strict=True)
        ]
    return shapes | {"empty": []}
