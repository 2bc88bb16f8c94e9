"""Kernels, and the models that score with one. Their arithmetic rounds the same on every CPU."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from pla_flow.compiling.jit import Loop
from pla_flow.compiling.marks import helper
from pla_flow.components.model import Model
from pla_flow.data.arrays import Array, Matrix, dense, is_sparse, read_only, row_blocks
from pla_flow.data.features import features_of
from pla_flow.online.loop.rows import DenseRows
from pla_flow.online.returns.batch_scores import floor_for

KERNELS = ("linear", "poly", "rbf")
LINEAR, POLY, RBF = range(3)

# The first ends in zero bits, so its products are exact.
_LN2_HIGH, _LN2_LOW = (0.6931471803691238, 1.9082149292705877e-10)
_HALVINGS = np.ldexp(1.0, -np.arange(1100))


class Kernel(NamedTuple):
    kind: int
    gamma: float
    coef0: float
    degree: int


@helper
def _decay(x: float) -> float:
    """Give exp(-x), exact but for the last one or two bits. The system's `exp` is slower, and differs by machine."""
    x = x if x < 750.0 else 750.0
    k = int(x * 1.4426950408889634 + 0.5)
    r = (k * _LN2_HIGH - x) + k * _LN2_LOW
    tail = 1 / 362880 + r * (1 / 3628800 + r * (1 / 39916800 + r * (1 / 479001600 + r * (1 / 6227020800))))
    tail = 1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040 + r * (1 / 40320 + r * tail))))
    return (1 + (r + r * r * (1 / 2 + r * (1 / 6 + r * tail)))) * _HALVINGS[k]  # type: ignore[no-any-return]


@Loop
def kernel_row(kernel: Kernel, points: DenseRows, i: int, columns: Array, values: Array) -> None:
    """Fill `values` with the kernel of point `i` and each column."""
    count = len(values)
    for k in range(count):
        values[k] = 0.0
    if kernel.kind == RBF:
        X, width = points.X, len(columns)
        for j in range(0, width - 1, 2):
            a, b = X[i, j], X[i, j + 1]
            for k in range(count):
                one, two = columns[j, k] - a, columns[j + 1, k] - b
                values[k] = values[k] + one * one + two * two
        for j in range(width - width % 2, width):
            a = X[i, j]
            for k in range(count):
                values[k] += (columns[j, k] - a) * (columns[j, k] - a)
        for k in range(count):
            values[k] = _decay(kernel.gamma * values[k])
        return
    points.add_products(i, columns, count, values)
    if kernel.kind == POLY:
        for k in range(count):
            power = base = kernel.gamma * values[k] + kernel.coef0
            for _ in range(kernel.degree - 1):
                power *= base
            values[k] = power


def kernel_diagonal(kernel: Kernel, X: Matrix) -> Array:
    """Give each row's kernel with itself."""
    if kernel.kind == RBF:
        return np.ones(X.shape[0])
    squares = features_of(X.multiply(X) if is_sparse(X) else np.square(dense(X))).dot(np.ones(X.shape[1]))
    if kernel.kind == LINEAR:
        return squares
    power = base = kernel.gamma * squares + kernel.coef0
    for _ in range(kernel.degree - 1):
        power = power * base
    return power


class KernelModel(Model, name="kernel"):
    """A row's score is the sum, over the support rows in order, of coefficient times kernel, plus the bias."""

    support: Array
    coefficients: Array
    bias: float
    kernel: str
    degree: int
    gamma: float
    coef0: float
    tie: str

    @property
    def settings(self) -> Kernel:
        return Kernel(KERNELS.index(self.kernel), float(self.gamma), float(self.coef0), self.degree)

    def decision_function(self, X: Matrix) -> Array:
        scores = np.zeros(X.shape[0])
        with np.errstate(over="ignore", invalid="ignore"):
            for rows, kernel_with in self._blocks(X):
                for i, coefficient in enumerate(self.coefficients):
                    scores[rows] += kernel_with(i) * coefficient
            return scores + self.bias

    def _blocks(self, X: Matrix) -> Iterator[tuple[slice, Callable[[int], Array]]]:
        """Give blocks of rows. Each comes with a function that gives its kernel values with one support row."""
        if len(self.support) and X.shape[1] != self.support.shape[1]:
            raise ValueError(f"the model takes {self.support.shape[1]} features, not {X.shape[1]}")
        points = DenseRows(read_only(np.ascontiguousarray(self.support, dtype=np.float64)))
        kernel = self.settings
        fill = kernel_row.sized(X.shape[0] * len(self.coefficients) * (X.shape[1] + 8))
        for rows in row_blocks(*X.shape):
            columns = read_only(np.ascontiguousarray(dense(X[rows]).T))

            def kernel_with(i: int, columns: Array = columns) -> Array:
                fill(kernel, points, i, columns, values := np.empty(columns.shape[1]))
                return values

            yield rows, kernel_with

    def constant_term(self) -> float | None:
        return self.bias

    def tie_is_positive(self) -> bool:
        return self.tie == "positive"


class VotedKernelModel(KernelModel, name="voted_kernel"):
    """Update k added the support row `order[k]` times `coefficients[k]`."""

    order: Array
    counts: Array
    x0: float

    def decision_function(self, X: Matrix) -> Array:
        floor = floor_for(self.tie)
        votes = np.full(X.shape[0], self.counts[0] * (1.0 if floor < 0 else -1.0))
        for rows, kernel_with in self._blocks(X):
            sums = np.zeros(rows.stop - rows.start)
            constant = 0.0
            for i, step, count in zip(self.order.tolist(), self.coefficients, self.counts[1:], strict=True):
                sums += step * kernel_with(i)
                constant += step * self.x0
                votes[rows] += np.where(sums + constant * self.x0 > floor, count, -count)
        return votes

    def constant_term(self) -> None:
        return None
