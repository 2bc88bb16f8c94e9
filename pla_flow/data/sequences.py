"""Rows that belong to sequences, such as the words of sentences or the events of visits."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pla_flow.data.arrays import Array


@dataclass(frozen=True)
class Sequences:
    """Rows with the same key are one sequence, in the order in which they were loaded. They need not be adjacent."""

    keys: Array  # a whole number for each row

    @classmethod
    def of_lengths(cls, lengths: Array | list[int]) -> "Sequences":
        return cls(np.repeat(np.arange(len(lengths)), lengths))

    def __len__(self) -> int:
        return len(self.edges) - 1

    @cached_property
    def order(self) -> Array:
        """The rows of one sequence after another."""
        return np.argsort(self.keys, kind="stable")

    @cached_property
    def edges(self) -> Array:
        """Where each sequence starts in `order`, and where the last one ends."""
        changes = np.flatnonzero(np.diff(self.keys[self.order])) + 1
        return np.concatenate([[0], changes, [len(self.keys)]])

    def spread(self, values: Array) -> Array:
        """Give each row the value of its sequence."""
        return self._by_row(np.repeat(values, np.diff(self.edges)))

    def of_first_row(self, values: Array) -> Array:
        """Give each row the value that the first row of its sequence has."""
        return self.spread(values[self.order[self.edges[:-1]]])

    @cached_property
    def steps(self) -> Array:
        """Each row's position in its sequence, from 0."""
        return np.asarray(self._by_row(np.arange(len(self.keys))) - self.spread(self.edges[:-1]))

    def neighbours(self, offset: int) -> Array:
        """Give the row that is `offset` steps later in each row's sequence, or -1 if there is none."""
        rows, keys = np.roll(self.order, -offset), self.keys[self.order]
        places = np.arange(offset, len(rows) + offset)
        exists = (places >= 0) & (places < len(rows)) & (np.roll(keys, -offset) == keys)
        return self._by_row(np.where(exists, rows, -1))

    def every(self, step: int) -> Array:
        """Give the rows of the first sequence, and of every `step`-th one after it."""
        return np.flatnonzero(self.spread(np.arange(len(self)) % step == 0))

    def blocks(self, size: int) -> Iterator[slice]:
        """Cut the rows into blocks of `size`. A block grows until all of its sequences have ended."""
        last_rows = self.spread(self.order[self.edges[1:] - 1])
        ends = np.flatnonzero(np.maximum.accumulate(last_rows) == np.arange(len(last_rows))) + 1
        start = 0
        while start < len(last_rows):
            end = int(ends[min(int(np.searchsorted(ends, start + size)), len(ends) - 1)])
            yield slice(start, end)
            start = end

    def _by_row(self, in_order: Array) -> Array:
        values = np.empty_like(in_order)
        values[self.order] = in_order
        return values
