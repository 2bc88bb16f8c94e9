"""An order of visits that the user spells out."""

import re

import numpy as np

from pla_flow.data.arrays import Array
from pla_flow.errors import DataError
from pla_flow.online.options import OrderFile
from pla_flow.text.formats import detect_encoding


def given_positions(order: list[int] | OrderFile, count: int, used: Array | None) -> Array:
    """Give positions among the `count` rows that are trained on. `used` marks those among all the training rows."""
    listed = read_order(order) if isinstance(order, OrderFile) else order
    total = count if used is None else len(used)
    if max(listed) >= total:
        raise DataError(
            f"order: there is no position {max(listed)} among the {total:,} training rows. They count from 0."
        )
    positions = np.array(listed)
    if used is not None:
        positions = (np.cumsum(used) - 1)[positions[used[positions]]]
    if not len(positions):
        raise DataError("order: every row that it names has weight 0. Name others.")
    return positions


def read_order(order: OrderFile) -> list[int]:
    raw = order.file.read_bytes()
    text = raw.decode("ascii" if raw.isascii() else detect_encoding(raw) or "utf-8", "replace")
    positions = []
    for number, line in enumerate(text.lstrip("\ufeff").splitlines(), 1):
        for word in re.findall(r"[^\s,;\[\]]+", line.partition("#")[0]):
            if not re.fullmatch(r"\d{1,18}", word, re.ASCII):
                raise DataError(
                    f"{order.file}, line {number}: {word[:40]!r} is no position. Write whole numbers from 0."
                )
            positions.append(int(word))
    if not positions:
        raise DataError(f"{order.file} is empty. Write the positions of the rows to visit, from 0.")
    return positions
