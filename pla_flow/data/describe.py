"""What a table holds, as `inspect --json` gives it."""

from typing import Any

import numpy as np

from pla_flow.data.arrays import Array, dense, row_blocks
from pla_flow.data.features import Features
from pla_flow.data.table import MISSING, CategoryColumn, Table
from pla_flow.data.text_column import TextColumn


def describe(table: Table) -> dict[str, Any]:
    missing, means = _missing_and_means(table.numbers)

    def about(name: str, column: int | CategoryColumn | TextColumn) -> dict[str, Any]:
        if isinstance(column, int):
            return {"name": name, "kind": "number", "missing": missing[column], "mean": means[column]}
        if isinstance(column, TextColumn):
            found = {"name": name, "kind": "words", "missing": len(table) - column.filled(), "mean": None}
            return found | {"words": len(column.words)}
        return _category(column)

    features = list(map(about, table.names, table.columns))
    sizes = np.bincount(table.y, minlength=len(table.class_names)).tolist()
    return {
        "rows": len(table),
        "label": table.source.label,
        "classes": dict(zip(table.class_names, sizes, strict=True)),
        "features": features,
        "ignored": [{"name": name, "why": why} for name, why in table.source.ignored.items()],
        "read_as": dict(table.source.read_as),
        "notes": list(table.source.notes),
    }


def _category(column: CategoryColumn) -> dict[str, Any]:
    counts = dict(zip(column.values, column.counts().tolist(), strict=True))
    missing = counts.pop(MISSING, 0)
    found = {"name": column.name, "kind": "text", "missing": missing, "mean": None}
    return found | {"categories": len(counts), "values": list(counts)}


def _missing_and_means(numbers: Features) -> tuple[list[int], list[float | None]]:
    count, width = numbers.shape
    missing: Array = np.zeros(width, int)
    shares = np.zeros(width)  # each value over the count, so that the sum cannot overflow
    if numbers.sparse:
        X = numbers.whole()
        known = np.isfinite(X.data)
        missing += np.bincount(X.indices[~known], minlength=width)
        shares += np.bincount(X.indices[known], X.data[known] / count, width)
    else:
        for rows in row_blocks(count, width):
            known = np.isfinite(block := dense(numbers.part(rows)))
            missing += (~known).sum(axis=0)
            shares += np.where(known, block / count, 0).sum(axis=0)
    means = [
        float(f"{share * (count / (count - lacking)):.14g}") if lacking < count else None
        for share, lacking in zip(shares.tolist(), missing.tolist(), strict=True)
    ]
    return missing.tolist(), means
