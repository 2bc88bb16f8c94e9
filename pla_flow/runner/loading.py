"""Calls a loader, and checks what it gives."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pla_flow.core.components import Loader
from pla_flow.core.context import Context
from pla_flow.core.dataset import Dataset
from pla_flow.core.errors import DataError, StepError, blame
from pla_flow.core.names import find_column, listing
from pla_flow.registry import Registry
from pla_flow.runner.classes import indexed
from pla_flow.workflow.options import missing_file


def load(loader: Loader, context: Context) -> Dataset:
    """Give a loader's rows, with `y` as class indices unless the context asks for no labels."""
    with blame(loader):
        data = loader.load(context)
    if not isinstance(data, Dataset):
        raise StepError(f"{loader} returned {type(data).__name__}. Its `load` must return Dataset(X, y).")
    if data.source.name == "the data":
        data = data.replace(source=replace(data.source, name=str(next(loader.paths(), loader.name))))
    if not len(data):
        raise DataError(f"{data.source.name} has no rows")
    if loader.features and not loader.picks_features:
        columns = list(dict.fromkeys(find_column(f, data.feature_names, "features") for f in loader.features))
        data = with_columns(data, columns)
    if not data.width:
        raise DataError(f"{data.source.name} has no features")
    return weighted(indexed(data)) if context.labelled else data


def with_columns(data: Dataset, columns: list[int]) -> Dataset:
    if columns == list(range(data.width)):
        return data
    names = tuple(data.feature_names[column] for column in columns)
    categories = {name: values for name, values in data.categories.items() if name in names}
    return data.replace(X=data.X[:, columns], feature_names=names, categories=categories, boundary=None)


def weighted(data: Dataset) -> Dataset:
    if data.row_weights is not None and not (valid := np.isfinite(data.row_weights) & (data.row_weights >= 0)).all():
        raise DataError(f"{data.place(int(valid.argmin()))}: a row's weight must be a number, 0 or more. Correct it.")
    return data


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


def memo_of(loader: Loader) -> dict[str, Any]:
    """What a model remembers of how its training file was read."""
    options = loader.model_dump(mode="json", include=set(loader.format_options))
    defaults = type(loader).model_fields
    return {"use": loader.name} | {key: value for key, value in options.items() if value != defaults[key].default}
