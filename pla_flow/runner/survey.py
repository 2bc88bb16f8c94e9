"""What a dataset holds, as `inspect --json` gives it."""

from typing import Any

import numpy as np

from pla_flow.core.arrays import dense, is_sparse, row_blocks
from pla_flow.core.dataset import Dataset


def survey(data: Dataset) -> dict[str, Any]:
    missing, sums = np.zeros((2, data.width))
    if is_sparse(X := data.storage):
        known = np.isfinite(X.data)
        missing += np.bincount(X.indices[~known], minlength=data.width)
        sums += np.bincount(X.indices[known], X.data[known] / len(data), data.width)
    else:
        for rows in row_blocks(len(data), data.width):
            known = np.isfinite(block := dense(data.part(rows)))
            missing += (~known).sum(axis=0)
            sums += np.where(known, block / len(data), 0).sum(axis=0)
    features = []
    for name, lacking, total in zip(data.feature_names, missing.astype(int).tolist(), sums.tolist(), strict=True):
        feature = {"name": name, "kind": "number", "missing": lacking, "mean": None}
        if name in data.categories:
            feature |= {"kind": "text", "categories": len(data.categories[name])}
        elif lacking < len(data):
            feature["mean"] = float(f"{total * (len(data) / (len(data) - lacking)):.14g}")
        features.append(feature)
    sizes = np.bincount(data.y, minlength=len(data.class_names)).tolist()
    return {
        "rows": len(data),
        "label": data.source.label,
        "classes": dict(zip(data.class_names, sizes, strict=True)),
        "features": features,
        "ignored": [{"name": name, "why": why} for name, why in data.source.ignored.items()],
        "read_as": dict(data.source.read_as),
        "notes": list(data.source.notes),
    }
