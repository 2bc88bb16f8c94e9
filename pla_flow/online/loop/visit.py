"""What a rule's methods are given."""

from typing import NamedTuple


class Visit(NamedTuple):
    """One visit to one training row."""

    label: float  # -1 or +1
    score: float  # the left-to-right sum
    norm2: float  # the row's squared length, constant input included
    mistake: bool  # by `tie` and `margin`
    t: int  # the number of this visit, from 1


class Feature(NamedTuple):
    """One non-zero feature of a row that causes an update."""

    value: float
    weight: float
    state: float  # the rule's own number for this feature, 0 at first
    rows: float  # in how many training rows it is not zero; in a stream, among the updates so far
    is_constant: bool  # whether it is the constant input
