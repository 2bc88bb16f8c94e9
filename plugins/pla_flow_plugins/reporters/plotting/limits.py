"""How much of the plane a picture shows."""

from pla_flow import Array

Range = tuple[float, float]
Limits = tuple[Range, Range]


def padded(values: Array) -> Range:
    low, high = float(values.min()), float(values.max())
    all_alike = not high - low > 1e-9 * abs(high)
    pad = max(1.0, 0.1 * abs(high)) if all_alike else 0.07 * (high - low)
    return low - pad, high + pad
