"""Reads a file that no workflow describes: to inspect it, or to predict its rows."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pla_flow.core.components import Loader
from pla_flow.core.context import Context
from pla_flow.core.dataset import Dataset
from pla_flow.core.errors import DataError
from pla_flow.core.predictor import Predictor
from pla_flow.registry import Registry
from pla_flow.runner.classes import chosen, require_classes
from pla_flow.runner.loading import load, loader_for
from pla_flow.workflow.nodes import Node, Problems
from pla_flow.workflow.paths import parse_setting
from pla_flow.workflow.steps import component_from


def options_from(settings: Iterable[str]) -> dict[str, Node]:
    problems = Problems()
    pairs = [parse_setting(setting, problems) for setting in settings]
    problems.raise_any()
    return {name.removeprefix("load."): value for name, value in pairs}


def _loader_name(path: Path, options: dict[str, Node], registry: Registry) -> str:
    return options["use"].text or "" if "use" in options else loader_for(path, registry).name


def _loader(name: str, path: Path, options: dict[str, Any], registry: Registry) -> Loader:
    own = {key: value for key, value in options.items() if key != "use"}
    loader: Loader = component_from(registry, "loader", name, own | {"path": path})
    return loader


def read_labelled(path: Path, options: dict[str, Node], registry: Registry) -> tuple[Loader, Dataset]:
    """Give the rows as a workflow with these options would load them."""
    loader = _loader(_loader_name(path, options, registry), path, options, registry)
    data = load(loader, Context(stage="load"))
    require_classes(data, many=loader.many_classes or loader.positive is not None)
    return loader, chosen(data, loader)


def read_new_rows(path: Path, options: dict[str, Node], predictor: Predictor, registry: Registry) -> Dataset:
    """Read a file as the training file was read or, failing that, as it reads by itself."""
    memo = dict(predictor.loader)
    trained_with = memo.pop("use", None)
    name = _loader_name(path, options, registry)
    if name == "csv" and "use" not in options and path.suffix.lower() != ".csv":
        name = _silent_plugin(trained_with, registry) or name
    cls = registry.find("loader", name).cls
    memo = {key: value for key, value in memo.items() if key in cls.model_fields}
    context = Context(stage="test", like=predictor.preparation.layout, labelled=False)
    try:
        return load(_loader(name, path, memo | options, registry), context)
    except DataError:
        if (spelling := {key: value for key, value in memo.items() if key in cls.shared_with_test}) == memo:
            raise
        with suppress(DataError):
            return load(_loader(name, path, spelling | options, registry), context)
        raise


def _silent_plugin(name: str | None, registry: Registry) -> str | None:
    """A plugin's loader that cannot say which files are its own would otherwise lose them to `csv`."""
    if name is None or name not in registry.names("loader"):
        return None
    cls = registry.find("loader", name).cls
    return (
        name if "path" in cls.model_fields and cls.recognises.__func__ is vars(Loader)["recognises"].__func__ else None
    )
