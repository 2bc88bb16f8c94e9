from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from pla_flow import Context, Dataset, Fit, LinearModel, Model, dense, is_sparse, read_only
from pla_flow_plugins.kernel_model import KernelModel
from pla_flow_plugins.loops import learners
from pla_flow_plugins.loops.kernels import kernel_row
from pla_flow_plugins.loops.rows import DenseRows
from pla_flow_plugins.walking.course import Course
from pla_flow_plugins.walking.driver import fit_by_walking, makes_no_mistake
from pla_flow_plugins.walking.options import Walker

_CACHE_BYTES = 1 << 28


class Dual(Walker, name="dual"):
    """The dual form: one coefficient a row, reported as `details.alpha`, and a kernel that can bend the line.

    With no limit set, it stops at `max_epochs: 1000`.
    """

    can_continue: ClassVar[bool] = False

    kernel: Literal["linear", "poly", "rbf"] = Field(
        "linear", description="`poly` is (gamma x·z + coef0)^degree, and `rbf` is exp(-gamma ‖x-z‖²)."
    )
    degree: int = Field(2, ge=1, le=100, description="The degree of `poly`.")
    gamma: float = Field(1.0, gt=0, description="The scale of `poly` and `rbf`.")
    coef0: float = Field(1.0, description="The constant of `poly`.")
    init: Literal["zeros"] = Field("zeros", description="The dual form always starts from zero.")

    def fit(self, data: Dataset, context: Context) -> Fit[Model]:
        return fit_by_walking(self, data, context, DualCourse)

    def outside_theorem(self) -> str | None:
        return super().outside_theorem() if self.kernel == "linear" else "its `kernel`"

    def way_forward(self, go_on: str) -> str:
        if self.kernel == "linear":
            return super().way_forward(go_on)
        return f"Bend it more with a higher `degree` or `gamma`, or {go_on}."


class DualCourse(Course):
    learner: learners.Dual

    def __init__(self, trainer: Dual, data: Dataset, context: Context) -> None:
        stays_sparse = is_sparse(data.storage) and trainer.kernel == "linear"
        super().__init__(trainer, data.replace(X=data.X if stays_sparse else dense(data.X)), context)
        self.dual, self.X, n = trainer, self.data.X, len(data)
        self.columns = None if stays_sparse else read_only(np.ascontiguousarray(self.X.T))
        self.kernel = self._bent_model(np.zeros(0, int)).settings
        self.holders: list[int] = []  # the row in each slot of the cache
        cached = np.empty((max(1, min(n, _CACHE_BYTES // (8 * n))), n))
        self.learner = learners.Dual(self.rule, np.zeros(n), np.zeros(n), np.zeros(1), cached, np.full(n, -1))
        self.size, self.step_work, self.update_work = n + data.width, 1, n

    def make_ready(self, row: int) -> None:
        cached, slot_of = self.learner.cached, self.learner.slot_of
        if len(self.holders) == len(cached):
            # Epochs go round and round, so the oldest rows are the next ones needed: reuse the newest slot.
            slot_of[self.holders.pop()] = -1
        slot_of[row] = slot = len(self.holders)
        self.holders.append(row)
        if self.columns is None:
            cached[slot] = LinearModel(dense(self.X[[row]])[0]).decision_function(self.X)
        else:
            point = DenseRows(read_only(self.X[row : row + 1].copy()))
            kernel_row.sized(8 * self.columns.size)(self.kernel, point, 0, self.columns, cached[slot])

    def _bent_model(self, support: Any, coefficients: Any = (), bias: float = 0) -> KernelModel:
        dual = self.dual
        settings = (dual.kernel, dual.degree, dual.gamma, dual.coef0)
        return KernelModel(dense(self.X[support]), np.asarray(coefficients), bias, *settings, self.tie)

    def current(self) -> Model:
        support = np.flatnonzero(self.learner.alpha)
        coefficients = self.learner.alpha[support] * self.data.y[support]
        bias = float(self.learner.constant[0] * self.dual.x0 + 0.0)
        if self.dual.kernel != "linear":
            return self._bent_model(support, coefficients, bias)
        if not len(support):
            return LinearModel(np.zeros(self.data.width), bias, self.tie)
        return LinearModel(LinearModel(coefficients).decision_function(self.X[support].T), bias, self.tie)

    def settle(self) -> bool:
        """The running sums and the model round differently. If the model errs, go on from its own scores."""
        model: Any = self.current()
        if makes_no_mistake(model, self.data, self):
            return True
        model.bias = 0.0
        self.learner.sums[:] = model.decision_function(self.X)
        return False

    def details(self) -> dict[str, Any]:
        return {"alpha": self.learner.alpha.copy()}
