"""MySQL and MariaDB, through PyMySQL. The server joins each row into a line of CSV, so Python converts no cell."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pymysql
from pymysql.constants import FIELD_TYPE

from pla_flow import DataError
from pla_flow.toolkit import listing
from pla_flow_plugins.loaders.database.address import Address
from pla_flow_plugins.loaders.database.server import CONNECT_SECONDS, Column, Holds, Server, TableName, has_clause

_TYPES = {
    Holds.NUMBERS: ("TINY", "SHORT", "INT24", "LONG", "LONGLONG", "FLOAT", "DOUBLE", "NEWDECIMAL", "YEAR"),
    Holds.BITS: ("BIT",),
    Holds.DATES: ("DATE", "DATETIME", "TIMESTAMP"),
    Holds.TEXT: ("JSON", "TIME", "NULL"),  # the server marks these as binary, as it marks bytes
}
_HOLDS = {getattr(FIELD_TYPE, name): holds for holds, names in _TYPES.items() for name in names}
_AS_CSV = {
    Holds.NUMBERS: "{}",
    Holds.BITS: "{} + 0",
    Holds.DATES: "{}",
    Holds.BYTES: "HEX({})",
    Holds.TEXT: """CONCAT('"', REPLACE(CONVERT({} USING utf8mb4), '"', '""'), '"')""",
}
_BINARY = 63  # the number of that character set
_ALL_ROWS = 2**64 - 1
_PARAMETERS = ("ssl_ca", "ssl_cert", "ssl_key", "unix_socket", "charset")
_TABLES = """
    SELECT table_schema, table_name, table_schema = DATABASE() FROM information_schema.tables
    WHERE table_schema NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys')"""
_PRIMARY_KEY = """
    SELECT column_name FROM information_schema.statistics
    WHERE table_schema = %s AND table_name = %s AND index_name = 'PRIMARY' ORDER BY seq_in_index"""


class Mysql(Server):
    quote = "`"
    error = pymysql.Error

    def __init__(self, address: Address) -> None:
        if address.parameters.keys() - _PARAMETERS:
            raise DataError(f"the URL has an unknown parameter after its ?. MySQL takes {listing(_PARAMETERS)}.")
        given: dict[str, Any] = address.parameters | {"charset": "utf8mb4"}
        if "ssl_ca" in given:
            given |= {"ssl_verify_cert": True, "ssl_verify_identity": True}
        self._connection: Any = pymysql.connect(
            host=address.host,
            port=address.port or 3306,
            user=address.user,
            password=(address.password or "").encode(),  # PyMySQL would encode text as Latin-1
            database=address.database,
            connect_timeout=CONNECT_SECONDS,
            **given,
        )
        self._run(f"SET SESSION sql_select_limit = {_ALL_ROWS}")  # a server may be set to cut results short
        self._run("SET SESSION TRANSACTION READ ONLY")

    def close(self) -> None:
        if result := self._connection._result:  # or PyMySQL would later try to read the rest of the rows
            result.unbuffered_active = False
        with suppress(pymysql.Error):
            self._connection.close()

    def is_lost(self) -> bool:
        return not self._connection.open

    @staticmethod
    def words_of(error: Exception) -> str:
        return str(error.args[-1]) if error.args else type(error).__name__

    def tables(self) -> list[TableName]:
        return [TableName(schema, name, bool(is_near)) for schema, name, is_near in self._run(_TABLES)]

    def primary_key(self, table: TableName) -> list[str]:
        return [name for (name,) in self._run(_PRIMARY_KEY, (table.schema, table.name))]

    def columns(self, query: str) -> list[Column]:
        self._run(f"SELECT * FROM ({query}) AS q LIMIT 0")
        return [  # a cursor's `description` does not tell bytes from text
            Column(field.name, _HOLDS.get(field.type_code, Holds.BYTES if field.charsetnr == _BINARY else Holds.TEXT))
            for field in self._connection._result.fields
        ]

    def sort_key(self, column: Column) -> str:
        name = self.quoted(column.name)
        return f"CAST({name} AS BINARY)" if column.holds == Holds.TEXT else name

    def lines(self, query: str, columns: list[Column], order: list[str]) -> Iterator[bytes]:
        names = [self.quoted(column.name) for column in columns]
        cells = [
            f"IF({name} IS NULL, '', {_AS_CSV[column.holds].format(name)})"
            for name, column in zip(names, columns, strict=True)
        ]
        if not order and not has_clause(query, r"LIMIT|FETCH|OFFSET\s+\d+"):
            query += f" LIMIT {_ALL_ROWS}"  # without a limit, MariaDB ignores the ORDER BY of a subquery
        ending = f" ORDER BY {', '.join(order)}" if order else ""
        # As a binary string the line arrives as bytes.
        line = "CAST(CONCAT({}, '\n') AS BINARY)".format(", ',', ".join(cells))
        cursor = self._connection.cursor(pymysql.cursors.SSCursor)
        cursor.execute(f"SELECT {line} FROM ({query}) AS q{ending}")
        for (text,) in cursor.fetchall_unbuffered():
            if text is None:
                raise DataError("a row is longer than the server's max_allowed_packet. Leave its long columns out.")
            yield text

    def _run(self, statement: str, values: tuple[str, ...] | None = None) -> Any:
        cursor = self._connection.cursor()
        cursor.execute(statement, values)
        return cursor.fetchall()
