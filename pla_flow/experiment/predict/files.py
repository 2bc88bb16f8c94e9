"""Reads a file that no workflow describes: to inspect it, or to predict its rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from pla_flow.components.bases import Loader
from pla_flow.components.context import Context
from pla_flow.components.registry import Registry
from pla_flow.data.rows import Source
from pla_flow.data.table import Table
from pla_flow.errors import DATABASE_URL, DataError
from pla_flow.experiment.predict.lines import PredictionWriter
from pla_flow.model.classes import chosen, for_training
from pla_flow.model.loading import load, stream
from pla_flow.model.predictor import Predictor
from pla_flow.system.paths import files_of
from pla_flow.text.names import listing
from pla_flow.workflow.nodes import Node, Problems
from pla_flow.workflow.options import missing_file
from pla_flow.workflow.paths import parse_setting
from pla_flow.workflow.steps import component_from

Rows = TypeVar("Rows")

_SERVER_LOADER = "database"


def options_from(settings: Iterable[str]) -> dict[str, Node]:
    problems = Problems()
    pairs = [parse_setting(setting, problems) for setting in settings]
    problems.raise_any()
    return {name.removeprefix("load."): value for name, value in pairs}


def url_variable(path: Path) -> str | None:
    """Give the variable's name if DATA stands for a server, as `database:SHOP_URL` does."""
    if DATABASE_URL.search(str(path)):
        raise DataError(
            "DATA cannot be a URL, since other users can see a password in a command. Put the URL in an environment "
            "variable such as SHOP_URL. Then write `database:SHOP_URL --set table=NAME`, with no $ before the name."
        )
    prefix, colon, variable = str(path).partition(":")
    return variable if colon and prefix == _SERVER_LOADER else None


def loader_for(path: Path, registry: Registry) -> type[Loader]:
    """Ask the loaders which of them reads a file."""
    if trouble := missing_file(path):
        raise DataError(trouble.partition(" In a workflow")[0])
    if not (files := files_of(path)):
        raise DataError(f"there is no file in {path}")
    usual_ending = Counter(file.suffix for file in files).most_common(1)[0][0]
    if not (path := next(file for file in files if file.suffix == usual_ending)).is_file():
        raise DataError(f"{path} is a pipe or a device. Give a file, or - for standard input.")
    try:
        with path.open("rb") as file:
            head = file.read(1 << 16)
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from error
    offers: list[tuple[float, Any]] = []
    for name in registry.names("loader"):
        cls = registry.entries["loader", name][0].cls
        with suppress(Exception):  # a faulty plugin must not stop the other loaders from reading the file
            offers.append((float(cls.recognises(path, head)), cls))
    sureness, best = max(offers, key=lambda offer: offer[0])
    if sureness <= 0:
        known = [cls.name for _, cls in offers if "path" in cls.model_fields]
        raise DataError(f"no loader recognises {path}. Name one with --set use=NAME: {listing(known)}.")
    return registry.find("loader", best.name).cls  # type: ignore[no-any-return]


def _loader_name(path: Path, options: dict[str, Node], registry: Registry) -> str:
    if "use" in options:
        return options["use"].text or ""
    return loader_for(path, registry).name if url_variable(path) is None else _SERVER_LOADER


def _loader(name: str, paths: Sequence[Path], options: dict[str, Any], registry: Registry) -> Loader:
    own = {key: value for key, value in options.items() if key != "use"}
    variables = [variable for path in paths if (variable := url_variable(path)) is not None]
    if variables and len(paths) > 1:
        raise DataError("a database must be the only DATA. Use one command for it, and another for the rest.")
    place = {"url_env": variables[0]} if variables else {"path": paths[0] if len(paths) == 1 else paths}
    loader: Loader = component_from(registry, "loader", name, own | place)
    return loader


def read_labelled(
    paths: Sequence[Path], options: dict[str, Node], registry: Registry, progress: Callable[[float], None]
) -> tuple[Loader, Table]:
    """Give the rows as a workflow with these options would load them."""
    loader = _loader(_loader_name(paths[0], options, registry), paths, options, registry)
    return loader, training_rows(loader, Context(stage="load", progress=progress))


def training_rows(loader: Loader, context: Context) -> Table:
    return chosen(for_training(load(loader, context), loader, None), loader)


def stream_new_rows(
    paths: Sequence[Path],
    options: dict[str, Node],
    sink: PredictionWriter,
    registry: Registry,
    progress: Callable[[float], None],
) -> Source:
    schema = sink.predictor.schema
    context = Context(stage="test", like=schema, labelled=False, carried=sink.kept, progress=progress)
    return read_as_in_training(paths, options, sink.predictor, registry, lambda loader: stream(loader, context, sink))


def read_as_in_training(
    paths: Sequence[Path], options: dict[str, Any], model: Predictor, registry: Registry, read: Callable[[Loader], Rows]
) -> Rows:
    """Read files with the training file's options. If that fails, keep only the options that say what cells mean."""
    remembered = dict(model.loader)
    trained_with = remembered.pop("use", None)
    name = _loader_name(paths[0], options, registry)
    if name == "csv" and "use" not in options and paths[0].suffix.lower() != ".csv":
        name = _plugin_without_recognises(trained_with, registry) or name
        if model.preparation.schema.has_sequences and "sequence" not in remembered | options:
            name = trained_with  # only that loader knows where a sequence ends
    cls = registry.find("loader", name).cls
    remembered = {key: value for key, value in remembered.items() if key in cls.model_fields}
    try:
        return read(_loader(name, paths, remembered | options, registry))
    except DataError:
        if (spelling := {key: value for key, value in remembered.items() if key in cls.shared_with_test}) == remembered:
            raise
        with suppress(DataError):
            return read(_loader(name, paths, spelling | options, registry))
        raise


def _plugin_without_recognises(name: str | None, registry: Registry) -> str | None:
    """Give the name if that loader has no `recognises`. Otherwise `csv` would be chosen for its files."""
    if name is None or name not in registry.names("loader"):
        return None
    cls = registry.find("loader", name).cls
    return name if "path" in cls.model_fields and not cls.is_written("recognises") else None
