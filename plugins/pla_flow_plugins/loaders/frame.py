"""A pandas DataFrame that was given in Python, read as the same table in a file would be."""

from typing import Any

import numpy as np

from pla_flow import Context, DataError, Table, hookimpl
from pla_flow.toolkit import is_frame
from pla_flow_plugins.loaders.tabular.conversion import table_from
from pla_flow_plugins.loaders.tabular.options import ColumnOptions
from pla_flow_plugins.loaders.tabular.table import Cells, Column


class Frame(ColumnOptions, name="frame"):
    _given: tuple[Any, Any, Any]

    def load(self, context: Context) -> Table:
        frame, y, weights = self._given
        names = [" ".join(str(name).split()) for name in frame.columns]
        columns = [_column(frame.iloc[:, at]) for at in range(len(names))]
        like, options = context.like, self
        is_named = like is None or like.named or None not in like.find(names)
        if like and not is_named:
            if len(names) != len(like.features):
                raise DataError(f"X has {len(names)} features, but the model takes {len(like.features)}")
            names = list(like.features)
        for option, values, what in (("label", y, "labels"), ("weight", weights, "weights")):
            if values is not None:
                if np.shape(values) != (len(frame),):
                    raise DataError(
                        f"{len(frame):,} rows need a flat list of {len(frame):,} {what}, not {np.shape(values)}"
                    )
                options = options.model_copy(update={option: len(names)})
                names.append(_unused("y" if option == "label" else "row_weights", names))
                columns.append(_column(values))
        return table_from(Cells("X", names, columns, np.arange(1, len(frame) + 1), "row"), options, context)


def _unused(name: str, names: list[str]) -> str:
    return _unused(f"{name}_", names) if name in names else name


def _column(values: Any) -> Column:
    import pandas

    cells = pandas.Series(values)
    if cells.dtype.kind in "fiu":
        return Column(cells.to_numpy(np.float64, na_value=np.nan))
    codes, words = cells.factorize()
    return Column(
        np.full(len(cells), np.nan), codes, list(map(str, words)), isinstance(cells.dtype, pandas.CategoricalDtype)
    )


@hookimpl
def plaflow_loader_for(rows: Any, labels: Any, weights: Any, options: dict[str, Any]) -> Frame | None:
    if not is_frame(rows):
        return None
    loader = Frame(**options)
    loader._given = rows, labels, weights
    return loader
