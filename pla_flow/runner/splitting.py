"""Divides loaded rows into training and test rows."""

import math

import numpy as np

from pla_flow.core.dataset import Dataset
from pla_flow.core.errors import DataError
from pla_flow.core.sampling import deal_folds, hold_out
from pla_flow.workflow.sections import Split


def split(data: Dataset, how: Split, rng: "np.random.Generator", fold: int | None) -> tuple[Dataset, Dataset | None]:
    """Both parts keep the rows in their loaded order. With folds but no fold, all rows train."""
    if how.test is not None:
        count = int(how.test) if how.test >= 1 else math.ceil(round(how.test * len(data), 9))
        held = hold_out(data.y, count, rng, stratify=how.stratify) if count < len(data) else None
        if held is None or not held.any():
            raise DataError(
                f"split.test: {data.source.name} has {len(data):,} rows, too few to hold out {count:,} "
                "and train on the rest. Lower it, or remove `split`."
            )
    elif fold is None:
        return data, None
    else:
        assert how.folds is not None
        fold_of = deal_folds(data.y, how.folds, rng, stratify=how.stratify)
        if fold_of.max() < how.folds - 1:
            raise DataError(
                f"split.folds: {data.source.name} has too few rows ({len(data):,}) for {how.folds:,} folds. Lower it."
            )
        held = fold_of == fold
    return data.take(np.flatnonzero(~held)), data.take(np.flatnonzero(held))
