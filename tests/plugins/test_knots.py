import numpy as np
import pytest

from pla_flow.components.knots import Knots

RNG = np.random.default_rng(0)
KNOTS = {
    "even": np.arange(20.0),
    "crowded": np.sort(RNG.lognormal(0, 6, 64)),
    "two": np.array([-1.0, 1.0]),
    "one": np.array([3.0]),
    "huge": np.array([-1e308, 0, 1e308]),
}


@pytest.mark.parametrize("count", [10, 3000])
@pytest.mark.parametrize("knots", KNOTS.values(), ids=KNOTS)
def test_positions_are_those_of_numpy(knots, count):
    beside = [np.nextafter(knots, -np.inf), knots, np.nextafter(knots, np.inf), [-np.inf, np.inf]]
    cells = np.concatenate([*beside, RNG.choice(knots, count) * RNG.uniform(0, 1.5, count)])
    expected = np.interp(cells, knots, np.arange(len(knots)))
    np.testing.assert_array_max_ulp(Knots(knots).positions(cells), expected, 1)  # NumPy may fuse a product and a sum
