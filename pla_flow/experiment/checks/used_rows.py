"""Records which rows a run trained and tested on, as hashes, so that other runs can be compared with it fairly."""

from collections.abc import Iterable
from contextlib import suppress
from zlib import crc32

import numpy as np

from pla_flow.components.results import TestedRows
from pla_flow.data.arrays import Array
from pla_flow.data.row_hashes import row_hashes, scrambled, text_hashes
from pla_flow.data.schema import Schema
from pla_flow.data.table import Table
from pla_flow.store.files import replacing
from pla_flow.store.run_folder import RunFolder

_FILE = ".training-rows"
_HASH = np.dtype("<u4")
_MANY_COPIES = 20  # so common a row is not recorded: a model gains nothing from having seen one copy of it


def record_training_rows(run: RunFolder, tables: Iterable[Table]) -> None:
    kept = []
    for table in tables:
        hashes, copies = np.unique(row_hashes(table).astype(_HASH), return_counts=True)
        kept.append(hashes[copies < _MANY_COPIES])
    with replacing(run.path / _FILE) as file:
        file.write((kept[0] if len(kept) == 1 else np.unique(np.concatenate(kept))).tobytes())


def new_to(run: RunFolder, schema: Schema, table: Table) -> Array | None:
    """Mark the rows that are new to a run, and whose group is new too. Give None if the run has no record."""
    with suppress(OSError):
        known = np.fromfile(run.path / _FILE, _HASH)
        features = table.select(schema.locate(table.names, table.source.name))
        seen = np.isin(row_hashes(features).astype(_HASH), known)
        if (groups := table.info.keys) is not None and not table.info.keys_are_times:
            seen = np.isin(groups, groups[seen])
        return ~seen
    return None


def tested_rows(test: Table, folds: int | None, repeats: int) -> TestedRows:
    """Hash the test rows. With folds or repeats, pass only those of the first one, since they decide the others."""
    labels = text_hashes(test.class_names)[test.y]
    cells = int(scrambled(row_hashes(test) + labels).sum())
    places = crc32(np.ascontiguousarray(test.info.numbers, "<i8").data)
    times = (folds or 1) * repeats
    return {"cells": f"{times}x{cells:016x}", "places": f"{times}x{places:08x}"}


def tested_alike(a: RunFolder, b: RunFolder) -> bool | None:
    """Whether two runs were tested on the same rows, or None if that is not known."""
    one, other = (run.manifest.get("tested") for run in (a, b))
    if not one or not other:
        return None
    # Other features give other hashes of the cells, but in the same files the rows' places still agree.
    has_same_files = a.manifest["fingerprint"]["inputs"] == b.manifest["fingerprint"]["inputs"]
    is_from_files = bool(a.manifest["fingerprint"]["inputs"])
    return one["cells"] == other["cells"] or (is_from_files and has_same_files and one["places"] == other["places"])
