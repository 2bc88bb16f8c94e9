"""The loader itself. It imports a driver only when it reads."""

import re
from contextlib import closing
from typing import ClassVar, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from pla_flow import Context, DataError, WorkflowError
from pla_flow_plugins.loaders.database.address import Address, address_in, schedule_warning
from pla_flow_plugins.loaders.database.server import Server
from pla_flow_plugins.loaders.tabular.loader import CellLoader
from pla_flow_plugins.loaders.tabular.source import CellSource


class Database(CellLoader, name="database"):
    """A table or a query of a PostgreSQL, MySQL or MariaDB server. It only reads, and needs the `database` extra.

    Columns are chosen as `csv` chooses them. On the command line, DATA is `database:VARIABLE`.
    """

    model_config = ConfigDict(hide_input_in_errors=True)  # `url_env` may be given the URL by mistake
    shared_with_test: ClassVar[tuple[str, ...]] = (*CellLoader.shared_with_test, "url_env")

    url_env: str = Field(description="The environment variable that holds the server's URL.", examples=["SHOP_URL"])
    table: str | None = Field(None, description="A table or view, perhaps after its schema, as in `sales.orders`.")
    query: str | None = Field(None, description="A SELECT statement, instead of `table`.")

    @field_validator("url_env")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise ValueError(
                "expected the name of an environment variable, such as SHOP_URL, with no $ before it. "
                "Put the URL in that variable, so that its password is not stored"
            )
        return name

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.table and self.query:
            raise ValueError("give `table` or `query`, not both")
        return self

    def schedule_warning(self) -> str | None:
        return schedule_warning(self.url_env)

    def _name(self) -> str:
        return self.table or "the query"

    def _sources(self, context: Context) -> list[CellSource]:
        fetched = {} if context.fetched is None else context.fetched
        if (key := (self.url_env, self.table, self.query)) not in fetched:
            fetched[key] = self._fetch()
        return [fetched[key]]

    def _fetch(self) -> CellSource:
        address = address_in(self.url_env)
        kind = _server_for(address)
        try:
            server = kind(address)
        except (kind.error, OSError, UnicodeError) as error:
            words = kind.words_of(error) if isinstance(error, kind.error) else str(error)
            raise DataError(
                f"cannot connect to the database in {self.url_env}: {words.rstrip('.')}. "
                f"Check that the server is running, and that {self.url_env} has the right user, password, host "
                "and database."
            ) from None
        with closing(server):
            return self._snapshot(server)

    def _snapshot(self, server: Server) -> CellSource:
        from pla_flow_plugins.loaders.database.snapshot import Snapshot

        try:
            rows = server.query_rows(self.query) if self.query else server.table_rows(self.table)
            return Snapshot(self._name(), rows)
        except server.error as error:
            words = server.words_of(error).rstrip(".")
            if server.is_lost():
                raise DataError(
                    f"the connection to the database in {self.url_env} was lost ({words}), so no row of "
                    f"{self._name()} is used. Try again when the server is back."
                ) from None
            way_out = " `query` must be one SELECT statement that only reads." if self.query else ""
            raise DataError(f"cannot read {self._name()}. The server says: {words}.{way_out}") from None


def _server_for(address: Address) -> type[Server]:
    try:
        if address.is_postgres:
            from pla_flow_plugins.loaders.database.postgres import Postgres

            return Postgres
        from pla_flow_plugins.loaders.database.mysql import Mysql

        return Mysql
    except ImportError as error:
        driver = '"psycopg[binary]"' if address.is_postgres else '"PyMySQL[rsa]"'
        raise WorkflowError(
            "the `database` loader needs a driver. Install plaflow with its `database` extra, "
            f"or run: pip install {driver}"
        ) from error
