"""The model of a kernel perceptron."""

import numpy as np

from pla_flow import Array, Matrix, Model, dense, read_only, row_blocks
from pla_flow_plugins.loops.kernels import KERNELS, Kernel, kernel_row
from pla_flow_plugins.loops.rows import DenseRows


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
        scores, kernel = np.zeros(X.shape[0]), self.settings
        if len(self.support) and X.shape[1] != self.support.shape[1]:
            raise ValueError(f"the model takes {self.support.shape[1]} features, not {X.shape[1]}")
        points = DenseRows(read_only(np.ascontiguousarray(self.support, dtype=np.float64)))
        fill = kernel_row.sized(len(scores) * len(self.support) * (X.shape[1] + 8))
        with np.errstate(over="ignore", invalid="ignore"):
            for rows in row_blocks(*X.shape):
                columns = read_only(np.ascontiguousarray(dense(X[rows]).T))
                values = np.empty(columns.shape[1])
                for i, coefficient in enumerate(self.coefficients):
                    fill(kernel, points, i, columns, values)
                    scores[rows] += np.multiply(values, coefficient, out=values)
            return scores + self.bias
