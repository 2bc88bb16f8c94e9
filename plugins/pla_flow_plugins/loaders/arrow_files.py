"""Parquet and Feather, the two formats that store Arrow's typed columns."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from pla_flow import Context, DataError
from pla_flow_plugins.loaders.tabular.files import InputFile, first_head
from pla_flow_plugins.loaders.tabular.loader import TableLoader
from pla_flow_plugins.loaders.tabular.options import PATH_HELP, Paths
from pla_flow_plugins.loaders.tabular.source import CellSource

_FEATHER_START, _STREAM_START = b"ARROW1", b"\xff\xff\xff\xff"


class Parquet(TableLoader, name="parquet"):
    """Parquet files, with columns chosen as `csv` chooses them. Each column keeps the type that the file states."""

    endings: ClassVar[tuple[str, ...]] = (".parquet", ".pq")

    path: Paths = Field(description=PATH_HELP, examples=["data.parquet"])

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> float:
        return 0.9 if first_head(path)[1].startswith(b"PAR1") else 0

    def open(self, file: InputFile, context: Context) -> CellSource:
        from pyarrow.parquet import ParquetFile

        from pla_flow_plugins.loaders.tabular.formats.arrow_source import file_source

        def record_batches(names: list[str], rows: int) -> Iterator[Any]:
            with _reading(file, "Parquet"), ParquetFile(file.seekable()) as opened:
                yield from opened.iter_batches(rows, columns=names)

        with _reading(file, "Parquet"), ParquetFile(file.seekable()) as opened:
            return file_source(file.name, _parquet_schema(opened), record_batches)


class Feather(TableLoader, name="feather"):
    """Feather (Arrow IPC) files, read as `parquet` reads its files."""

    endings: ClassVar[tuple[str, ...]] = (".feather", ".arrow", ".arrows", ".ipc")

    path: Paths = Field(description=PATH_HELP, examples=["data.feather"])

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> float:
        return 0.9 if first_head(path)[1].startswith((_FEATHER_START, _STREAM_START)) else 0

    def open(self, file: InputFile, context: Context) -> CellSource:
        from pla_flow_plugins.loaders.tabular.formats.arrow_source import file_source

        def record_batches(names: list[str], rows: int) -> Iterator[Any]:
            with _opened_feather(file) as (_, batches):
                for batch in batches:
                    yield from (batch.slice(start, rows) for start in range(0, len(batch), rows))

        with _opened_feather(file) as (schema, _):
            return file_source(file.name, schema, record_batches)


def _parquet_schema(opened: Any) -> Any:
    """Arrow reads categories that are numbers back as plain numbers. The schema in the metadata still marks them."""
    import pyarrow as pa

    schema = opened.schema_arrow
    if written := (opened.metadata.metadata or {}).get(b"ARROW:schema"):
        for field in pa.ipc.read_schema(pa.py_buffer(base64.b64decode(written))):
            if pa.types.is_dictionary(field.type) and (at := schema.get_field_index(field.name)) >= 0:
                schema = schema.set(at, field)
    return schema


@contextmanager
def _opened_feather(file: InputFile) -> Iterator[tuple[Any, Iterator[Any]]]:
    """Give the file's schema and its batches."""
    import pyarrow as pa

    with _reading(file, "Feather"), pa.input_stream(file.seekable(), compression=None) as stream:
        if file.head().startswith(_STREAM_START):
            reader = pa.ipc.open_stream(stream)
            yield reader.schema, reader
        else:
            reader = pa.ipc.open_file(stream)
            yield reader.schema, map(reader.get_batch, range(reader.num_record_batches))


@contextmanager
def _reading(file: InputFile, format: str) -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"{file.name} cannot be read as {format} ({error}). Export it again.") from error
