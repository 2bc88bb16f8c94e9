"""Conformance checks for plugin authors. Each raises AssertionError with what is wrong."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from pla_flow import api
from pla_flow.compiling import jit
from pla_flow.components.bases import Component, Exporter, Loader, Trainer, Transform, exported
from pla_flow.components.context import Context
from pla_flow.components.decision import Decision
from pla_flow.components.fit import Fit
from pla_flow.components.fitted import transformed
from pla_flow.components.kernel import Kernel
from pla_flow.components.model import Model
from pla_flow.components.report import Reporter
from pla_flow.components.stored import Stored
from pla_flow.data.arrays import dense
from pla_flow.data.dataset import Dataset
from pla_flow.data.sequences import Sequences
from pla_flow.data.table import DateColumn, Table
from pla_flow.errors import PlaflowError
from pla_flow.experiment.run import RunOptions, run_workflow
from pla_flow.experiment.trials.runner import stored_details
from pla_flow.model.loading import load
from pla_flow.model.pipeline import fit_transform, takes_dates
from pla_flow.model.quality.metrics import score
from pla_flow.model.training import train
from pla_flow.online.dual.products import Sources, Targets
from pla_flow.online.dual.values import RunnableKernel, as_rows
from pla_flow.online.loop.visit import Visit
from pla_flow.online.rule.base import Rule
from pla_flow.online.user_code.source import RuleSource
from pla_flow.workflow import read_workflow

_SEQUENCE_LENGTH = 5
_USE_RNG = "Draw random numbers from context.rng alone, and keep nothing between calls."


def check_loader(loader: Loader) -> None:
    """Check that it gives labelled rows with features, and the same rows again with the same seed.

    >>> from pla_flow import Dataset, Loader
    >>> class Coins(Loader, name="coins"):
    ...     "Random labels, but not from `context.rng`."
    ...
    ...     def load(self, context):
    ...         return Dataset(np.eye(100), np.random.default_rng().choice(["heads", "tails"], 100))
    >>> check_loader(Coins())
    Traceback (most recent call last):
    AssertionError: Coins does not conform: it gives other data the second time. Draw random numbers from ...
    """
    with _checking(loader):
        first, second = (load(loader, Context(seed=1, stage="load")) for _ in range(2))
        _require(len(first.class_names) >= 2, "it gives fewer than two classes")
        same = _equal(first.dataset().X, second.dataset().X) and _equal(first.y, second.y)
        _require(same and first.names == second.names, f"it gives other data the second time. {_USE_RNG}")


def check_transform(transform: Transform) -> None:
    """Check that it is repeatable, does not change its input, treats each row alone, and can be saved as JSON.

    >>> from pla_flow_plugins.transforms.scaling import Standardize
    >>> check_transform(Standardize())
    """
    with _checking(transform), _sample(2) as table:
        if takes_dates(transform):
            table = _with_dates(table, transform.date_columns() or ["date"])

        first = _SEQUENCE_LENGTH if transform.needs_sequences else 1
        table = _in_sequences(table) if transform.needs_sequences else table

        def result_of(fitted: Any, rows: Table = table) -> Any:
            return dense(transformed(rows, fitted).dataset().X)

        fitted, again = (fit_transform(transform, table, Context(seed=1, stage="transform 0")) for _ in range(2))
        result = result_of(fitted)
        _require(_equal(result, result_of(again)), f"it learns something else the second time. {_USE_RNG}")
        _require(_equal(result, result_of(_through_json(fitted))), "it acts differently after a JSON round trip")
        same = np.allclose(result[:first], result_of(fitted, table.take(slice(first))), equal_nan=True)
        _require(same, "a row comes out differently when it is alone. Learn in `fit`, not in `apply`.")


def _in_sequences(table: Table) -> Table:
    return replace(table, info=replace(table.info, sequences=Sequences(np.arange(len(table)) // _SEQUENCE_LENGTH)))


def _with_dates(table: Table, names: Iterable[str]) -> Table:
    rng, two_years = np.random.default_rng(0), 2 * 365 * 86400
    dates = (DateColumn(name, rng.uniform(0, two_years, len(table)).round()) for name in dict.fromkeys(names))
    return replace(table, dates=tuple(dates))


def check_trainer(trainer: Trainer) -> None:
    """Check that it is repeatable, does not change its input, scores every row, and can be saved as JSON.

    It is tried on two classes and on three. A rule must also give exactly the same result compiled as in Python, and on
    sparse rows as on dense ones.

    >>> from pla_flow import Fit, LinearModel, Trainer
    >>> class Guess(Trainer, name="guess"):
    ...     "Guess the weights."
    ...
    ...     def fit(self, data, context):
    ...         return Fit(LinearModel(context.rng.normal(size=data.X.shape[1])))
    >>> check_trainer(Guess())
    """
    for classes in (2, 3):
        with _checking(trainer), _sample(classes) as table:
            data = (_in_sequences(table) if trainer.needs_sequences else table).dataset()
            fit, again = (train(trainer, data, Context(seed=1)) for _ in range(2))
            errors = score(fit.model, data, Decision())["errors"]
            scores = fit.model.decision_function(data.X)
            same = _equal(scores, again.model.decision_function(data.X))
            _require(same, f"it fits another model the second time. {_USE_RNG}")
            _require(not (fit.converged and errors), f"it says that it converged, but makes {errors} training errors")
            _require(len(fit.model.predict(data.X[:1])) == 1, "its model cannot predict a single row")
            same = _equal(scores, _through_json(fit.model).decision_function(data.X))
            _require(same, "its model scores differently after a JSON round trip")
            stored_details(fit.details, trainer)
    if isinstance(trainer, Rule):
        with _checking(trainer):
            _check_rule(trainer)


def _check_rule(rule: Rule) -> None:
    from scipy.sparse import csr_array

    rng = np.random.default_rng(0)
    X = rng.normal(0, 0.3, (40, 40)) * (rng.random((40, 40)) < 0.4)
    y = (X.sum(axis=1) + rng.normal(0, 0.5, 40) > 0).astype(int)
    classes = 3 if rule.multiclass else 2
    if rule.multiclass:
        y[X[:, 0] != 0] = 2
    short = rule.model_copy(update={"max_epochs": 5, "max_updates": None, "max_steps": None})

    def scores(trainer: Rule, rows: Any, *, compiled: bool) -> Any:
        with jit.forced(compiled=compiled):
            fit: Fit[Model] = train(trainer, _table(rows, y, classes).dataset(), Context(seed=1))
        return fit.model.decision_function(X)

    expected = scores(short, X, compiled=True)
    # A rule that is always compiled may use functions that round in another way in Python.
    in_python = scores(short, X, compiled=False)
    same = _equal(expected, in_python) if RuleSource(rule).plain else np.allclose(expected, in_python, rtol=1e-6)
    _require(same, "it learns something else when compiled. Keep `step` to arithmetic on the row and the options.")
    on_sparse = scores(short, csr_array(X), compiled=True)
    _require(_equal(expected, on_sparse), "it learns something else on sparse rows than on dense ones")
    if rule.mistakes_only and rule.method == "step" and not rule.is_written("shrink"):
        for label, value in product((1.0,) if rule.multiclass else (-1.0, 1.0), (1e-3, 0.5, 2.0)):
            row = Visit(label, label * (rule.margin + value), 2.0, False, 1, 2.0)
            _require(not rule.step(row), "it says `mistakes_only`, but takes a step on a row that is right")


def check_kernel(kernel: Kernel) -> None:
    """Check that it gives finite numbers, the same for x and z as for z and x, and the same compiled as in Python.

    >>> from pla_flow import Kernel
    >>> class First(Kernel, name="first"):
    ...     "It looks at only one of the two rows."
    ...
    ...     def between(self, x, z):
    ...         return x[0]
    >>> check_kernel(First())
    Traceback (most recent call last):
    AssertionError: First does not conform: it gives another value when the two rows change places
    """
    with _checking(kernel):
        _require(not (problem := kernel.misuse()), str(problem))
        X = as_rows(np.random.default_rng(0).uniform(0, 1, (12, 5)))
        grams = []
        for compiled in (True, False):
            with jit.forced(compiled=compiled):
                runnable = RunnableKernel(kernel)
                grams.append(runnable.values(Sources(X), np.arange(len(X)), Targets(X)))
        _require(np.isfinite(grams).all(), "it gives a value that is not finite")
        _require(np.allclose(grams[0], grams[0].T), "it gives another value when the two rows change places")
        _require(np.allclose(grams[0], grams[1]), "it gives other values when compiled")


def _table(X: Any, y: Any, classes: int) -> Table:
    data = Dataset(X, y, class_names="abc"[:classes])
    return Table.of(data, data.info, True)


def check_reporter(reporter: Reporter) -> None:
    """Check, on two classes and on three, that it writes files, and that their names are the same each time.

    >>> from pla_flow import Reporter
    >>> class Count(Reporter, name="count"):
    ...     "Write how many results there are."
    ...
    ...     def report(self, run):
    ...         run.write("count.txt", str(len(run.results)))
    >>> check_reporter(Count())
    """
    for load_step in ({"use": "iris", "features": [0, 2], "positive": "setosa"}, "iris"):
        steps = {"load": load_step, "split": {"test": 30}, "train": {"use": "pla", "max_epochs": 3}, "report": ()}
        with _checking(reporter), tempfile.TemporaryDirectory() as out:
            plain = read_workflow(steps)
            runs = [
                run_workflow(workflow, RunOptions(Path(out), jobs=1, notify=False))
                for workflow in (plain, *[plain.reporting_with((reporter,))] * 2)
            ]
            if error := runs[1].error:
                raise error
            without, first, second = (run.folder.manifest for run in runs)
            _require(first["files"] != without["files"], "it writes no file. Use run.write or run.file.")
            _require(first["files"] == second["files"], "it writes other files the second time")


def check_exporter(exporter: Exporter) -> None:
    """Check, on two classes and on three, that its output is the same for one model, and differs for another.

    >>> from pla_flow import Exporter
    >>> class Weights(Exporter, name="weights"):
    ...     "Write the weights as a list."
    ...
    ...     def export(self, model):
    ...         return str(model.weights.tolist())
    >>> check_exporter(Weights())
    """
    trainer = "logistic" if exporter.needs_probabilities else "pla"
    for classes in (2, 3) if exporter.multiclass else (2,):
        with _checking(exporter), _sample(classes) as table:
            model, other = (api.fit(trainer, table.numbers.whole(), y).model for y in (table.y, np.roll(table.y, 1)))
            content = exported(exporter, model)
            _require(content == exported(exporter, model), "it gives something else the second time")
            _require(content != exported(exporter, other), "it gives the same for two different models")


@contextmanager
def _checking(component: Component) -> Iterator[None]:
    if isinstance(component, type):
        raise AssertionError(f"pass an instance, as in {component.__name__}()")
    try:
        _require(component.name, 'it has no name. Add name="..." to its class line.')
        _require(type(component).__doc__, "it has no docstring, which is its help")
        type(component).model_json_schema()
        yield
    except (PlaflowError, AssertionError) as error:
        raise AssertionError(f"{type(component).__name__} does not conform: {error}") from error


@contextmanager
def _sample(classes: int) -> Iterator[Table]:
    """Give well separated rows, and check afterwards that they were not changed."""
    y = np.arange(60) % classes
    X = np.random.default_rng(0).uniform(1, 2, (60, 4))
    X[np.arange(60), y] += 4
    given_X, given_y = X.copy(), y.copy()
    yield _table(given_X, given_y, classes)
    _require(_equal(X, given_X) and _equal(y, given_y), "it changes its input. Work on a copy.")


def _through_json(thing: Stored) -> Any:
    cls = type(thing)
    _require(cls.name, f'{cls.__name__} cannot be saved without a name. Add name="..." to its class line.')
    try:
        return thing.through_json()
    except (TypeError, ValueError, AttributeError) as error:
        raise AssertionError(f"{cls.__name__} does not survive a JSON round trip: {error}") from error


def _equal(one: Any, other: Any) -> bool:
    return np.array_equal(dense(one), dense(other), equal_nan=True)


def _require(condition: object, complaint: str) -> None:
    if not condition:
        raise AssertionError(complaint)
