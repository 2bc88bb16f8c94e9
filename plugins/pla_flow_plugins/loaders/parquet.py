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


class Parquet(TableLoader, name="parquet"):
    """Parquet files, with columns chosen as `csv` chooses them. Each column keeps the type that the file states."""

    endings: ClassVar[tuple[str, ...]] = (".parquet", ".pq")

    path: Paths = Field(description=PATH_HELP, examples=["data.parquet"])

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> float:
        return 0.9 if first_head(path)[1].startswith(b"PAR1") else 0

    def open(self, file: InputFile, context: Context) -> "CellSource":
        from pla_flow_plugins.loaders.tabular.formats.arrow_source import file_source

        def record_batches(names: list[str], rows: int) -> Iterator[Any]:
            with _opened(file) as opened:
                yield from opened.iter_batches(rows, columns=names)

        with _opened(file) as opened:
            return file_source(file.name, _schema(opened), record_batches)


def _schema(opened: Any) -> Any:
    """Arrow reads categories that are numbers back as plain numbers. The schema in the metadata still marks them."""
    import base64

    import pyarrow as pa

    schema = opened.schema_arrow
    if written := (opened.metadata.metadata or {}).get(b"ARROW:schema"):
        for field in pa.ipc.read_schema(pa.py_buffer(base64.b64decode(written))):
            if pa.types.is_dictionary(field.type) and (at := schema.get_field_index(field.name)) >= 0:
                schema = schema.set(at, field)
    return schema


@contextmanager
def _opened(file: InputFile) -> Iterator[Any]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(file.seekable()) as opened:
            yield opened
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"{file.name} cannot be read as Parquet ({error}). Export it again.") from error
