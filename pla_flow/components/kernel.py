"""The base classes of kernels. A kernel has one method, which plaflow compiles."""

import inspect
from typing import ClassVar

from pla_flow.components.bases import Component, unwritten
from pla_flow.data.arrays import Array
from pla_flow.errors import quoted_line


class Kernel(Component):
    """Says how alike two rows are. The dual form uses it in place of their dot product."""

    kind: ClassVar[str] = "kernel"
    method: ClassVar[str] = "between"
    # True if it is the dot product itself. The model is then a hyperplane, and sparse rows stay sparse.
    is_linear: ClassVar[bool] = False

    @unwritten
    def between(self, x: Array, z: Array) -> float:
        """Give the kernel's value for two rows of numbers."""
        raise NotImplementedError

    @classmethod
    def misuse(cls) -> str | None:
        """Say what is wrong with the way in which the class is written, if anything is."""
        base = next(base for base in (DotKernel, DistanceKernel, Kernel) if issubclass(cls, base))
        wanted = list(inspect.signature(getattr(base, cls.method)).parameters)
        form = f"`def {cls.method}({', '.join(wanted)})`"
        if not cls.is_written(cls.method):
            return f"the kernel {cls.__name__} needs a method {form}"
        method = inspect.getattr_static(cls, cls.method)
        if not inspect.isfunction(method) or len(inspect.signature(method).parameters) != len(wanted):
            return f"the kernel {cls.__name__} must have the plain method {form}.\n{cls.method_line()}"
        return None

    @classmethod
    def method_line(cls) -> str:
        code = getattr(getattr(cls, cls.method), "__code__", None)
        return quoted_line(code.co_filename, code.co_firstlineno) if code else ""


class DotKernel(Kernel):
    """A kernel that depends only on the dot product of the rows. plaflow computes those many at a time."""

    method: ClassVar[str] = "from_dot"

    @unwritten
    def from_dot(self, dot: float) -> float:
        raise NotImplementedError


class DistanceKernel(Kernel):
    """A kernel that depends only on the squared distance between the rows. plaflow computes those many at a time."""

    method: ClassVar[str] = "from_distance2"

    @unwritten
    def from_distance2(self, distance2: float) -> float:
        raise NotImplementedError
