"""How much of the plane a picture shows."""

import numpy as np

from pla_flow import Array

Range = tuple[float, float]
Limits = tuple[Range, Range]

_TAIL = 0.05  # the share of a class, at each end, that is not its bulk
_REACH = 0.5  # how far beyond the bulk a value is an outlier, in the bulk's ranges
_LEAST_GAIN = 1.3  # how much larger leaving outliers out must make the rest


def padded(values: Array) -> Range:
    low, high = float(values.min()), float(values.max())
    pad = max(1.0, 0.1 * abs(high)) if _are_alike(low, high) else 0.07 * (high - low)
    return low - pad, high + pad


def without_outliers(values: Array, classes: Array) -> Array:
    """Drop the few values that would squeeze the rest. Each class has its own bulk, so a rare class is no outlier."""
    ordered = values[np.lexsort((values, classes))]
    sizes = np.unique(classes, return_counts=True)[1]
    ends = np.cumsum(sizes)
    tails = (_TAIL * sizes).astype(int)
    low = ordered[ends - sizes + tails].min()
    high = ordered[ends - 1 - tails].max()
    reach = _REACH * (high - low)
    near: Array = values[(low - reach <= values) & (values <= high + reach)]
    if _are_alike(low, high) or np.ptp(values) < _LEAST_GAIN * np.ptp(near):
        return values
    return near


def _are_alike(low: float, high: float) -> bool:
    return not high - low > 1e-9 * abs(high)
