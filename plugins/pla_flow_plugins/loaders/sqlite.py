from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import Field, model_validator

from pla_flow import Context, DataError
from pla_flow.toolkit import counted, listing, text_of
from pla_flow_plugins.loaders.tabular.files import InputFile
from pla_flow_plugins.loaders.tabular.loader import TableLoader
from pla_flow_plugins.loaders.tabular.options import Paths
from pla_flow_plugins.loaders.tabular.source import CellSource, StoredAs


class Sqlite(TableLoader, name="sqlite"):
    """A table or a query of a SQLite database, which is opened read-only. Columns are chosen as `csv` chooses them."""

    # The newest rows may be in a log file beside the database, and a query may depend on today's date.
    self_contained: ClassVar[bool] = False
    endings: ClassVar[tuple[str, ...]] = (".db", ".sqlite", ".sqlite3")

    path: Paths = Field(description="The database, or several.", examples=["data.db"])
    table: str | None = Field(None, description="A table or view. Default: the only one.")
    query: str | None = Field(None, description="A SELECT statement, instead of `table`.")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.table and self.query:
            raise ValueError("give `table` or `query`, not both")
        return self

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> float:
        return 0.9 if head.startswith(b"SQLite format 3\0") else 0

    def open(self, file: InputFile, context: Context) -> CellSource:
        from pla_flow_plugins.loaders.tabular.formats.row_source import RowSource, ValueRow

        with _connected(file) as database:
            table = None if self.query else self._table_in(database, file.name)
            query = self.query or 'SELECT * FROM "{}"'.format(str(table).replace('"', '""'))
            cursor = database.execute(query)
            if cursor.description is None:
                raise DataError(f"{file.name}: `query` gives no columns. Write a SELECT statement.")
            names = [column[0] for column in cursor.description]
            first = cursor.fetchmany(200)

        def rows() -> Iterator[ValueRow]:
            with _connected(file) as database:
                yield from enumerate(database.execute(query), 1)

        stored = {at: StoredAs.OTHER for row in first for at, value in enumerate(row) if isinstance(value, bytes)}
        sample = [list(map(text_of, row)) for row in first]
        return RowSource(
            name=file.name,
            header=names,
            width=len(names),
            sample=sample,
            unit="row",
            stored=stored,
            has_nulls=True,
            read_as={"table": table} if table else {},
            rows=rows,
        )

    def _table_in(self, database: Any, name: str) -> str:
        listed = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
        tables: list[str] = [table for (table,) in database.execute(listed)]
        found = [table for table in tables if self.table is None or table.casefold() == self.table.casefold()]
        if len(found) == 1:
            return found[0]
        trouble = f"has no table {self.table!r}" if self.table else f"has {counted(len(tables), 'table')}"
        raise DataError(
            f"{name} {trouble}. Name one with `table`, or give a `query`. Its tables: {listing(tables) or 'none'}."
        )


@contextmanager
def _connected(file: InputFile) -> Iterator[Any]:
    import sqlite3

    def only_reading(action: int, subject: str | None, *_: Any) -> int:
        reading = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
        # SQLite itself asks for these to open a virtual table, such as json_each. They change no file.
        virtual_table = ((sqlite3.SQLITE_UPDATE, "sqlite_master"), (sqlite3.SQLITE_PRAGMA, "data_version"))
        return sqlite3.SQLITE_OK if action in reading or (action, subject) in virtual_table else sqlite3.SQLITE_DENY

    if file.packed:
        raise DataError(f"{file.name} is compressed, and SQLite reads only plain files. Unpack it first.")
    address = f"{file.path.resolve().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
            database.set_authorizer(only_reading)  # read-only mode alone would let a statement write another file
            yield database
    except (sqlite3.Error, sqlite3.Warning) as error:
        raise DataError(
            f"{file.name}: SQLite says: {error}. Check the file, and that `query` is one SELECT."
        ) from error
