from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import unquote

from pydantic import Field

from pla_flow import Context, DataError
from pla_flow_plugins.loaders.tabular.files import InputFile, first_head
from pla_flow_plugins.loaders.tabular.loader import TableLoader
from pla_flow_plugins.loaders.tabular.options import PATH_HELP, Paths

if TYPE_CHECKING:
    from pla_flow_plugins.loaders.tabular.source import CellSource

_BATCH_CELLS = 1 << 20


class Parquet(TableLoader, name="parquet"):
    """Parquet files, with columns chosen as `csv` chooses them. The types that they state are believed.

    A folder such as `region=north` gives its files a column.
    """

    endings: ClassVar[tuple[str, ...]] = (".parquet", ".pq")

    path: Paths = Field(description=PATH_HELP, examples=["data.parquet"])

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> float:
        return 0.9 if first_head(path)[1].startswith(b"PAR1") else 0

    def open(self, file: InputFile, context: Context) -> "CellSource":
        import numpy as np

        from pla_flow_plugins.loaders.tabular import arrow
        from pla_flow_plugins.loaders.tabular.formats.arrow_source import ArrowSource, stored_as

        with _opened(file) as opened:
            schema = opened.schema_arrow
            dictionaries = _dictionaries(opened.metadata.metadata or {})
        # pandas stores its index last, where the label is looked for.
        index = [key for key in (schema.pandas_metadata or {}).get("index_columns", []) if isinstance(key, str)]
        types = dict(zip(schema.names, schema.types, strict=True))
        types |= {name: kind for name, kind in dictionaries.items() if name in types}
        partitions = {key: value for key, value in self._partitions(file).items() if key not in types}
        names = [*partitions, *sorted(types, key=lambda key: key not in index)]

        def arrays(used: list[int]) -> Iterator[tuple[int, list[Any]]]:
            own = [names[at] for at in used if names[at] in types]
            with _opened(file) as opened:
                for batch in opened.iter_batches(max(1000, _BATCH_CELLS // max(1, len(own))), columns=own):
                    repeats = arrow.as_arrow(np.zeros(len(batch), np.int32))
                    constants = {key: arrow.from_texts([value]).take(repeats) for key, value in partitions.items()}
                    columns = constants | dict(zip(batch.schema.names, batch.columns, strict=True))
                    yield len(batch), [columns[names[at]] for at in used]

        stored = {at: stored_as(types[name]) for at, name in enumerate(names) if name in types}
        sample = [[partitions.get(name, "") for name in names]]
        return ArrowSource(
            name=file.name, header=names, width=len(names), sample=sample, unit="row", stored=stored, arrays=arrays
        )

    def _partitions(self, file: InputFile) -> dict[str, str]:
        given = self.path if isinstance(self.path, list) else [self.path]
        shared = set.intersection(*(set(path.parts) for path in given))
        pairs = [part.partition("=") for part in file.path.parent.parts if "=" in part and part not in shared]
        return {key: "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for key, _, value in pairs}


def _dictionaries(metadata: dict[bytes, bytes]) -> dict[str, Any]:
    """Arrow reads a dictionary of numbers back as plain numbers, though the file's own schema says what it was."""
    import base64

    import pyarrow as pa

    if b"ARROW:schema" not in metadata:
        return {}
    written = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(metadata[b"ARROW:schema"])))
    return {field.name: field.type for field in written if pa.types.is_dictionary(field.type)}


@contextmanager
def _opened(file: InputFile) -> Iterator[Any]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(file.seekable()) as opened:
            yield opened
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"{file.name} cannot be read as Parquet ({error}). Export it again.") from error
