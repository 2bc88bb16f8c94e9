"""A column of free text, cut into words once so that no fold has to do it again."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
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

        places, codes, lengths = dict[str, int](), [np.zeros(0, np.int32)], [np.zeros(1, np.int64)]
        known: dict[str, list[int]] = {}
        with ThreadPoolExecutor(min(cores(), 8)) as pool:
            for pieces, piece_codes, starts in pool.map(lambda batch: _pieces(*batch), batches):
                for piece in pieces:
                    if piece not in known:
                        known[piece] = [places.setdefault(word, len(places)) for word in words_of(piece)]
                own, own_starts = _expanded(list(map(known.__getitem__, pieces)), piece_codes, starts)
                codes.append(own)
                lengths.append(np.diff(own_starts))
        return cls(name, tuple(places), np.concatenate(codes), np.cumsum(np.concatenate(lengths)))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def take(self, rows: Selection) -> TextColumn:
        lengths, chosen = np.diff(self.starts), np.zeros(len(self), bool)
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
        offsets, data = np.cumsum([0, *map(len, encoded)]), b"".join(encoded)
    else:
        _, edges, content = texts.buffers()
        offsets, data = (
            np.frombuffer(edges, np.int32, texts.offset + len(texts) + 1)[texts.offset :],
            bytes(content or b""),
        )
    spaced = strings(np.append(offsets, offsets[-1]), data)  # one more, which is empty, for the index -1
    rows = (indices % len(spaced)).astype(np.int32)
    lists = pc.ascii_split_whitespace(
        spaced.take(pa.Array.from_buffers(pa.int32(), len(rows), [None, pa.py_buffer(rows)]))
    )
    coded = lists.flatten().dictionary_encode()
    return coded.dictionary.to_pylist(), numbers(coded.indices), numbers(lists.offsets)


def _expanded(words: list[list[int]], codes: Array, starts: Array) -> tuple[Array, Array]:
    """Put each piece's words in its place. Nearly every piece has one."""
    sizes = np.fromiter(map(len, words), np.int32, len(words))
    flat, firsts = np.array([word for piece in words for word in piece], np.int32), np.cumsum(sizes) - sizes
    if sizes.max(initial=0) <= 1:
        own = np.append(flat, np.int32(-1))[np.where(sizes, firsts, -1)].take(codes)
        empty = np.flatnonzero(own < 0)
        return np.delete(own, empty), starts - np.searchsorted(empty, starts)
    counts = sizes.take(codes)
    ends = np.concatenate([[0], np.cumsum(counts)])
    return flat[np.repeat(firsts.take(codes) - ends[:-1], counts) + np.arange(ends[-1])], ends[starts]
