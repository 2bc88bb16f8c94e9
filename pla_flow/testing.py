"""Conformance checks for plugin authors. Each raises AssertionError with what is wrong."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pla_flow.core.arrays import dense
from pla_flow.core.components import Component, Loader, Reporter, Trainer, Transform
from pla_flow.core.context import Context
from pla_flow.core.dataset import Dataset
from pla_flow.core.errors import PlaflowError
from pla_flow.core.predictor import transformed
from pla_flow.core.stored import Stored
from pla_flow.core.text import json_line
from pla_flow.runner.loading import load
from pla_flow.runner.preparing import fit_transform
from pla_flow.runner.run import How, run_workflow
from pla_flow.runner.scores import score
from pla_flow.runner.training import train
from pla_flow.workflow import read_workflow

_USE_RNG = "Draw random numbers from context.rng alone, and keep nothing between calls."


def check_loader(loader: Loader) -> None:
    """It gives a labelled Dataset with rows and features, and the same one again under the same seed."""
    with _checking(loader):
        first, second = (load(loader, Context(seed=1, stage="load")) for _ in range(2))
        _require(len(first.class_names) >= 2, "it gives fewer than two classes")
        same = _equal(first.X, second.X) and _equal(first.y, second.y) and first.feature_names == second.feature_names
        _require(same, f"it gives other data the second time. {_USE_RNG}")


def check_transform(transform: Transform) -> None:
    """It is repeatable, leaves its input alone, treats each row by itself, and survives JSON."""
    with _checking(transform), _sample(2) as data:
        fitted, again = (fit_transform(transform, data, Context(seed=1, stage="transform 0")) for _ in range(2))
        result = transformed(data, fitted).X
        _require(_equal(result, again.apply(data.X)), f"it learns something else the second time. {_USE_RNG}")
        _require(_equal(result, _through_json(fitted).apply(data.X)), "it acts differently after a JSON round trip")
        _require(
            np.allclose(dense(result)[:1], dense(fitted.apply(data.X[:1])), equal_nan=True),
            "a row comes out differently when it is alone. Learn in `fit`, not in `apply`.",
        )


def check_trainer(trainer: Trainer) -> None:
    """On two and three classes it is repeatable, leaves its input alone, scores every row, and survives JSON."""
    for classes in (2, 3):
        with _checking(trainer), _sample(classes) as data:
            fit, again = (train(trainer, data, Context(seed=1)) for _ in range(2))
            errors, scores = score(fit.model, data)["errors"], fit.model.decision_function(data.X)
            _require(
                _equal(scores, again.model.decision_function(data.X)),
                f"it fits another model the second time. {_USE_RNG}",
            )
            _require(not (fit.converged and errors), f"it says that it converged, but makes {errors} training errors")
            _require(len(fit.model.predict(data.X[:1])) == 1, "its model cannot predict a single row")
            same = _equal(scores, _through_json(fit.model).decision_function(data.X))
            _require(same, "its model scores differently after a JSON round trip")
            _as_json(fit.details, "its `details`")


def check_reporter(reporter: Reporter) -> None:
    """On two and three classes it writes a file, with the same names each time."""
    for load_step in ({"use": "iris", "features": [0, 2], "positive": "setosa"}, "iris"):
        steps: dict[str, Any] = {
            "load": load_step,
            "split": {"test": 30},
            "train": {"use": "pla", "max_epochs": 3},
            "report": [],
        }
        with _checking(reporter), tempfile.TemporaryDirectory() as out:
            plain = read_workflow(steps)
            runs = [
                run_workflow(workflow, How(Path(out), jobs=1, notify=False))
                for workflow in (plain, *[plain.reporting_with((reporter,))] * 2)
            ]
            if error := runs[1].error:
                raise error
            without, first, second = (run.folder.manifest for run in runs)
            _require(first["files"] != without["files"], "it writes no file. Use run.write or run.file.")
            _require(first["files"] == second["files"], "it writes other files the second time")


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
def _sample(classes: int) -> Iterator[Dataset]:
    """Give well separated rows, and check afterwards that they are as they were."""
    y = np.arange(60) % classes
    X = np.random.default_rng(0).uniform(1, 2, (60, 4))
    X[np.arange(60), y] += 4
    given_X, given_y = X.copy(), y.copy()
    yield Dataset(given_X, given_y, class_names="abc"[:classes])
    _require(_equal(X, given_X) and _equal(y, given_y), "it changes its input. Work on a copy.")


def _through_json(thing: Stored) -> Any:
    cls = type(thing)
    _require(cls.name, f'{cls.__name__} cannot be saved without a name. Add name="..." to its class line.')
    try:
        return thing.through_json()
    except (TypeError, ValueError, AttributeError) as error:
        raise AssertionError(f"{cls.__name__} does not survive a JSON round trip: {error}") from error


def _as_json(value: Any, what: str) -> Any:
    try:
        return json.loads(json_line(value))
    except (TypeError, ValueError) as error:
        raise AssertionError(f"{what} cannot be saved as strict JSON: {error}") from error


def _equal(one: Any, other: Any) -> bool:
    return np.array_equal(dense(one), dense(other), equal_nan=True)


def _require(condition: object, complaint: str) -> None:
    if not condition:
        raise AssertionError(complaint)
