"""The orders in which rows are visited."""

from typing import NamedTuple

from pla_flow.compiling.marks import record
from pla_flow.data.arrays import Array

ORDERS = ("cyclic", "restart", "shuffle_once", "shuffle", "random")
CYCLIC, RESTART, SHUFFLE_ONCE, SHUFFLE, RANDOM = range(5)

_RNG_MASK = (1 << 62) - 1


def kind_of(order: object) -> int:
    """An order that is spelt out is gone through cyclically."""
    return ORDERS.index(order) if isinstance(order, str) else CYCLIC


@record
class RowOrder(NamedTuple):
    kind: int
    members: Array  # the training rows, in their own order
    visits: Array  # this epoch's rows

    def draw_epoch(self, rng_state: int) -> int:
        """Fill an epoch's visits. The generator (Knuth's MMIX multiplier) is ours, so no upgrade changes it."""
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
