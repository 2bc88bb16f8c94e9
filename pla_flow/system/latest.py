"""Follows `latest` when it is a file that names the run. That is so where links are not possible, as on Windows."""

import re
from contextlib import suppress
from pathlib import Path

RUN_ID = re.compile(r"\d{8}-\d{6}-\d{6}")


def through_latest(path: Path) -> Path:
    """Replace `latest` in a path by the run that it names, as in `latest/models/pla.json`."""
    for step in (path, *path.parents):
        with suppress(OSError, ValueError):
            if step.name == "latest" and step.is_file() and step.stat().st_size < 64:
                id = step.read_text(encoding="ascii").strip()
                if RUN_ID.fullmatch(id):
                    return step.with_name(id) / path.relative_to(step)
    return path
