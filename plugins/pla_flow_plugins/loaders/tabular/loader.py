"""The bases of the loaders of tables. It imports Arrow only when a file is read."""

from typing import ClassVar

from pydantic import Field

from pla_flow import Context, Source, Table, TableSink
from pla_flow_plugins.loaders.tabular.files import InputFile, input_files, name_of
from pla_flow_plugins.loaders.tabular.options import PATH_HELP, ColumnOptions, Paths
from pla_flow_plugins.loaders.tabular.source import CellSource


class CellLoader(ColumnOptions):
    def load(self, context: Context) -> Table:
        from pla_flow_plugins.loaders.tabular.columns.tables import read_whole

        return read_whole(self._name(), self._sources(context), self, context)

    def stream(self, context: Context, sink: TableSink) -> Source | None:
        if type(self).load is not CellLoader.load:  # a subclass's `load` may change the rows
            return None
        if self.sequence is not None:  # a sequence may go on in any later batch
            return None
        from pla_flow_plugins.loaders.tabular.columns.tables import read_in_batches

        return read_in_batches(self._name(), self._sources(context), self, context, sink)

    def _name(self) -> str:
        raise NotImplementedError

    def _sources(self, context: Context) -> list[CellSource]:
        raise NotImplementedError


class TableLoader(CellLoader):
    self_contained: ClassVar[bool] = True
    # In a folder that has files with these endings, others are passed over.
    endings: ClassVar[tuple[str, ...]] = ()

    path: Paths = Field(description=PATH_HELP, examples=["data.csv"])

    def open(self, file: InputFile, context: Context) -> CellSource:
        raise NotImplementedError

    def _name(self) -> str:
        return name_of(self.path)

    def _sources(self, context: Context) -> list[CellSource]:
        from pla_flow_plugins.loaders.tabular.formats.partitions import Partitioned

        opened = [(self.open(file, context), file.partitions) for file in input_files(self.path, self.endings)]
        return [Partitioned(source, partitions) if partitions else source for source, partitions in opened]
