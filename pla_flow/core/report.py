"""What a reporter is given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pla_flow.core.arrays import Array
from pla_flow.core.components import Trainer
from pla_flow.core.dataset import Dataset
from pla_flow.core.errors import StepError
from pla_flow.core.fit import Fit
from pla_flow.core.model import Model, hyperplane
from pla_flow.core.predictor import Preparation, classify
from pla_flow.core.wording import title_of


@dataclass(frozen=True)
class Kept:
    """The first repeat of one trainer and sweep point. In its datasets, `y` holds class indices."""

    id: str  # the step's id, with the sweep point's number if it has one: use it in file names
    step: str
    params: dict[str, Any]
    trainer: Trainer
    fit: Fit[Model]
    results: list[dict[str, Any]]  # its own result or, with folds, those of the first repeat
    setup: int  # the same for those that trained on the same rows and features
    train: Dataset  # as the trainer saw it
    test: Dataset | None
    raw_train: Dataset  # before one-hot coding and transforms
    raw_test: Dataset | None
    preparation: Preparation

    @property
    def title(self) -> str:
        return title_of(self.step, self.params)

    @property
    def hyperplane(self) -> tuple[Array, Any] | None:
        """The weights and bias, if the model has them."""
        return hyperplane(self.fit.model)

    def classify(self, data: Dataset, model: Model | None = None) -> tuple[Array, Array]:
        """Give the class index and the scores of each prepared row, by the final model or another."""
        return classify(model or self.fit.model, data)


@dataclass(frozen=True)
class Report:
    name: str
    results: list[dict[str, Any]]  # as in metrics.json
    summary: list[dict[str, Any]]
    workflow: dict[str, Any]  # resolved
    manifest: dict[str, Any]
    folder: Path  # the run's folder, for reading
    kept: Callable[[], Iterator[Kept]]
    say: Callable[[str], None]  # tells the user something, below the table of results
    staging: Path

    def file(self, name: str) -> Path:
        """Give the path to write a file to. It joins the run if the reporter succeeds."""
        if Path(name).name != name or name.startswith("."):
            raise StepError(f"a report needs a plain file name, not {name!r}")
        return self.staging / name

    def write(self, name: str, text: str) -> None:
        self.file(name).write_text(text, encoding="utf-8", newline="")
