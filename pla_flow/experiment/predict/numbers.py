"""Writes many numbers as `%.12g` does, in a third of the time.

Each number gets 32 bytes: 8 for a comma, its sign and a start such as 0.00, and then 2 for each digit and for a point
that may follow it. The bytes that it does not need are `FILLER`.
"""

from functools import cache
from itertools import product

import numpy as np

from pla_flow.data.arrays import Array

FILLER = b"\xff"  # it is in no UTF-8 text

_DIGITS = 12
_EXPONENTS = range(-4, 11)  # of the numbers that `%g` writes with no exponent, even if they are rounded up
_SCALES = np.array([10 ** (_DIGITS - 1 - exponent) for exponent in _EXPONENTS], float)
_WIDTH = 8 + 2 * _DIGITS


def number_cells(values: Array) -> Array:
    """Give a row of bytes for each number, starting with a comma."""
    sizes = np.abs(values)
    is_plain = (sizes >= 10.0**_EXPONENTS.start) & (sizes < 10.0**_EXPONENTS.stop)
    sizes = np.where(is_plain, sizes, 1)
    magnitudes = np.clip(np.log10(sizes) - _EXPONENTS.start, 0, len(_EXPONENTS) - 1).astype(np.intp)
    scaled = sizes * _SCALES.take(magnitudes)
    rounded = np.rint(scaled)
    # The product has a rounding error, which could decide a near tie. The logarithm has one too.
    is_plain &= (np.abs(scaled - rounded) < 0.499) & (scaled >= 10 ** (_DIGITS - 1)) & (rounded < 10**_DIGITS)

    digits = rounded.astype(np.int64)
    first, first_two = digits // 10**8, digits // 10**4
    fours = first, first_two - first * 10**4, digits - first_two * 10**4
    texts, ends = _groups_of_four()
    lengths = np.max([ends.take(four, mode="clip") + 4 * at for at, four in enumerate(fours)], axis=0)
    cells = _frames().take(((values < 0) * len(_EXPONENTS) + magnitudes) * _DIGITS + lengths - 1, axis=0)
    for at, four in enumerate(fours, 1):
        cells[:, at] |= texts.take(four, mode="clip")
    cells = cells.view(np.uint8)
    cells[~is_plain] = padded([b",%.12g" % value for value in values[~is_plain].tolist()], _WIDTH)
    return np.asarray(cells)


def padded(texts: list[bytes], width: int) -> Array:
    """Give a row of bytes for each text."""
    return np.frombuffer(b"".join([text.ljust(width, FILLER) for text in texts]), np.uint8).reshape(len(texts), width)


@cache
def _groups_of_four() -> tuple[Array, Array]:
    """For 0000 to 9999, give the digits with room for a point after each, and the end of the last that is not 0."""
    digits = np.arange(10_000)[:, None] // [1000, 100, 10, 1] % 10
    ends = np.where(digits, [1, 2, 3, 4], -_DIGITS).max(axis=1).astype(np.int8)
    return (digits + ord("0")).astype("<u2", order="C").view(np.uint64)[:, 0], ends


@cache
def _frames() -> Array:
    """For each sign, exponent and number of digits, give a number's bytes with 0 in place of each digit."""
    frames = []
    for sign, exponent, length in product((b",", b",-"), _EXPONENTS, range(1, _DIGITS + 1)):
        start = sign + (b"0." + b"0" * (-exponent - 1) if exponent < 0 else b"")
        digits = [b"\0" + FILLER] * max(length, exponent + 1)
        if 0 <= exponent < length - 1:
            digits[exponent] = b"\0."
        frames.append(start.ljust(8, FILLER) + b"".join(digits))
    return padded(frames, _WIDTH).view(np.uint64)
