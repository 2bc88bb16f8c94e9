"""The source code of installed packages, by which two runs or two machines are compared."""

import hashlib
from importlib.util import find_spec
from pathlib import Path

from pla_flow.system.paths import sorted_paths


def package_sources(*places: Path) -> list[bytes]:
    files: list[Path] = []
    for place in places:
        files += sorted_paths(place.rglob("*.py")) if place.is_dir() else [place]
    return [file.read_bytes() for file in files]


def package_digest(name: str) -> str | None:
    """Hash a top-level module as it is on disk, if it is installed."""
    if (spec := find_spec(name)) is None:
        return None
    places = spec.submodule_search_locations or filter(None, [spec.origin])
    return hashlib.sha256(b"".join(package_sources(*map(Path, places)))).hexdigest()
