"""The columns of the training data, which test rows and new rows must match."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pla_flow.cells.spec import ColumnSpec, Kind
from pla_flow.cells.spelling import label_text, normalised
from pla_flow.data.arrays import dense
from pla_flow.data.features import features_of
from pla_flow.data.rows import Boundary, Layout
from pla_flow.data.table import CategoryColumn, Table
from pla_flow.data.text_column import TextColumn
from pla_flow.errors import DataError
from pla_flow.text.names import in_order, listing, match_names

_TRUTHS = {"1": "true", "0": "false"}


@dataclass(frozen=True)
class Schema:
    """The training data's `features`, the values of those that are `categories`, its `label` and all its `columns`."""

    features: Sequence[str]
    categories: Mapping[str, Sequence[str]] = field(default_factory=dict)
    label: str | None = None
    columns: Sequence[str] = ()  # every column of the training table, used or not
    named: bool = False  # whether the training file named its columns
    memory: Mapping[str, Any] = field(default_factory=dict)  # what its loader noted for reading later files
    boundary: Boundary = None  # a generator's true boundary; not saved
    texts: Sequence[str] = ()  # the features that are free text
    layout: Layout = field(default_factory=Layout)

    @classmethod
    def of(cls, table: Table) -> "Schema":
        """Learn the columns, and the categories that these rows really have."""
        categories = {
            column.name: in_order({column.values[code] for code in np.flatnonzero(column.counts())})
            for column in table.categories
        }
        source = table.source
        about = source.label, source.columns, source.named, source.memory, table.info.boundary
        return cls(table.names, categories, *about, tuple(column.name for column in table.texts), source.layout)

    def spec_of(self, name: str) -> ColumnSpec:
        kind: Kind = "category" if name in self.categories else "text" if name in self.texts else "number"
        return ColumnSpec(kind, decimal=self.memory.get("decimal"), values=tuple(self.categories.get(name, ())))

    def find(self, columns: Sequence[str]) -> list[int | None]:
        """Give the position among `columns` of each feature."""
        return match_names(self.features, columns, columns=True)

    def locate(self, columns: Sequence[str], source: str) -> list[int]:
        """Give the position among `columns` of each feature, or an error that names the missing ones."""
        found = self.find(columns)
        if absent := [name for name, position in zip(self.features, found, strict=True) if position is None]:
            raise DataError(
                f"{source} lacks columns that the model was trained on: {listing(absent)}. "
                f"Its columns are {listing(columns)}. Add or rename them."
            )
        return [position for position in found if position is not None]

    def unseen(self, table: Table) -> dict[str, list[str]]:
        """Give each category column's values that training did not have."""
        found = {}
        for column in table.categories:
            places = _match_values(column.values, self.categories.get(column.name, column.values))
            strange = [code for code, at in enumerate(places) if at is None and column.values[code]]
            counts = column.counts().tolist() if strange else []
            found[column.name] = [column.values[code] for code in strange if counts[code]]
        return {name: values for name, values in found.items() if values}

    def align(self, table: Table) -> Table:
        """Put the columns in training order, and code the categories as training did."""
        if self.texts:
            return self._aligned_with_texts(table)
        if tuple(self.features) != table.names:
            table = table.select(self.locate(table.names, table.source.name))
        if not self.categories and not table.categories:
            return table if table.names == self.features else table.with_numbers(table.numbers, self.features)
        numbers = list[int]()
        names = list[str]()
        categories = []
        for name, column in zip(self.features, table.columns, strict=True):
            if name in self.categories:
                assert not isinstance(column, TextColumn)
                column = column if isinstance(column, CategoryColumn) else _as_categories(table, column)
                places = [-1 if at is None else at for at in _match_values(column.values, self.categories[name])]
                categories.append(replace(column.recoded(places, self.categories[name]), name=name, after=len(names)))
            elif isinstance(column, int):
                numbers.append(column)
                names.append(name)
            else:
                raise DataError(f"{table.source.name}: column {name!r} holds text, but numbers in training")
        same = len(numbers) == len(table.number_names)
        features = table.numbers if same else features_of(table.numbers.whole()[:, numbers])
        return Table(features, tuple(names), tuple(categories), table.labels, table.info)

    def _aligned_with_texts(self, table: Table) -> Table:
        positions = self.locate(table.names, table.source.name)
        texts = []
        count = len(self.features) - len(self.texts)
        for name, column in zip(self.texts, (table.columns[at] for at in positions[count:]), strict=True):
            column = _as_categories(table, column) if isinstance(column, int) else column
            text = column if isinstance(column, TextColumn) else column.as_text()
            texts.append(text if text.name == name else replace(text, name=name))
        rest = replace(self, features=self.features[:count], texts=()).align(table.select(positions[:count]))
        return replace(rest, texts=tuple(texts))


def _match_values(values: Sequence[str], known: Sequence[str]) -> list[int | None]:
    """Databases and many programs write true and false as 1 and 0."""
    places = match_names(values, known)
    if None in places and set(map(normalised, known)) <= {"true", "false", ""}:
        return match_names([_TRUTHS.get(value, value) for value in values], known)
    return places


def _as_categories(table: Table, position: int) -> CategoryColumn:
    cells = dense(table.numbers.whole()[:, [position]])[:, 0]
    numbers = np.unique(cells[~np.isnan(cells)])
    indices = np.where(np.isnan(cells), np.nan, np.searchsorted(numbers, cells))
    return CategoryColumn.of_indices("", indices, [label_text(number) for number in numbers], 0)
