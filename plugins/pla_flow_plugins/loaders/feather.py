from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from pla_flow import Context, DataError
from pla_flow_plugins.loaders.tabular.files import InputFile, first_head
from pla_flow_plugins.loaders.tabular.loader import TableLoader
from pla_flow_plugins.loaders.tabular.options import PATH_HELP, Paths

if TYPE_CHECKING:
    from pla_flow_plugins.loaders.tabular.source import CellSource

_FILE_START, _STREAM_START = b"ARROW1", b"\xff\xff\xff\xff"


class Feather(TableLoader, name="feather"):
    """Feather (Arrow IPC) files, read as `parquet` reads its files."""

    endings: ClassVar[tuple[str, ...]] = (".feather", ".arrow", ".arrows", ".ipc")

    path: Paths = Field(description=PATH_HELP, examples=["data.feather"])

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> float:
        return 0.9 if first_head(path)[1].startswith((_FILE_START, _STREAM_START)) else 0

    def open(self, file: InputFile, context: Context) -> "CellSource":
        from pla_flow_plugins.loaders.tabular.formats.arrow_source import file_source

        def record_batches(names: list[str], rows: int) -> Iterator[Any]:
            with _opened(file) as reader:
                for batch in reader:
                    yield from (batch.slice(start, rows) for start in range(0, len(batch), rows))

        with _opened(file) as reader:
            return file_source(file.name, reader.schema, record_batches)


@contextmanager
def _opened(file: InputFile) -> Iterator[Any]:
    import pyarrow as pa

    try:
        with pa.input_stream(file.seekable(), compression=None) as stream:
            if file.head().startswith(_STREAM_START):
                yield pa.ipc.open_stream(stream)
            else:
                whole = pa.ipc.open_file(stream)
                yield pa.RecordBatchReader.from_batches(
                    whole.schema, map(whole.get_batch, range(whole.num_record_batches))
                )
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"{file.name} cannot be read as Feather ({error}). Export it again.") from error
