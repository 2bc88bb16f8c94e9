"""The options of every trainer that walks over the rows."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from pla_flow import Options, Trainer

Order = Literal["cyclic", "restart", "shuffle_once", "shuffle", "random"]
Limit = Annotated[int, Field(ge=0, le=10**18)]


def order_option(default: Order) -> Any:
    return Field(
        default,
        description="How rows are visited. `restart` goes back to the first after each update; "
        "`random` draws with replacement.",
    )


class SavedModel(Options):
    model: Path


class EarlyStopping(Options):
    fraction: float = Field(0.1, gt=0, lt=1)
    patience: int = Field(5, ge=1)


class Walker(Trainer):
    sparse: ClassVar[bool] = True
    can_continue: ClassVar[bool] = True
    # The limit that applies when the workflow sets none.
    default_limit: ClassVar[tuple[str, int]] = ("max_epochs", 1000)
    # What figures call the model that it keeps beside the walk's.
    keeps: ClassVar[str] = "kept"

    eta: float = Field(1.0, gt=0, description="The step size.")
    init: Literal["zeros", "ones", "random"] | list[float] | SavedModel = Field(
        "zeros",
        description="The first weights. `random` is uniform in [-1, 1). A list has the bias weight first. "
        "`{model: PATH}` continues from a saved model.",
    )
    x0: float = Field(1.0, description="The constant input; 0 for no bias. The bias is its weight times `x0`.")
    order: Order = order_option("cyclic")
    tie: Literal["mistake", "positive", "negative"] = Field(
        "mistake", description="What a score of exactly 0 counts as. Under `mistake` it predicts negative."
    )
    margin: float = Field(0.0, ge=0, description="Above 0, also update while label times score is at most this.")
    max_epochs: Limit | None = Field(None, description="Stop after this many epochs of n steps each.")
    max_updates: Limit | None = Field(None, description="Stop after this many updates.")
    max_steps: Limit | None = Field(None, description="Stop after visiting this many rows.")
    stop_after_correct: Annotated[Limit, Field(ge=1)] | None = Field(
        None, description="Stop after this many correct visits in a row."
    )
    class_weight: Literal["balanced"] | None = Field(
        None, description="Weigh rows so that each class counts the same in all."
    )
    early_stopping: bool | EarlyStopping = Field(
        False,
        description="Hold out a `fraction` (0.1) of the training rows, stop when `patience` (5) epochs bring "
        "no fewer errors on them, and return the best epoch's model.",
    )

    def limits(self) -> dict[str, int]:
        given = {"max_updates": self.max_updates, "max_steps": self.max_steps, "max_epochs": self.max_epochs}
        return {name: value for name, value in given.items() if value is not None} or dict([self.default_limit])

    def continues_from(self) -> Path | None:
        return self.init.model if isinstance(self.init, SavedModel) else None

    def outside_theorem(self) -> str | None:
        """Name a setting under which Novikoff's bound on the updates need not hold."""
        unusual = {
            "init": self.init != "zeros",
            "x0": self.x0 != 1,
            "margin": self.margin,
            "class_weight": self.class_weight,
        }
        return next((f"its `{name}`" for name, is_set in unusual.items() if is_set), None)

    def advice(self, result: dict[str, Any], steps: set[str]) -> str | None:
        if (stop := result["stop"]) == "early_stopping":
            return "That is what `early_stopping` is for."
        if not result["train"]["errors"]:
            return f"No row is wrong, but some lie on the boundary or within `margin`: raise {stop}."
        if stop == "finished":
            return None
        go_on = f"raise {stop}" + " or add `transform: standardize`" * steps.isdisjoint({"standardize", "minmax"})
        way = self.way_forward(
            f"raise {stop}" if self.continues_from() else go_on + ", and remove `x0: 0`" * (not self.x0)
        )
        if not way.startswith("If"):
            return way
        return None if "separability" in steps else f"{way} `report: separability` tells which."

    def way_forward(self, go_on: str) -> str:
        """`go_on` says how to give the walk a better chance."""
        return (
            f"If a line can separate the rows, {go_on}. "
            "If none can, use `pocket` for a line with few errors, or `dual` with a kernel."
        )


class FixedEpochs(Walker):
    """For trainers that sum up a whole walk, and so need not converge."""

    default_limit: ClassVar[tuple[str, int]] = ("max_epochs", 20)

    order: Order = order_option("shuffle")

    def way_forward(self, go_on: str) -> str:
        return "That is usual for it: it aims to do well on new rows, not to fit every training row."
