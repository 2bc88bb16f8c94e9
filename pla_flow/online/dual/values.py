"""Computes a kernel's values for many pairs of rows: compiled if that is possible and saves time, or else as Python."""

from numbers import Real
from typing import Any

import numpy as np

from pla_flow.compiling.jit import Loop
from pla_flow.compiling.marks import CompileError
from pla_flow.components.kernel import DistanceKernel, DotKernel, Kernel
from pla_flow.data.arrays import Array, Matrix, dense, read_only, row_blocks
from pla_flow.data.features import features_of
from pla_flow.errors import StepError, blame
from pla_flow.online.dual.products import Sources, Targets, fill_pair_sums
from pla_flow.online.user_code.runnable import Runnable


@Loop
def _from_dots(kernel: Any, values: Array) -> None:
    for k in range(len(values)):
        values[k] = kernel.from_dot(values[k])


@Loop
def _from_distances(kernel: Any, values: Array) -> None:
    for k in range(len(values)):
        values[k] = kernel.from_distance2(values[k])


@Loop
def _between_rows(kernel: Any, X: Array, points: Array, Z: Array, values: Array) -> None:
    count = len(Z)
    for p in range(len(points)):
        for k in range(count):
            values[p * count + k] = kernel.between(X[points[p]], Z[k])


def as_rows(X: Matrix) -> Array:
    return read_only(np.ascontiguousarray(dense(X)))


class RunnableKernel(Runnable):
    def __init__(self, kernel: Kernel) -> None:
        super().__init__(kernel, (kernel.method,))
        self.kernel = kernel
        self.uses_products = isinstance(kernel, DotKernel | DistanceKernel)
        self._of_distances = isinstance(kernel, DistanceKernel)
        self._is_tried = False

    def values(self, sources: Sources, points: Array, targets: Targets, out: Array | None = None) -> Array:
        """Give a line for each of the sources at `points`, with its kernel value for each target."""
        values = np.empty((len(points), len(targets))) if out is None else out
        if self.uses_products:
            fill_pair_sums(sources, points, targets, values, distances=self._of_distances)
            self._apply(values.reshape(-1))
        elif values.size:
            self._compare(sources.X, points, targets.rows, values.reshape(-1))
        return values

    def diagonal(self, X: Matrix) -> Array:
        """Give each row's kernel with itself."""
        values = np.zeros(X.shape[0])
        if isinstance(self.kernel, DotKernel):
            for rows in row_blocks(len(values), features_of(X).stored_width, 1 << 22):
                values[rows] = features_of(X[rows] * X[rows]).dot(np.ones(X.shape[1]))
        if self.uses_products:
            self._apply(values)
        else:
            for i in range(len(values)):
                self._compare(X, np.array([i]), X[i : i + 1], values[i : i + 1])
        return values

    def _apply(self, values: Array) -> None:
        """Turn dot products or squared distances into the kernel's values."""
        if not self.kernel.is_linear:
            self._run(_from_distances if self._of_distances else _from_dots, 8 * len(values), values)

    def _compare(self, X: Array, points: Array, Z: Array, values: Array) -> None:
        if not self._is_tried:
            # Compiled code does not check an index, so it would read past the end of a row without a word.
            self.between(X[points[0]], Z[0])
            self._is_tried = True
        self._run(_between_rows, len(values) * X.shape[1], X, points, Z, values)

    def _run(self, loop: Loop[Any, Any], work: float, *arguments: Any) -> None:
        if not self._ran_compiled(loop, work, *arguments):
            # The user's `between` must get real arrays, and not the views of `interpreted`.
            (loop.interpreted if self.uses_products else loop.function)(self, *arguments)

    def _ran_compiled(self, loop: Loop[Any, Any], work: float, *arguments: Any) -> bool:
        if not self.is_compiled(work):
            return False
        try:
            loop.compiled(type(self._record).__name__)(self._record, *arguments)
        except CompileError as error:
            self._give_up(error)
            return False
        except Exception:  # it has no line, so let Python meet it again
            return False
        return True

    # When a loop runs as Python, it calls the methods below as the kernel's.

    def from_dot(self, dot: float) -> float:
        return self._value(_from_dots, dot)

    def from_distance2(self, distance2: float) -> float:
        return self._value(_from_distances, distance2)

    def between(self, x: Array, z: Array) -> float:
        return self._value(_between_rows, x, z)

    def _value(self, loop: Loop[Any, Any], *arguments: Any) -> float:
        try:
            value = getattr(self.kernel, self.kernel.method)(*arguments)
        except Exception as error:
            return self._as_compiled(error, loop, arguments)
        if not isinstance(value, float | Real | np.bool_):
            what = "nothing" if value is None else f"a value of the type {type(value).__name__}"
            raise StepError(f"{self.kernel} returned {what}. It must return one number.\n{self.kernel.method_line()}")
        return float(value)

    def _as_compiled(self, error: Exception, loop: Loop[Any, Any], arguments: tuple[Any, ...]) -> float:
        """Python raises an error where compiled code goes on with infinity, which may still give a finite value."""
        value = np.array([arguments[0] if self.uses_products else np.nan])
        rows = () if self.uses_products else (arguments[0][None], np.zeros(1, int), arguments[1][None])
        is_run = isinstance(error, ArithmeticError) and self._ran_compiled(loop, np.inf, *rows, value)
        if is_run and np.isfinite(value[0]):
            return float(value[0])
        with blame(self.kernel):
            raise error
