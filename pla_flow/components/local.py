"""Local plugin files, and the modules beside them that they import."""

import ast
import hashlib
import importlib
import importlib.util
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

_LIBRARY_FOLDERS = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))
_imported: dict[Path, bytes] = {}  # the source of each local module, as it was when last imported
_folders: list[str] = []  # of the plugins loaded so far, the newest first


@dataclass(frozen=True)
class LocalPlugin:
    path: Path
    module_name: str
    sources: dict[Path, bytes]  # the file and the local modules that it imports


def import_local(path: Path, installed: set[str], module_name: str | None = None) -> tuple[ModuleType, LocalPlugin]:
    """Run a plugin file as it is now, never from a cache. It may import the modules in its folder.

    The packages in `installed` do not count as its sources, even if they are installed from a folder.
    """
    # The folder comes after the libraries, so that a file called `random.py` cannot replace one. It comes before the
    # folders of earlier plugins.
    _folders[:] = dict.fromkeys([str(path.parent), *_folders])
    sys.path[:] = [*(entry for entry in sys.path if entry not in _folders), *_folders]
    sources = _with_imports(path, installed)
    _forget_changed(sources)
    digest = hashlib.sha256(b"\0".join([str(path).encode(errors="replace"), *sources.values()])).hexdigest()
    module = ModuleType(name := module_name or f"plaflow_local_{digest[:16]}")
    module.__file__ = str(path)
    sys.modules[name] = module
    exec(compile(sources[path], path, "exec", dont_inherit=True), vars(module))
    sources = _with_imports(path, installed) | sources  # it may have added a folder to sys.path
    _imported.update(sources)
    return module, LocalPlugin(path, name, sources)


def _forget_changed(sources: dict[Path, bytes]) -> None:
    """Make the next import read the local modules again. Cached bytecode can miss an edit in the same second."""
    names = {part.removesuffix(".py") for file in sources for part in file.parts}
    files = {
        name: Path(getattr(module, "__file__", None) or "")
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] in names
    }
    ours = {name: file for name, file in files.items() if file in _imported}
    if any(_imported[file] != sources.get(file) for file in ours.values()):
        stale = {name.partition(".")[0] for name in ours}
        for name in files:
            if name.partition(".")[0] in stale:
                del sys.modules[name]
    for file in sources:
        with suppress(OSError):
            Path(importlib.util.cache_from_source(str(file))).unlink()
    importlib.invalidate_caches()


def is_library_path(path: str) -> bool:
    return path.startswith(_LIBRARY_FOLDERS) or "-packages" in path


def _with_imports(path: Path, installed: set[str]) -> dict[Path, bytes]:
    """Read a file, and all the user's own modules that it imports, directly or not, at any place in the code."""
    elsewhere = [entry for entry in sys.path if entry not in _folders and not is_library_path(entry)]
    roots = [path.parent, *(Path(entry).resolve() for entry in elsewhere)]
    sources: dict[Path, bytes] = {}
    waiting = [path]
    while waiting:
        if (file := waiting.pop()) in sources or not file.is_file():
            continue
        sources[file] = file.read_bytes()
        for level, name in _imports(sources[file]):
            starts = file.parents[level - 1 : level] if level else roots
            if not level and name.partition(".")[0] in installed:
                starts = [path.parent]
            for place in starts:
                for part in filter(None, name.split(".")):
                    place /= part
                    waiting += [place.with_name(f"{part}.py"), place / "__init__.py"]
    return sources


def _imports(source: bytes) -> Iterator[tuple[int, str]]:
    """Give each name that some code imports, with the number of dots before it in a relative import."""
    with suppress(SyntaxError, ValueError):  # running the code reports these better
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Import():
                    yield from ((0, alias.name) for alias in node.names)
                case ast.ImportFrom():
                    yield from ((node.level, f"{node.module or ''}.{alias.name}") for alias in node.names)
                case ast.Call(args=[ast.Constant(value=str(name))]) if ast.unparse(node.func).endswith("import_module"):
                    yield 0, name


def imported_names(source: bytes) -> Iterator[str]:
    """Give the top-level modules that some code imports."""
    return (name.partition(".")[0] for level, name in _imports(source) if not level)
