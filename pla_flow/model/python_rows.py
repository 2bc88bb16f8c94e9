"""Finds the loader of rows that were given in Python, and loads those that are a plain array."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import ValidationError

from pla_flow.components.bases import Loader
from pla_flow.components.context import Context
from pla_flow.components.registry import installed_registry
from pla_flow.data.dataset import Dataset
from pla_flow.data.features import features_of
from pla_flow.data.frames import framed
from pla_flow.data.rows import Source
from pla_flow.data.schema import Schema
from pla_flow.errors import DataError, WorkflowError

_TAKE_TEXT = ("positive", "negative", "classes", "missing", "not_missing")


class ArrayLoader(Loader, name="array"):
    """An array or a sparse matrix that was given in Python. Its columns go by position."""

    _given: tuple[Any, Any, Any]

    def load(self, context: Context) -> Dataset:
        X, y, weights = self._given
        data = Dataset(X, y, row_weights=weights, source=Source("X"))
        if context.like:
            return _as_in_training(data, context.like)
        if self.features:  # so that the model takes rows of this width too
            source = Source("X", label="label", columns=(*data.feature_names, "label"))
            return Dataset(data.X, y, row_weights=weights, source=source)
        return data


def _as_in_training(data: Dataset, like: Schema) -> Dataset:
    if like.categories or like.texts:
        raise DataError(f"the model has text features, so X must name its columns: {', '.join(like.features[:15])}")
    features = data.features
    if data.width != len(like.features):
        if tuple(like.columns) != (*data.feature_names, "label"):
            raise DataError(f"X has {data.width} features, but the model takes {len(like.features)}")
        features = features_of(data.X[:, like.locate(data.feature_names, "X")])
    return Dataset.of(features, tuple(like.features), data.y, (), data.info)


def loader_for_rows(X: Any, y: Any, weights: Any, options: Mapping[str, Any], *, remembered: bool = False) -> Loader:
    """`remembered` options are those of another loader, which an array has no use for."""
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
