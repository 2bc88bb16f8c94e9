"""Watches the files that loaded rows are mapped from, since the rows change when they do."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from pla_flow.data.table import Table
from pla_flow.errors import DataError


class MappedFiles:
    def __init__(self) -> None:
        self._seen: dict[Path, os.stat_result] = {}

    def watch(self, tables: Iterable[Table]) -> None:
        for table in tables:
            if isinstance(array := getattr(table.numbers, "array", None), np.memmap) and array.filename:
                with suppress(OSError):
                    self._seen[Path(array.filename)] = Path(array.filename).stat()

    def require_unchanged(self) -> None:
        """A file that was moved, deleted or replaced by another leaves the mapping as it was."""
        for path, then in self._seen.items():
            with suppress(OSError):
                now = path.stat()
                if os.path.samestat(then, now) and (now.st_mtime_ns, now.st_size) != (then.st_mtime_ns, then.st_size):
                    raise DataError(
                        f"{path} was written to during the run, which reads it in place. Run again. "
                        "To update it safely, write a new file and rename that over it."
                    )
