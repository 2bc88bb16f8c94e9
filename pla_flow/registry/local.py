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

_imported: dict[Path, bytes] = {}  # each helper's source when it was last made importable
_folders: list[str] = []  # of the plugins loaded so far, the newest first


@dataclass(frozen=True)
class LocalPlugin:
    path: Path
    module_name: str
    sources: dict[Path, bytes]  # the file and the local modules that it imports


def import_local(path: Path, module_name: str | None = None) -> tuple[ModuleType, LocalPlugin]:
    """Run a plugin file as it is now, never from a cache. Modules in its folder become importable."""
    sources = _with_imports(path)
    digest = hashlib.sha256(b"\0".join([str(path).encode(errors="replace"), *sources.values()])).hexdigest()
    name = module_name or f"plaflow_local_{digest[:16]}"
    # After the libraries, so that a file called `random.py` cannot stand in for one, but before earlier plugins'.
    _folders[:] = dict.fromkeys([str(path.parent), *_folders])
    sys.path[:] = [*(entry for entry in sys.path if entry not in _folders), *_folders]
    _forget_changed(sources, path.parent)
    module = ModuleType(name)
    module.__file__ = str(path)
    before = set(sys.modules)
    sys.modules[name] = module
    exec(compile(sources[path], path, "exec", dont_inherit=True), vars(module))
    # Modules found in other ways, such as through a change to sys.path, count too.
    for new in set(sys.modules) - before:
        file = getattr(sys.modules[new], "__file__", None)
        if file and file.endswith(".py") and not _is_installed(new, file):
            sources.setdefault(Path(file).resolve(), Path(file).read_bytes())
    return module, LocalPlugin(path, name, sources)


def _is_installed(module: str, file: str) -> bool:
    folders = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))
    return module.startswith("pla_flow") or file.startswith(folders) or "site-packages" in file


def _forget_changed(sources: dict[Path, bytes], folder: Path) -> None:
    """Make the next import read the helpers afresh: bytecode misses an edit within the same second."""
    tops = {file.relative_to(folder).parts[0].removesuffix(".py") for file in sources}
    files = {
        name: Path(getattr(sys.modules[name], "__file__", None) or "")
        for name in list(sys.modules)
        if name.partition(".")[0] in tops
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
    _imported.update(sources)
    importlib.invalidate_caches()


def _with_imports(path: Path) -> dict[Path, bytes]:
    """Read a file and, by their import statements wherever they stand, the local modules it can reach."""
    sources: dict[Path, bytes] = {}
    waiting = [path]
    while waiting:
        if (file := waiting.pop()) in sources or not file.is_file():
            continue
        sources[file] = file.read_bytes()
        with suppress(SyntaxError, ValueError):  # running the file reports these better
            waiting += _candidates(ast.parse(sources[file]), file, path.parent)
    return sources


def _candidates(tree: ast.AST, file: Path, root: Path) -> Iterator[Path]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            start, names = root, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            start = file.parents[node.level - 1] if node.level else root
            names = [f"{node.module or ''}.{alias.name}".strip(".") for alias in node.names]
        else:
            continue
        for name in names if start.is_relative_to(root) else []:
            place = start
            for part in name.split("."):
                place /= part
                yield from (place.with_name(f"{part}.py"), place / "__init__.py")


def imported_names(source: bytes) -> Iterator[str]:
    """Give the top-level modules that some code imports."""
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]
