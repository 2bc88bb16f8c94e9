"""A metric that a plugin adds to every result where it applies."""

from collections.abc import Callable
from typing import NamedTuple

from pla_flow.data.arrays import Array
from pla_flow.data.dataset import Dataset
from pla_flow.data.table import Table

Counts = tuple[Array, Array]


class Ratio(NamedTuple):
    """A metric that is one sum over the rows divided by another, so that plaflow can give its interval.

    `counts` gets labelled rows and their predicted class indices. It gives what each row adds to the two sums,
    or None if the metric does not apply to these rows. A higher value must be better.
    """

    name: str  # its key in a result
    title: str
    counts: Callable[[Dataset | Table, Array], Counts | None]
