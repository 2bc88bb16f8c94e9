"""What a trainer returns."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from pla_flow.components.history import History
from pla_flow.components.model import Model
from pla_flow.components.results import MistakeCurve

ModelType = TypeVar("ModelType", bound=Model, covariant=True)


class FitCall(NamedTuple):
    """The arguments of the call to `pla_flow.fit` that made a Fit."""

    trainer: Any
    load: dict[str, Any]  # the loader's options
    rows: int


@dataclass(frozen=True)
class Fit(Generic[ModelType]):
    """A model, and how training went. If `converged` and `stop` are None, they are worked out from the model."""

    model: ModelType
    _: KW_ONLY
    stop: str | None = None  # "converged", or the option that ended training
    converged: bool | None = None
    updates: int = 0
    epochs: int = 0
    mistakes: int | None = None  # wrong predictions, each made before its visit's update
    details: dict[str, Any] = field(default_factory=dict)  # anything else to store with the result
    mistakes_by_epoch: list[int] | None = field(default=None, repr=False)  # of the first 1,000 epochs
    mistake_curve: MistakeCurve | None = field(default=None, repr=False)  # if the context asks for it or a history
    history: History = field(default_factory=History, repr=False)
    call: FitCall | None = field(default=None, repr=False)  # set by `pla_flow.fit`
    checkpoint: Any = field(default=None, repr=False)  # what training needs to continue; never stored
    parts: tuple["Fit[Model]", ...] = field(default=(), repr=False)  # under one-vs-rest, each class's fit
