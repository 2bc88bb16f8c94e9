"""A model with everything that leads up to it: columns, categories, transforms and class names."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field
from typing import Any

import numpy as np

from pla_flow.cells.spelling import label_text
from pla_flow.components.context import Context
from pla_flow.components.decision import Decision
from pla_flow.components.fitted import Preparation
from pla_flow.components.model import LinearModel, Model, classify, hyperplane_of
from pla_flow.data.arrays import Array, is_sparse, row_blocks
from pla_flow.data.dataset import Dataset
from pla_flow.data.frames import frame_of, framed, is_frame
from pla_flow.data.ranges import ColumnRange
from pla_flow.data.schema import Schema
from pla_flow.data.table import Table
from pla_flow.errors import DataError, warn_once
from pla_flow.model.loading import load
from pla_flow.model.python_rows import loader_for_rows
from pla_flow.model.scorecard import Scorecard, scorecards
from pla_flow.text.names import listing

_BLOCK_CELLS = 1 << 22
# The options of any table's loader that say what a cell means, and so hold for a DataFrame too.
_CELL_OPTIONS = ("missing", "not_missing", "match_case")


class Predictor(Model):
    """Takes raw rows (an array, a sparse matrix, a DataFrame or dicts) and answers in the user's own labels."""

    model: Model
    preparation: Preparation
    classes: Sequence[Any]  # for two classes, the negative and then the positive
    loader: dict[str, Any] = field(default_factory=dict)  # how the training rows were read
    decision: Decision = field(default_factory=Decision)
    ranges: Mapping[str, ColumnRange] = field(default_factory=dict)  # of the training rows' columns

    def __repr__(self) -> str:
        return f"Predictor({self.model!r}, classes={self.classes!r})"

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(map(label_text, self.classes))

    @property
    def weights(self) -> Array:
        """The weights over the transformed features."""
        return self._hyperplane().weights

    @property
    def bias(self) -> Any:
        return self._hyperplane().bias

    def as_linear(self) -> LinearModel | None:
        """The hyperplanes over the transformed features, if the model has them."""
        return self.model.as_linear()

    def _hyperplane(self) -> LinearModel:
        if plane := hyperplane_of(self):
            return plane
        raise AttributeError("this model is not a hyperplane, so it has no weights or bias")

    def scorecards(self) -> list[Scorecard]:
        """The model as a sum over the user's own columns: one for two classes, or one for each class."""
        return scorecards(self.model, self.preparation, self.ranges)

    def classify_aligned(self, table: Table) -> Iterator[tuple[Array, Array]]:
        """Give the class indices and scores of rows in the schema's order, in blocks, so that memory stays small."""
        one_hot_width = sum(map(len, self.preparation.schema.categories.values()))
        width = max(len(self.classes), table.numbers.stored_width + one_hot_width)
        blocks = list(row_blocks(len(table), width, _BLOCK_CELLS))
        for rows in blocks:
            data = self.preparation.transformed(table if len(blocks) == 1 else table.take(rows)).dataset()
            require_finite(data, "Fill it in, or train with `transform: impute`.")
            indices, scores = classify(self.model, data)
            yield self.decision.indices(indices, scores), scores

    def classify(self, table: Table) -> tuple[Array, Array]:
        indices, scores = zip(*self.classify_aligned(self.preparation.schema.align(table)), strict=True)
        return np.concatenate(indices), np.concatenate(scores)

    def table_of(self, X: Any) -> Table:
        """Read rows that were given in Python as the training rows were read."""
        schema = self.preparation.schema
        options = {name: self.loader[name] for name in _CELL_OPTIONS if name in self.loader}
        X = framed(X)
        if not is_frame(X) and not is_sparse(X) and (options or schema.categories or schema.texts):
            X = _named_by_position(X, schema)
        loader = loader_for_rows(X, None, None, options, remembered=True)
        table = load(loader, Context(stage="test", like=schema, labelled=False))
        for column, values in schema.unseen(table).items():
            warn_once(f"In {column!r}, training never saw {listing(map(repr, values), 5)}, so they add nothing.")
        return table

    def decision_function(self, X: Any) -> Array:
        if _is_empty(X):
            return np.zeros((0, len(self.classes)) if len(self.classes) > 2 else 0)
        return self.classify(self.table_of(X))[1]

    def predict_proba(self, X: Any) -> Array:
        """Give a column of probabilities for each class."""
        if self.decision.slope is None:
            raise DataError(
                "this model has no probabilities. Train `logistic`, or run a workflow with `calibrate: true`."
            )
        return np.asarray(np.exp(self.decision.log_probabilities(self.decision_function(X))))

    def predict(self, X: Any) -> Array:
        if _is_empty(X):
            return np.asarray(self.classes)[:0]
        table = self.preparation.schema.align(self.table_of(X))
        indices = [block for block, _ in self.classify_aligned(table)]
        return np.asarray(np.asarray(self.classes)[np.concatenate(indices)])


def _is_empty(X: Any) -> bool:
    return X == [] if isinstance(X, list) else getattr(X, "shape", ())[:1] == (0,)


def _named_by_position(X: Any, schema: Schema) -> Any:
    """Only a table's reader knows text and missing marks. Free text is last among the features, wherever it stood."""
    cells = X if isinstance(X, np.ndarray) else np.array(X, dtype=object)
    if len(schema.features) == 1 and cells.ndim == 1:
        return frame_of(cells, schema.features)
    if cells.shape[1:] == (len(schema.features),) and (len(schema.features) == 1 or not schema.texts):
        return frame_of(cells, schema.features)
    return X


def require_finite(data: Dataset, way_out: str) -> None:
    """Refuse the first missing or infinite cell, by its place."""
    if (cell := data.features.first_gap()) is not None:
        row, column = cell
        where = f"{data.info.place(row)}, column {data.feature_names[column]!r}"
        if np.isnan(data.part(np.array([row]))[0, column]):
            raise DataError(f"{where}: the value is missing (NaN). {way_out}")
        raise DataError(f"{where}: the value is infinite, or too large. Correct it or scale the features.")
