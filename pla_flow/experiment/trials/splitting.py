"""Divides loaded rows into training and test rows."""

import math

import numpy as np

from pla_flow.data.sampling import fold_rows, held_rows
from pla_flow.data.table import Table
from pla_flow.errors import DataError
from pla_flow.workflow.sections import Split


def split(table: Table, how: Split, rng: "np.random.Generator", fold: int | None) -> tuple[Table, Table | None]:
    """Both parts keep the rows in their loaded order. With folds but no fold, all rows train."""
    if how.test is None:
        assert how.folds is not None
        return (table, None) if fold is None else fold_of(table, how.folds, fold, rng, "split", stratify=how.stratify)
    count = int(how.test) if how.test >= 1 else math.ceil(round(how.test * len(table), 9))
    held = held_rows(table.y, table.info, count, rng, stratify=how.stratify) if count < len(table) else None
    if held is None or not held.any():
        raise DataError(
            f"split.test: {table.source.name} has {_size(table)}, too few to hold out {count:,} "
            "and train on the rest. Lower it, or remove `split`."
        )
    return table.take(np.flatnonzero(~held)), table.take(np.flatnonzero(held))


def fold_of(
    table: Table, folds: int, fold: int, rng: "np.random.Generator", section: str, *, stratify: bool = True
) -> tuple[Table, Table]:
    if (parts := fold_rows(table.y, table.info, folds, fold, rng, stratify=stratify)) is None:
        raise DataError(
            f"{section}.folds: {table.source.name} has too few rows ({_size(table)}) for {folds:,} folds. Lower it."
        )
    return table.take(np.flatnonzero(parts[0])), table.take(np.flatnonzero(parts[1]))


def _size(table: Table) -> str:
    if (keys := table.info.keys) is None:
        return f"{len(table):,} rows"
    return f"{len(table):,} rows in {len(np.unique(keys)):,} {'times' if table.info.keys_are_times else 'groups'}"
