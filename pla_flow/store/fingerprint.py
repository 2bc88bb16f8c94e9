"""Hashes everything that a run's results depend on, and says what differs between two runs."""

import hashlib
import platform
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from importlib import metadata
from pathlib import Path, PurePosixPath
from threading import Thread
from typing import Any

import numpy as np

from pla_flow.components.local import imported_names
from pla_flow.components.registry import installed_packages
from pla_flow.components.results import Fingerprint
from pla_flow.data.arrays import row_blocks
from pla_flow.data.table import Table
from pla_flow.errors import DataError
from pla_flow.store.live_code import live_code
from pla_flow.store.model_files import model_file
from pla_flow.store.run_folder import RunFolder
from pla_flow.system.paths import LEFT_BY_BROWSING, files_of, is_pattern, package_sources
from pla_flow.text.formats import json_line
from pla_flow.version import __version__
from pla_flow.workflow import Workflow
from pla_flow.workflow.python_values import HoldsRows

_LIBRARIES = ("chardet", "matplotlib", "numba", "numpy", "openpyxl", "pyarrow", "scipy", "xlrd")
_ENGINE = Path(__file__).parent.parent


def fingerprint(
    workflow: Workflow, loaded: dict[str, list[Table]], file_hashes: dict[str, str] | None = None
) -> Fingerprint:
    """Hash a workflow, its data and its code. `loaded` has the tables that do not come from its files alone."""
    settings = {key: value for key, value in workflow.resolved.items() if key != "base"}
    inputs = _file_hashes(workflow) if file_hashes is None else file_hashes
    inputs |= {name: _hash(part for table in tables for part in _contents(table)) for name, tables in loaded.items()}
    plugins, foreign = _plugin_hashes(workflow)
    return {
        "workflow": _hash([json_line(settings).encode(errors="replace")]),
        "inputs": inputs,
        "plugins": plugins,
        "versions": {"plaflow": __version__, "python": platform.python_version()} | _versions(foreign),
    }


def fingerprint_while(
    work: Callable[[], None], workflow: Workflow, loaded: Callable[[], dict[str, list[Table]]]
) -> Fingerprint:
    """Hash the files while `work` reads them, and check that no file changed in that time."""

    def stamps() -> set[tuple[Path, int, int, int]]:
        files = [file for path in _files(workflow).values() for file in files_of(path)]
        stats = {file: file.stat() for file in files}
        return {(file, stat.st_mtime_ns, stat.st_size, stat.st_ino) for file, stat in stats.items()}

    before = stamps()
    hashes: dict[str, str] = {}

    def hash_files() -> None:
        with suppress(DataError):  # `fingerprint` below will meet the same error, and raise it
            hashes.update(_file_hashes(workflow))

    hasher = Thread(target=hash_files, daemon=True)
    hasher.start()
    work()
    hasher.join()
    if moved := sorted(before ^ stamps()):
        raise DataError(f"{moved[0][0]} changed while it was being read. Run again once it is written.")
    return fingerprint(workflow, loaded(), hashes or None)


def _files(workflow: Workflow) -> dict[str, Path]:
    paths: set[Path] = set()
    for step in workflow.components():
        for path in step.paths():
            paths.update(files_of(path) if is_pattern(path) else [path])
    models = {setup.start for setup in workflow.plan.setups}
    return {_name(path, workflow.base): model_file(path) if path in models else path for path in sorted(paths)}


def _file_hashes(workflow: Workflow) -> dict[str, str]:
    return {name: _hash_path(path) for name, path in _files(workflow).items()}


def changes(old: Fingerprint, new: Fingerprint) -> Iterator[str]:
    if old["workflow"] != new["workflow"]:
        yield "the workflow changed"
    for what, then, now in (
        ("the data", old["inputs"], new["inputs"]),
        ("the code of", old["plugins"], new["plugins"]),
    ):
        for name in then | now:
            if name not in then:
                yield f"{what} {name} is new"
            elif name not in now:
                yield f"{what} {name} is no longer used"
            elif then[name] != now[name]:
                yield f"{what} {name} changed"
    for name in {**old["versions"], **new["versions"]}:
        before = old["versions"].get(name)
        after = new["versions"].get(name)
        if before is None:
            yield f"{name} {after} is new"
        elif after is None:
            yield f"{name} {before} is no longer used"
        elif before != after:
            yield f"{name} went from version {before} to {after}"


def hashes_of(run: RunFolder) -> dict[str, str]:
    """Hash every file of a run except the manifest, which holds the hashes."""
    return {_name(file, run.path): _hash_path(file) for file in run.files() if file != run.path / "manifest.json"}


def damage_to(run: RunFolder) -> Iterator[str]:
    hashes = run.manifest.get("hashes", {})
    for name in run.manifest["files"]:
        if not (run.path / name).exists():
            yield f"{name} is gone from the last run"
        elif name in hashes and hashes[name] != _hash_path(run.path / name):
            yield f"{name} is not as the last run wrote it"


def packages_of(workflow: Workflow) -> set[str]:
    """The installed packages whose code a trial runs."""
    providers = [workflow.registry.provider_of(type(step)) for step in workflow.components() if step.kind != "reporter"]
    modules = [provider.module for provider in providers if provider and provider.module and not provider.local]
    return {"pla_flow", "pla_flow_plugins", *(module.__name__.partition(".")[0] for module in modules)}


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
            return _hash_folder(path)
        with path.open("rb") as file:  # read large parts, because after each read this thread may wait for the GIL
            return _hash(iter(partial(file.read, 1 << 22), b""))
    except FileNotFoundError:
        return "gone"
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from error


def _hash_folder(folder: Path) -> str:
    """Names are written and sorted as on Linux, so that a folder has the same hash on every system."""
    files = [file for file in folder.rglob("*") if file.is_file() and file.name not in LEFT_BY_BROWSING]
    names = sorted(PurePosixPath(*file.relative_to(folder).parts) for file in files)
    return _hash(f"PosixPath({str(name)!r}) {_hash_path(folder / name)}".encode() for name in names)


def _contents(table: Table) -> Iterator[Any]:
    categories = {column.name: column.values for column in table.categories}
    yield ascii((len(table), table.names, table.class_names, categories)).encode()
    if table.numbers.sparse:
        X = table.numbers.whole()
        arrays: Iterable[Any] = (X.data, X.indices, X.indptr)
    else:
        arrays = map(table.numbers.part, row_blocks(*table.numbers.shape))
    yield from map(np.ascontiguousarray, arrays)
    rest = (*(column.codes for column in table.categories), table.y, table.info.weights)
    yield from (np.ascontiguousarray(array) for array in rest if array is not None)
    if (keys := table.info.keys) is not None:
        yield np.ascontiguousarray(keys).view(np.uint8)  # an array of times gives no bytes by itself
    yield from (np.ascontiguousarray(date.seconds) for date in table.dates)
    for text in table.texts:
        yield ascii(text.words).encode()
        yield from map(np.ascontiguousarray, (text.codes, text.starts))


def _plugin_hashes(workflow: Workflow) -> tuple[dict[str, str], set[str]]:
    """Give the hashes of the code in use, and the modules that other people's plugins import."""
    own = {"plaflow": package_sources(_ENGINE)}
    installed: dict[str, list[bytes]] = {}
    for cls in {type(step) for step in workflow.components()}:
        provider = workflow.registry.provider_of(cls)
        if provider and provider.module and not provider.local:
            top = sys.modules[provider.module.__name__.partition(".")[0]]
            group = own if provider.name == "plaflow" else installed
            if top.__name__ not in group:
                group[top.__name__] = package_sources(*map(Path, getattr(top, "__path__", [top.__file__])))
    code = {"plaflow": [source for _, sources in sorted(own.items()) for source in sources]}
    code.update(sorted(installed.items()))
    for plugin in workflow.registry.local:
        code |= {_name(path, workflow.base): [source] for path, source in plugin.sources.items()}
    given = {
        f"the class {cls.__name__}": _hash(live_code(cls))
        for cls in workflow.registry.given
        if not issubclass(cls, HoldsRows)
    }
    others = [source for key, sources in code.items() if key != "plaflow" for source in sources]
    foreign = {name for source in others for name in imported_names(source)}
    local = {part.removesuffix(".py") for key in code for part in Path(key).parts}
    return {name: _hash(sources) for name, sources in code.items()} | given, foreign - local


def _versions(modules: set[str]) -> dict[str, str]:
    names = list(_LIBRARIES)
    if others := modules - {*_LIBRARIES, *sys.stdlib_module_names, *installed_packages(), "pydantic"}:
        homes = metadata.packages_distributions()
        names += sorted({name for module in others for name in homes.get(module, [])})
    return {name: metadata.version(name) for name in names}
