"""A folder such as `region=north` gives its files a column, in any format."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from functools import partial

import numpy as np

from pla_flow.toolkit import listing, match_names
from pla_flow_plugins.loaders.tabular import arrow
from pla_flow_plugins.loaders.tabular.source import Batch, Cells, CellSource, LastRow, Want


class Partitioned(CellSource):
    """The folders' columns come first, because the last column is the usual label."""

    def __init__(self, inner: CellSource, partitions: dict[str, str]) -> None:
        self._inner = inner
        self._partitions = partitions
        self._copy_fields()

    def _copy_fields(self) -> None:
        inner = self._inner
        vars(self).update({field.name: getattr(inner, field.name) for field in fields(CellSource)})
        self._values: list[str] = []
        if inner.header is None:
            return
        found = match_names(self._partitions, inner.header, columns=True)
        names = [name for name, at in zip(self._partitions, found, strict=True) if at is None]
        self._values = [self._partitions[name] for name in names]
        self.header = [*names, *inner.header]
        self.width = len(self.header)
        self.set_sample([[*self._values, *row] for row in inner.sample or [[""] * inner.width]])
        self.stored = {at + len(names): kind for at, kind in inner.stored.items()}
        self.unsaved = {at + len(names): line for at, line in inner.unsaved.items()}
        if inner.weight_column is not None:
            self.weight_column = inner.weight_column + len(names)
        if inner.last_row.cells:
            self.last_row = LastRow(inner.last_row.line, [*self._values, *inner.last_row.cells])

    def batches(self, wants: Sequence[Want], mark: str) -> Iterator[Callable[[], Batch]]:
        try:
            for make in self._inner.batches(wants[len(self._values) :], mark):
                yield partial(self._batch, make)
        finally:  # reading finds the last row, and may find more columns
            self._copy_fields()

    def _batch(self, make: Callable[[], Batch]) -> Batch:
        lines, columns = make()
        repeats = arrow.as_arrow(np.zeros(len(lines), np.int32))
        return Batch(lines, [*(Cells(arrow.from_texts([value]).take(repeats)) for value in self._values), *columns])

    def notes(self) -> list[str]:
        lost = f"The folders give no column ({listing(self._partitions)}), because the files have no header."
        return self._inner.notes() + ([lost] if self.header is None else [])
