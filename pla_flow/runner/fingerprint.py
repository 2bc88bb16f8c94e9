"""Everything that a run's results depend on, by content, and what differs between two runs."""

import hashlib
import platform
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from importlib import metadata
from pathlib import Path
from threading import Thread
from typing import Any

import numpy as np

from pla_flow.core.arrays import is_sparse, row_blocks
from pla_flow.core.dataset import Dataset
from pla_flow.core.errors import DataError
from pla_flow.core.text import json_line
from pla_flow.core.version import __version__
from pla_flow.registry.local import imported_names
from pla_flow.runner.sources import Sources
from pla_flow.runner.starts import model_file
from pla_flow.workflow import Workflow

Fingerprint = dict[str, Any]

_LIBRARIES = ("charset-normalizer", "matplotlib", "numba", "numpy", "openpyxl", "pandas", "scipy")
_ENGINE = Path(__file__).parent.parent


def fingerprint(workflow: Workflow, sources: Sources, file_hashes: dict[str, str] | None = None) -> Fingerprint:
    """Data is loaded only for a loader that may read more than the files that its options name."""
    settings = {key: value for key, value in workflow.resolved.items() if key != "base"}
    inputs = _file_hashes(workflow, sources) if file_hashes is None else file_hashes
    for number, setup in enumerate(workflow.plan.setups):
        if not (setup.load.self_contained and (setup.test is None or setup.test.self_contained)):
            data, test, _ = sources.rows(number, 0)
            inputs[f"loaded by {setup.load.name} ({number + 1})"] = _hash_data(filter(None, (data, test)))
    plugins, foreign = _plugin_hashes(workflow)
    return {
        "workflow": _hash([json_line(settings).encode(errors="replace")]),
        "inputs": inputs,
        "plugins": plugins,
        "versions": {"plaflow": __version__, "python": platform.python_version()} | _versions(foreign),
    }


def fingerprint_while(work: Callable[[], None], workflow: Workflow, sources: Sources) -> Fingerprint:
    """Hash the files while `work` reads them, and make sure that both saw the same."""
    files = [path for path in _files(workflow, sources).values() if path.exists()]

    def stamps() -> list[tuple[int, int, int]]:
        return [(found.st_mtime_ns, found.st_size, found.st_ino) for found in map(Path.stat, files)]

    before, hashes = stamps(), dict[str, str]()

    def hash_files() -> None:
        with suppress(DataError):  # met again below, where it can be raised
            hashes.update(_file_hashes(workflow, sources))

    (hasher := Thread(target=hash_files, daemon=True)).start()
    work()
    hasher.join()
    if moved := [str(file) for file, old, new in zip(files, before, stamps(), strict=True) if old != new]:
        raise DataError(f"{moved[0]} changed while it was being read. Run again once it is written.")
    return fingerprint(workflow, sources, hashes or None)


def _files(workflow: Workflow, sources: Sources) -> dict[str, Path]:
    paths = sorted({path for step in workflow.components() for path in step.paths()})
    return {_name(path, workflow.base): model_file(path) if path in sources.starts else path for path in paths}


def _file_hashes(workflow: Workflow, sources: Sources) -> dict[str, str]:
    return {name: _hash_path(path) for name, path in _files(workflow, sources).items()}


def changes(old: Fingerprint, new: Fingerprint) -> Iterator[str]:
    if old["workflow"] != new["workflow"]:
        yield "the workflow changed"
    for part, what in (("inputs", "the data"), ("plugins", "the code of")):
        for name in {**old[part], **new[part]}:
            if old[part].get(name) != new[part].get(name):
                how = "is new" if name not in old[part] else "changed" if name in new[part] else "is no longer used"
                yield f"{what} {name} {how}"
    for name in {**old["versions"], **new["versions"]}:
        if (before := old["versions"].get(name)) != (after := new["versions"].get(name)):
            yield f"{name} went from version {before} to {after}"


def _name(path: Path, base: Path) -> str:
    return path.relative_to(base).as_posix() if path.is_relative_to(base) else str(path)


def _hash(parts: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()


def _hash_path(path: Path) -> str:
    try:
        if path.is_dir():
            files = sorted(file for file in path.rglob("*") if file.is_file())
            return _hash(f"{file.relative_to(path)!r} {_hash_path(file)}".encode() for file in files)
        with path.open("rb") as file:  # in large reads, since after each this thread may wait for the interpreter
            return _hash(iter(partial(file.read, 1 << 24), b""))
    except FileNotFoundError:
        return "gone"
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from error


def _hash_data(datasets: Iterable[Dataset]) -> str:
    def parts() -> Iterator[Any]:
        for data in datasets:
            yield ascii((len(data), data.feature_names, data.class_names, data.categories)).encode()
            if is_sparse(X := data.storage):
                arrays: Iterable[Any] = (X.data, X.indices, X.indptr)
            else:
                arrays = map(data.part, row_blocks(len(data), data.width))
            yield from map(np.ascontiguousarray, arrays)
            yield from (np.ascontiguousarray(array) for array in (data.y, data.row_weights) if array is not None)

    return _hash(parts())


def _plugin_hashes(workflow: Workflow) -> tuple[dict[str, str], set[str]]:
    """Give the hashes of the code in use, and the modules that other people's plugins import."""
    own = {"plaflow": _package_sources(_ENGINE)}
    installed: dict[str, list[bytes]] = {}
    for cls in {type(step) for step in workflow.components()}:
        provider = workflow.registry.provider_of(cls)
        if provider and provider.module and not provider.local:
            top = sys.modules[provider.module.__name__.partition(".")[0]]
            group = own if provider.name == "plaflow" else installed
            if top.__name__ not in group:
                group[top.__name__] = _package_sources(*map(Path, getattr(top, "__path__", [top.__file__])))
    code = {"plaflow": [source for _, sources in sorted(own.items()) for source in sources]} | dict(
        sorted(installed.items())
    )
    for plugin in workflow.registry.local:
        code |= {_name(path, workflow.base): [source] for path, source in plugin.sources.items()}
    foreign = {name for key, sources in code.items() if key != "plaflow" for s in sources for name in imported_names(s)}
    local = {part.removesuffix(".py") for key in code for part in Path(key).parts}
    return {name: _hash(sources) for name, sources in code.items()}, foreign - local


def _package_sources(*places: Path) -> list[bytes]:
    files = [file for place in places for file in (sorted(place.rglob("*.py")) if place.is_dir() else [place])]
    return [file.read_bytes() for file in files]


def _versions(modules: set[str]) -> dict[str, str]:
    names = list(_LIBRARIES)
    if others := modules - {*_LIBRARIES, *sys.stdlib_module_names, "pla_flow", "pla_flow_plugins", "pydantic"}:
        homes = metadata.packages_distributions()
        names += sorted({name for module in others for name in homes.get(module, [])})
    return {name: metadata.version(name) for name in names}
