"""What a rule's methods are given."""

from typing import Any, NamedTuple

from pla_flow.data.arrays import Array


class Visit(NamedTuple):
    """One visit to one training row. docs/plugins.md says what it holds with many classes."""

    label: float  # -1 or +1
    score: float  # the left-to-right sum
    norm2: float  # the row's squared length, constant input included
    mistake: bool  # by `tie` and `margin`
    t: int  # the number of this visit, from 1
    feature_sum: float = 0.0  # of the rule's `summand`, over the non-zero features and the constant input


NO_VISIT = Visit(1.0, 0.0, 1.0, True, 1)


class Feature(NamedTuple):
    """One non-zero feature of a row."""

    value: float
    weight: float
    state: Any  # the rule's own number or tuple of numbers for this feature; at first it is `first_state`
    rows: float  # in how many training rows it is not zero; in a stream, among the updates so far
    is_constant: bool  # whether it is the constant input
    row: Visit = NO_VISIT


class ClassVisit(NamedTuple):
    """One visit to one training row, with the score of every class."""

    label: int  # the index of the row's own class
    scores: Array
    norm2: float
    mistake: bool
    t: int


FIELDS = (*Visit._fields, *Feature._fields, *ClassVisit._fields)
