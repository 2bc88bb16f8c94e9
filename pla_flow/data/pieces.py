"""Cuts UTF-8 text at every ASCII character that is no letter or digit, and numbers the different pieces."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pla_flow.compiling.jit import Loop
from pla_flow.compiling.marks import record
from pla_flow.data.arrays import Array, read_only

_SPACE = 32
# Each byte in small letters, or a space for one that ends a piece.
_ASCII_FOLDED = re.sub(rb"[^a-z0-9]", b" ", bytes(range(128)).lower())
_FOLDED = np.frombuffer(_ASCII_FOLDED + bytes(range(128, 256)), np.uint8)
_LONGEST_EXACT = 7  # up to this many bytes, different pieces have different keys
_KEY_MASK = (1 << 61) - 1
_INEXACT = 1 << 61
_SPREADER = 0x1E3779B97F4A7C15
_WORK_PER_BYTE = 3


class Texts(NamedTuple):
    data: Array  # bytes
    starts: Array  # of each text in them
    ends: Array

    @property
    def size(self) -> int:
        """The bytes of all the texts."""
        return int((self.ends - self.starts).sum())


@record
class _HashTable(NamedTuple):
    slots: Array  # each has a key, or 0 if it is free, and its piece's number
    letters: Array  # the pieces in order, each with a space after it
    firsts: Array  # where each piece starts in `letters`, and where the next one would
    size: Array  # one cell: how many pieces there are

    def number_of(self, key: int, data: Array, folded: Array, start: int, end: int) -> int:
        """Give the number of the piece `data[start:end]`, adding it if it is new, or -1 if there is no room."""
        mask = len(self.slots) - 1
        slot = (((key * _SPREADER) & _KEY_MASK) >> 29) & mask
        while self.slots[slot, 0] != 0:
            number = int(self.slots[slot, 1])
            if self.slots[slot, 0] == key and (key < _INEXACT or self.is_spelt(number, data, folded, start, end)):
                return number
            slot = (slot + 1) & mask
        number = int(self.size[0])
        first = self.firsts[number]
        if number + 1 == len(self.firsts) or first + end - start >= len(self.letters):
            return -1
        for at in range(start, end):
            self.letters[first + at - start] = folded[data[at]]
        self.letters[first + end - start] = _SPACE
        self.firsts[number + 1] = first + end - start + 1
        self.slots[slot, 0], self.slots[slot, 1] = key, number
        self.size[0] += 1
        return number

    def is_spelt(self, number: int, data: Array, folded: Array, start: int, end: int) -> bool:
        first = self.firsts[number]
        if self.firsts[number + 1] - 1 - first != end - start:
            return False
        at = start
        while at < end and self.letters[first + at - start] == folded[data[at]]:
            at += 1
        return at == end


@Loop
def _cut(texts: Texts, first: int, table: _HashTable, folded: Array, numbers: Array, starts: Array) -> int:
    """Write the numbers of each text's pieces, from the `first` on. Give the first text that there is no room for."""
    data = texts.data
    for row in range(first, len(texts.starts)):
        at, end, count = max(0, texts.starts[row]), texts.ends[row], starts[row]
        while at < end:
            start, key = at, 0
            while at < end and folded[data[at]] != _SPACE:
                key = (key * 257 + folded[data[at]]) & _KEY_MASK
                at += 1
            if at > start:
                key = key if at - start <= _LONGEST_EXACT else key | _INEXACT
                numbers[count] = table.number_of(key, data, folded, start, at)
                if numbers[count] < 0:
                    return row
                count += 1
            at += 1
        starts[row + 1] = count
    return len(texts.starts)


def _empty_table(slots: int, letters: int) -> _HashTable:
    """At most half of its slots are ever used."""
    firsts = np.zeros(slots // 2, np.int64)
    return _HashTable(np.zeros((slots, 2), np.int64), np.empty(letters, np.uint8), firsts, np.zeros(1, np.int64))


class PieceCutter:
    """Gives equal pieces the same number, also in later calls."""

    def __init__(self) -> None:
        self._table = _empty_table(1 << 10, 1 << 12)

    def __len__(self) -> int:
        return int(self._table.size[0])

    def pieces(self, first: int) -> list[str]:
        """Give the pieces that have this number or a later one."""
        letters = self._table.letters[self._table.firsts[first] : self._table.firsts[len(self)]]
        return letters.tobytes().decode(errors="replace").split(" ")[:-1]

    def cut(self, batches: Sequence[Texts]) -> list[tuple[Array, Array]]:
        """For each batch, give the numbers of one text's pieces after another's, and where each text starts."""
        loop = _cut.sized(_WORK_PER_BYTE * sum(texts.size for texts in batches))
        return [self._cut_with(loop, texts) for texts in batches]

    def _cut_with(self, loop: Callable[..., int], texts: Texts) -> tuple[Array, Array]:
        count = len(texts.starts)
        numbers = np.empty(texts.size // 2 + count, np.int32)
        starts = np.zeros(count + 1, np.int64)
        texts = Texts(*map(read_only, texts))
        row = 0
        while (row := loop(texts, row, self._table, _FOLDED, numbers, starts)) < count:
            self._grow(loop, int(texts.ends[row] - texts.starts[row]))
        return numbers[: starts[-1]], starts

    def _grow(self, loop: Callable[..., int], length: int) -> None:
        """The pieces so far, cut again in order, get the same numbers in a larger table."""
        old, count = self._table, len(self)
        slots = max(len(old.slots), 1 << (4 * count).bit_length())
        self._table = _empty_table(slots, 4 * int(old.firsts[count]) + length + 1)
        self._cut_with(loop, Texts(old.letters, old.firsts[:count], old.firsts[1 : count + 1]))
