"""A model with everything that leads up to it: columns, categories, transforms and class names."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property
from typing import Any

import numpy as np

from pla_flow.cells.scoring import RowScorer, Values
from pla_flow.cells.spelling import label_text
from pla_flow.components.context import Context
from pla_flow.components.decision import Decision
from pla_flow.components.fitted import Preparation
from pla_flow.components.model import Explanation, LinearModel, Model, classify, hyperplane_of
from pla_flow.data.arrays import Array
from pla_flow.data.dataset import Dataset
from pla_flow.data.frames import framed, is_frame
from pla_flow.data.ranges import ColumnRange
from pla_flow.data.schema import Schema
from pla_flow.data.sequences import Sequences
from pla_flow.data.table import Table
from pla_flow.errors import DataError
from pla_flow.model.drift import FEWEST_TO_REFUSE, Drift, expected_columns
from pla_flow.model.effects.plain_data import plain_terms
from pla_flow.model.effects.scorecard import Scorecard, scorecards
from pla_flow.model.few_rows import FewRows, few_dicts, warn_of_unseen
from pla_flow.model.loading import load
from pla_flow.model.python_rows import loader_for_rows, named_if_needed
from pla_flow.model.python_sequences import GivenSequences
from pla_flow.model.unused_columns import unused_columns

_BLOCK_CELLS = 1 << 22
_SHARES_SAMPLE = 5000
# The options of any table's loader that say what a cell means, and so hold for a DataFrame too.
_CELL_OPTIONS = ("missing", "not_missing", "match_case")
_CACHED = ("schema", "_labels", "_few_rows", "_scorer")


class Predictor(Model):
    """Takes raw rows (an array, a sparse matrix, a DataFrame or dicts) and answers in the user's own labels."""

    model: Model
    preparation: Preparation
    classes: Sequence[Any]  # for two classes, the negative and then the positive
    loader: dict[str, Any] = field(default_factory=dict)  # how the training rows were read
    decision: Decision = field(default_factory=Decision)
    ranges: Mapping[str, ColumnRange] = field(default_factory=dict)  # of the training rows' columns
    predicted_shares: Sequence[float] = ()  # of the training rows, for each class
    allow_drift: bool = True  # `load_model` turns it off, and so turns the guard on
    expect_drift: Sequence[str] = ()  # the columns that the guard does not judge

    def __repr__(self) -> str:
        return f"Predictor({self.model!r}, classes={self.classes!r})"

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(map(label_text, self.classes))

    @cached_property
    def schema(self) -> Schema:
        """The training data's columns, with those that new rows may lack marked as `unused`."""
        schema = self.preparation.schema
        unused = unused_columns(self.model, self.preparation)
        return replace(schema, unused=unused) if unused else schema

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

    def own_explanation(self, only: str | None = None) -> Explanation | None:
        """What the model says of itself, if it does not leave that to `scorecards`."""
        if type(self.model).explanation is Model.explanation:
            return None
        schema = self.preparation.schema
        blank = self._few_rows.table([{name: schema.spec_of(name).read("") for name in schema.features}])
        blank = replace(blank, info=replace(blank.info, sequences=Sequences.of_lengths([1])))
        features = self.preparation.transformed(blank).dataset().feature_names
        return self.model.explanation(features, self.class_names, only)

    def as_plain_data(self) -> dict[str, Any]:
        """The scorecards and the decision as lists and dicts, for a `RowScorer`."""
        cards = self.scorecards()
        threshold = self.decision.threshold
        return {
            "classes": np.asarray(self.classes, object).tolist(),
            "cut": 0.0 if threshold is None else float(threshold),
            "cut_is_positive": threshold is not None or self.model.tie_is_positive(),
            "slope": self.decision.slope,
            "intercept": self.decision.intercept,
            "softmax": self.decision.softmax,
            "biases": [card.bias for card in cards],
            "terms": plain_terms(cards, self.preparation.schema),
        }

    def classify_aligned(self, table: Table) -> Iterator[tuple[Array, Array]]:
        """Give the class indices and scores of rows in the schema's order, in blocks, so that memory stays small."""
        one_hot_width = sum(map(len, self.preparation.schema.categories.values()))
        width = max(len(self.classes), table.numbers.stored_width + one_hot_width)
        blocks = list(table.info.blocks(width, _BLOCK_CELLS))
        for rows in blocks:
            block = self.preparation.transformed(table if len(blocks) == 1 else table.take(rows))
            features = block.features()
            if features.first_bad(takes_gaps=self.model.takes_gaps):
                way_out = "Fill it in, or train with `transform: impute`."
                require_finite(block.dataset(), way_out, takes_gaps=self.model.takes_gaps)
            # To name each of many one-hot features would take longer than to score a few rows.
            indices, scores = classify(self.model, Dataset.of(features, (), block.y, (), block.info))
            yield self.decision.indices(indices, scores), scores

    def classify(self, table: Table) -> tuple[Array, Array]:
        return self._classify_all(self.preparation.schema.align(table))

    def _classify_all(self, aligned: Table) -> tuple[Array, Array]:
        indices, scores = zip(*self.classify_aligned(aligned), strict=True)
        return np.concatenate(indices), np.concatenate(scores)

    @property
    def cell_options(self) -> dict[str, Any]:
        return {name: self.loader[name] for name in _CELL_OPTIONS if name in self.loader}

    def shares_of(self, table: Table) -> list[float]:
        """Give the share of the rows that it predicts as each class. Many rows are sampled."""
        if table.info.sequences:
            table = table.sample(_SHARES_SAMPLE)
        elif len(table) > _SHARES_SAMPLE:
            table = table.take(np.sort(np.random.default_rng(0).choice(len(table), _SHARES_SAMPLE, replace=False)))
        counts = np.bincount(self.classify(table)[0], minlength=len(self.classes))
        return [round(count / len(table), 4) for count in counts.tolist()]

    def drift(self, expected: Iterable[str]) -> Drift:
        """Start the guard for one batch."""
        return Drift(self.preparation, self.ranges, self._classify_all, [*expected, *self.schema.unused])

    def _guard(self, aligned: Table, expect_drift: str | Iterable[str], allow_drift: bool | None) -> None:
        if not self._is_guarded(len(aligned), allow_drift):
            return
        drift = self.drift([*self.expect_drift, *expected_columns(expect_drift, self.preparation, "expect_drift")])
        drift.add(aligned)
        if (verdict := drift.verdict()) and verdict.refuses:
            raise DataError(
                f"X: {verdict.text} Check the rows and their units. "
                f"If they are right, pass expect_drift={verdict.columns!r}, or allow_drift=True."
            )

    def _is_guarded(self, rows: int, allow_drift: bool | None) -> bool:
        return rows >= FEWEST_TO_REFUSE and not (self.allow_drift if allow_drift is None else allow_drift)

    def table_of(self, X: Any) -> Table:
        """Read rows that were given in Python as the training rows were read."""
        schema = self.preparation.schema
        if not schema.has_sequences:
            return self._read(X, self.cell_options)
        if not is_frame(X := framed(X)):
            return self._read_tokens(GivenSequences.of(X))
        if "sequence" in self.loader:
            return self._read(X, self.cell_options | {"sequence": self.loader["sequence"]})
        raise DataError(
            "this model was trained with no `sequence` column, so it cannot divide a DataFrame into sequences. "
            "Give a list of tokens, or a list of such lists."
        )

    def _read_tokens(self, given: GivenSequences) -> Table:
        return given.table(self.preparation.schema, lambda frame: self._read(frame, self.cell_options))

    def _read(self, X: Any, options: dict[str, Any]) -> Table:
        schema = self.schema
        loader = loader_for_rows(named_if_needed(X, schema), None, None, options, remembered=True)
        table = load(loader, Context(stage="test", like=schema, labelled=False))
        for column, values in schema.unseen(table).items():
            warn_of_unseen(column, values, schema.fewest_rows)
        return table

    def decision_function(
        self, X: Any, *, expect_drift: str | Iterable[str] = (), allow_drift: bool | None = None
    ) -> Array:
        """Give each row's score. With more than two classes, give a column of scores for each class.

        >>> import pla_flow
        >>> fit = pla_flow.fit("pla", [[3, 3], [4, 3], [1, 1]], ["yes", "yes", "no"])
        >>> fit.model.decision_function([[0, 0], [4, 4]]).tolist()
        [-3.0, 5.0]
        """
        if _is_empty(X):
            return np.zeros((0, len(self.classes)) if len(self.classes) > 2 else 0)
        aligned = self._aligned(*self._read_if_few(X))
        self._guard(aligned, expect_drift, allow_drift)
        return self._classify_all(aligned)[1]

    def predict_proba(
        self, X: Any, *, expect_drift: str | Iterable[str] = (), allow_drift: bool | None = None
    ) -> Array:
        """Give a column of probabilities for each class, in the order of `classes`.

        >>> import pla_flow
        >>> model = pla_flow.fit("logistic", {"hours": [1, 2, 6, 8]}, ["fail", "fail", "pass", "pass"]).model
        >>> model.classes, model.predict_proba({"hours": 7}).round(1).tolist()
        (['fail', 'pass'], [[0.2, 0.8]])
        """
        if self.decision.slope is None:
            raise DataError(
                "this model has no probabilities. Train `logistic`, or run a workflow with `calibrate: true`."
            )
        scores = self.decision_function(X, expect_drift=expect_drift, allow_drift=allow_drift)
        return np.asarray(np.exp(self.decision.log_probabilities(scores)))

    def predict(self, X: Any, *, expect_drift: str | Iterable[str] = (), allow_drift: bool | None = None) -> Any:
        """Give an array of labels. For a list of tokens give a list, and for a list of such lists give the same.

        >>> import pla_flow
        >>> model = pla_flow.fit("pla", {"hours": [1, 2, 6, 8]}, ["fail", "fail", "pass", "pass"]).model
        >>> model.predict([{"hours": 1}, {"hours": 7}]).tolist()
        ['fail', 'pass']
        """
        if self.preparation.schema.has_sequences and not is_frame(X := framed(X)):
            return self._tags(GivenSequences.of(X))
        if _is_empty(X):
            return self._labels[:0]
        X, rows = self._read_if_few(X)
        aligned = None
        if not rows or self._is_guarded(len(rows), allow_drift):
            aligned = self._aligned(X, rows)
            self._guard(aligned, expect_drift, allow_drift)
        if rows and self._scorer:
            try:
                labels = [label for label, is_sure in map(self._scorer.choose, rows) if is_sure]
                if len(labels) == len(rows):
                    return np.array(labels, self._labels.dtype)
            except ValueError:
                pass  # the way of many rows, below, names the row in its error
        indices = [block for block, _ in self.classify_aligned(aligned or self._aligned(X, rows))]
        return self._labels.take(np.concatenate(indices))

    def _tags(self, given: GivenSequences) -> list[Any]:
        if not given.rows:
            return given.shaped([])
        table = self.preparation.schema.align(self._read_tokens(given))
        indices = np.concatenate([block for block, _ in self.classify_aligned(table)])
        return given.shaped(np.array(self.classes, object).take(indices).tolist())

    def _read_if_few(self, X: Any) -> tuple[Any, list[Values] | None]:
        if self.preparation.schema.has_sequences:
            return X, None
        X = named_if_needed(X, self.preparation.schema)
        rows = few_dicts(X)
        return X, self._few_rows.read(rows) if rows else None

    def _aligned(self, X: Any, rows: list[Values] | None) -> Table:
        return self._few_rows.table(rows) if rows else self.preparation.schema.align(self.table_of(X))

    @cached_property
    def _labels(self) -> Array:
        return np.asarray(self.classes)

    @cached_property
    def _few_rows(self) -> FewRows:
        return FewRows(self.schema)

    @cached_property
    def _scorer(self) -> RowScorer | None:
        """It is None if the model is no sum over the columns, or chooses the class in its own way."""
        if type(self.model).decide is not Model.decide:
            return None
        try:
            return RowScorer(self.as_plain_data())
        except DataError:
            return None

    def __setattr__(self, name: str, value: Any) -> None:
        """What was cached for the old value no longer holds."""
        for cached in _CACHED:
            vars(self).pop(cached, None)
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _CACHED}


def _is_empty(X: Any) -> bool:
    return X == [] if isinstance(X, list) else getattr(X, "shape", ())[:1] == (0,)


def require_finite(data: Dataset, way_out: str, *, takes_gaps: bool = False) -> None:
    """Refuse the first missing or infinite cell, by its place."""
    if (cell := data.features.first_bad(takes_gaps=takes_gaps)) is not None:
        row, column = cell
        where = f"{data.info.place(row)}, column {data.feature_names[column]!r}"
        if np.isnan(data.part(np.array([row]))[0, column]):
            raise DataError(f"{where}: the value is missing (NaN). {way_out}")
        raise DataError(f"{where}: the value is infinite, or too large. Correct it or scale the features.")
