"""The base classes of components. A docstring is a component's help, and its typed fields are its options."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from pla_flow.components.context import Context
from pla_flow.components.fit import Fit
from pla_flow.components.fitted import FittedTransform
from pla_flow.components.results import Result
from pla_flow.data.dataset import Dataset
from pla_flow.data.rows import Source
from pla_flow.data.table import Table
from pla_flow.errors import DataError, StepError, blame

Method = TypeVar("Method")

_UNWRITTEN: set[Any] = set()


def unwritten(method: Method) -> Method:
    """Mark a base class's method that each component must write for itself."""
    _UNWRITTEN.add(method)
    return method


class Options(BaseModel):
    """Typed, read-only options. A `Path` among them is taken from the workflow's folder."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True, protected_namespaces=()
    )

    def paths(self) -> Iterator[Path]:
        """Every file that the options name."""
        return _paths_in(self)

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_"):
            raise AttributeError(f"options are read-only, so `self.{name} = ...` is not allowed. Use a local variable.")
        super().__setattr__(name, value)


def _paths_in(value: Any) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, BaseModel | dict):
        yield from _paths_in(list(dict(value).values()))
    elif isinstance(value, list | tuple):
        yield from (path for item in value if not isinstance(item, float | int | str) for path in _paths_in(item))


class Component(Options):
    kind: ClassVar[str]
    method: ClassVar[str]
    name: ClassVar[str] = ""
    # True if it is meant for lessons and exercises, more than for real data. The reference lists these apart.
    for_teaching: ClassVar[bool] = False

    def __init_subclass__(cls, name: str = "", **settings: Any) -> None:
        super().__init_subclass__(**settings)
        cls.name = name

    def __str__(self) -> str:
        return f"the {self.kind} {self.name!r}"

    @classmethod
    def is_written(cls, method: str) -> bool:
        found = getattr(cls, method)
        return getattr(found, "__func__", found) not in _UNWRITTEN

    def inner_components(self) -> list[Component]:
        """The components that its options name, such as a rule's kernel."""
        return []


class TableSink(Protocol):
    """Takes the rows to predict, a Table at a time."""

    def start(self) -> None:
        """Forget any rows so far: the loader starts, or starts again."""

    def add(self, table: Table) -> None: ...


class Loader(Component):
    """Gives a Dataset, or a Table of typed columns. plaflow then applies `features`, `positive` and `negative`."""

    kind: ClassVar[str] = "loader"
    method: ClassVar[str] = "load"
    # True if the data depends on nothing but the options, the seed and the files that the options name.
    self_contained: ClassVar[bool] = False
    # True if `load` applies `features` itself.
    picks_features: ClassVar[bool] = False
    # The options that a `test` step with this loader takes from `load`, unless it sets them.
    shared_with_test: ClassVar[tuple[str, ...]] = ()
    # The options that a model remembers, to try first on new files.
    format_options: ClassVar[tuple[str, ...]] = ()

    features: list[int | str] | None = Field(
        None, min_length=1, description="The feature columns, by name or 0-based position."
    )
    positive: str | None = Field(None, description="The positive class. Alone: that class against the rest.")
    negative: str | None = Field(None, description="The negative class. With `positive`, other rows are dropped.")
    classes: list[str] | None = Field(None, min_length=2, description="Every label. Any other is an error.")
    many_classes: bool = Field(False, description="Accept labels that are nearly all different.")

    def __init_subclass__(cls, **settings: Any) -> None:
        super().__init_subclass__(**settings)
        declared_in = next(base for base in cls.__mro__ if "self_contained" in vars(base))
        # A subclass in another package may read more than its base does, so it must set this itself.
        if declared_in.__module__.partition(".")[0] != cls.__module__.partition(".")[0]:
            cls.self_contained = False

    @unwritten
    def load(self, context: Context) -> Dataset | Table:
        raise NotImplementedError

    def stream(self, context: Context, sink: TableSink) -> Source | None:
        """Hand the rows to predict over in batches, and say how they were read. Give None to have `load` called."""
        return None

    def schedule_warning(self) -> str | None:
        """Say what a run would lack without the variables of the user's shell. `schedule install` shows it."""
        return None

    @classmethod
    @unwritten
    def recognises(cls, path: Path, head: bytes) -> float:
        """Say how sure this loader is, from 0 to 1, that it reads the file that starts with `head`."""
        return 0


class Transform(Component):
    """Learns from the training rows how to change the features."""

    kind: ClassVar[str] = "transform"
    method: ClassVar[str] = "fit"
    # True if `fit` gets only the number columns. Its FittedTransform must then say the same.
    numbers_only: ClassVar[bool] = False
    # True if it leaves no number missing. The scikit-learn adapter then says that it takes NaN.
    fills_gaps: ClassVar[bool] = False
    # True if it reads `info.sequences`. It then gets tokens as they were typed, also those that training never saw.
    needs_sequences: ClassVar[bool] = False

    @unwritten
    def fit(self, data: Dataset, context: Context) -> FittedTransform:
        raise NotImplementedError

    def text_columns(self) -> Sequence[str]:
        """The columns that it needs as free text, which a loader would otherwise leave out."""
        return ()

    def date_columns(self) -> Sequence[str]:
        """The columns that it needs as dates, which a loader would otherwise leave out."""
        return ()

    def fewest_rows_stored(self) -> int:
        """The model must not store a category or a choice that fewer training rows than this have."""
        return 1

    def fit_table(self, table: Table, context: Context) -> FittedTransform:
        return self.fit((table if self.numbers_only else table.all_as_numbers()).number_dataset(), context)


class TableTransform(Transform):
    """A transform of typed columns. Its FittedTransform has `apply_to_table`."""

    method: ClassVar[str] = "fit_table"

    @unwritten
    def fit_table(self, table: Table, context: Context) -> FittedTransform:
        raise NotImplementedError


class Trainer(Component):
    """Fits a model to labels of -1 and +1 or, if `multiclass`, to class indices."""

    kind: ClassVar[str] = "trainer"
    method: ClassVar[str] = "fit"
    multiclass: ClassVar[bool] = False
    # True if `fit` takes sparse features. Otherwise it gets them dense.
    sparse: ClassVar[bool] = False
    # True if `fit` fails on a cell that is not finite, or calls `context.check_rows`. plaflow then need not check.
    checks_rows: ClassVar[bool] = False
    # True if `fit` takes missing numbers, as NaN. Its model must then say the same.
    takes_gaps: ClassVar[bool] = False
    # True if it labels whole sequences, which are in `data.info.sequences`. Its model must then say the same.
    needs_sequences: ClassVar[bool] = False

    @unwritten
    def fit(self, data: Dataset, context: Context) -> Fit[Any]:
        raise NotImplementedError

    def before_trials(self) -> None:
        """It is called once, in the main process. Use it for work or warnings that each worker should not repeat."""

    def scores_are_log_odds(self) -> bool:
        """Whether the sigmoid of a score is a probability or, if it is `multiclass`, the softmax of the scores."""
        return False

    def balances_classes(self) -> bool:
        """Whether it trains as if all classes were equally common. Its probabilities are then corrected for that."""
        return False

    def can_continue(self) -> bool:
        """Whether `fit` starts from `context.start` when there is one."""
        return False

    def continues_from(self) -> Path | None:
        """The saved model that plaflow should hand over as `context.start`, if any."""
        return None

    def classes_with_given_weights(self) -> int:
        """Say for how many classes the options give the first weights, or give 0. Some of those may have no rows."""
        return 0

    def returned_name(self) -> str:
        """The word that figures use for the model that it would return, where that is not its current model."""
        return "returned"

    def aims_to_converge(self) -> bool:
        """Whether it tries to get every training row right. If not, a run does not speak of its convergence."""
        return True

    def remarks(self, fit: Fit[Any]) -> list[str]:
        """Give short sentences about a fit, for a run that keeps only this one model."""
        return []

    def advice(self, result: Result, steps: set[str]) -> str | None:
        """Say what to try after a result that did not converge. `steps` names the workflow's components."""
        return None

    def outside_theorem(self) -> str | None:
        """If Novikoff's bound on the updates does not hold for this trainer, name the cause."""
        return "its own rule"

    def has_bias(self) -> bool:
        """Whether it learns a bias. Without one, its boundary passes through the origin."""
        return True

    def finds_any_separator(self) -> bool:
        """Whether, with no limit, it converges if and only if a hyperplane separates the rows."""
        return False


class Exporter(Component):
    """Writes a Predictor in another form. `model.scorecards()` gives it as a sum over the user's own columns."""

    kind: ClassVar[str] = "exporter"
    method: ClassVar[str] = "export"
    # These tell `check_exporter` which models it takes.
    multiclass: ClassVar[bool] = True
    needs_probabilities: ClassVar[bool] = False
    takes_sequences: ClassVar[bool] = False  # True if it can write a model that tags sequences

    @unwritten
    def export(self, model: Any) -> str | bytes:
        raise NotImplementedError

    def describe_export(self, model: Any, test: Table | None) -> Iterable[str]:
        """Give sentences for the command to print. `test` has labelled rows to measure the export on, if any exist."""
        return ()


def exported(exporter: Exporter, model: Any) -> str | bytes:
    if model.model.needs_sequences and not exporter.takes_sequences:
        raise DataError(
            f"{exporter} needs a model that scores each row alone, and this one tags sequences. "
            "Use `predict`, or `load_model` in Python."
        )
    with blame(exporter):
        content = exporter.export(model)
    if not isinstance(content, str | bytes):
        raise StepError(f"{exporter} returned {type(content).__name__}. Its `export` must return text or bytes.")
    return content
