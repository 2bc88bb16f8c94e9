"""The models of a rule with a kernel."""

from collections.abc import Callable, Iterator

import numpy as np

from pla_flow.components.model import Model
from pla_flow.data.arrays import Array, Matrix, dense, read_only, row_blocks
from pla_flow.online.dual.kernels import KERNELS, Kernel, kernel_row
from pla_flow.online.loop.rows import DenseRows
from pla_flow.online.returns.batch_scores import floor_for


class KernelModel(Model, name="kernel"):
    """A row's score adds each support row's coefficient times their kernel, in order, and then the bias."""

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
        """Give blocks of rows, each with a function for their kernel with one support row."""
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
