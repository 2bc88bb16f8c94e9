"""Parses LIBSVM text: each `index:value` pair is put on a line of its own, and Arrow reads those as two columns."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv
from scipy.sparse import csr_array

from pla_flow import Array, Context, DataError, Matrix
from pla_flow.toolkit import RowInfo, Spool, require_memory
from pla_flow_plugins.loaders.tabular import arrow
from pla_flow_plugins.loaders.tabular.layout import records
from pla_flow_plugins.loaders.tabular.layout.decoding import TextFile, whole_lines
from pla_flow_plugins.loaders.tabular.threads import in_order_of_tasks

BYTES_PER_FEATURE = 400  # its name and weight, in memory and as JSON
_BLOCK_BYTES = 1 << 22
_REMARKS = re.compile(rb"[ \t]qid:\S+|#[^\r\n]*")
_ONE_TO_A_LINE = bytes.maketrans(b" \t\r", b"\n\n\n")
_NEWLINE, _COLON = b"\n:"


class SparseRows(NamedTuple):
    values: Array
    indices: Array
    starts: Array
    lines: Array
    files: Array
    label_codes: Array
    labels: list[str]

    def matrix(self, info: RowInfo, *, first: int, last: int) -> Matrix:
        """Give the columns of the indices from `first` to `last`. It changes the arrays, so call it only once."""
        indices, starts = self.indices, self.starts
        indices -= first
        index_type = indices.dtype if starts[-1] < 2**31 else np.dtype(np.int64)
        X = csr_array((self.values, indices, starts.astype(index_type)), shape=(len(starts) - 1, last + 1 - first))
        X.sum_duplicates()
        if X.nnz < starts[-1]:
            raise DataError(f"{info.place(int(np.argmax(X.indptr != starts)) - 1)}: an index is given twice. Keep one.")
        return X


class _Block(NamedTuple):
    values: Array
    indices: Array
    counts: Array
    lines: Array
    labels: arrow.Strings


def parse_files(texts: list[TextFile], context: Context) -> SparseRows:
    values, indices = Spool(), Spool()
    labels: dict[str, int] = {}
    counts, lines, files, codes = ([np.zeros(0, np.int64)] for _ in range(4))
    for number, text in enumerate(texts):
        blocks = records.cut(_cleaned(text), 1, "\t", quotes=False)
        tasks = (partial(_parsed, block, text.file.name) for block in blocks)
        for block in in_order_of_tasks(tasks):
            own, different = arrow.coded(block.labels)
            lookup = [labels.setdefault(label, len(labels)) for label in different.to_pylist()]
            values.append(block.values)
            indices.append(block.indices)
            counts.append(block.counts)
            lines.append(block.lines)
            files.append(np.full(len(own), number))
            codes.append(np.array(lookup, np.int64)[own])
            context.progress((number + text.share_read) / len(texts))
    return SparseRows(
        values=values.joined(np.float64),
        indices=indices.joined(np.int32),
        starts=np.concatenate([[0], np.cumsum(np.concatenate(counts))]),
        lines=np.concatenate(lines),
        files=np.concatenate(files),
        label_codes=np.concatenate(codes),
        labels=list(labels),
    )


def _cleaned(text: TextFile) -> Iterator[bytes]:
    """Give whole lines, without comments or query ids."""
    for data in whole_lines(text.chunks(_BLOCK_BYTES)):
        yield _REMARKS.sub(b"", data) if b"#" in data or b"q" in data else data


def _parsed(block: records.Records, name: str) -> _Block:
    if np.isin(np.frombuffer(block.data, np.uint8)[block.offsets[:-1]], [*b" \t"]).any():
        texts = [block.text(at).lstrip(" \t") for at in range(len(block.lines))]
        data, offsets = arrow.bytes_of(arrow.from_texts(texts))
        block = block._replace(data=data, offsets=offsets)
    text = np.frombuffer(bytearray(block.data.translate(_ONE_TO_A_LINE)), np.uint8)
    starts = block.offsets[:-1]
    colons = np.flatnonzero(text == _COLON)
    ends = _label_ends(text, starts)
    counts = np.diff(np.searchsorted(colons, block.offsets))
    filled = (ends > starts) | (counts > 0)
    lengths = (ends - starts)[filled]
    offsets = arrow.offsets_of(lengths)
    label_bytes = np.repeat(starts[filled] - offsets[:-1], lengths) + np.arange(offsets[-1])
    labels = arrow.strings_of(text[label_bytes], offsets)
    text[label_bytes] = _NEWLINE
    try:
        has_pairs = len(colons) or (text != _NEWLINE).any()
        indices, values = _pairs(text) if has_pairs else (np.zeros(0, np.int32), np.zeros(0))
    except (pa.ArrowInvalid, OverflowError) as error:
        raise _fault(block, name, error) from None
    return _Block(values, indices, counts[filled], block.lines[filled], labels)


def _label_ends(text: Array, starts: Array) -> Array:
    """A line's first word is its label, unless it is a pair."""
    ends = starts.copy()
    moving = np.arange(len(starts))
    while len(moving):
        current = text[ends[moving]]
        moving = moving[(current != _NEWLINE) & (current != _COLON)]
        ends[moving] += 1
    return np.where(text[ends] == _COLON, starts, ends)


def _pairs(text: Array) -> tuple[Array, Array]:
    parsing = csv.ParseOptions(delimiter=":", quote_char=False)
    converting = csv.ConvertOptions(column_types={"0": pa.uint64(), "1": pa.float64()}, null_values=[])
    lefts, rights = map(arrow.whole, arrow.read_block(text, 2, parsing, converting).columns)
    indices = arrow.as_numpy(lefts, np.uint64, 0)
    if (highest := int(indices.max(initial=0))) >= 2**31:
        raise OverflowError(highest)
    return indices.astype(np.int32), arrow.as_numpy(rights, np.float64, np.nan)


def _fault(block: records.Records, name: str, error: Exception) -> DataError:
    """Parse each half of the block again, until the faulty line is found."""
    if len(block.lines) > 1:
        for half in np.array_split(np.arange(len(block.lines)), 2):
            _parsed(block.take(half), name)
    place = f"{name}, line {block.lines[0]}"
    if isinstance(error, OverflowError):
        require_memory(BYTES_PER_FEATURE * error.args[0], f"{place}: the index {error.args[0]:,}")
    return DataError(f"{place}: expected index:value pairs of numbers, not {block.text(0)[:60].strip()!r}")
