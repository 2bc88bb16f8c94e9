"""Turns the cells of the column that a split goes by into numbers: groups, or times."""

import warnings
from typing import Any

import numpy as np

from pla_flow.cells.spelling import is_number, label_text, normalised
from pla_flow.data.arrays import Array, distinct
from pla_flow.data.rows import RowInfo
from pla_flow.errors import DataError

_BLANK = ("", "?", "na", "n/a", "nan", "null")


def group_numbers(cells: Array) -> Array:
    """A row with no group is a group of its own."""
    values, codes = distinct(cells)
    names = np.array([normalised(label_text(value)) for value in values], dtype=object)
    numbers = distinct(names)[1][codes]
    blank = np.flatnonzero(np.array([name in _BLANK for name in names])[codes])
    numbers[blank] = len(values) + np.arange(len(blank))
    return np.asarray(np.unique(numbers, return_inverse=True)[1])


def time_numbers(cells: Array, column: str, info: RowInfo) -> Array:
    """Give each row's rank among the different times."""
    values, codes = distinct(cells)
    texts = [value.strip() for value in values]
    if all(map(is_number, texts)):
        return np.asarray(np.unique(np.array(texts, float), return_inverse=True)[1][codes])
    readings = [_parsed(texts, format) for format in _formats(texts)]
    whole = [np.unique(times, return_inverse=True)[1] for times in readings if not np.isnat(times).any()]
    if not whole:
        wrong = np.array([not is_number(text) for text in texts]) if is_number(texts[0]) else None
        wrong = min(map(np.isnat, readings), key=np.sum) if wrong is None else wrong
        row = int(wrong[codes].argmax())
        raise DataError(
            f"{info.place(row)}, column {column!r}: `split.time` cannot read {cells[row]!r} as it reads the other "
            "times. Give each row a number, or a date such as 2024-12-31."
        )
    if any((ranks != whole[0]).any() for ranks in whole):
        raise DataError(
            f"{info.source.name}, column {column!r}: the dates could have the day or the month first, which "
            "orders the rows differently. Write them as 2024-12-31."
        )
    return np.asarray(whole[0][codes])


def _formats(texts: list[str]) -> list[str]:
    from pandas.tseries.api import guess_datetime_format

    if texts[0][:4].isdigit() and texts[0][4:5] in "-/.":
        return ["ISO8601"]
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(text, dayfirst=first) for text in texts[:20] for first in (True, False)]
    short_years = [f"{order.replace(' ', mark)}{mark}%y" for order in ("%d %m", "%m %d", "%d %b") for mark in "/.-"]
    return list(dict.fromkeys([*filter(None, guesses), *short_years]))


def _parsed(texts: list[str], format: str) -> Any:
    import pandas

    return pandas.to_datetime(texts, format=format, errors="coerce", utc=True).tz_localize(None).to_numpy()
