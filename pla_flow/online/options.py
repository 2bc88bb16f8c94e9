"""The options that every rule has."""

import math
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_serializer, model_validator

from pla_flow.components.bases import Component, Options, Trainer
from pla_flow.components.kernel import Kernel
from pla_flow.online.kernel_option import BESIDE, KernelName, kernel_of, written

Returns = Literal["last", "average", "vote", "pocket"]
Limit = Annotated[int, Field(ge=0, le=10**18)]


def _whole_if_possible(number: float) -> float:
    return int(number) if number == int(number) else number


Epochs = Annotated[float, Field(ge=0, le=10**18), AfterValidator(_whole_if_possible)]


class SavedModel(Options):
    model: Path


class OrderFile(Options):
    file: Path


Init = Literal["zeros", "ones", "random", "least_squares"] | list[float] | SavedModel
Positions = Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1)]
Order = Literal["cyclic", "restart", "shuffle_once", "shuffle", "random"] | Positions | OrderFile


class EarlyStopping(Options):
    fraction: float = Field(0.1, gt=0, lt=1)
    patience: int = Field(5, ge=1)


class OnlineOptions(Trainer):
    sparse: ClassVar[bool] = True
    checks_rows: ClassVar[bool] = True
    # True if `step` is 0 unless `row.mistake`. A faster sum is then used to skip the rows that are right.
    mistakes_only: ClassVar[bool] = False
    # Each feature's `state` before its first update: a number, or a tuple of numbers.
    first_state: ClassVar[float | tuple[float, ...]] = 0.0
    # True if `update` and `summand` are also called for a row's zeros. A row then costs as much as the data is wide.
    updates_zeros: ClassVar[bool] = False
    # The limit that applies when the workflow sets none.
    default_limit: ClassVar[tuple[str, int]] = ("max_epochs", 1000)
    # Scores of this size mean that training has diverged, long before they overflow.
    diverged_at: ClassVar[float] = math.inf

    init: Init = Field(
        "zeros",
        description="The first weights. `random` is uniform in [-1, 1). A list has the bias weight first. "
        "`{model: PATH}` continues from a saved model.",
    )
    x0: float = Field(1.0, description="The constant input; 0 for no bias. The bias is its weight times `x0`.")
    order: Order = Field(
        "cyclic",
        description="How rows are visited. `restart` goes back to the first after each update; "
        "`random` draws with replacement. A list, or `{file: PATH}`, has each epoch's visits as 0-based positions "
        "among the training rows.",
    )
    tie: Literal["mistake", "positive", "negative"] = Field(
        "mistake", description="What a score of exactly 0 counts as. Under `mistake` it predicts negative."
    )
    margin: float = Field(0.0, ge=0, description="If above 0, a row is a mistake unless label times score is higher.")
    max_epochs: Epochs | None = Field(
        None, description="Stop after this many epochs of n steps each. 0.1 is a tenth of an epoch."
    )
    max_updates: Limit | None = Field(None, description="Stop after this many updates.")
    max_steps: Limit | None = Field(None, description="Stop after visiting this many rows.")
    stop_after_correct: Annotated[Limit, Field(ge=1)] | None = Field(
        None, description="Stop after this many visits in a row without an update."
    )
    class_weight: Literal["balanced"] | None = Field(
        None, description="Weigh rows so that every class has the same total weight."
    )
    early_stopping: bool | EarlyStopping = Field(
        False,
        description="Hold out a `fraction` (0.1) of the training rows. Stop when the errors on them have not fallen "
        "for `patience` (5) epochs, and return the best epoch's model.",
    )
    returns: Returns = Field(
        "last",
        description="Which model is returned: the last weights, their mean over all steps, a vote among them, "
        "or those with the fewest training errors.",
    )
    kernel: KernelName | None = Field(
        None,
        description="Train in the dual form with this kernel: `linear`, `poly`, `rbf`, `laplacian` or a "
        "plugin's. Give its name, or `{use: NAME, OPTION: VALUE}`.",
    )
    degree: int = Field(BESIDE["degree"], ge=1, le=100, description="The degree of `poly`.")
    gamma: float = Field(BESIDE["gamma"], gt=0, description="The scale of `poly`, `rbf` and `laplacian`.")
    coef0: float = Field(BESIDE["coef0"], description="The constant of `poly`.")

    _kernel: Kernel | None = None

    @classmethod
    def __pydantic_init_subclass__(cls, **settings: Any) -> None:
        """A rule that only changes an option's default keeps that option's help and bounds."""
        super().__pydantic_init_subclass__(**settings)
        for name, field in cls.model_fields.items():
            shared = OnlineOptions.model_fields.get(name)
            if shared and field.description is None:
                field.description = shared.description
                field.metadata = field.metadata or shared.metadata

    @model_validator(mode="after")
    def _build_kernel(self, info: ValidationInfo) -> Self:
        """A workflow's registry comes as the context. Without one, only installed kernels are known by name."""
        self._kernel = None if self.kernel is None else kernel_of(self, self.kernel, info.context)
        return self

    @field_serializer("kernel")
    def _write_kernel(self, given: Any) -> Any:
        return given if self._kernel is None else written(self, self._kernel)

    def chosen_kernel(self) -> Kernel:
        assert self._kernel is not None
        return self._kernel

    def inner_components(self) -> list[Component]:
        return [] if self._kernel is None else [self._kernel]

    def bends(self) -> bool:
        """Whether a kernel makes its boundary something else than a hyperplane."""
        return self._kernel is not None and not self._kernel.is_linear

    def limits(self) -> dict[str, float]:
        given = {"max_updates": self.max_updates, "max_steps": self.max_steps, "max_epochs": self.max_epochs}
        return {name: value for name, value in given.items() if value is not None} or dict([self.default_limit])

    def only_adds_rows(self) -> bool:
        return not any(map(self.is_written, ("shrink", "update", "summand")))

    def returned_model(self) -> Returns:
        return self.returns

    def pocket_rules(self) -> tuple[bool, bool]:
        """Say whether the pocket keeps the last of equally good weights, and whether it uses Gallant's ratchet."""
        return False, False

    def model_tie(self) -> str:
        return "positive" if self.tie == "positive" else "negative"

    def balances_classes(self) -> bool:
        return self.class_weight == "balanced"

    def can_continue(self) -> bool:
        return self.kernel is None and self.returns != "vote"

    def continues_from(self) -> Path | None:
        return self.init.model if isinstance(self.init, SavedModel) else None

    def classes_with_given_weights(self) -> int:
        if not isinstance(self.init, list):
            return 0
        return len(self.init) if self.init and isinstance(self.init[0], list) else 2

    def returned_name(self) -> str:
        return {"average": "mean", "pocket": "pocket"}.get(self.returned_model(), "returned")

    def has_bias(self) -> bool:
        return self.x0 != 0
