"""The Python entry points."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pla_flow.components.bases import Trainer
from pla_flow.components.context import Context
from pla_flow.components.fit import Fit
from pla_flow.components.history import Detail
from pla_flow.components.results import Result
from pla_flow.data.table import Table
from pla_flow.errors import WorkflowError
from pla_flow.execution.local import CAN_FORK
from pla_flow.experiment.evaluation import Groups, Read, evaluation
from pla_flow.experiment.failure_hook import notify_on_failure
from pla_flow.experiment.in_memory import GivenRows, fit_in_memory, flat_labels, registry_with, steps_from
from pla_flow.experiment.predict.files import read_as_in_training
from pla_flow.experiment.run import RunOptions, run_workflow
from pla_flow.experiment.trials.results import by_trial, sorted_results
from pla_flow.model.drift import expected_columns
from pla_flow.model.predictor import Predictor
from pla_flow.model.python_rows import loader_for_rows, named_if_needed
from pla_flow.store.model_files import open_model
from pla_flow.store.run_folder import RunFolder
from pla_flow.system.memory import parse_size
from pla_flow.text.summaries import summary_table
from pla_flow.workflow import Workflow, read_workflow
from pla_flow.workflow.nodes import Node, Place

if TYPE_CHECKING:
    import pandas

File = str | PathLike[str]
PICTURE_ENDINGS = (".png", ".svg", ".pdf", ".gif")


@dataclass(frozen=True)
class Picture:
    """A figure on disk, which a notebook displays."""

    path: Path

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        from base64 import b64encode

        if self.path.suffix == ".svg":
            return {"image/svg+xml": self.path.read_text(encoding="utf-8")}
        content = b64encode(self.path.read_bytes()).decode()
        if self.path.suffix == ".gif":
            return {"text/html": f'<img src="data:image/gif;base64,{content}">'}
        return {"application/pdf" if self.path.suffix == ".pdf" else "image/png": content}

    def _repr_png_(self) -> bytes | None:
        return self.path.read_bytes() if self.path.suffix == ".png" else None


@dataclass(frozen=True)
class Run:
    """A finished run. Its status is `ok`, `unchanged` or `unmet`."""

    run_dir: Path
    status: str
    notes: list[str] = field(repr=False)  # what the command line would say about it
    _workflow: Workflow = field(repr=False)

    @cached_property
    def results(self) -> list[Result]:
        """One for each trainer, sweep point, repeat and fold, as in `metrics.json`."""
        return sorted_results(by_trial(self._workflow.plan, RunFolder(self.run_dir).results()))

    @cached_property
    def summary(self) -> list[dict[str, Any]]:
        return list(RunFolder(self.run_dir).manifest["summary"])

    @cached_property
    def frame(self) -> pandas.DataFrame:
        """The results, with columns such as `updates`, `test.accuracy` and `params.train.pla.eta`."""
        import pandas

        flat = [{key: value for key, value in result.items() if key != "test" or value} for result in self.results]
        return pandas.json_normalize(flat, max_level=1)

    @cached_property
    def models(self) -> dict[str, Predictor]:
        """The kept models, by id."""
        ids = RunFolder(self.run_dir).manifest["models"]
        return {id: open_model(self.run_dir, id, self._workflow.registry) for id in ids}

    @cached_property
    def figures(self) -> dict[str, Picture]:
        """The figures, by file name without the ending, such as `playback-pla`."""
        files = RunFolder(self.run_dir).files()
        return {file.stem: Picture(file) for file in files if file.suffix in PICTURE_ENDINGS}

    def _repr_html_(self) -> str:
        import html

        import pandas

        heading, *rows = summary_table(self.summary)
        answer = RunFolder(self.run_dir).manifest.get("answer", [])
        table: str = pandas.DataFrame(rows, columns=heading).to_html(index=False)
        return table + "".join(f"<p>{html.escape(line)}</p>" for line in answer)


def run(
    workflow: File | Mapping[str, Any],
    *,
    out: File = "runs",
    set: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    resume: bool = False,
    if_changed: bool = False,
    memory: int | str | None = None,
) -> Run:
    """Run a workflow file or mapping, as `plaflow run` does. `set` maps paths to values.

    >>> import pla_flow
    >>> run = pla_flow.run({"load": {"use": "iris", "positive": "setosa"}, "train": "pla"}, set={"train.pla.eta": 0.5})
    >>> run.status, run.results[0]["updates"]
    ('ok', 5)
    """
    with notify_on_failure(workflow, Path(out)):
        checked = read_workflow(workflow, set or {})
    # Without fork, each worker needs its own copy of the data. So there is only one, unless the caller asks.
    jobs = jobs or (None if CAN_FORK else 1)
    budget = parse_size(memory) if isinstance(memory, str) else memory
    finished = run_workflow(checked, RunOptions(Path(out), jobs, cluster, resume, if_changed, budget))
    if finished.error:
        raise finished.error
    notes = [*finished.notes, *finished.folder.manifest["unmet"]]
    return Run(finished.folder.path.resolve(), finished.status, notes, checked)


def fit(
    trainer: str | Trainer | type[Trainer],
    X: Any,
    y: Any,
    *,
    transform: Any = (),
    load: Mapping[str, Any] | None = None,
    seed: int = 0,
    row_weights: Any = None,
    history: Detail = "none",
    plugins: Iterable[File | type] = (),
    **options: Any,
) -> Fit[Predictor]:
    """Train on an array, a DataFrame or a sparse matrix. The model answers in the labels of `y`.

    `transform` and `load` are as in a workflow, and the other options are the trainer's.

    >>> import pla_flow
    >>> fit = pla_flow.fit("pla", [[3, 3], [4, 3], [1, 1]], ["yes", "yes", "no"])
    >>> fit.converged, fit.updates
    (True, 7)
    >>> fit.model.weights.tolist(), fit.model.bias
    ([1.0, 1.0], -3.0)
    """
    built, transforms = steps_from(trainer, options, transform, registry_with(plugins))
    if load and "label" in load:
        raise WorkflowError("load.label: `fit` takes the labels as `y`. Pass that column there, and leave it out of X.")
    given = GivenRows(X, flat_labels(y), row_weights, dict(load or {}))
    return fit_in_memory(built, transforms, given, Context(seed, history=history))


def load_model(
    path: File | Run,
    *,
    model: str | None = None,
    plugins: Iterable[File | type] = (),
    expect_drift: str | Iterable[str] = (),
    allow_drift: bool = False,
) -> Predictor:
    """Load a model file, or a run's model. If it uses your own types, give their files or classes as `plugins`.

    It refuses a batch with a broken column. `expect_drift` excuses some columns, and `allow_drift` all of them.

    >>> import pla_flow
    >>> run = pla_flow.run({"name": "flowers", "load": "iris", "train": "averaged"})
    >>> pla_flow.load_model("runs/flowers/latest").predict([[5.1, 3.5, 1.4, 0.2]]).tolist()
    ['setosa']
    """
    predictor = open_model(path.run_dir if isinstance(path, Run) else Path(path), model, registry_with(plugins))
    predictor.expect_drift = expected_columns(expect_drift, predictor.preparation, "expect_drift")
    predictor.allow_drift = allow_drift
    return predictor


def evaluate(
    models: Any,
    data: Any,
    y: Any = None,
    *,
    by: str | None = None,
    load: Mapping[str, Any] | None = None,
    plugins: Iterable[File | type] = (),
) -> dict[str, Any]:
    """Score a model, or a list of them, on labelled rows. It gives what `plaflow evaluate --json` prints.

    A model is a Predictor, a Fit, a Run or a path. `data` is a path, or rows with the label column or with `y`.

    >>> import pla_flow
    >>> fit = pla_flow.fit("pla", [[3, 3], [4, 3], [1, 1]], ["yes", "yes", "no"])
    >>> found = pla_flow.evaluate(fit, [[5, 4], [0, 0], [2, 2], [0, 1]], ["yes", "no", "no", "no"])
    >>> found["models"][0]["accuracy"]
    0.75
    """
    plugins, options = list(plugins), dict(load or {})
    named = []
    for number, model in enumerate(models if isinstance(models, list | tuple) else [models], 1):
        if isinstance(model, str | PathLike | Run):
            named.append((str(model.run_dir if isinstance(model, Run) else model), load_model(model, plugins=plugins)))
        elif isinstance(predictor := model.model if isinstance(model, Fit) else model, Predictor):
            named.append((f"model {number}", predictor))
        else:
            raise WorkflowError(f"model {number} must be a Predictor, a Fit, a Run or a path, not {type(model)}")
    if not named:
        raise WorkflowError("the list of models is empty. Give at least one.")
    is_file = isinstance(data, str | PathLike)
    if is_file and y is not None:
        raise WorkflowError("a file has its own labels, so leave out `y`. Name their column with load={'label': NAME}.")

    def read_for(model: Predictor, read: Read) -> tuple[Table, Groups]:
        if is_file:
            given = {key: Node.of(value, Place("load")) for key, value in options.items()}
            return read_as_in_training([Path(data)], given, model, registry_with(plugins), read)
        rows = named_if_needed(data, model.preparation.schema)
        labels = None if y is None else flat_labels(y)
        return read(loader_for_rows(rows, labels, None, model.cell_options | options, remembered=not options))

    return evaluation(named, read_for, by)
