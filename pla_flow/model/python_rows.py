"""Finds the loader of rows that were given in Python, and loads those that are a plain array."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import ValidationError

from pla_flow.components.bases import Loader
from pla_flow.components.context import Context
from pla_flow.components.registry import installed_registry
from pla_flow.data.arrays import is_sparse
from pla_flow.data.dataset import Dataset
from pla_flow.data.features import features_of
from pla_flow.data.frames import frame_of, framed, is_frame
from pla_flow.data.rows import Source
from pla_flow.data.schema import Schema
from pla_flow.errors import DataError, WorkflowError
from pla_flow.text.names import listing

_TAKE_TEXT = ("positive", "negative", "classes", "missing", "not_missing")


class ArrayLoader(Loader, name="array"):
    """An array or a sparse matrix that was given in Python. Its columns go by position."""

    _given: tuple[Any, Any, Any]

    def load(self, context: Context) -> Dataset:
        X, y, weights = self._given
        data = Dataset(X, y, row_weights=weights, source=Source("X"))
        if context.like:
            return _as_in_training(data, context.like)
        if self.features:  # the model must remember the columns that it does not use, too
            source = Source("X", label="label", columns=(*data.feature_names, "label"))
            return Dataset(data.X, y, row_weights=weights, source=source)
        return data


def _as_in_training(data: Dataset, like: Schema) -> Dataset:
    if like.categories or like.dates or like.texts:
        raise DataError(f"the model has text features, so X must name its columns: {listing(like.features)}")
    features = data.features
    if (names := _column_names(data.width, like)) != tuple(like.features):
        features = features_of(data.X[:, like.locate(names, "X")])
    return Dataset.of(features, tuple(like.features), data.y, (), data.info)


def _column_names(width: int, like: Schema) -> tuple[str, ...]:
    """Name an array's columns. They are the training table's without its label, or else only the features."""
    features = tuple(like.features)
    columns = _training_columns(like)
    if width == len(columns):
        return columns
    if width != len(features):
        whole = f", or all {len(columns)} columns of its training table" if len(columns) > len(features) else ""
        raise DataError(f"X has {width} features, but the model takes {len(features)}{whole}")
    if (in_table_order := tuple(filter(set(features).__contains__, columns))) != features:
        raise DataError(
            f"X does not name its columns. They could be {listing(in_table_order)} as in the training table, or "
            f"{listing(features)} as in the model. Give a DataFrame, or all {len(columns)} columns of that table."
        )
    return features


def _training_columns(like: Schema) -> tuple[str, ...]:
    columns = tuple(like.columns)
    if columns[-2:] == (like.label, "row_weights"):  # `fit` adds both to X
        columns = columns[:-1]
    return tuple(name for name in columns if name != like.label) or tuple(like.features)


def named_if_needed(X: Any, like: Schema) -> Any:
    """Give rows with no column names as a DataFrame, unless both they and the training rows are plain numbers."""
    if isinstance(X, dict) or is_frame(X) or (isinstance(X, list) and X and isinstance(X[0], dict)):
        return X
    X = framed(X)
    if is_frame(X) or is_sparse(X):
        return X
    has_marks = any(spec.missing or spec.unit == "%" for spec in like.specs.values())
    if not (has_marks or like.categories or like.dates or like.texts or _holds_text(X)):
        return X
    cells = X if isinstance(X, np.ndarray) else np.array(X, dtype=object)
    if cells.ndim == 1 and len(like.features) == 1:
        return frame_of(cells, like.features)
    return frame_of(cells, _column_names(cells.shape[1], like)) if cells.ndim == 2 else X


def _holds_text(X: Any) -> bool:
    try:
        return np.asarray(X).dtype.kind in "OU"
    except ValueError:  # its rows differ in length, which the loader will say
        return False


def loader_for_rows(X: Any, y: Any, weights: Any, options: Mapping[str, Any], *, remembered: bool = False) -> Loader:
    """If the options are `remembered` from the training file's loader, an array ignores them."""
    X = framed(X)
    typed = {key: _as_text(value) if key in _TAKE_TEXT else value for key, value in options.items()}
    try:
        if not isinstance(X, np.ndarray) and (loader := installed_registry().loader_for_rows(X, y, weights, typed)):
            return loader
        plain = ArrayLoader() if remembered else ArrayLoader(**typed)
    except ValidationError as error:
        first = error.errors()[0]
        cause = "these rows take no such option" if first["type"] == "extra_forbidden" else first["msg"]
        raise WorkflowError(f"load.{first['loc'][0]}: {cause}") from error
    plain._given = X, y, weights
    return plain


def _as_text(value: Any) -> Any:
    """As in a workflow, a label or a missing mark may be given as a number."""
    if isinstance(value, list | tuple | np.ndarray):
        return list(map(str, value))
    return None if value is None else str(value)
