"""Reads a file that no workflow describes: to inspect it, or to predict its rows."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pla_flow.components.bases import Loader
from pla_flow.components.context import Context
from pla_flow.components.registry import Registry
from pla_flow.data.table import Table
from pla_flow.errors import DataError
from pla_flow.model.classes import chosen, require_classes
from pla_flow.model.loading import load
from pla_flow.model.predictor import Predictor
from pla_flow.text.names import listing
from pla_flow.workflow.nodes import Node, Problems
from pla_flow.workflow.options import missing_file
from pla_flow.workflow.paths import parse_setting
from pla_flow.workflow.steps import component_from


def options_from(settings: Iterable[str]) -> dict[str, Node]:
    problems = Problems()
    pairs = [parse_setting(setting, problems) for setting in settings]
    problems.raise_any()
    return {name.removeprefix("load."): value for name, value in pairs}


def loader_for(path: Path, registry: Registry) -> type[Loader]:
    """Ask the loaders which of them reads a file."""
    if trouble := missing_file(path):
        raise DataError(trouble.partition(" In a workflow")[0])
    if not path.is_file():
        raise DataError(f"{path} is a folder or a pipe. Give a file, since it is read more than once.")
    try:
        with path.open("rb") as file:
            head = file.read(1 << 16)
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from error
    offers: list[tuple[float, Any]] = []
    for name in registry.names("loader"):
        cls = registry.entries["loader", name][0].cls
        try:
            offers.append((float(cls.recognises(path, head)), cls))
        except Exception:  # one plugin's fault must not keep the others from a file
            continue
    sureness, best = max(offers, key=lambda offer: offer[0])
    if sureness <= 0:
        known = [cls.name for _, cls in offers if "path" in cls.model_fields]
        raise DataError(f"no loader recognises {path}. Name one with --set use=NAME: {listing(known)}.")
    return registry.find("loader", best.name).cls  # type: ignore[no-any-return]


def _loader_name(path: Path, options: dict[str, Node], registry: Registry) -> str:
    return options["use"].text or "" if "use" in options else loader_for(path, registry).name


def _loader(name: str, path: Path, options: dict[str, Any], registry: Registry) -> Loader:
    own = {key: value for key, value in options.items() if key != "use"}
    loader: Loader = component_from(registry, "loader", name, own | {"path": path})
    return loader


def read_labelled(path: Path, options: dict[str, Node], registry: Registry) -> tuple[Loader, Table]:
    """Give the rows as a workflow with these options would load them."""
    loader = _loader(_loader_name(path, options, registry), path, options, registry)
    data = load(loader, Context(stage="load"))
    require_classes(data, loader)
    return loader, chosen(data, loader)


def read_new_rows(path: Path, options: dict[str, Node], predictor: Predictor, registry: Registry) -> Table:
    """Read a file as the training file was read or, failing that, as it reads by itself."""
    remembered = dict(predictor.loader)
    trained_with = remembered.pop("use", None)
    name = _loader_name(path, options, registry)
    if name == "csv" and "use" not in options and path.suffix.lower() != ".csv":
        name = _plugin_without_recognises(trained_with, registry) or name
    cls = registry.find("loader", name).cls
    remembered = {key: value for key, value in remembered.items() if key in cls.model_fields}
    context = Context(stage="test", like=predictor.preparation.schema, labelled=False)
    try:
        return load(_loader(name, path, remembered | options, registry), context)
    except DataError:
        if (spelling := {key: value for key, value in remembered.items() if key in cls.shared_with_test}) == remembered:
            raise
        with suppress(DataError):
            return load(_loader(name, path, spelling | options, registry), context)
        raise


def _plugin_without_recognises(name: str | None, registry: Registry) -> str | None:
    """A plugin's loader that cannot say which files are its own would otherwise lose them to `csv`."""
    if name is None or name not in registry.names("loader"):
        return None
    cls = registry.find("loader", name).cls
    return name if "path" in cls.model_fields and not cls.is_written("recognises") else None
