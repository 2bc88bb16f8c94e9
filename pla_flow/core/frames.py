"""Arrays, sparse matrices and DataFrames as datasets."""

from typing import Any

import numpy as np

from pla_flow.core.dataset import Dataset, Source
from pla_flow.core.errors import DataError
from pla_flow.core.layout import Layout
from pla_flow.core.names import label_text


def as_dataset(X: Any, y: Any = None, *, like: Layout | None = None, row_weights: Any = None) -> Dataset:
    """Wrap a caller's rows. A DataFrame is matched to `like` by name if that has names, else by position."""
    if hasattr(X, "iloc") and X.ndim == 2:
        data = _from_frame(X, y, like, row_weights)
    else:
        data = Dataset(X, y, row_weights=row_weights, source=Source("X"))
    if like is None or (like.named and data.source.named):
        return data
    if data.width != len(like.features):
        raise DataError(f"X has {data.width} features, but the model takes {len(like.features)}")
    if like.categories and not data.source.named:
        raise DataError("the model has text features, so X must be a DataFrame")
    new_name = dict(zip(data.feature_names, like.features, strict=True)) if data.categories else {}
    categories = {new_name[name]: values for name, values in data.categories.items()}
    return data.replace(feature_names=tuple(like.features), categories=categories)


def _from_frame(frame: Any, y: Any, like: Layout | None, row_weights: Any) -> Dataset:
    names = [str(name) for name in frame.columns]
    if like is not None and like.named:
        frame, names = frame.iloc[:, like.locate(names, "X")], list(like.features)
    X, categories = np.empty(frame.shape), {}
    for position, name in enumerate(names):
        column = frame.iloc[:, position].infer_objects()
        is_text = column.dtype.kind not in "fiub" or (like is not None and name in like.categories)
        if is_text and column.notna().any():
            codes, values = column.factorize()
            spellings, merged = np.unique([label_text(value) for value in values], return_inverse=True)
            X[:, position], categories[name] = np.where(codes < 0, np.nan, merged[codes]), spellings.tolist()
        else:
            X[:, position] = column.to_numpy(dtype=np.float64, na_value=np.nan)
    source = Source("X", columns=tuple(names), named=True)
    return Dataset(X, y, feature_names=names, categories=categories, row_weights=row_weights, source=source)
