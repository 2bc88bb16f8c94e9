"""The orders in which rows are visited: those with a name, and one that the user lists."""

import re
from typing import NamedTuple

import numpy as np

from pla_flow.compiling.marks import record
from pla_flow.data.arrays import Array
from pla_flow.errors import DataError
from pla_flow.online.options import OrderFile
from pla_flow.text.formats import detect_encoding

ORDERS = ("cyclic", "restart", "shuffle_once", "shuffle", "random")
CYCLIC, RESTART, SHUFFLE_ONCE, SHUFFLE, RANDOM = range(5)

_RNG_MASK = (1 << 62) - 1


def kind_of(order: object) -> int:
    """An order that the user lists is repeated in each epoch, as `cyclic` is."""
    return ORDERS.index(order) if isinstance(order, str) else CYCLIC


@record
class RowOrder(NamedTuple):
    kind: int
    members: Array  # the training rows, in their own order
    visits: Array  # this epoch's rows

    def draw_epoch(self, rng_state: int) -> int:
        """Fill an epoch's visits. We use our own generator (Knuth's MMIX), so that no upgrade of NumPy changes it."""
        visits, n = self.visits, len(self.visits)
        for position in range(n):
            rng_state = (((rng_state * 6364136223846793005) & _RNG_MASK) + 1442695040888963407) & _RNG_MASK
            uniform = (rng_state >> 10) * 2.0**-52
            if self.kind == RANDOM:
                visits[position] = self.members[int(uniform * n)]
            else:
                other = int(uniform * (position + 1))
                visits[position], visits[other] = visits[other], visits[position]
        return rng_state


def given_positions(order: list[int] | OrderFile, count: int, used: Array | None) -> Array:
    """Give positions among the `count` rows that are trained on. `used` marks them among all the training rows."""
    listed = read_order(order) if isinstance(order, OrderFile) else order
    total = count if used is None else len(used)
    if max(listed) >= total:
        raise DataError(f"order: there is no position {max(listed)} among the {total:,} training rows. Count from 0.")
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
                place = f"{order.file}, line {number}"
                raise DataError(f"{place}: {word[:40]!r} is not a position. Write whole numbers from 0.")
            positions.append(int(word))
    if not positions:
        raise DataError(f"{order.file} is empty. Write the positions of the rows to visit, from 0.")
    return positions
