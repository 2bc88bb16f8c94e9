"""Divides loaded rows into training and test rows."""

import math

import numpy as np

from pla_flow.data.sampling import deal_folds, hold_out
from pla_flow.data.table import Table
from pla_flow.errors import DataError
from pla_flow.workflow.sections import Split


def split(table: Table, how: Split, rng: "np.random.Generator", fold: int | None) -> tuple[Table, Table | None]:
    """Both parts keep the rows in their loaded order. With folds but no fold, all rows train."""
    if how.test is not None:
        count = int(how.test) if how.test >= 1 else math.ceil(round(how.test * len(table), 9))
        held = hold_out(table.y, count, rng, stratify=how.stratify) if count < len(table) else None
        if held is None or not held.any():
            raise DataError(
                f"split.test: {table.source.name} has {len(table):,} rows, too few to hold out {count:,} "
                "and train on the rest. Lower it, or remove `split`."
            )
    elif fold is None:
        return table, None
    else:
        assert how.folds is not None
        fold_of = deal_folds(table.y, how.folds, rng, stratify=how.stratify)
        if fold_of.max() < how.folds - 1:
            raise DataError(
                f"split.folds: {table.source.name} has too few rows ({len(table):,}) for {how.folds:,} folds. Lower it."
            )
        held = fold_of == fold
    return table.take(np.flatnonzero(~held)), table.take(np.flatnonzero(held))
