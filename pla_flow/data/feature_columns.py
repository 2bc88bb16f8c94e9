"""Which features belong to which column, for a trainer that treats a column as a whole."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from pla_flow.data.arrays import Array, Matrix, dense, is_sparse
from pla_flow.data.features import CodedFeatures, Features
from pla_flow.data.table import CategoryColumn, Table


class FeatureColumn(NamedTuple):
    """A number has one feature. A category has one for each value, and a text one for each word."""

    name: str
    kind: Literal["number", "category", "words"]
    start: int  # the position of its first feature
    size: int = 1

    @property
    def places(self) -> slice:
        return slice(self.start, self.start + self.size)


def feature_columns(table: Table) -> list[FeatureColumn]:
    """List the columns of a table that has been through the transforms."""
    columns = list[FeatureColumn]()
    numbers, categories, words = map(iter, table.feature_places())
    for column in table.columns:
        if isinstance(column, CategoryColumn):
            columns.append(FeatureColumn(column.name, "category", next(categories), len(column.values)))
        elif isinstance(column, int):
            columns.append(FeatureColumn(table.number_names[column], "number", next(numbers)))
    return columns + [FeatureColumn(known.column, "words", next(words), len(known.terms)) for known, _ in table.words]


def column_cells(features: Features, columns: Sequence[FeatureColumn]) -> Iterator[Matrix]:
    """Give each column's cells: numbers, the indices of a category's values, or a sparse matrix of words.

    A category that training never saw has the index `size`.
    """
    if isinstance(features, CodedFeatures):
        yield from _coded_cells(features, columns)
        return
    X = features.whole()
    X = X.tocsc() if is_sparse(X) else X
    for column in columns:
        part = X[:, column.places]
        if column.kind == "number":
            yield dense(part)[:, 0]
        elif column.kind == "category":
            yield np.where(part.sum(axis=1) > 0.5, part.argmax(axis=1), column.size)
        else:
            yield part.tocsr() if is_sparse(part) else part


def _coded_cells(features: CodedFeatures, columns: Sequence[FeatureColumn]) -> Iterator[Array]:
    number_places = features.number_places
    for column in columns:
        if column.kind == "number":
            yield features.numbers[:, np.searchsorted(number_places, column.start)]
        else:
            codes = features.codes[:, np.searchsorted(features.category_starts, column.start)]
            yield np.minimum(codes - column.start, column.size)
