"""A task runner packed for a worker that shares neither memory nor a disk with us."""

import os
import pickle
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from pla_flow.components.local import import_local
from pla_flow.components.registry import Registry, installed_packages
from pla_flow.execution.tasks import TaskRunner


@dataclass
class Payload:
    """Pickle only carries it between our own processes; it is never stored."""

    files: dict[str, bytes]  # local plugins and the modules that they import
    plugins: dict[str, str]  # module name -> file
    runner: bytes  # unpickled only once the plugins' classes exist
    _folder: tempfile.TemporaryDirectory[str] | None = field(default=None, repr=False)

    @classmethod
    def of(cls, runner: TaskRunner, registry: Registry) -> "Payload":
        import cloudpickle  # it can also carry a class that was defined in a notebook

        sources = {path: source for plugin in registry.local for path, source in plugin.sources.items()}
        root = os.path.commonpath([path.parent for path in sources] or [Path()])
        files = {path.relative_to(root).as_posix(): source for path, source in sources.items()}
        plugins = {plugin.module_name: plugin.path.relative_to(root).as_posix() for plugin in registry.local}
        return cls(files, plugins, cloudpickle.dumps(runner))

    def open(self) -> TaskRunner:
        if self.files:
            self._folder = tempfile.TemporaryDirectory(prefix="plaflow-")
            root = Path(self._folder.name).resolve()
            for name, source in self.files.items():
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_bytes(source)
            for module, name in self.plugins.items():
                import_local(root / name, installed_packages(), module)
        runner: TaskRunner = pickle.loads(self.runner)
        return runner
