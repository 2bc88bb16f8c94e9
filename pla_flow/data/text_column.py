"""A column of free text or of lists. It is cut into words or choices once, so that no fold has to do it again."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from pla_flow.cells.spelling import with_addresses_marked, words_of_marked
from pla_flow.data.arrays import Array, row_blocks
from pla_flow.data.features import Selection
from pla_flow.data.pieces import PieceCutter, Texts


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
        parts = [_texts_of(*batch, keeps_addresses=keeps_addresses) for batch in batches]
        cutter = PieceCutter(sum(int((texts.ends - texts.starts).sum()) for texts in parts))
        cut = [cutter.cut(texts) for texts in parts]
        # Only the different pieces go through `words_of_marked`, which knows Unicode.
        places: dict[str, int] = {}
        words = [[places.setdefault(word, len(places)) for word in words_of_marked(piece)] for piece in cutter.pieces()]
        piece_words = _PieceWords.of(words)
        codes, lengths = [np.zeros(0, np.int32)], [np.zeros(1, np.int64)]
        for pieces, starts in cut:
            own, starts = piece_words.in_place_of(pieces, starts)
            codes.append(own)
            lengths.append(np.diff(starts))
        return cls(name, tuple(places), np.concatenate(codes), np.cumsum(np.concatenate(lengths)))

    @classmethod
    def of_lists(cls, name: str, lists: Sequence[Sequence[str]], indices: Array) -> TextColumn:
        """`lists` has the choices of each different cell, and `indices` says which of those each row has."""
        places: dict[str, int] = {}
        choices = _PieceWords.of([[places.setdefault(choice, len(places)) for choice in own] for own in lists])
        codes, starts = choices.in_place_of(indices, np.arange(len(indices) + 1))
        return cls(name, tuple(places), codes, starts, is_list=True)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def take(self, rows: Selection) -> TextColumn:
        lengths = np.diff(self.starts)
        chosen = np.zeros(len(self), bool)
        chosen[rows] = True
        starts = np.concatenate([[0], np.cumsum(lengths[chosen])])
        if isinstance(rows, slice) and rows.step is None and chosen.any():
            first = self.starts[chosen.argmax()]
            return replace(self, codes=self.codes[first : first + starts[-1]], starts=starts)
        return replace(self, codes=self.codes[np.repeat(chosen, lengths)], starts=starts)

    def without_rare(self, fewest_rows: int) -> TextColumn:
        """Drop the choices of a list that fewer rows than this have."""
        is_kept = (np.bincount(self.codes, minlength=len(self.words)) >= fewest_rows)[self.codes]
        kept, codes = np.unique(self.codes[is_kept], return_inverse=True)
        starts = np.concatenate([[0], np.cumsum(is_kept)])[self.starts]
        return replace(self, words=tuple(self.words[at] for at in kept), codes=codes.astype(np.int32), starts=starts)

    def filled(self) -> int:
        """How many rows have a word."""
        return int(np.count_nonzero(np.diff(self.starts)))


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
    """Give the place of each `@`, `:/` and `ww`, in either case, that could belong to an address or a link."""
    found = [np.zeros(0, np.int64)]
    for block in row_blocks(len(data) - 1, 1, 1 << 17):
        own = data[block.start : block.stop + 1]
        is_w = own | 32 == ord("w")  # 32 is the bit that makes a letter small
        is_sign = is_w[:-1] & is_w[1:]
        is_sign |= own[:-1] == ord("@")
        is_sign |= (own[:-1] == ord(":")) & (own[1:] == ord("/"))
        found.append(block.start + np.flatnonzero(is_sign))
    return np.concatenate(found)


class _PieceWords(NamedTuple):
    """The words of each piece. Nearly all have one, but a piece beyond ASCII may have none, or several."""

    codes: Array
    firsts: Array
    counts: Array

    @classmethod
    def of(cls, words: list[list[int]]) -> _PieceWords:
        counts = np.fromiter(map(len, words), np.int64, len(words))
        return cls(np.fromiter(chain.from_iterable(words), np.int32), np.cumsum(counts) - counts, counts)

    def in_place_of(self, pieces: Array, starts: Array) -> tuple[Array, Array]:
        """Give the words of some rows' pieces, and where each row starts among those."""
        if (self.counts == 1).all():
            return self.codes.take(pieces), starts
        counts = self.counts.take(pieces)
        edges = np.concatenate([[0], np.cumsum(counts)])
        places = np.repeat(self.firsts.take(pieces) - edges[:-1], counts) + np.arange(edges[-1])
        return self.codes.take(places), edges[starts]
