"""Kernels that depend on the dot product of two rows."""

from typing import ClassVar

from pydantic import Field

from pla_flow import DotKernel


class Linear(DotKernel, name="linear"):
    """The dot product x·z. The model is a hyperplane."""

    is_linear: ClassVar[bool] = True

    def from_dot(self, dot: float) -> float:
        return dot


class Poly(DotKernel, name="poly"):
    """The polynomial kernel, (gamma x·z + coef0)^degree."""

    degree: int = Field(2, ge=1, le=100, description="The degree of the polynomial.")
    gamma: float = Field(1.0, gt=0, description="The scale of the dot product.")
    coef0: float = Field(1.0, description="The constant. With 0, there are no terms of lower degree.")

    def from_dot(self, dot: float) -> float:
        power = base = self.gamma * dot + self.coef0
        for _ in range(self.degree - 1):  # `**` may round differently on another machine
            power *= base
        return power
