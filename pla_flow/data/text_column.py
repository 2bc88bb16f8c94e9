"""A column of free text, cut into words once so that no fold has to do it again."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, filterfalse
from typing import Any

import numpy as np

from pla_flow.data.arrays import Array
from pla_flow.data.cores import cores
from pla_flow.data.features import Selection
from pla_flow.text.words import words_of

_PIECES = bytes(byte if byte > 127 else ord(chr(byte).lower() if chr(byte).isalnum() else " ") for byte in range(256))


@dataclass(frozen=True)
class TextColumn:
    name: str
    words: tuple[str, ...]
    codes: Array  # indices into `words`, for one row after another
    starts: Array  # where each row starts in `codes`, and the last one ends

    @classmethod
    def of(cls, name: str, batches: Iterable[tuple[Any, Array]]) -> TextColumn:
        """Each batch has its different texts, as a list or an Arrow array, and each row's index among them or -1."""
        from concurrent.futures import ThreadPoolExecutor

        places = dict[str, int]()
        codes = [np.zeros(0, np.int32)]
        lengths = [np.zeros(1, np.int64)]
        known: dict[str, list[int]] = {}  # each piece's words
        single: dict[str, int] = {}  # or its only word, or -1
        with ThreadPoolExecutor(min(cores(), 8)) as pool:
            for pieces, piece_codes, starts in pool.map(lambda batch: _pieces(*batch), batches):
                for piece in filterfalse(known.__contains__, pieces):
                    known[piece] = words = [places.setdefault(word, len(places)) for word in words_of(piece)]
                    single[piece] = words[0] if len(words) == 1 else -1
                lookup = np.fromiter(map(single.__getitem__, pieces), np.int32, len(pieces))
                own = lookup.take(piece_codes)
                own_starts = starts
                if len(odd := np.flatnonzero(own < 0)):
                    own, own_starts = _expanded(
                        own, starts, odd, [known[pieces[at]] for at in piece_codes[odd].tolist()]
                    )
                codes.append(own)
                lengths.append(np.diff(own_starts))
        return cls(name, tuple(places), np.concatenate(codes), np.cumsum(np.concatenate(lengths)))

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

    def filled(self) -> int:
        """How many rows have a word."""
        return int(np.count_nonzero(np.diff(self.starts)))


def _pieces(texts: Any, indices: Array) -> tuple[list[str], Array, Array]:
    """Cut at every ASCII character that is no letter or digit. `words_of` then sees only the different pieces."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def numbers(array: Any) -> Array:
        return np.frombuffer(array.buffers()[1] or b"", np.int32, array.offset + len(array))[array.offset :]

    def strings(offsets: Array, data: bytes) -> Any:
        buffers = [None, pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(data.translate(_PIECES))]
        return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)

    if isinstance(texts, Sequence):
        encoded = [text.encode(errors="replace") for text in texts]
        offsets = np.cumsum([0, *map(len, encoded)])
        data = b"".join(encoded)
    else:
        _, edges, content = texts.buffers()
        offsets = np.frombuffer(edges, np.int32, texts.offset + len(texts) + 1)[texts.offset :]
        data = bytes(content or b"")
    # One more, which is empty, is for the index -1.
    spaced = pc.ascii_trim_whitespace(strings(np.append(offsets, offsets[-1]), data))
    rows = (indices % len(spaced)).astype(np.int32)
    lists = pc.ascii_split_whitespace(
        spaced.take(pa.Array.from_buffers(pa.int32(), len(rows), [None, pa.py_buffer(rows)]))
    )
    coded = lists.flatten().dictionary_encode()
    return coded.dictionary.to_pylist(), numbers(coded.indices), numbers(lists.offsets)


def _expanded(codes: Array, starts: Array, odd: Array, words: list[list[int]]) -> tuple[Array, Array]:
    """Put their words in the place of the pieces that have none, or several."""
    sizes = np.fromiter(map(len, words), np.int64, len(words))
    added = np.insert(codes, np.repeat(odd, sizes), np.fromiter(chain.from_iterable(words), np.int32))
    return added[added >= 0], starts + np.append(0, np.cumsum(sizes - 1))[np.searchsorted(odd, starts)]
