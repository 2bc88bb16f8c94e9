"""Reads a few rows cell by cell. The reader of whole tables needs some milliseconds before its first row."""

from itertools import chain
from typing import Any

import numpy as np

from pla_flow.cells.scoring import Row, RowReader, Values
from pla_flow.data.features import features_of
from pla_flow.data.frames import is_frame
from pla_flow.data.rows import RowInfo, Source
from pla_flow.data.schema import Schema
from pla_flow.data.table import CategoryColumn, DateColumn, Table, code_type
from pla_flow.data.text_column import TextColumn
from pla_flow.errors import warn_once
from pla_flow.text.names import in_order, never_saw

_MOST_ROWS = 100
_PLAIN_CELLS = frozenset({str, float, int, bool, type(None), np.float64})


class FewRows:
    def __init__(self, schema: Schema) -> None:
        self._reader = RowReader({name: schema.spec_of(name) for name in schema.features})
        self._codes = {name: {value: at for at, value in enumerate(known)} for name, known in schema.categories.items()}
        self._fewest_rows = schema.fewest_rows
        self._choices = {name: set(spec.values) for name, spec in self._reader.specs.items() if spec.kind == "list"}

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
            warn_of_unseen(column, in_order(strange), self._fewest_rows)
        return read

    def table(self, rows: list[Values]) -> Table:
        """Give what `Schema.align` would."""
        numbers = list[str]()
        categories, dates, texts = [], [], []
        for name, spec in self._reader.specs.items():
            cells = [values[name] for values in rows]
            if spec.kind == "number":
                numbers.append(name)
            elif spec.kind == "category":
                codes = np.array([self._codes[name].get(cell, -1) for cell in cells], code_type(len(spec.values)))
                categories.append(CategoryColumn(name, codes, spec.values, len(numbers)))
            elif spec.kind == "date":
                dates.append(DateColumn(name, np.array(cells)))
            else:
                texts.append(_text_column(name, cells, is_list=spec.kind == "list"))
        X = features_of([[values[name] for name in numbers] for values in rows])
        info = RowInfo(len(rows), Source("X"))
        return Table(X, tuple(numbers), tuple(categories), None, info, tuple(texts), dates=tuple(dates))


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


def _text_column(name: str, cells: list[list[str]], *, is_list: bool) -> TextColumn:
    places: dict[str, int] = {}
    codes = np.array([places.setdefault(word, len(places)) for word in chain.from_iterable(cells)], np.int32)
    return TextColumn(name, tuple(places), codes, np.cumsum([0, *map(len, cells)]), is_list)
