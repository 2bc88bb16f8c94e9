"""Finds and checks plugins: the installed ones, local files, and classes that are given in Python."""

import inspect
import logging
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from itertools import product
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from pla_flow.cells.spelling import normalised
from pla_flow.components import hooks
from pla_flow.components.bases import Component, Exporter, Loader, Trainer, Transform
from pla_flow.components.kernel import Kernel
from pla_flow.components.local import LocalPlugin, import_local
from pla_flow.components.metric import Ratio
from pla_flow.components.report import Reporter
from pla_flow.components.stored import Stored
from pla_flow.data.table import Table
from pla_flow.errors import WorkflowError, describe_crash
from pla_flow.text.names import listing, suggestion

KINDS = tuple(base.kind for base in (Loader, Transform, Trainer, Kernel, Reporter, Exporter))

_HOOKS = [name for name in vars(hooks) if name.startswith("plaflow_")]


@dataclass(frozen=True)
class Provider:
    name: str  # a distribution, or the name of a local file
    module: ModuleType | None = None
    version: str | None = None
    local: LocalPlugin | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return f"{self.name} {self.version}" if self.version else self.name


@dataclass(frozen=True)
class RegisteredClass:
    cls: Any
    provider: Provider


class Registry:
    """The installed plugins, and the local files given to `add_file`. A broken installed plugin goes to `failures`."""

    def __init__(self, files: Iterable[Path] = ()) -> None:
        self._manager = _new_manager()
        self.entries: dict[tuple[str, str], list[RegisteredClass]] = {}
        self.local: list[LocalPlugin] = []
        self.given: list[Any] = []  # classes that came from Python, and from no plugin
        self.failures: dict[str, str] = {}
        for point, name, version in _installed():
            try:
                self._add(Provider(name, point.load(), version))
            except (Exception, SystemExit) as error:
                cause = str(error) if isinstance(error, WorkflowError) else describe_crash(error)
                self.failures[f"{name} ({point.value})"] = cause
        for path in files:
            self.add_file(path)

    def add_file(self, path: Path) -> None:
        if not path.is_file():
            raise WorkflowError(f"there is no plugin file {path}")
        if any(path.resolve() == plugin.path for plugin in self.local):
            return
        try:
            module, plugin = import_local(path.resolve(), installed_packages())
            added = self._add(Provider(path.name, module, local=plugin))
        except WorkflowError:
            raise
        except (Exception, SystemExit) as error:
            raise WorkflowError(f"the plugin {path.name} failed to load:\n{describe_crash(error)}") from error
        for earlier in self.local:
            for ours, theirs in product(list(plugin.sources)[1:], earlier.sources):
                if ours != theirs and ours.parent == plugin.path.parent and theirs == earlier.path.with_name(ours.name):
                    raise WorkflowError(f"{ours} and {theirs} are both the module {ours.stem!r}. Rename one.")
        self.local.append(plugin)
        for cls in added:
            self.find(cls.kind, cls.name)

    def add_class(self, cls: Any) -> None:
        """Register a class that was handed over in Python, as from a notebook cell."""
        provider = Provider(str(getattr(cls, "__module__", "Python")))
        _checked([cls], provider)
        if self.provider_of(cls) is None:
            # The caller gave this very class, so it replaces any plugin's class of the same name.
            self.entries[cls.kind, cls.name] = [RegisteredClass(cls, provider)]
            self.given.append(cls)

    def _add(self, provider: Provider) -> list[Any]:
        """Check a plugin first, so that nothing of a broken one is registered."""
        alone = _manager_of(provider)
        classes = [cls for found in alone.hook.plaflow_components() for cls in _checked(found, provider)]
        if not self._manager.is_registered(provider.module):
            self._manager.register(provider.module, f"{provider} {id(provider.module)}")
        for cls in classes:
            same_name = self.entries.setdefault((cls.kind, cls.name), [])
            if all(entry.cls is not cls for entry in same_name):
                same_name.append(RegisteredClass(cls, provider))
        return classes

    def names(self, kind: str) -> list[str]:
        return sorted(name for its_kind, name in self.entries if its_kind == kind)

    def classes(self, kind: str) -> dict[str, Any]:
        """Give the class for each name. If two plugins use one name, give the first; only `find` refuses that."""
        return {name: self.entries[kind, name][0].cls for name in self.names(kind)}

    def find(self, kind: str, name: str) -> RegisteredClass:
        entries = self.entries.get((kind, name)) or self.entries.get((kind, normalised(name)), [])
        if len(entries) > 1:
            both = " and ".join(f"{entry.provider} (class {entry.cls.__name__})" for entry in entries)
            raise WorkflowError(f"the {kind} {name!r} is provided by both {both}. Rename or remove one.")
        if entries:
            return entries[0]
        message = f"unknown {kind} {name!r}.{suggestion(name, self.names(kind))}"
        message += f" The {kind}s are {listing(self.names(kind), 30)}."
        if self.failures:
            message += f" It may be in {listing(self.failures)}, which failed to load: see `plaflow plugins`."
        raise WorkflowError(message)

    def provider_of(self, cls: Any) -> Provider | None:
        entries = self.entries.get((cls.kind, cls.name), [])
        return next((entry.provider for entry in entries if entry.cls is cls), None)

    def loader_for_rows(self, rows: Any, labels: Any, weights: Any, options: dict[str, Any]) -> Loader | None:
        found = self._manager.hook.plaflow_loader_for(rows=rows, labels=labels, weights=weights, options=options)
        return found if isinstance(found, Loader) else None

    def metrics(self) -> list[Ratio]:
        return [ratio for found in self._manager.hook.plaflow_metrics() for ratio in found]

    def draft(self, table: Table) -> list[str] | None:
        lines: list[str] | None = self._manager.hook.plaflow_draft(table=table)
        return lines

    def playground(self) -> Any:
        return self._manager.hook.plaflow_playground()

    def notify(self, hook: str, **arguments: Any) -> None:
        """Call a life-cycle hook. A listener that fails is reported, and stops neither the others nor the run."""
        for listener in getattr(self._manager.hook, hook).get_hookimpls():
            try:
                names = (*listener.argnames, *listener.kwargnames)
                # Pass copies, so that a listener cannot change what is stored.
                listener.function(**{n: arguments[n] if n == "error" else deepcopy(arguments[n]) for n in names})
            except (Exception, SystemExit) as error:
                plugin = listener.plugin_name.rpartition(" ")[0]
                logging.getLogger("plaflow").warning(f"{hook} of {plugin} failed:\n{describe_crash(error)}")


@cache
def installed_registry() -> Registry:
    """Give a registry of only the installed plugins. It is shared, so add nothing to it."""
    return Registry()


@cache
def added_metrics() -> dict[str, Ratio]:
    """The metrics of the installed plugins, by name. Of those that apply to a run, the first ranks its results."""
    return {ratio.name: ratio for ratio in installed_registry().metrics()}


def installed_packages() -> set[str]:
    """The top-level modules of plaflow and of the installed plugins."""
    return {point.module.partition(".")[0] for point, _, _ in _installed()}


@cache
def _installed() -> list[tuple[EntryPoint, str, str | None]]:
    points = sorted(entry_points(group="plaflow"), key=lambda point: point.value)
    about = {dist: (dist.name, dist.version) for dist in {point.dist for point in points} if dist}
    return [(point, *about[point.dist]) if point.dist else (point, point.name, None) for point in points]


def _new_manager() -> pluggy.PluginManager:
    manager = pluggy.PluginManager("plaflow")
    manager.add_hookspecs(hooks)
    return manager


def _manager_of(provider: Provider) -> pluggy.PluginManager:
    """Check a plugin's hooks, and give a manager that has only this plugin."""
    manager, marked = _new_manager(), 0
    for name, function in inspect.getmembers(provider.module, inspect.isroutine):
        options = manager.parse_hookimpl_opts(provider.module, name)
        if options is None:
            if name in _HOOKS:
                raise WorkflowError(f"the plugin {provider}: put @hookimpl above {name}")
            continue
        marked += 1
        if (hook := options.get("specname") or name) not in _HOOKS:
            raise WorkflowError(
                f"the plugin {provider}: there is no hook {hook!r}.{suggestion(hook, _HOOKS)} "
                f"The hooks are {listing(_HOOKS)}."
            )
        offered = list(inspect.signature(getattr(hooks, hook)).parameters)
        if unknown := [argument for argument in inspect.signature(function).parameters if argument not in offered]:
            raise WorkflowError(
                f"the plugin {provider}: {hook} has no argument {unknown[0]!r}. It takes ({listing(offered)})."
            )
        if hook == "plaflow_components" and function() is None:
            raise WorkflowError(f"the plugin {provider}: plaflow_components must return a list of classes")
    if not marked:
        raise WorkflowError(
            f"the plugin {provider} has no hook. Add a function plaflow_components, marked @hookimpl, "
            "that returns a list of its classes."
        )
    manager.register(provider.module)
    return manager


def _checked(found: Any, provider: Provider) -> list[Any]:
    start = f"the plugin {provider}:"
    if not isinstance(found, list | tuple):
        raise WorkflowError(f"{start} plaflow_components must return a list of classes, not {found!r}")
    for cls in found:
        if not (isinstance(cls, type) and issubclass(cls, Component | Stored)):
            raise WorkflowError(
                f"{start} plaflow_components returned {cls!r}. List the classes themselves, "
                "each a Loader, Transform, Trainer, Kernel, Reporter, Exporter, Model or FittedTransform."
            )
        if not cls.name:
            raise WorkflowError(f'{start} give the class a name, as in class {cls.__name__}(..., name="my_name")')
        if issubclass(cls, Component):
            if not cls.is_written(cls.method):
                raise WorkflowError(f"{start} the {cls.kind} {cls.__name__} needs a method `{cls.method}`")
            if "__init__" in vars(cls):
                raise WorkflowError(
                    f"{start} {cls.__name__} needs no __init__. Declare options as in `shift: float = 0.5`."
                )
            if taken := {"use", "id"} & set(cls.model_fields):
                raise WorkflowError(f"{start} {cls.__name__} cannot have an option {taken.pop()!r}: rename it")
    return list(found)
