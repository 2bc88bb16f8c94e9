"""A pandas DataFrame that was given in Python, read in the same way as a file with the same table."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np

from pla_flow import Context, DataError, Schema, Table, hookimpl
from pla_flow.toolkit import is_frame, listing, row_blocks, text_of
from pla_flow_plugins.loaders.tabular.options import ColumnOptions
from pla_flow_plugins.loaders.tabular.source import StoredAs

_BATCH_CELLS = 1 << 21
_SAMPLE_ROWS = 24


class Frame(ColumnOptions, name="frame"):
    _given: tuple[Any, Any, Any]

    def load(self, context: Context) -> Table:
        from pla_flow_plugins.loaders.tabular.columns.tables import read_whole
        from pla_flow_plugins.loaders.tabular.formats.arrow_source import ArrowSource, stored_as

        frame, y, weights = self._given
        names = _names(frame, context.like)
        options = self
        columns = [_as_arrow(cells) for _, cells in frame.items()]
        for at in _number_features(names, context.like):
            if columns[at].type == "bool":
                columns[at] = columns[at].cast("int8")
        for option, name, values in (("label", "y", y), ("weight", "row_weights", weights)):
            if values is None:
                continue
            if np.shape(values) != (len(frame),):
                raise DataError(
                    f"{len(frame):,} rows need a flat list of {len(frame):,} {option}s, not {np.shape(values)}"
                )
            options = options.model_copy(update={option: len(names)})
            names.append(_unused(name, names))
            columns.append(_as_arrow(values))

        def arrays(used: list[int]) -> Iterator[tuple[int, list[Any]]]:
            for rows in row_blocks(len(frame), len(used), max(_BATCH_CELLS, 1000 * len(used))):
                yield rows.stop - rows.start, [columns[at][rows] for at in used]

        # Text is judged as in a CSV file, because many DataFrames come from one.
        kinds = [stored_as(column.type) for column in columns]
        stored: dict[int, StoredAs] = {at: kind for at, kind in enumerate(kinds) if kind != StoredAs.TEXT}
        if y is not None and kinds[len(frame.columns)] == StoredAs.TEXT:
            stored[len(frame.columns)] = StoredAs.TEXT  # in `y`, even "NA" is a class
        sample = _sample(columns, [at for at in range(len(columns)) if at not in stored])
        source = ArrowSource(
            name="X", header=names, width=len(names), sample=sample, unit="row", stored=stored, arrays=arrays
        )
        table = read_whole("X", [source], options, context)
        label = table.source.label
        if label in names and columns[names.index(label)].type == "bool":
            return replace(table, info=replace(table.info, source=replace(table.source, label_type="bool")))
        return table


def _number_features(names: list[str], like: Schema | None) -> list[int]:
    """Give the positions of the columns that were numbers in training."""
    if like is None:
        return []
    found = zip(like.features, like.find(names), strict=True)
    return [at for name, at in found if at is not None and like.spec_of(name).kind == "number"]


def _names(frame: Any, like: Schema | None) -> list[str]:
    if not len(frame.columns):
        wanted = f" The model takes {listing(like.features)}." if like else ""
        raise DataError(f"X has no columns.{wanted}")
    names = [" ".join(str(name).split()) or f"Unnamed: {at}" for at, name in enumerate(frame.columns)]
    if like is None or like.named or None not in like.needed().find(names):
        return names
    if len(names) != len(like.features):
        raise DataError(f"X has {len(names)} features, but the model takes {len(like.features)}")
    return list(like.features)


def _sample(columns: list[Any], of_text: list[int]) -> list[list[str]]:
    """Give the first rows, with only the text columns filled in."""
    first = {at: columns[at][:_SAMPLE_ROWS] for at in of_text}
    first = {at: cells if isinstance(cells, list) else cells.to_pylist() for at, cells in first.items()}
    texts = [first.get(at, ()) for at in range(len(columns))]
    return [list(map(text_of, row)) for row in zip_longest(*texts)]


def _unused(name: str, names: list[str]) -> str:
    return _unused(f"{name}_", names) if name in names else name


class _Objects:
    """Python objects, in place of an Arrow array: lists, or numbers among text.

    They do not become text here, since the text of the float 1.234 is 1234 where the decimal mark is a comma.
    """

    def __init__(self, cells: Any, arrow_type: Any) -> None:
        self._cells = cells.to_numpy(object)
        self.type = arrow_type

    def __getitem__(self, rows: slice) -> list[Any]:
        return list(self._cells[rows])


def _as_arrow(values: Any) -> Any:
    import pandas
    import pyarrow as pa

    from pla_flow_plugins.loaders.tabular.formats.row_source import FRACTIONS

    cells = values if isinstance(values, pandas.Series) else pandas.Series(values)
    if isinstance(cells.dtype, pandas.SparseDtype):
        cells = pandas.Series(cells.to_numpy())
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "fiuMm":
        # Arrow takes neither long doubles nor another machine's byte order.
        native = np.dtype(float) if cells.dtype.itemsize > 8 else cells.dtype.newbyteorder("=")
        cells = cells if native == cells.dtype else cells.astype(native)
    if cells.dtype.kind in "fiubMm":
        array = pa.array(cells, from_pandas=True)
        return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    if cells.dtype == object and len(cells) and type(cells.iloc[0]) is float and not np.isnan(cells.iloc[0]):
        return _Objects(cells, pa.string())  # as below, but many floats are slow to factorize
    try:
        codes, different = cells.factorize()
    except (TypeError, NotImplementedError):  # lists or dicts
        return _Objects(cells, pa.list_(pa.string()))
    if len(different) and isinstance(different[0], tuple | frozenset) and cells.dtype == object:
        return _Objects(cells, pa.list_(pa.string()))
    if cells.dtype == object and any(isinstance(value, FRACTIONS) for value in different):
        return _Objects(cells, pa.string())
    texts = pa.array([str(value) for value in different], pa.string())
    coded = pa.DictionaryArray.from_arrays(pa.array(codes, pa.int32(), mask=codes < 0), texts)
    return coded if isinstance(cells.dtype, pandas.CategoricalDtype) else coded.cast(pa.string())


@hookimpl
def plaflow_loader_for(rows: Any, labels: Any, weights: Any, options: dict[str, Any]) -> Frame | None:
    if not is_frame(rows):
        return None
    loader = Frame(**options)
    loader._given = rows, labels, weights
    return loader
