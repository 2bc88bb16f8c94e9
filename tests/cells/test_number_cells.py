"""`predict` writes its numbers many at a time, and each must be what Python itself would write."""

import numpy as np

from pla_flow.experiment.predict.numbers import FILLER, number_cells


def test_each_number_is_written_as_python_writes_it():
    rng = np.random.default_rng(0)
    scales = 10.0 ** rng.integers(-7, 15, 20_000)
    powers = 10.0 ** np.arange(-7, 15)
    near_powers = np.outer(powers, 1 + np.array([-1e-11, -6e-13, -5e-13, -4e-13, -2e-16, 0, 2e-16, 5e-12])).ravel()
    short = rng.integers(0, 10 ** rng.integers(1, 13, len(scales))) / scales
    ties = (rng.integers(10**11, 10**12, len(scales)) + 0.5) / scales
    odd = [0, np.nan, np.inf, 5e-324, 1.7976931348623157e308]
    values = np.concatenate([rng.random(len(scales)) * scales, short, ties, near_powers, odd])
    values = np.append(values, -values)
    written = number_cells(values).tobytes().replace(FILLER, b"").decode().split(",")[1:]
    assert written == [f"{value:.12g}" for value in values.tolist()]
