"""A workbench packed for a worker that shares neither memory nor a disk with us."""

import os
import pickle
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from pla_flow.registry import Registry
from pla_flow.registry.local import import_local
from pla_flow.runner.workbench import Workbench


@dataclass
class Parcel:
    """Pickle only carries it between our own processes; it is never stored."""

    files: dict[str, bytes]  # local plugins and the modules that they import
    plugins: dict[str, str]  # module name -> file
    bench: bytes  # unpickled only once the plugins' classes exist
    _folder: tempfile.TemporaryDirectory[str] | None = field(default=None, repr=False)

    @classmethod
    def of(cls, bench: Workbench, registry: Registry) -> "Parcel":
        sources = {path: source for plugin in registry.local for path, source in plugin.sources.items()}
        root = os.path.commonpath([path.parent for path in sources] or [Path()])
        files = {path.relative_to(root).as_posix(): source for path, source in sources.items()}
        plugins = {plugin.module_name: plugin.path.relative_to(root).as_posix() for plugin in registry.local}
        return cls(files, plugins, pickle.dumps(bench, pickle.HIGHEST_PROTOCOL))

    def open(self) -> Workbench:
        if self.files:
            self._folder = tempfile.TemporaryDirectory(prefix="plaflow-")
            root = Path(self._folder.name).resolve()
            for name, source in self.files.items():
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_bytes(source)
            for module, name in self.plugins.items():
                import_local(root / name, module)
        bench: Workbench = pickle.loads(self.bench)
        return bench
