"""Reads a few rows cell by cell. The reader of whole tables needs some milliseconds before its first row."""

from dataclasses import replace
from typing import Any

import numpy as np

from pla_flow.cells.scoring import Row, RowReader, Values
from pla_flow.data.features import features_of
from pla_flow.data.frames import is_frame
from pla_flow.data.rows import RowInfo, Source
from pla_flow.data.schema import Schema
from pla_flow.data.table import CategoryColumn, Column, DateColumn, Table, code_type
from pla_flow.data.text_column import TextColumn
from pla_flow.errors import warn_once
from pla_flow.model.unused_columns import with_unused_columns
from pla_flow.text.names import in_order, never_saw

_MOST_ROWS = 100
_PLAIN_CELLS = frozenset({str, float, int, bool, type(None), np.float64})


class FewRows:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        specs = {name: schema.spec_of(name) for name in schema.needed().features}
        self._reader = RowReader(specs)
        categories = {name: spec.values for name, spec in specs.items() if spec.kind == "category"}
        self._codes = {name: {value: at for at, value in enumerate(known)} for name, known in categories.items()}
        self._choices = {name: set(spec.values) for name, spec in specs.items() if spec.kind == "list"}

    def read(self, rows: list[Row]) -> list[Values] | None:
        """Give None if the reader of whole tables is needed. It also words each error, so there is only one wording."""
        try:
            read = list(map(self._reader.read, rows))
        except (KeyError, ValueError, TypeError, ArithmeticError):
            return None
        unseen: dict[str, set[str]] = {}
        for values in read:
            for column, codes in self._codes.items():
                if values[column] not in codes and values[column]:
                    unseen.setdefault(column, set()).add(values[column])
            for column, choices in self._choices.items():
                if strange := set(values[column]) - choices:
                    unseen.setdefault(column, set()).update(strange)
        for column, strange in unseen.items():
            warn_of_unseen(column, in_order(strange), self._schema.fewest_rows)
        return read

    def table(self, rows: list[Values]) -> Table:
        """Give what `Schema.align` would."""
        specs = self._reader.specs
        numbers = {name: at for at, name in enumerate(name for name in specs if specs[name].kind == "number")}
        columns = {name: numbers[name] if name in numbers else self._column(name, rows) for name in specs}
        X = features_of([[values[name] for name in numbers] for values in rows])
        table = Table(X, tuple(numbers), (), None, RowInfo(len(rows), Source("X"))).with_columns(columns)
        return self._schema.align(with_unused_columns(table, self._schema)) if self._schema.unused else table

    def _column(self, name: str, rows: list[Values]) -> Column:
        spec, cells = self._reader.specs[name], [values[name] for values in rows]
        if spec.kind == "category":
            codes = np.array([self._codes[name].get(cell, -1) for cell in cells], code_type(len(spec.values)))
            return CategoryColumn(name, codes, spec.values)
        if spec.kind == "date":
            return DateColumn(name, np.array(cells))
        return replace(TextColumn.of_lists(name, cells, np.arange(len(cells))), is_list=spec.kind == "list")


def warn_of_unseen(column: str, values: list[str], fewest_rows: int) -> None:
    warn_once(f"In {column!r}, {never_saw(values, fewest_rows)}")


def few_dicts(X: Any) -> list[Row] | None:
    """Give a dict for each row, if there are few rows and they name their cells."""
    if isinstance(X, dict):  # with no plain cell, it may be a dict of columns
        return None if _PLAIN_CELLS.isdisjoint(map(type, X.values())) else [X]
    if isinstance(X, list | tuple):
        return list(X) if len(X) <= _MOST_ROWS and all(isinstance(row, dict) for row in X) else None
    # As a Python float, the float32 0.1 is 0.10000000149, which is another category.
    if is_frame(X) and len(X) <= _MOST_ROWS and X.columns.is_unique and "float32" not in _type_names(X):
        names = X.columns.tolist()
        return [dict(zip(names, cells, strict=True)) for cells in X.to_numpy(object).tolist()]
    return None


def _type_names(frame: Any) -> set[str]:
    return {dtype.name.lower() for dtype in set(frame.dtypes)}
