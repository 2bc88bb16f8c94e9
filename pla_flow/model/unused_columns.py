"""New rows need not have the columns that a model does not use. Its exports do not read them either."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from pla_flow.components.additive import AdditiveModel
from pla_flow.components.fitted import Preparation
from pla_flow.components.model import Model
from pla_flow.data.arrays import dense
from pla_flow.data.features import features_of
from pla_flow.data.schema import Schema
from pla_flow.data.table import MISSING, CategoryColumn, Column, DateColumn, Table
from pla_flow.data.text_column import TextColumn
from pla_flow.errors import DataError
from pla_flow.model.effects.scorecard import scorecards


def unused_columns(model: Model, preparation: Preparation) -> frozenset[str]:
    """Only `additive` leaves columns out, and `calendar` a date with no part that varies."""
    schema = preparation.schema
    if isinstance(model, AdditiveModel) or schema.dates:
        with suppress(DataError):  # a model that is no sum over the columns may use them all
            if used := scorecards(model, preparation, {})[0].columns:  # rows cannot be read with no column at all
                return frozenset(schema.features).difference(used)
    return frozenset()


def with_unused_columns(table: Table, schema: Schema) -> Table:
    """Add the unused columns that the table lacks, with missing cells, since the transforms expect every column."""
    if not schema.unused:
        return table
    places = dict(zip(schema.features, schema.find(table.names), strict=True))
    if not (absent := [name for name, place in places.items() if place is None and name in schema.unused]):
        return table
    rows = len(table)
    X = np.column_stack([dense(table.numbers.whole()), np.full(rows, np.nan)])

    def blank(name: str) -> Column:
        if name in schema.categories:
            return CategoryColumn(name, np.zeros(rows, np.int16), (MISSING,))
        if name in schema.dates:
            return DateColumn(name, X[:, -1])
        if name in schema.texts:
            return TextColumn(name, (), np.zeros(0, np.int32), np.zeros(rows + 1, np.int64))
        return len(table.number_names)

    columns = dict(zip(table.names, table.columns, strict=True)) | {name: blank(name) for name in absent}
    return replace(table, numbers=features_of(X)).with_columns(columns)
