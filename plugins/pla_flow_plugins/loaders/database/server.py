"""What the loader asks of a server, and the SQL that is the same for every server."""

import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from typing import ClassVar, NamedTuple

from pla_flow import DataError
from pla_flow.toolkit import listing
from pla_flow_plugins.loaders.database.address import Address

CONNECT_SECONDS = 20

_TEXT_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*.*?\*/""", re.DOTALL)
_INNERMOST_BRACKETS = re.compile(r"\([^()]*\)")


class Holds(Enum):
    NUMBERS = auto()
    BITS = auto()  # a number that MySQL sends as bytes
    DURATIONS = auto()  # they are read as hours
    DATES = auto()
    BYTES = auto()
    TEXT = auto()  # also any other type, as the server writes it


class Column(NamedTuple):
    name: str
    holds: Holds


class TableName(NamedTuple):
    schema: str
    name: str
    is_near: bool  # whether the server finds it without its schema

    def __str__(self) -> str:
        return self.name if self.is_near else f"{self.schema}.{self.name}"


class Rows(NamedTuple):
    columns: list[Column]
    lines: Iterator[bytes]  # a line of CSV for each row, with its line break


class Server:
    """One connection, in a read-only transaction that is never committed."""

    quote: ClassVar[str]
    error: ClassVar[type[Exception]]  # the base of the driver's errors

    def __init__(self, address: Address) -> None:
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError

    def is_lost(self) -> bool:
        raise NotImplementedError

    @staticmethod
    def words_of(error: Exception) -> str:
        raise NotImplementedError

    def tables(self) -> list[TableName]:
        raise NotImplementedError

    def primary_key(self, table: TableName) -> list[str]:
        raise NotImplementedError

    def columns(self, query: str) -> list[Column]:
        """The server must refuse anything but one statement that gives rows."""
        raise NotImplementedError

    def sort_key(self, column: Column) -> str:
        """Give SQL by which a column of any type can be sorted, and in which `a` and `A` differ."""
        raise NotImplementedError

    def lines(self, query: str, columns: list[Column], order: list[str]) -> Iterator[bytes]:
        """With no `order`, the query's own order is kept. It raises an error unless every row arrives."""
        raise NotImplementedError

    def quoted(self, name: str) -> str:
        return self.quote + name.replace(self.quote, 2 * self.quote) + self.quote

    def table_rows(self, name: str | None) -> Rows:
        table = self._table_called(name)
        query = f"SELECT * FROM {self.quoted(table.schema)}.{self.quoted(table.name)}"
        if not (columns := self.columns(query)):
            raise DataError(f"{table} has no columns. Name another table with `table`.")
        order = list(map(self.quoted, self.primary_key(table))) or list(map(self.sort_key, columns))
        return Rows(columns, self.lines(query, columns, order))

    def query_rows(self, query: str) -> Rows:
        query = re.sub(r";[\s;]*(--[^\n']*\s*)*\Z", "", query) + "\n"  # the line break ends a last comment
        columns = self.columns(query)
        if not columns:
            raise DataError("`query` gives no columns. Name some after SELECT.")
        if repeated := [name for name, count in Counter(column.name for column in columns).items() if count > 1]:
            raise DataError(f"`query` gives several columns with the name {repeated[0]!r}. Rename one with AS.")
        order = [] if has_clause(query, r"ORDER\s+BY") else list(map(self.sort_key, columns))
        return Rows(columns, self.lines(query, columns, order))

    def _spellings(self, table: TableName) -> list[str]:
        """A name that is copied from SQL may have quotes around either part."""
        names = [table.name, self.quoted(table.name)]
        in_full = [f"{schema}.{name}" for schema in (table.schema, self.quoted(table.schema)) for name in names]
        return in_full + names if table.is_near else in_full

    def _table_called(self, name: str | None) -> TableName:
        tables = self.tables()
        for spelt in (str, str.casefold) if name else ():
            for table in tables:
                if spelt(str(name)) in map(spelt, self._spellings(table)):
                    return table
        near_first = sorted(tables, key=lambda table: (not table.is_near, table))
        trouble = f"the database has no table {name!r}" if name else "no table is named"
        raise DataError(
            f"{trouble}. Name one with `table`, or give a `query`. "
            f"The tables are: {listing(map(str, near_first), 20) or 'none'}."
        )


def has_clause(query: str, keywords: str) -> bool:
    """Whether the query itself has the clause, and not just a subquery or a window in it."""
    outer = _TEXT_OR_COMMENT.sub(" ", query)
    while _INNERMOST_BRACKETS.search(outer):
        outer = _INNERMOST_BRACKETS.sub(" ", outer)
    return re.search(rf"\b({keywords})\b", outer, re.IGNORECASE) is not None
