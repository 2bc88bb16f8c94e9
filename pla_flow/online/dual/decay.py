"""An exponential that rounds the same on every CPU."""

from math import nan

import numpy as np

from pla_flow.compiling.marks import helper

# The first ends in zero bits, so its products are exact.
_LN2_HIGH, _LN2_LOW = (0.6931471803691238, 1.9082149292705877e-10)
_HALVINGS = np.ldexp(1.0, -np.arange(1100))


@helper
def decay(x: float) -> float:
    """Give exp(-x), exact but for the last one or two bits. The system's `exp` is slower, and differs by machine.

    It is NaN for a negative x.
    """
    size = abs(x) if abs(x) < 750.0 else 750.0
    k = int(size * 1.4426950408889634 + 0.5)
    r = (k * _LN2_HIGH - size) + k * _LN2_LOW
    tail = 1 / 362880 + r * (1 / 3628800 + r * (1 / 39916800 + r * (1 / 479001600 + r * (1 / 6227020800))))
    tail = 1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040 + r * (1 / 40320 + r * tail))))
    value: float = (1 + (r + r * r * (1 / 2 + r * (1 / 6 + r * tail)))) * _HALVINGS[k]
    return value if x >= 0 else nan
