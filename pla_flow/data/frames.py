"""Turns rows that name their columns, in whatever form Python has them, into a pandas DataFrame."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pla_flow.cells.spelling import normalised
from pla_flow.errors import DataError


def is_frame(X: object) -> bool:
    """Whether it is a pandas DataFrame."""
    return "pandas" in sys.modules and isinstance(X, sys.modules["pandas"].DataFrame)


def is_arrow_table(X: object) -> bool:
    """Whether it is another library's table, such as polars' or Arrow's own."""
    return not is_frame(X) and hasattr(X, "__arrow_c_stream__") and hasattr(X, "columns")


def framed(X: Any) -> Any:
    """Give a DataFrame if the rows have names, which must then be matched. Give any others as they are."""
    if is_arrow_table(X):
        import pyarrow

        return pyarrow.table(X).to_pandas()
    if isinstance(X, np.ndarray):
        return frame_of(X) if X.dtype.names else X
    if isinstance(X, Mapping) and X and all(isinstance(cells, Mapping) or np.ndim(cells) for cells in X.values()):
        return frame_of(dict(X))
    rows = X if isinstance(X, list | tuple) and _cells_by_name(X) is None else [X]
    if rows and _cells_by_name(rows[0]) is not None:
        return frame_of(_spelt_alike(list(map(_cells_by_name, rows))))
    return X


def frame_of(cells: Any, columns: Sequence[str] | None = None) -> Any:
    import pandas

    try:
        return pandas.DataFrame(cells, columns=None if columns is None else list(columns))
    except ValueError as error:
        raise DataError(f"the columns of X do not make a table: {error}") from error


def _cells_by_name(row: Any) -> dict[Any, Any] | None:
    """A row with names is a mapping, a named tuple, or a row of a DataFrame."""
    if isinstance(row, Mapping):
        return dict(row)
    if isinstance(row, tuple) and hasattr(row, "_asdict"):
        return dict(row._asdict())
    is_series = "pandas" in sys.modules and isinstance(row, sys.modules["pandas"].Series)
    return dict(row) if is_series and row.index.inferred_type == "string" else None


def _spelt_alike(rows: list[dict[Any, Any] | None]) -> list[dict[Any, Any]]:
    """`Age` in one row and `age` in another are one column, unless some row has both."""
    records = [row for row in rows if row is not None]
    if len(records) < len(rows):
        raise DataError(f"X, row {rows.index(None) + 1} does not name its cells, as the first row does")
    first_spellings: dict[str, Any] = {}
    keys = dict.fromkeys(key for row in records for key in row)
    usual = {key: first_spellings.setdefault(normalised(str(key)), key) for key in keys}
    if len(first_spellings) == len(keys):
        return records
    respelt = [{usual[key]: cell for key, cell in row.items()} for row in records]
    return respelt if list(map(len, respelt)) == list(map(len, records)) else records
