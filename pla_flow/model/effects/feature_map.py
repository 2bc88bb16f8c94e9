"""Follows each of the user's columns through the transforms, to the features that it becomes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pla_flow.components.curve import Curve
from pla_flow.components.fitted import FittedTransform, Preparation, transformed
from pla_flow.data.arrays import Array, dense
from pla_flow.data.features import features_of
from pla_flow.data.origin import Origin
from pla_flow.data.ranges import ColumnRange
from pla_flow.data.rows import RowInfo
from pla_flow.data.schema import Schema
from pla_flow.data.table import CategoryColumn, DateColumn, Table
from pla_flow.data.text_column import TextColumn
from pla_flow.errors import DataError

_MOST_CALENDAR_VALUES = 32  # the days of a month, and a missing date


class FeatureMap:
    """Where each feature comes from. A "place" is a feature's position. It raises DataError if columns are mixed."""

    def __init__(self, preparation: Preparation) -> None:
        schema = preparation.schema
        table, transforms = _example_rows(schema), preparation.transforms
        self.date_parts: dict[Origin, ColumnRange] = {}
        while table.dates:  # the first transforms replace them with their parts
            if (parts := transforms[0].date_parts()) is None:
                raise _mixing(transforms[0])
            self.date_parts |= parts
            table, transforms = transformed(table, transforms[0]), transforms[1:]
        order = {name: at for at, name in enumerate(schema.features)}
        origins = [*(Origin((name,)) for name in table.names if name in order), *self.date_parts]
        self.origins = {origin.name: origin for origin in sorted(origins, key=lambda origin: order[origin.columns[0]])}
        table = _with_each_value(table)
        values = {column.name: column.values for column in table.categories}
        one_hot = values if not table.texts and transforms and transforms[0].takes_one_hot_columns() else {}
        # The numbers that the transforms take: a column and None, or a category column and one of its values.
        names = table.names if one_hot else table.number_names
        self.inputs: list[tuple[str, str | None]] = [
            (name, value) for name in names for value in one_hot.get(name, [None])
        ]
        self.curves = _curves_through(transforms, len(self.inputs))

        self._example, self._later_steps = table, replace(preparation, transforms=transforms)
        table = self._later_steps.transformed(table)
        self.number_places, category_starts, word_starts = table.feature_places()
        self.category_places = {
            column.name: dict(zip(values[column.name], (start + column.codes.astype(int)).tolist(), strict=False))
            for column, start in zip(table.categories, category_starts, strict=True)
        }
        self.word_places = [
            (vocabulary, range(start, start + len(vocabulary.terms)))
            for (vocabulary, _), start in zip(table.words, word_starts, strict=True)
        ]

    def feature_origins(self) -> list[Origin]:
        """Give the origin of each feature, in the features' order."""
        names = {place: self.inputs[at][0] for place, (at, _) in zip(self.number_places, self.curves, strict=True)}
        names |= {place: name for name, places in self.category_places.items() for place in places.values()}
        names |= {place: vocabulary.column for vocabulary, places in self.word_places for place in places}
        return [self.origins[names[place]] for place in sorted(names)]

    def numbers_from(self, cells: Mapping[str, Sequence[float]]) -> Array:
        """Give the number features of some columns' cells, exactly as a model gets them.

        Row r of the answer comes from cell r of each column.
        """
        names = self._example.number_names
        X = np.zeros((max(map(len, cells.values())), len(names)))
        for at, name in enumerate(names):
            own = cells.get(name, ())
            X[: len(own), at] = own
        table = self._example.take(np.zeros(len(X), np.intp)).with_numbers(features_of(X), names)
        return dense(self._later_steps.transformed(table).numbers.whole())


def _example_rows(schema: Schema) -> Table:
    """Give a table with the schema's columns, and enough rows to hold every value of any category."""
    count = max([_MOST_CALENDAR_VALUES if schema.dates else 1, *map(len, schema.categories.values())])
    numbers = list[str]()
    categories = []
    for name in schema.features:
        if values := schema.categories.get(name):
            categories.append(CategoryColumn(name, np.zeros(count, np.int32), tuple(values), len(numbers)))
        elif name not in schema.texts and name not in schema.dates:
            numbers.append(name)
    texts = tuple(TextColumn(name, (), np.zeros(0, np.int32), np.zeros(count + 1, np.int64)) for name in schema.texts)
    X = features_of(np.zeros((count, len(numbers))))
    dates = tuple(DateColumn(name, np.zeros(count)) for name in schema.dates)
    return Table(X, tuple(numbers), tuple(categories), None, RowInfo(count), texts, dates=dates)


def _with_each_value(table: Table) -> Table:
    """Give each category column its values in order, to see which features those become."""
    rows = np.arange(len(table))
    categories = tuple(replace(column, codes=rows % len(column.values)) for column in table.categories)
    return replace(table, categories=categories)


def _curves_through(transforms: Sequence[FittedTransform], width: int) -> list[tuple[int, Curve]]:
    """For each number feature, give which of the `width` inputs it comes from, and by which curve."""
    curves = [(at, Curve.line(1)) for at in range(width)]
    for transform in transforms:
        steps = transform.curves(len(curves)) if curves or not transform.numbers_only else []
        joined = [(curves[at][0], both) for at, step in steps or [] if (both := step.after(curves[at][1]))]
        if steps is None or len(joined) < len(steps):
            raise _mixing(transform)
        curves = joined
    return curves


def _mixing(transform: FittedTransform) -> DataError:
    return DataError(
        f"the model's transform {transform.name!r} mixes columns, or does not say what it does to each. "
        "Train again without it: `additive` learns curves and pairs that can be explained and exported."
    )
