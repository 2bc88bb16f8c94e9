"""The files that a path stands for: itself, those of a folder, or those that a pattern matches."""

import glob
from collections.abc import Iterable
from pathlib import Path

LEFT_BY_BROWSING = (".DS_Store", "Thumbs.db", "desktop.ini")


def is_pattern(path: Path) -> bool:
    return glob.has_magic(str(path)) and not path.exists()


def files_of(path: Path) -> list[Path]:
    """Give them in sorted order. Hidden files, and markers such as `_SUCCESS`, count only when they are named."""
    if path.is_dir():
        found = (file for file in path.rglob("*") if file.is_file())
        return sorted_paths(file for file in found if not any(map(_is_hidden, file.relative_to(path).parts)))
    if not is_pattern(path):
        return [path] if path.exists() else []
    # A folder that is there is no part of the pattern, whatever its name has in it.
    root = next(folder for folder in path.parents if folder.exists())
    names = glob.glob(str(path.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    matches = [root / name for name in names if not Path(name).name.startswith("~$")]
    return sorted_paths({file for match in matches for file in files_of(match)})


def sorted_paths(paths: Iterable[Path]) -> list[Path]:
    """The same on every system: Windows' paths compare without letter case."""
    return sorted(paths, key=lambda path: path.parts)


def _is_hidden(name: str) -> bool:
    if name in LEFT_BY_BROWSING:
        return True
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name)
