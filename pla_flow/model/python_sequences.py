"""Reads sequences that were given in Python: a list of rows, or a list of such lists."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pla_flow.data.arrays import distinct
from pla_flow.data.features import features_of
from pla_flow.data.rows import RowInfo, Source
from pla_flow.data.schema import Schema
from pla_flow.data.sequences import Sequences
from pla_flow.data.table import CategoryColumn, Table
from pla_flow.errors import DataError
from pla_flow.text.names import listing


class GivenSequences(NamedTuple):
    """A row is one cell, a tuple of the model's columns, or a dict."""

    rows: list[Any]
    lengths: list[int]
    is_nested: bool

    @classmethod
    def of(cls, X: Any) -> "GivenSequences":
        if isinstance(X, str | bytes | dict):
            raise DataError('this model tags sequences, so give a list of tokens, as in predict("it works".split())')
        items = X.tolist() if hasattr(X, "tolist") else list(X)
        nested = [isinstance(item, list | np.ndarray) for item in items]
        if not any(nested):
            return cls(items, [len(items)], is_nested=False)
        if not all(nested):
            raise DataError("X mixes tokens and lists. Give a list of tokens, or a list of such lists.")
        return cls([row for item in items for row in item], list(map(len, items)), is_nested=True)

    def table(self, schema: Schema, read_frame: Callable[[Any], Table]) -> Table:
        """Plain tokens are coded here, which is quick. Any other column needs the reader of whole tables."""
        columns = self._columns(schema.features)
        if all(schema.spec_of(name).as_typed for name in columns):
            tokens = tuple(_tokens(name, cells, schema) for name, cells in columns.items())
            count = len(self.rows)
            table = Table(features_of(np.zeros((count, 0))), (), tokens, None, RowInfo(count, Source("X")))
        else:
            import pandas

            table = read_frame(pandas.DataFrame(columns))
        return replace(table, info=replace(table.info, sequences=Sequences.of_lengths(self.lengths)))

    def _columns(self, names: Sequence[str]) -> dict[str, list[Any]]:
        if len(names) == 1 and set(map(type, self.rows)) == {str}:
            return {names[0]: self.rows}
        columns: dict[str, list[Any]] = {name: [] for name in names}
        for number, row in enumerate(self.rows, 1):
            if isinstance(row, dict):
                cells = [row[name] for name in names if name in row]
            else:
                cells = list(row) if isinstance(row, tuple | list) else [row]
            if len(cells) != len(names):
                raise DataError(
                    f"X, row {number}: the model reads {listing(map(repr, names))} for each token, and got {row!r}. "
                    "Give each token as a tuple or a dict of those columns, and each sequence as a list."
                )
            for column, cell in zip(columns.values(), cells, strict=True):
                column.append(cell)
        return columns

    def shaped(self, labels: list[Any]) -> list[Any]:
        """Give the rows' labels in the shape that the rows had."""
        if not self.is_nested:
            return labels
        ends = np.cumsum(self.lengths).tolist()
        return [labels[end - length : end] for end, length in zip(ends, self.lengths, strict=True)]


def _tokens(name: str, cells: list[Any], schema: Schema) -> CategoryColumn:
    values, codes = distinct(np.fromiter(cells, object, len(cells)))
    return CategoryColumn(name, codes, tuple(map(schema.spec_of(name).spelling, values)))
