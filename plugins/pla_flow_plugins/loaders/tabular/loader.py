"""The base of the loaders of tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from pla_flow import Context, DataError, Table
from pla_flow_plugins.loaders.tabular.conversion import table_from
from pla_flow_plugins.loaders.tabular.options import ColumnOptions
from pla_flow_plugins.loaders.tabular.table import Cells


@contextmanager
def opening(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror or error}") from error


def shown(path: Path) -> str:
    """Name a file as the user would from here."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


class TableLoader(ColumnOptions):
    self_contained: ClassVar[bool] = True

    path: Path = Field(description="The file.", examples=["data.csv"])

    def read(self, context: Context) -> Cells:
        raise NotImplementedError

    def load(self, context: Context) -> Table:
        with opening(self.path):
            return table_from(self.read(context), self, context)
