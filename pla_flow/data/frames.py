"""Turns rows with named columns into a pandas DataFrame, from any form that they have in Python."""

import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from pla_flow.cells.spelling import column_key
from pla_flow.errors import DataError

_LARGEST_EXACT = 2**53  # a float cannot hold every whole number beyond this


def is_frame(X: object) -> bool:
    """Whether it is a pandas DataFrame."""
    return "pandas" in sys.modules and isinstance(X, sys.modules["pandas"].DataFrame)


def is_arrow_table(X: object) -> bool:
    """Whether it is another library's table, such as polars' or Arrow's own."""
    return not is_frame(X) and hasattr(X, "__arrow_c_stream__") and hasattr(X, "columns")


def framed(X: Any) -> Any:
    """Give a DataFrame if the columns have names. Give any other rows as they are."""
    if is_arrow_table(X):
        import pyarrow

        # polars' own conversion gives lists of text in a type that pandas can take.
        table = pyarrow.table(X.to_arrow() if hasattr(X, "to_arrow") else X)
        return _with_exact_codes(table.to_pandas(), lambda: table.to_pandas(integer_object_nulls=True))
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
        make = partial(pandas.DataFrame, cells, columns=None if columns is None else list(columns))
        return _with_exact_codes(make(), partial(make, dtype=object))
    except ValueError as error:
        raise DataError(f"the columns of X do not make a table: {error}") from error


def _with_exact_codes(frame: Any, with_objects: Callable[[], Any]) -> Any:
    """pandas turns whole numbers beside a missing cell into floats, which changes the last digits of a long code."""
    floats = np.flatnonzero([dtype == np.float64 for dtype in frame.dtypes])
    if len(rounded := floats[(np.abs(frame.take(floats, axis=1).to_numpy()) >= _LARGEST_EXACT).any(axis=0)]):
        frame.isetitem(rounded, with_objects().iloc[:, rounded])
    return frame


def _cells_by_name(row: Any) -> dict[Any, Any] | None:
    """A row with names is a mapping, a named tuple, or a row of a DataFrame."""
    if isinstance(row, Mapping):
        return dict(row)
    if isinstance(row, tuple) and hasattr(row, "_asdict"):
        return dict(row._asdict())
    is_series = "pandas" in sys.modules and isinstance(row, sys.modules["pandas"].Series)
    return dict(row) if is_series and row.index.inferred_type == "string" else None


def _spelt_alike(rows: list[dict[Any, Any] | None]) -> list[dict[Any, Any]]:
    records = [row for row in rows if row is not None]
    if len(records) < len(rows):
        raise DataError(f"X, row {rows.index(None) + 1} has no names for its cells, but the first row has")
    respelt = other_spellings(records)
    return [{respelt.get(key, key): cell for key, cell in row.items()} for row in records] if respelt else records


def other_spellings(rows: Iterable[Collection[Any]]) -> dict[Any, Any]:
    """Map each later spelling of a key to its first: `Age` in one row and `age` in another are one column.

    They stay two columns if some row has both.
    """
    forms: dict[Any, str] = {}
    first: dict[str, Any] = {}
    apart: set[str] = set()
    for row in rows:
        for key in row:
            if key not in forms:
                forms[key] = column_key(str(key))
                first.setdefault(forms[key], key)
        if len(first) < len(forms):
            apart.update(form for form, count in Counter(forms[key] for key in row).items() if count > 1)
    return {key: first[form] for key, form in forms.items() if first[form] != key and form not in apart}
