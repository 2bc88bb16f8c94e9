"""Fast operations on rows, which change no result. When compiled, they are replaced by those in instructions.py."""

from typing import Any, TypeAlias

import numpy as np

from pla_flow.compiling.marks import helper

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

LANES = 8
STRIP = 4 * LANES


def prefetch(array: Array, row: int, column: int) -> None:
    """Ask the CPU to start fetching `array[row, column]`, or `array[row]` of a flat one."""


def sum_in_any_order(X: Array, i: int, w: Array, coming: int) -> tuple[float, float]:
    """Give the sum of a row's products with `w[0]`, and the sum of their absolute values.

    The row has at least LANES cells. Compiled code also prefetches the row `coming`, unless that is -1.
    """
    total = size = 0.0
    for j in range(X.shape[1]):
        product = X[i, j] * w[0, j]
        total += product
        size += abs(product)
    return total, size


@helper
def add_row(X: Array, i: int, w: Array, k: int, step: float) -> None:
    for j in range(X.shape[1]):
        w[k, j] += step * X[i, j]


def add_in_lanes(X: Array, i: int, w: Array, k: int, step: float) -> None:
    """Do what `add_row` does, for a row of at least LANES cells."""
    add_row(X, i, w, k, step)


@helper
def pair_term(cell: float, other: float, distances: bool | None) -> float:
    """Give one feature's term in a dot product or, with `distances`, in a squared distance."""
    return cell * other if distances is None else (other - cell) * (other - cell)


def fill_tile(X: Array, four: Any, panel: Array, sums: Array, at: tuple[int, int], distances: bool | None) -> None:
    """Fill 4 by LANES cells of `sums`, from the cell `at`. Each pairs one of `four` rows of X with a column of `panel`.

    Compiled code keeps all these sums in the CPU's registers. Each still goes from left to right.
    """
    for line, i in enumerate(four, at[0]):
        for lane in range(LANES):
            total = 0.0
            for j in range(len(panel)):
                total += pair_term(X[i, j], panel[j, lane], distances)
            sums[line, at[1] + lane] = total


def add_strip(features: Array, cells: Array, panel: Array, sums: Array, at: tuple[int, int]) -> None:
    """Add to STRIP cells of `sums`, from the cell `at`, the products of a sparse row with the columns of `panel`."""
    for j, cell in zip(features, cells, strict=True):
        for lane in range(STRIP):
            sums[at[0], at[1] + lane] += cell * panel[j, lane]
