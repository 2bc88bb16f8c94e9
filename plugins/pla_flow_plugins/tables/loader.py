"""The base of the loaders of tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pla_flow import Context, DataError, Dataset
from pla_flow_plugins.tables.conversion import Conversion
from pla_flow_plugins.tables.options import TableOptions
from pla_flow_plugins.tables.table import Table


@contextmanager
def opening(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror or error}") from error


def shown(path: Path) -> str:
    """Name a file as the user would from here."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


class TableLoader(TableOptions):
    def read(self, context: Context) -> Table:
        raise NotImplementedError

    def load(self, context: Context) -> Dataset:
        with opening(self.path):
            table = self.read(context)
        if not len(table.lines):
            raise DataError(f"{table.source} has a header but no rows of data")
        try:
            return Conversion(self, table, context).dataset()
        except DataError as error:
            message = str(error) if str(error).startswith(table.source) else f"{table.source}: {error}"
            raise DataError("\n".join([message, *table.notes])) from None
