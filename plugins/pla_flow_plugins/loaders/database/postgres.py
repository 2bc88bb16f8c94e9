"""PostgreSQL, through psycopg. The rows come by COPY, so Python converts no cell."""

from collections.abc import Iterator
from typing import Any

import psycopg

from pla_flow_plugins.loaders.database.address import Address
from pla_flow_plugins.loaders.database.server import CONNECT_SECONDS, Column, Holds, Server, TableName

_TYPES = {
    Holds.NUMBERS: ("int2", "int4", "int8", "float4", "float8", "numeric"),
    Holds.DURATIONS: ("interval",),
    Holds.DATES: ("date", "timestamp", "timestamptz"),
    Holds.BYTES: ("bytea",),
}
_HOLDS = {psycopg.postgres.types[name].oid: holds for holds, names in _TYPES.items() for name in names}
# Without probes, a connection whose other end has gone silent would wait for hours.
_DEFAULTS = {"connect_timeout": CONNECT_SECONDS, "keepalives_idle": 30, "application_name": "plaflow"}
_TABLES = """
    SELECT nspname, relname, pg_table_is_visible(c.oid) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname NOT IN ('pg_catalog', 'information_schema')"""
_PRIMARY_KEY = """
    SELECT attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY(conkey)
    WHERE contype = 'p' AND conrelid = format('%%I.%%I', %s::text, %s::text)::regclass
    ORDER BY array_position(conkey, attnum)"""


class Postgres(Server):
    quote = '"'
    error = psycopg.Error

    def __init__(self, address: Address) -> None:
        login = {"host": address.host, "port": address.port, "user": address.user, "password": address.password}
        given: dict[str, Any] = _DEFAULTS | login | {"dbname": address.database} | address.parameters
        self._connection = psycopg.connect(psycopg.conninfo.make_conninfo(**given), client_encoding="utf8")
        self._connection.read_only = True
        self._connection.execute("SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3")

    def close(self) -> None:
        self._connection.close()

    def is_lost(self) -> bool:
        return self._connection.broken

    @staticmethod
    def words_of(error: Exception) -> str:
        assert isinstance(error, psycopg.Error)
        return error.diag.message_primary or str(error).partition("\n")[0].removeprefix("connection failed: ")

    def tables(self) -> list[TableName]:
        return [TableName(*row) for row in self._connection.execute(_TABLES)]

    def primary_key(self, table: TableName) -> list[str]:
        return [name for (name,) in self._connection.execute(_PRIMARY_KEY, (table.schema, table.name))]

    def columns(self, query: str) -> list[Column]:
        # A cursor is declared without running its query, and only for a single statement that writes nothing.
        with self._connection.cursor("described") as cursor:
            cursor.execute(query)
            return [Column(found.name, _HOLDS.get(found.type_code, Holds.TEXT)) for found in cursor.description or ()]

    def sort_key(self, column: Column) -> str:
        name = self.quoted(column.name)
        return f'{name}::text COLLATE "C"' if column.holds == Holds.TEXT else name

    def lines(self, query: str, columns: list[Column], order: list[str]) -> Iterator[bytes]:
        query = f"SELECT {', '.join(map(self._cell, columns))} FROM ({query}) AS q"
        if order:
            query += f" ORDER BY {', '.join(order)}"
        with self._connection.cursor().copy(f"COPY ({query}) TO STDOUT (FORMAT csv)") as copy:
            yield from map(bytes, copy)

    def _cell(self, column: Column) -> str:
        name = self.quoted(column.name)
        return f"extract(epoch FROM {name})::float8 / 3600" if column.holds == Holds.DURATIONS else name
