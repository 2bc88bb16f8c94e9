"""What a reporter is given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from pla_flow.components.bases import Component, Trainer, unwritten
from pla_flow.components.decision import Decision
from pla_flow.components.fit import Fit
from pla_flow.components.fitted import Preparation
from pla_flow.components.history import Detail
from pla_flow.components.model import LinearModel, Model, classify, hyperplane_of
from pla_flow.components.results import Manifest, MistakeCurve, Result, SummaryRow
from pla_flow.data.arrays import Array
from pla_flow.data.dataset import ClassDataset, Dataset
from pla_flow.data.table import Table
from pla_flow.errors import StepError
from pla_flow.text.summaries import title_of


class ScoredRows(NamedTuple):
    data: ClassDataset
    indices: Array  # of the predicted classes
    scores: Array
    decision: Decision


def scored_rows(model: Model, decision: Decision, data: ClassDataset) -> ScoredRows:
    indices, scores = classify(model, data)
    return ScoredRows(data, decision.indices(indices, scores), scores, decision)


@dataclass(frozen=True)
class KeptModel:
    """The model that a run keeps for one trainer and sweep point, with its rows. Their `y` holds class indices."""

    id: str  # the step's id, with the sweep point's number if it has one: use it in file names
    step: str
    params: dict[str, Any]
    trainer: Trainer
    fit: Fit[Model]
    results: list[Result]  # its own result or, with folds, those of the first repeat
    setup: int  # the same number for all models that trained on the same rows and features
    train: ClassDataset  # as the trainer saw it
    test: ClassDataset | None
    raw_train: Table  # before the transforms
    raw_test: Table | None
    preparation: Preparation
    decision: Decision
    held_out: Callable[[], Iterator[ScoredRows]]  # its test rows; with folds, each fold scored by its own model
    # One for each repeat and fold. It is empty if the trainer counts no mistakes.
    mistake_curves: Callable[[], list[MistakeCurve]] = list
    repeats: int = 1  # how many the run has; this model is from the first

    @property
    def title(self) -> str:
        return title_of(self.step, self.params)

    @property
    def hyperplane(self) -> LinearModel | None:
        return hyperplane_of(self.fit.model)

    def classify(self, data: Dataset, model: Model | None = None) -> tuple[Array, Array]:
        """Give the class index and the scores of each prepared row, by the final model or another."""
        indices, scores = classify(model or self.fit.model, data)
        return indices if model else self.decision.indices(indices, scores), scores

    def scored(self, data: ClassDataset) -> ScoredRows:
        return scored_rows(self.fit.model, self.decision, data)


@dataclass(frozen=True)
class Report:
    """A run, as a reporter sees it."""

    name: str
    results: list[Result]  # as in metrics.json
    summary: list[SummaryRow]
    workflow: dict[str, Any]  # resolved
    manifest: Manifest
    folder: Path  # the run's folder, for reading
    kept: Callable[[], Iterator[KeptModel]]
    say: Callable[[str], None]  # tells the user something, below the table of results
    staging: Path

    def file(self, name: str) -> Path:
        """Give the path to write a file to. The file moves into the run's folder if the reporter succeeds."""
        if Path(name).name != name or name.startswith("."):
            raise StepError(f"a report needs a plain file name, not {name!r}")
        return self.staging / name

    def write(self, name: str, text: str) -> None:
        self.file(name).write_text(text, encoding="utf-8", newline="")


class Reporter(Component):
    """Writes files about a run."""

    kind: ClassVar[str] = "reporter"
    method: ClassVar[str] = "report"
    history: ClassVar[Detail] = "none"
    # True if it calls `mistake_curves`. The run then records them, and need not train again.
    reads_mistake_curves: ClassVar[bool] = False
    # True if it shows the other reporters' files, and so runs after them.
    collects: ClassVar[bool] = False
    # The file in which it shows them. If a run has this file, `plaflow report` writes it again.
    collected_in: ClassVar[str | None] = None
    # False if it must score each row alone. It is then skipped in a run that tags sequences.
    takes_sequences: ClassVar[bool] = True

    def history_of(self, trainer: Trainer, *, tests_users_data: bool) -> Detail:
        """Override it if some runs need less than `history`. That of a wide model takes much time and memory."""
        return self.history

    @unwritten
    def report(self, run: Report) -> None:
        raise NotImplementedError
