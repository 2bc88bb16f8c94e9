"""pandas as the quick way through a large, regular text file."""

import warnings
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from pla_flow import Array
from pla_flow_plugins.loaders.tabular.body import plain_numbers
from pla_flow_plugins.loaders.tabular.header import Shape
from pla_flow_plugins.loaders.tabular.separators import BLANKS, Row, split_lines
from pla_flow_plugins.loaders.tabular.table import MISSING_SPELLINGS, Column


def read_regular(
    path: Path, encoding: str, separator: str, shape: Shape, sample: list[Row], decimal: str | None
) -> tuple[list[Column], Array] | None:
    """Give what `gather` would, or None if the file has anything that only `gather` handles."""
    length = len(sample[0][1])
    if length < shape.width or any(len(cells) != length for _, cells in sample) or not separator.isascii():
        return None
    plain = [at for at in range(shape.width) if plain_numbers([cells[at] for _, cells in sample], decimal) is not None]
    with path.open(encoding=encoding) as file:
        padded = f"{separator} " in file.read(1 << 16)  # allowing for it slows pandas down by a fifth
    try:
        with warnings.catch_warnings(action="ignore"):
            frame = pd.read_csv(
                path.absolute(),
                sep=r"\s+" if separator == BLANKS else separator,
                header=None,
                names=range(length),
                skiprows=shape.first_line - 1,
                dtype=dict.fromkeys(set(range(length)) - set(plain), "category"),
                keep_default_na=False,
                na_values=cast(Any, dict.fromkeys(plain, MISSING_SPELLINGS)),
                skipinitialspace=padded,
                skip_blank_lines=False,
                decimal=decimal or ".",
                encoding="utf_8_sig" if encoding == "utf_8" else encoding,
                compression=None,
            )
    except ValueError:
        return None
    if any(frame[at].dtype.kind not in "fi" for at in plain):
        return None
    columns = [_column(frame[at]) for at in range(length)]
    words = [word for column in columns for word in column.words]
    if not isinstance(frame.index, pd.RangeIndex) or any(
        "\n" in w or "\r" in w or w.startswith(("# ", ' "')) for w in words
    ):
        return None
    if any(word.strip() for column in columns[shape.width :] for word in column.words):
        return None
    lines = np.arange(shape.first_line, shape.first_line + len(frame))
    # pandas pads a short or empty row without a word, so look at each line whose last cell is missing.
    suspects = set(lines[_lacking(columns[shape.width - 1])].tolist())
    if (empty := _empty_lines(path, encoding, separator, suspects, shape.width) if suspects else []) is None:
        return None
    rows = np.flatnonzero(~np.isin(lines, empty)) if empty else slice(None)
    return [column.take(rows) for column in columns[: shape.width]], lines[rows]


def _column(cells: "pd.Series[float]") -> Column:
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        return Column(cells.to_numpy(np.float64))
    codes = cells.cat.codes.to_numpy().astype(np.int32)
    return Column(np.broadcast_to(np.nan, len(cells)), codes, list(map(str, cells.cat.categories)))


def _lacking(column: Column) -> Array:
    if column.codes is None:
        return np.isnan(column.values)
    return np.asarray(np.array([*(not word.strip() for word in column.words), True])[column.codes])


def _empty_lines(path: Path, encoding: str, separator: str, suspects: set[int], width: int) -> list[int] | None:
    """Give those of the lines that are empty, or None if one is too short."""
    empty = []
    with path.open(encoding=encoding, newline="") as file:
        numbers = sorted(suspects)
        lines = (line for number, line in enumerate(file, 1) if number in suspects)
        for number, (_, cells) in zip(numbers, split_lines(lines, separator), strict=False):
            if not "".join(cells).strip():
                empty.append(number)
            elif len(cells) < width:
                return None
    return empty
