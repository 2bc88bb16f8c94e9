"""What a table holds, as `inspect --json` gives it."""

from dataclasses import replace
from typing import Any

import numpy as np

from pla_flow.cells.dates import ISO
from pla_flow.data.arrays import Array, dense, row_blocks
from pla_flow.data.features import Features
from pla_flow.data.table import Column, DateColumn, Table
from pla_flow.data.text_column import TextColumn
from pla_flow.text.names import counted


def describe(table: Table) -> dict[str, Any]:
    missing, means = _missing_and_means(table.numbers)

    def about(name: str, column: Column) -> dict[str, Any]:
        spec = table.source.specs.get(name)
        settings = spec and replace(spec, values=()).settings()
        if isinstance(column, int):
            return {"name": name, "kind": "number", "missing": missing[column], "mean": means[column], "spec": settings}
        found = {"name": name, "kind": "", "missing": len(table) - column.filled(), "mean": None, "spec": settings}
        if isinstance(column, DateColumn):
            return found | {"kind": "date"}
        if isinstance(column, TextColumn):
            return found | {"kind": "list" if column.is_list else "words", "words": len(column.words)}
        values = [value for value, count in zip(column.values, column.counts(), strict=True) if value and count]
        return found | {"kind": "text", "categories": len(values), "values": values}

    features = list(map(about, table.names, table.columns))
    return {
        "rows": len(table),
        "label": table.source.label,
        "classes": table.class_sizes(),
        "features": features,
        "ignored": [{"name": name, "why": why} for name, why in table.source.ignored.items()],
        "read_as": dict(table.source.read_as),
        "notes": list(table.source.notes),
    }


def kind_of(feature: dict[str, Any]) -> str:
    """Put the kind of a described feature in words, with what is needed to read its cells."""
    spec = feature["spec"] or {}
    if feature["kind"] == "text":
        return f"category, {counted(feature['categories'], 'value')}"
    if feature["kind"] == "list":
        return f"list, {counted(feature['words'], 'choice')}"
    if feature["kind"] == "date":
        return f"date as {spec.get('date_format', ISO)}"
    if feature["kind"] == "words":
        return "free text"
    unit = f" in {spec['unit']}" if "unit" in spec else ""
    return f"number{unit}, with a decimal comma" if spec.get("decimal") == "," else f"number{unit}"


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
