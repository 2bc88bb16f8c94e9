from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from pla_flow import Context, DataError
from pla_flow.toolkit import require_memory
from pla_flow_plugins.loaders.tabular.loader import TableLoader, shown
from pla_flow_plugins.loaders.tabular.table import Cells


class Parquet(TableLoader, name="parquet"):
    """A Parquet file, with columns chosen as `csv` chooses them. It needs the `parquet` extra."""

    path: Path = Field(description="The file.", examples=["data.parquet"])

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> float:
        return 0.9 if head.startswith(b"PAR1") else 0

    def read(self, context: Context) -> Cells:
        try:
            import pyarrow as pa
            from pyarrow.parquet import ParquetFile
        except ImportError as error:
            raise DataError("reading Parquet needs pyarrow. Install plaflow with its `parquet` extra.") from error

        from pla_flow_plugins.loaders.tabular.arrow import TEXT, columns_of

        def simplified(column: Any) -> Any:
            if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
                return column.cast(pa.float64(), safe=False)
            return column.cast(pa.string()).cast(TEXT)

        name = shown(self.path)
        try:
            with ParquetFile(self.path) as file:
                rows, schema = file.metadata.num_rows, file.schema_arrow
                require_memory(16 * rows * len(schema), f"the {rows:,} rows of {name}")
                # pandas stores its index last, where the label is looked for.
                index = [key for key in (schema.pandas_metadata or {}).get("index_columns", []) if isinstance(key, str)]
                flat = [field.name for field in schema if not pa.types.is_nested(field.type)]
                names = sorted(flat, key=lambda key: key not in index)
                chunked = [simplified(column) for column in file.read(names).select(names).columns]
        except (pa.ArrowException, KeyError) as error:
            raise DataError(f"{name} cannot be read as Parquet ({error}). Export it again.") from error
        table = Cells(name, names, columns_of(chunked), np.arange(1, rows + 1), "row")
        table.notes += [f"Left out {key!r}: its cells are lists or records." for key in schema.names if key not in flat]
        return table
