"""The record of a trainer's updates that reporters ask for."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import Any, Literal, TypeAlias

from pla_flow.components.model import Model
from pla_flow.data.arrays import Array
from pla_flow.errors import StepError

Detail: TypeAlias = Literal["none", "sample", "first", "all"]

_SAMPLE_SIZE = 256
_FIRST_UPDATES = 1000
_MOST_UPDATES = 200_000
_MOST_NUMBERS = 50_000_000


@dataclass(frozen=True)
class Update:
    """The state just after one update, for a playback."""

    number: int  # from 1
    epoch: int  # from 1
    row: int  # the position, in the training rows, of the row that caused it
    model: Model
    returned: Model | None = None  # what the trainer would return now, if that is not `model`, such as the pocket
    details: dict[str, Any] = field(default_factory=dict)
    before: Model | None = None  # the model just before it, if known
    step: int | None = None  # the number of its visit, from 1


class History:
    """Holds no updates, all of them, or an even sample that always has the first and the last.

    With the detail "first", it holds each of the first 1,000 updates as well as the sample.

    Pass every update to `add`. Or, to save time, pass only the update numbered `next_wanted` each time, and then the
    last one. `size` is how many numbers one update holds. It limits how many updates are kept.
    """

    def __init__(self, detail: Detail = "none", size: int = 1) -> None:
        self.detail = detail
        self._updates: list[Update] = []
        self.next_wanted = 1 << 62 if detail == "none" else 1  # the number of the next update that would be kept
        self.start: Model | None = None  # the model before any update
        # With `detail="all"`, a rule also lists the rows that it visited, in parts. None if there were too many.
        self.visits: list[Array] | None = None
        self.gains: list[Update] = []  # the updates at which a pocket took weights with fewer errors
        self.rows: Array | None = None  # the positions of the rows that the trainer saw, if it did not see them all
        self._halvings, self._last_is_spare = 0, False
        if detail == "all":
            self._room = max(18, min(_MOST_UPDATES, _MOST_NUMBERS // size))
        else:
            self._room = max(18, min(_SAMPLE_SIZE, _MOST_NUMBERS // 10 // size))
        self._always_kept = min(_FIRST_UPDATES, _MOST_NUMBERS // size) if detail == "first" else 0
        self._room += self._always_kept

    def __len__(self) -> int:
        return len(self._updates)

    def __iter__(self) -> Iterator[Update]:
        return iter(self._updates)

    def __getitem__(self, position: int) -> Update:
        return self._updates[position]

    def _pick(self, stretch: int) -> int:
        """Give the number of the one update to keep from a stretch of 2 ** `_halvings` updates.

        Its place in the stretch varies. Otherwise the sample could always show the same point of a cycle.
        """
        for level in range(self._halvings, 0, -1):
            stretch = 2 * stretch + (blake2b(b"%d %d" % (level, stretch)).digest()[0] & 1 if stretch else 0)
        return stretch + 1

    def _is_picked(self, update: Update) -> bool:
        return update.number <= self._always_kept or update.number == self._pick((update.number - 1) >> self._halvings)

    def add(self, update: Update) -> None:
        if self.detail == "none":
            return
        updates = self._updates
        if self._last_is_spare or (updates and updates[-1].number == update.number):
            updates.pop()
        if len(updates) >= self._room and self.detail == "all":
            # There are too many updates, so keep a sample. Only a reporter that needs them all will fail.
            self.detail = "sample"
            self._room = min(self._room, _SAMPLE_SIZE)
        while len(updates) >= self._room:
            self._halvings += 1
            updates[:] = filter(self._is_picked, updates)
        updates.append(update)
        self._last_is_spare = not self._is_picked(update)
        stretch = (update.number - 1) >> self._halvings
        self.next_wanted = self._pick(stretch + (self._pick(stretch) <= update.number))

    def add_gain(self, update: Update) -> None:
        self.gains.append(update)
        if len(self.gains) > 2 * self._room:
            del self.gains[1:-1:2]

    def among(self, rows: Array) -> "History":
        """Give a copy in which each row's position is replaced by its entry in `rows`."""
        other = copy.copy(self)
        other._updates = [replace(update, row=int(rows[update.row])) for update in self._updates]
        other.gains = [replace(gain, row=int(rows[gain.row])) for gain in self.gains]
        other.rows = rows if self.rows is None else rows[self.rows]
        other.visits = self.visits and [rows[run] for run in self.visits]
        return other

    def complete(self) -> list[Update]:
        """Give every update, or fail if there were too many to keep."""
        if self._halvings:
            raise StepError(
                f"{self._updates[-1].number:,} updates are too many to list: the limit is {_MOST_UPDATES:,} "
                f"updates or {_MOST_NUMBERS:,} numbers. Set max_updates lower, or use learning_curve."
            )
        return self._updates

    def evenly(self, count: int) -> list[Update]:
        """Give up to `count` updates, spaced as evenly as the sample allows from the first to the last."""
        updates = self._updates
        if len(updates) <= count:
            return list(updates)
        return [updates[round(step * (len(updates) - 1) / (count - 1))] for step in range(count)]
