"""The files that a path stands for: itself, those of a folder, or those that a pattern matches."""

import glob
import re
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

LEFT_BY_BROWSING = (".DS_Store", "Thumbs.db", "desktop.ini")
RUN_ID = re.compile(r"\d{8}-\d{6}-\d{6}")


def is_pattern(path: Path) -> bool:
    return glob.has_magic(str(path)) and not path.exists()


def files_of(path: Path) -> list[Path]:
    """Give the files, sorted. Hidden files, and markers such as `_SUCCESS`, count only when they are named."""
    if path.is_dir():
        found = (file for file in path.rglob("*") if file.is_file())
        return sorted_paths(file for file in found if not any(map(_is_hidden, file.relative_to(path).parts)))
    if not is_pattern(path):
        return [path] if path.exists() else []
    # The pattern starts after the last folder that exists, since a real name may have [ or * in it.
    root = next(folder for folder in path.parents if folder.exists())
    pattern = path.relative_to(root)
    names = glob.glob(str(pattern), root_dir=root, recursive=True)  # noqa: PTH207
    matches = [root / name for name in names if not _is_hidden_from(pattern, Path(name))]
    return sorted_paths({file for match in matches for file in files_of(match)})


def in_real_folder(file: Path) -> Path:
    """Give a file's full path. Links among its folders are followed, but a file that is a link keeps its own name."""
    return file.parent.resolve() / file.name


def sorted_paths(paths: Iterable[Path]) -> list[Path]:
    """Sort in one order on every system. By themselves, Windows' paths sort without letter case."""
    return sorted(paths, key=lambda path: path.parts)


def _is_hidden_from(pattern: Path, match: Path) -> bool:
    """`*` and `**` do not match a folder such as Spark's `_temporary`. But `*.csv` does match `_old.csv`."""
    named = list(filter(_is_hidden, pattern.parts))
    parts = match.parts[:-1] if pattern.suffix and match.name.startswith("_") else match.parts
    return any(_is_hidden(part) and not any(fnmatch(part, name) for name in named) for part in parts)


def _is_hidden(name: str) -> bool:
    if name in LEFT_BY_BROWSING:
        return True
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name)


def through_latest(path: Path) -> Path:
    """Replace `latest` in a path such as `latest/models/pla.json` by the run that it names.

    Where links are not possible, as on Windows, `latest` is a small file that holds the run's id.
    """
    for step in (path, *path.parents):
        with suppress(OSError, ValueError):
            if step.name == "latest" and step.is_file() and step.stat().st_size < 64:
                id = step.read_text(encoding="ascii").strip()
                if RUN_ID.fullmatch(id):
                    return step.with_name(id) / path.relative_to(step)
    return path


def package_sources(*places: Path) -> list[bytes]:
    """Read these files, and every Python file in these folders."""
    files: list[Path] = []
    for place in places:
        files += sorted_paths(place.rglob("*.py")) if place.is_dir() else [place]
    return [file.read_bytes() for file in files]
