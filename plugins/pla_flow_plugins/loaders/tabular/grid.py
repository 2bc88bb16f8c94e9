"""The loaders of rows that people lay out themselves: text files and worksheets."""

import hashlib
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from pla_flow import Array, Context, DataError
from pla_flow.toolkit import listing
from pla_flow_plugins.loaders.tabular.body import gather
from pla_flow_plugins.loaders.tabular.header import Shape, find_shape, trimmed
from pla_flow_plugins.loaders.tabular.loader import TableLoader
from pla_flow_plugins.loaders.tabular.numbers import decimal_mark, is_number
from pla_flow_plugins.loaders.tabular.separators import Row
from pla_flow_plugins.loaders.tabular.table import Cells, Column

Shortcut = Callable[[Shape, list[Row], str | None], tuple[list[Column], Array] | None]

_SAMPLE_ROWS = 200
_RULE = re.compile(r"[-=+:| ]*(--|==)[-=+:| ]{2,}")  # the line that SQL tools and Markdown put under a header
_WAY_OUT = (
    "If it is not data, set `skip_lines: [{line}]`. If a value has the separator in it, put it in quotes. "
    "`separator` and `skip_rows` overrule how the table is found."
)


class GridLoader(TableLoader):
    format_options: ClassVar[tuple[str, ...]] = (*TableLoader.format_options, "header")

    header: bool | None = Field(None, description="Whether a row names the columns. Without: `c0`, `c1`, ...")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark. The other marks thousands.")
    skip_rows: int = Field(0, ge=0, description="How many lines to pass over at the top.")
    skip_lines: list[int] = Field([], description="Lines that are not data, from 1. The last row is -1.")
    last_row_is_data: bool = Field(False, description="Keep a last row that looks like totals.")

    def table_of(
        self,
        rows: Iterable[Row],
        source: str,
        unit: str,
        context: Context,
        *,
        separator: str,
        shortcut: Shortcut | None = None,
    ) -> Cells:
        """`shortcut` may read the data another way, once its shape is known."""
        memory = context.like.memory if context.like else {}
        skipped: list[str] = []
        rows = self._wanted(rows, skipped, set(memory.get("skipped", [])))
        if not (sample := list(islice(rows, _SAMPLE_ROWS))):
            raise DataError(f"{source} is empty" + (f" after `skip_rows: {self.skip_rows}`" if self.skip_rows else ""))
        shape = find_shape(sample, self.header, context.like, f"{source}, {unit}")
        sample = [row for row in sample if row[0] >= shape.first_line]
        by_column = islice(zip_longest(*(cells for _, cells in sample), fillvalue=""), 100)
        decimal = self.decimal or decimal_mark(by_column, separator, memory.get("decimal"))
        regular = sample and not self.skip_lines and not memory.get("skipped")
        body = shortcut(replace(shape, first_line=sample[0][0]), sample, decimal) if shortcut and regular else None
        columns, lines = body or gather(chain(sample, rows), shape.width, decimal, f"{source}, {unit}", _WAY_OUT)
        table = Cells(source, shape.header, columns, lines, unit, decimal, can_skip=True)
        table.may_have_totals = not self.last_row_is_data
        table.read_as |= {"header": shape.header is not None, "decimal": decimal or "."}
        table.memory |= {"decimal": self.decimal or ("," if decimal == "," else None), "skipped": skipped}
        if shape.passed_over:
            table.notes.append(f"Passed over above the table: {unit} {listing(shape.passed_over)}.")
        if not context.labelled and len(gaps := np.flatnonzero(np.diff(lines) > 1)):
            table.notes.append(
                f"No row starts at {unit} {listing(lines[gaps] + 1, 5)}, so there is no prediction for it."
            )
        return table

    def _wanted(self, rows: Iterable[Row], skipped: list[str], known: set[str]) -> Iterator[Row]:
        """Leave out empty rows, rules, and the rows that the options name, whose digests go to `skipped`.

        In later files those are `known` by their text, since their line numbers could belong to real rows there.
        """
        unwanted = set(self.skip_lines)
        held: deque[Row] = deque()  # the rows that may turn out to be among the last
        reach = -min([0, *unwanted])
        for row in rows:
            line, cells = row
            if not cells or not (cells[0].strip() or "".join(cells).strip()) or (known and _digest(cells) in known):
                continue
            if line <= self.skip_rows or line in unwanted:
                if sum(map(is_number, cells)) < len(cells) / 2:  # else it is a row of data, to be predicted like any
                    skipped.append(_digest(cells))
            elif line > self.skip_rows + 6 or not _RULE.fullmatch("".join(cells)):
                held.append(row)
                if len(held) > reach:
                    yield held.popleft()
        for at, row in enumerate(held, -len(held)):
            if at in unwanted:
                skipped.append(_digest(row[1]))
            else:
                yield row


def _digest(cells: list[str]) -> str:
    return hashlib.sha256(ascii([cell.strip() for cell in cells[: trimmed(cells)]]).encode()).hexdigest()[:16]
