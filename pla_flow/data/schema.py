"""The columns of the training data, which test rows and new rows must match."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from pla_flow.cells.spec import ColumnSpec, Kind
from pla_flow.cells.spelling import label_text
from pla_flow.data.arrays import dense
from pla_flow.data.rows import Boundary, LabelType, Layout
from pla_flow.data.table import MISSING, CategoryColumn, Column, DateColumn, Table
from pla_flow.data.text_column import TextColumn
from pla_flow.errors import DataError
from pla_flow.text.names import column_title, in_order, listing, match_names

_MOST_REMEMBERED_LABELS = 1000
_NUMBERS = ColumnSpec("number")


@dataclass(frozen=True)
class Schema:
    """The training data's `features`, the values of those that are `categories`, its `label` and all its `columns`."""

    features: Sequence[str]  # numbers and categories first, then dates, then texts
    categories: Mapping[str, Sequence[str]] = field(default_factory=dict)
    label: str | None = None
    columns: Sequence[str] = ()  # every column of the training table, used or not
    named: bool = False  # whether the training file named its columns
    specs: Mapping[str, ColumnSpec] = field(default_factory=dict)  # as the loader gave them: use `spec_of`
    boundary: Boundary = None  # a generator's true boundary; not saved
    texts: Sequence[str] = ()  # the features that are free text or lists
    dates: Sequence[str] = ()
    layout: Layout = field(default_factory=Layout)
    label_spec: ColumnSpec | None = None
    label_type: LabelType | None = None
    fewest_rows: int = 1  # a category or a choice in fewer training rows was not stored
    has_sequences: bool = False
    unused: frozenset[str] = frozenset()  # the features that a model does not use, and new rows may lack; not saved

    @classmethod
    def of(cls, table: Table, fewest_rows: int = 1, *, passes_tokens: bool = False) -> "Schema":
        """Learn the columns, and the categories and choices that these rows really have.

        A category in fewer than `fewest_rows` rows is not stored, so it counts as unseen.
        With `passes_tokens`, a column that is read as typed gets no list of values, and `align` leaves it as it is.
        """
        source = table.source
        specs = {name: source.specs[name] for name in table.names if name in source.specs} if source.specs else {}
        categories = {}
        for column in table.categories:
            if passes_tokens and column.name in specs and specs[column.name].as_typed:
                categories[column.name] = list[str]()
                continue
            common = {column.values[code] for code in np.flatnonzero(column.counts() >= fewest_rows)}
            categories[column.name] = in_order(common or {MISSING})  # a column needs at least one feature
            if column.name in specs:  # a value that only the test rows have must not be stored
                specs[column.name] = replace(specs[column.name], values=())
        for text in table.texts:
            if text.is_list:
                choices = in_order(text.words[code] for code in np.unique(text.codes))
                specs[text.name] = replace(specs.get(text.name, ColumnSpec("list")), values=tuple(choices))
        label_spec = source.specs.get(source.label or "")
        return cls(
            features=table.names,
            categories=categories,
            label=source.label,
            columns=source.columns,
            named=source.named,
            specs=specs,
            boundary=table.info.boundary,
            texts=tuple(column.name for column in table.texts),
            dates=tuple(column.name for column in table.dates),
            layout=source.layout,
            label_spec=label_spec if label_spec and len(label_spec.values) <= _MOST_REMEMBERED_LABELS else None,
            label_type=source.label_type,
            fewest_rows=fewest_rows,
            has_sequences=table.info.sequences is not None,
        )

    def needed(self) -> "Schema":
        """Give it as if training had left the `unused` features out."""
        if not self.unused:
            return self
        features = [name for name in self.features if name not in self.unused]
        columns = self.columns or [*self.features, self.label or "label"]
        return replace(self, features=features, columns=columns, unused=frozenset())

    def spec_of(self, name: str) -> ColumnSpec:
        """Say how a feature's cells are read."""
        return self._other_specs.get(name) or self.specs.get(name, _NUMBERS)

    @cached_property
    def _other_specs(self) -> dict[str, ColumnSpec]:
        """The specs of the features that are not numbers. A plugin's loader may have given none."""
        kinds: dict[Kind, Sequence[str]] = {"category": list(self.categories), "date": self.dates, "text": self.texts}
        specs = {name: self.specs.get(name, ColumnSpec(kind)) for kind, names in kinds.items() for name in names}
        return specs | {name: replace(specs[name], values=tuple(values)) for name, values in self.categories.items()}

    def column_title(self, name: str) -> str:
        """Give what a figure calls a column."""
        return column_title(name, self.columns or self.features, named=self.named)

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
        """Give each column's categories or choices that training did not have."""
        found = {}
        for column in table.categories:
            if not self.categories.get(column.name) or column.values is (spec := self.spec_of(column.name)).values:
                continue
            strange = [code for code, value in enumerate(column.values) if value and spec.place(value) is None]
            counts = column.counts().tolist() if strange else []
            found[column.name] = [column.values[code] for code in strange if counts[code]]
        for text in table.texts:
            if text.is_list:
                choices = (text.words[code] for code in np.unique(text.codes))
                found[text.name] = [choice for choice in choices if self.spec_of(text.name).place(choice) is None]
        return {name: values for name, values in found.items() if values}

    def align(self, table: Table) -> Table:
        """Put the columns in training order, and code the categories as training did."""
        is_in_order = tuple(self.features) == table.names
        if is_in_order and not self._other_specs and table.names == table.number_names:
            return table
        positions = range(len(table.names)) if is_in_order else self.locate(table.names, table.source.name)
        columns = zip(self.features, (table.columns[at] for at in positions), strict=True)
        return table.with_columns({name: self._as_in_training(name, column, table) for name, column in columns})

    def _as_in_training(self, name: str, column: Column, table: Table) -> Column:
        spec = self.spec_of(name)
        if isinstance(column, int):
            if spec.kind == "number":
                return column
            column = _as_categories(table, column)
        if isinstance(column, CategoryColumn) and spec.kind == "category":
            if column.values is spec.values or (spec.as_typed and not spec.values):
                return column
            places = [-1 if place is None else place for place in map(spec.place, column.values)]
            return column.recoded(places, spec.values)
        if isinstance(column, CategoryColumn) and spec.kind == "text":
            return column.as_text(keeps_addresses=spec.keeps_addresses)
        if isinstance(column, DateColumn) and name in self.dates:
            return column
        if isinstance(column, TextColumn) and name in self.texts:
            return column
        raise DataError(f"{table.source.name}: column {name!r} holds text, but {spec.kind}s in training")


def _as_categories(table: Table, position: int) -> CategoryColumn:
    cells = dense(table.numbers.whole()[:, [position]])[:, 0]
    numbers = np.unique(cells[~np.isnan(cells)])
    indices = np.where(np.isnan(cells), np.nan, np.searchsorted(numbers, cells))
    return CategoryColumn.of_indices("", indices, [label_text(number) for number in numbers])
