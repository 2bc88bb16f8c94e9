"""The base of every online update rule."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from pla_flow.components.bases import unwritten
from pla_flow.components.context import Context
from pla_flow.components.fit import Fit
from pla_flow.components.model import Model
from pla_flow.components.results import Result
from pla_flow.data.arrays import Array
from pla_flow.data.dataset import Dataset
from pla_flow.online.loop.orders import read_order
from pla_flow.online.loop.problem import makes_no_mistake
from pla_flow.online.loop.visit import ClassVisit, Feature, Visit
from pla_flow.online.options import Init, OnlineOptions, OrderFile
from pla_flow.online.rule.runnable import RunnableRule
from pla_flow.online.rule.training import train_online
from pla_flow.text.names import counted


class Rule(OnlineOptions):
    """A trainer that is one update rule. plaflow compiles it, and runs it in its own loop.

    >>> import pla_flow
    >>> class Perceptron(Rule, name="perceptron"):
    ...     def step(self, row):
    ...         return row.label if row.mistake else 0.0
    >>> pla_flow.fit(Perceptron, [[3, 3], [4, 3], [1, 1]], [1, 1, -1]).model.weights.tolist()
    [1.0, 1.0]
    """

    method: ClassVar[str] = "step"

    def __init_subclass__(cls, **settings: Any) -> None:
        super().__init_subclass__(**settings)
        for name in ("step", "class_steps"):
            if name in vars(cls):
                cls.method = name
                if "mistakes_only" not in vars(cls):
                    cls.mistakes_only = False  # the parent class promised this for its own steps, not for the new ones

    @unwritten
    def step(self, row: Visit) -> float:
        """Give the factor by which the row, with its constant input, is added to the weights. 0 means no update."""
        raise NotImplementedError

    @unwritten
    def shrink(self, row: Visit) -> float:
        """Optional: give the factor for all weights but the bias. It applies at every visit, before the step."""
        return 1.0

    @unwritten
    def update(self, feature: Feature, step: float) -> tuple[float, Any]:
        """Optional: give a non-zero feature's new weight and state, for a step that is not 0."""
        return feature.weight + step * feature.value, feature.state

    @unwritten
    def summand(self, feature: Feature) -> float:
        """Optional: give a non-zero feature's part of `row.feature_sum`, which is added up before the step."""
        return 0.0

    @unwritten
    def class_steps(self, row: ClassVisit, steps: Array) -> None:
        """For a MulticlassRule, in place of `step`: set `steps[k]`, the factor for class k. All are 0 at first."""
        raise NotImplementedError

    @model_validator(mode="after")
    def _options_fit_together(self) -> Self:
        if self.kernel and not self.only_adds_rows():
            raise ValueError(f"`kernel` needs a rule that only adds rows, and {self} does more. Remove `kernel`.")
        if self.kernel and self.init != "zeros":
            raise ValueError("with a `kernel`, training starts from zero. Remove `init`.")
        if self.multiclass and (self.kernel or self.returns not in ("last", "average")):
            raise ValueError("a multiclass rule takes no `kernel`, and its `returns` must be `last` or `average`")
        if self.early_stopping and not isinstance(self.order, str):
            raise ValueError("`early_stopping` holds out rows that `order` names. Remove one of them.")
        if self.continues_from() and not self.can_continue():
            raise ValueError("a vote cannot continue from a saved model. Remove `init`.")
        return self

    def fit(self, data: Dataset, context: Context) -> Fit[Model]:
        return train_online(self, data, context)

    def before_trials(self) -> None:
        if isinstance(self.order, OrderFile):
            read_order(self.order)  # so that a bad file gives one error, and not one for each trial
        RunnableRule(self).try_compiling()

    def makes_no_mistake(self, model: Model, data: Dataset) -> bool:
        """Check a model on every row, by this rule's `tie` and `margin`."""
        return makes_no_mistake(self, model, data)

    def aims_to_converge(self) -> bool:
        returns_last_or_best = self.returned_model() not in ("average", "vote")
        is_one_pass = 0 < (self.max_epochs or 0) <= 1
        return self.mistakes_only and returns_last_or_best and not self.early_stopping and not is_one_pass

    def remarks(self, fit: Fit[Any]) -> list[str]:
        if self.max_epochs == 1 and self.mistakes_only and not fit.parts:
            return [f"It made {counted(fit.updates, 'mistake')} in its one pass over the training rows."]
        return []

    def advice(self, result: Result, steps: set[str]) -> str | None:
        if (stop := result["stop"]) == "early_stopping":
            return "That is what `early_stopping` is for."
        if self.returned_model() in ("average", "vote") or not self.mistakes_only:
            return "That is usual: such a trainer aims to do well on new rows, not to fit every training row."
        if self.max_epochs == 1:
            return None
        if cycle := result["details"].get("cycle"):
            text = (
                f"It cycles: the same weights come back at the same row every {counted(cycle['updates'], 'update')} "
                f"({counted(cycle['steps'], 'step')}), so it will never converge."
            )
            return text if "separability" in steps else f"{text} `report: separability` tells whether any line could."
        if not result["train"]["errors"]:
            if "classes" in result["details"]:
                return f"Every row gets the right class, but some class's own model still makes mistakes: raise {stop}."
            return f"No row is wrong, but some lie on the boundary or within `margin`: raise {stop}."
        go_on = f"raise {stop}"
        if not self.continues_from():
            if steps.isdisjoint({"standardize", "minmax"}):
                go_on += " or add `transform: standardize`"
            if not self.x0:
                go_on += ", and remove `x0: 0`"
        return self.way_forward(go_on, has_verdict="separability" in steps)

    def way_forward(self, go_on: str, *, has_verdict: bool) -> str | None:
        """Give advice. `go_on` says how to help training. `has_verdict` is true if the run reports separability."""
        if self.returns == "pocket":
            return f"That is usual when no line separates the rows: it kept its best weights. To do better, {go_on}."
        if self.bends():
            raised = [f"`{name}`" for name in ("degree", "gamma") if hasattr(self.chosen_kernel(), name)]
            bend = f"Let the boundary bend more with a higher {' or '.join(raised)}" if raised else "Try another kernel"
            return f"{bend}, or {go_on}."
        if has_verdict:
            return None
        return (
            f"If a line can separate the rows, {go_on}. If none can, use `pocket` for a line with few errors, "
            "or `dual` with a kernel. `report: separability` tells which."
        )


class MulticlassRule(Rule):
    """A rule with one weight vector for each class. The highest score wins."""

    multiclass: ClassVar[bool] = True

    init: Init | list[list[float]] = Field(  # type: ignore[assignment]
        "zeros",
        description="The first weights. `random` is uniform in [-1, 1). A list has the bias weight first, and a list "
        "of such lists has one for each class. `{model: PATH}` continues from a saved model.",
    )
    tie: Literal["mistake", "first"] = Field(  # type: ignore[assignment]
        "mistake",
        description="When classes share the best score, the first of them is predicted. "
        "Under `mistake` that is always a mistake, and under `first` only if the prediction is wrong.",
    )

    def way_forward(self, go_on: str, *, has_verdict: bool) -> str:
        return f"Where classes overlap, set `returns: average`. Otherwise {go_on}."
