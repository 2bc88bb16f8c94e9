"""A column of free text or of lists. It is cut into words or choices once, so that no fold has to do it again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Any

import numpy as np

from pla_flow.cells.spelling import with_addresses_marked, words_of_marked
from pla_flow.data.arrays import Array, row_blocks, take_rows
from pla_flow.data.features import Selection
from pla_flow.data.pieces import PieceCutter, Texts
from pla_flow.data.ragged import index_type, starts_of, take_ragged

_FEWEST_BYTES_TO_CUT = 1 << 20  # smaller batches wait for more, since only much text is worth a compiled loop


@dataclass(frozen=True)
class TextColumn:
    name: str
    words: tuple[str, ...]
    codes: Array  # indices into `words`, for one row after another
    starts: Array  # where each row starts in `codes`, and the last one ends
    is_list: bool = False  # whether its words are the choices of a list

    @classmethod
    def of(cls, name: str, batches: Iterable[tuple[Any, Array]], *, keeps_addresses: bool = False) -> TextColumn:
        """Each batch has its different texts, as a list or an Arrow array, and each row's index among them or -1."""
        builder = TextColumnBuilder(keeps_addresses=keeps_addresses)
        for batch in batches:
            builder.add(*batch)
        return builder.column(name)

    @classmethod
    def of_lists(cls, name: str, lists: Sequence[Sequence[str]], indices: Array) -> TextColumn:
        """`lists` has the choices of each different cell, and `indices` says which of those each row has."""
        choices = _WordLists()
        choices.extend(lists)
        codes, starts = choices.in_place_of(indices, np.arange(len(indices) + 1))
        return cls(name, tuple(choices.places), codes, starts, is_list=True)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def take(self, rows: Selection) -> TextColumn:
        codes, starts = take_ragged(self.codes, self.starts, rows)
        return replace(self, codes=codes, starts=starts)

    def without_rare(self, fewest_rows: int) -> TextColumn:
        """Drop the choices of a list that fewer rows than this have."""
        is_kept = (np.bincount(self.codes, minlength=len(self.words)) >= fewest_rows)[self.codes]
        kept, codes = np.unique(self.codes[is_kept], return_inverse=True)
        starts = starts_of(is_kept)[self.starts]
        return replace(self, words=tuple(self.words[at] for at in kept), codes=codes.astype(np.int32), starts=starts)

    def filled(self) -> int:
        """How many rows have a word."""
        return int(np.count_nonzero(np.diff(self.starts)))


class TextColumnBuilder:
    """Cuts texts into words while their batches arrive, so that the texts themselves need not be kept."""

    def __init__(self, *, keeps_addresses: bool = False) -> None:
        self._keeps_addresses = keeps_addresses
        self._cutter = PieceCutter()
        self._piece_words = _WordLists()
        self._waiting: list[Texts] = []
        self._waiting_bytes = 0
        self._codes = [np.zeros(0, index_type(0))]
        self._lengths = [np.zeros(0, np.int64)]

    def add(self, different: Any, indices: Array) -> None:
        """It takes one batch of `TextColumn.of`."""
        texts = _texts_of(different, indices, keeps_addresses=self._keeps_addresses)
        self._waiting.append(texts)
        self._waiting_bytes += texts.size
        if self._waiting_bytes >= _FEWEST_BYTES_TO_CUT:
            self._cut_waiting()

    def column(self, name: str) -> TextColumn:
        self._cut_waiting()
        words = tuple(self._piece_words.places)
        return TextColumn(name, words, np.concatenate(self._codes), starts_of(np.concatenate(self._lengths)))

    def _cut_waiting(self) -> None:
        known = len(self._cutter)
        cut = self._cutter.cut(self._waiting)
        self._waiting, self._waiting_bytes = [], 0
        # Only new pieces go through `words_of_marked`, which knows Unicode. It would not change ASCII letters.
        new = self._cutter.pieces(known)
        self._piece_words.extend([(one,) if one.isascii() and one.isalpha() else words_of_marked(one) for one in new])
        for pieces, piece_starts in cut:
            codes, starts = self._piece_words.in_place_of(pieces, piece_starts)
            self._codes.append(codes)
            self._lengths.append(np.diff(starts))


def _texts_of(different: Any, indices: Array, *, keeps_addresses: bool) -> Texts:
    if isinstance(different, Sequence):
        encoded = [text.encode(errors="replace") for text in different]
        offsets, data = np.cumsum([0, *map(len, encoded)]), b"".join(encoded)
    else:
        _, edges, data = different.buffers()
        offsets = np.frombuffer(edges, np.int32, different.offset + len(different) + 1)[different.offset :]
    offsets = offsets.astype(np.int64)
    starts, ends = np.append(offsets[:-1], 0), np.append(offsets[1:], 0)  # the index -1 gives an empty text
    letters = np.frombuffer(data or b"", np.uint8)
    return Texts(letters if keeps_addresses else _marked(letters, offsets), starts[indices], ends[indices])


def _marked(data: Array, offsets: Array) -> Array:
    """Mark addresses and links. The patterns are slow, so they get only what lies between the spaces around a sign."""
    signs = offsets[0] + _address_signs(data[offsets[0] : offsets[-1]])
    if not len(signs):
        return data
    marked = bytearray(data.data)
    texts = np.searchsorted(offsets, signs, side="right") - 1
    end = 0
    for sign, first, last in zip(signs.tolist(), offsets[texts].tolist(), offsets[texts + 1].tolist(), strict=True):
        if sign < end:
            continue
        start = max(first, marked.rfind(b" ", first, sign))
        if (end := marked.find(b" ", sign, last)) < 0:
            end = last
        # No mark is longer than what it replaces, so all other bytes stay in their places.
        own = with_addresses_marked(marked[start:end].decode(errors="surrogateescape"))
        marked[start:end] = own.encode(errors="surrogateescape").ljust(end - start)
    return np.frombuffer(marked, np.uint8)


def _address_signs(data: Array) -> Array:
    """Give the place of each `@`, `:/` and `ww.`, in either case, that could belong to an address or a link."""
    found = [np.zeros(0, np.int64)]
    for block in row_blocks(len(data) - 2, 1, 1 << 17):
        own = data[block.start : block.stop + 2]
        is_w = own | 32 == ord("w")  # 32 is the bit that makes a letter small
        is_sign = is_w[:-2] & is_w[1:-1] & (own[2:] == ord("."))
        is_sign |= own[:-2] == ord("@")
        is_sign |= (own[:-2] == ord(":")) & (own[1:-1] == ord("/"))
        found.append(block.start + np.flatnonzero(is_sign))
    return np.concatenate(found)


class _WordLists:
    """The words of each piece, or the choices of each cell. A piece beyond ASCII may have no word, or several."""

    def __init__(self) -> None:
        self.places: dict[str, int] = defaultdict(count().__next__)  # a new word gets the next code
        self._codes = np.zeros(0, index_type(0))
        self._lengths = np.zeros(0, np.int64)

    def extend(self, lists: Sequence[Sequence[str]]) -> None:
        codes = np.fromiter(map(self.places.__getitem__, chain.from_iterable(lists)), np.int32)
        self._codes = np.append(self._codes, codes.astype(index_type(len(self.places))))
        self._lengths = np.append(self._lengths, np.fromiter(map(len, lists), np.int64))

    def in_place_of(self, lists: Array, starts: Array) -> tuple[Array, Array]:
        """Some rows each have a run of `lists`. Give their words, and where each row starts among those."""
        if (self._lengths == 1).all():
            return take_rows(self._codes, lists), starts
        codes, edges = take_ragged(self._codes, starts_of(self._lengths), lists)
        return codes, edges[starts]
