import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from pla_flow import Array, CategoryColumn, Context, DataError, Loader, Schema, Source, Table, TableSink
from pla_flow.toolkit import (
    PADDING,
    ColumnSpec,
    Labels,
    Layout,
    RowInfo,
    Sequences,
    counted,
    default_names,
    features_of,
    find_column,
    is_number,
    listing,
)
from pla_flow_plugins.loaders.tabular.files import first_head, input_files, name_of
from pla_flow_plugins.loaders.tabular.layout.decoding import Encoding, TextFile, whole_lines
from pla_flow_plugins.loaders.tabular.options import PATH_HELP, Columns, Paths
from pla_flow_plugins.sequences.column_file import CONLLU_COLUMNS, Format, Tokens, tokens_of

_ENDINGS = (".conllu", ".conll", ".iob", ".iob2", ".bio")
_CHUNK_BYTES = 1 << 20
_BATCH_TOKENS = 1 << 17
_BATCHES_AHEAD = 8  # they are small, and are read while the model and its compiled loop load
_TOKENS = ColumnSpec("category", "tokens of a sequence", as_typed=True)


class _Chunk(NamedTuple):
    file: int
    format: Format
    tokens: Tokens


class _Roles(NamedTuple):
    """The names of a file's columns, and the positions of those that are needed."""

    names: list[str]
    label: int | None
    features: list[int]
    carried: dict[str, int | None]  # None stands for the number of the sequence

    def needed(self) -> set[int]:
        return {at for at in (*self.features, self.label, *self.carried.values()) if at is not None}


class Conll(Loader, name="conll"):
    """Text with a token on each line, and a blank line after each sequence: CoNLL-U, or plain columns.

    CoNLL-U has its usual column names, and its ranges and empty nodes are passed over. The token is `form`, and the
    label is `upos`. Plain columns are `c0`, `c1`, ... The label is the last, and the features are those before it,
    with the token first. A first column that only counts the tokens is left out.
    """

    self_contained: ClassVar[bool] = True
    picks_features: ClassVar[bool] = True
    shared_with_test: ClassVar[tuple[str, ...]] = ("encoding",)
    format_options: ClassVar[tuple[str, ...]] = ("encoding",)

    path: Paths = Field(description=PATH_HELP, examples=["train.conllu"])
    label: int | str | None = Field(None, description="The label column. Default: `upos`, or the last plain column.")
    ignore: Columns = Field([], description="Columns to leave out.")
    encoding: Encoding = None

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> float:
        ending, head = first_head(path)
        if ending in _ENDINGS:
            return 0.9
        if ending == ".csv" or not (format := Format.of(head)):
            return 0
        return 0.7 if _has_sentences(head, format) else 0

    def load(self, context: Context) -> Table:
        [table] = self._tables(context, math.inf)
        return table

    def stream(self, context: Context, sink: TableSink) -> Source:
        sink.start()
        for table in _read_ahead(self._tables(context, _BATCH_TOKENS)):
            sink.add(table)
        return table.source

    def _tables(self, context: Context, batch_tokens: float) -> Iterator[Table]:
        before = context.like.layout.encoding if context.like else None
        texts = [TextFile(file, self.encoding, before) for file in input_files(self.path, _ENDINGS)]
        name = texts[0].file.name if len(texts) == 1 else name_of(self.path)
        chunks = _chunks(texts, context)
        if (first := next(chunks, None)) is None:
            raise DataError(f"{name} has no tokens. Write one on each line, and a blank line after each sequence.")
        roles = self._roles(first.format, first.tokens, context, name)
        sequences_before = 0
        for _, batch in groupby(_in_batches(chain([first], chunks), batch_tokens), lambda pair: pair[0]):
            parts = {at: list[Any]() for at in roles.needed()}
            lines, files, is_first = [], [], []
            for _, (file, _, tokens) in batch:
                for at, own in parts.items():
                    own.append(tokens.cells(at))
                lines.append(tokens.lines)
                files.append(np.full(len(tokens.lines), file, np.int32))
                is_first.append(tokens.is_first)
            keys = np.concatenate(is_first).cumsum() + (sequences_before - 1)
            sequences_before = keys[-1] + 1
            source = _source(name, texts, first.format, roles)
            file_of = np.concatenate(files) if source.files else None
            info = RowInfo(len(keys), source, np.concatenate(lines), files=file_of, sequences=Sequences(keys))
            yield _table({at: _column(roles.names[at], own) for at, own in parts.items()}, roles, info, keys + 1)

    def _roles(self, format: Format, first: Tokens, context: Context, file: str) -> _Roles:
        names = list(CONLLU_COLUMNS if format.is_conllu else default_names(format.width))
        wanted = self.label
        if like := context.like:
            names = _names_as_in_training(format, like, file, labelled=context.labelled)
            wanted = like.label if wanted is None and like.label in names else wanted
        if wanted is None:
            wanted = "upos" if format.is_conllu else -1
        label = find_column(wanted, names, "label") if context.labelled else None
        features = like.locate(names, file) if like else self._features(format, first, names, label, file)
        extra = {"sequence": None, "token": features[0]}  # two more names for `--keep`, `--by` and `split`
        carried = {
            name: extra[name] if name in extra else find_column(name, names, context.carried_for)
            for name in context.carried
        }
        return _Roles(names, label, features, carried)

    def _features(self, format: Format, first: Tokens, names: list[str], label: int | None, file: str) -> list[int]:
        if self.features:
            features = list(dict.fromkeys(find_column(name, names, "features") for name in self.features))
        elif format.is_conllu:
            features = [names.index("form")]
        else:
            start = 1 if format.width > 2 and _counts_tokens(first) else 0
            features = list(range(start, label or 0)) or [at for at in range(start, format.width) if at != label]
        if not features:
            raise DataError(f"{file} has only one column. Each line needs a token and its label, with a blank between.")
        ignored = {find_column(name, names, "ignore") for name in self.ignore}
        if not (features := [at for at in features if at not in ignored]):
            raise DataError("ignore: it leaves no feature. Keep at least the column of tokens.")
        if label in features:
            raise DataError(f"features: {names[label]!r} is the label. Remove it, or set `label`.")
        return features


def _chunks(texts: Sequence[TextFile], context: Context) -> Iterator[_Chunk]:
    """Give each chunk that has some tokens."""
    width = None
    for number, text in enumerate(texts):
        chunks, format = whole_lines(text.chunks(_CHUNK_BYTES)), None
        head = []
        while format is None and (chunk := next(chunks, None)) is not None:
            head.append(chunk)
            format = Format.of(chunk.lstrip(b"\r\n"))
        if format is None:
            continue
        if format.width != (width := width or format.width):
            raise DataError(
                f"{text.file.name} has {counted(format.width, 'column')}, and the first file has {width}. "
                "Give all files the same columns, or narrow `path`."
            )
        for tokens in tokens_of(chain(head, chunks), format, text.file.name):
            context.progress((number + text.share_read) / len(texts))
            if len(tokens.lines):
                yield _Chunk(number, format, tokens)


def _in_batches(chunks: Iterable[_Chunk], size: float) -> Iterator[tuple[int, _Chunk]]:
    """Give each chunk with the number of its batch. A batch that has `size` tokens ends with its sequence."""
    batch = count = 0
    for chunk in chunks:
        tokens = chunk.tokens
        if count >= size and tokens.is_first.any():
            if cut := int(tokens.is_first.argmax()):
                yield batch, chunk._replace(tokens=tokens.take(slice(cut)))
            batch, count, tokens = batch + 1, 0, tokens.take(slice(cut, None))
        count += len(tokens.lines)
        yield batch, chunk._replace(tokens=tokens)


def _read_ahead(tables: Iterator[Table]) -> Iterator[Table]:
    """Give the same tables, while another thread reads the next ones."""
    from concurrent.futures import ThreadPoolExecutor

    reader = ThreadPoolExecutor(1)
    try:
        coming = deque(reader.submit(next, tables, None) for _ in range(_BATCHES_AHEAD))
        while (table := coming.popleft().result()) is not None:
            coming.append(reader.submit(next, tables, None))
            yield table
    finally:
        reader.shutdown(cancel_futures=True)


def _source(name: str, texts: Sequence[TextFile], format: Format, roles: _Roles) -> Source:
    return Source(
        name=name,
        unit="line",
        label=None if roles.label is None else roles.names[roles.label],
        columns=tuple(roles.names),
        named=format.is_conllu,
        specs={roles.names[at]: _TOKENS for at in roles.features},
        notes=tuple(note for text in texts for note in text.notes()),
        layout=Layout(encoding=texts[0].code_page),
        files=tuple(text.file.name for text in texts) if len(texts) > 1 else (),
    )


def _table(columns: dict[int, CategoryColumn], roles: _Roles, info: RowInfo, sequence_numbers: Array) -> Table:
    cells = {
        name: sequence_numbers.astype(str).astype(object) if at is None else _texts_of(columns[at])
        for name, at in roles.carried.items()
    }
    info = replace(info, cells=cells)
    categories = tuple(_without_padding(columns[at]) for at in roles.features)
    labels = None if roles.label is None else Labels.of(columns[roles.label].codes, columns[roles.label].values, info)
    return Table(features_of(np.zeros((info.count, 0))), (), categories, labels, info)


def _names_as_in_training(format: Format, like: Schema, file: str, *, labelled: bool) -> list[str]:
    """A plain file has the training file's columns or only the model's, each with or without the label."""
    if format.is_conllu:
        is_other_token = len(like.features) == 1 and like.features[0] not in CONLLU_COLUMNS
        return [like.features[0] if name == "form" and is_other_token else name for name in CONLLU_COLUMNS]
    label = like.label or "label"
    choices = [list(like.columns), [*like.features, label]]
    if not labelled:
        choices = [choices[0], [name for name in like.columns if name != label], list(like.features), choices[1]]
    if names := next((names for names in choices if len(names) == format.width), None):
        return names
    raise DataError(
        f"{file} has {counted(format.width, 'column')}. It needs one token on each line, with the columns of the "
        f"training data ({listing(like.columns)}), or only {listing(choices[1 if labelled else 2])}."
    )


def _counts_tokens(tokens: Tokens) -> bool:
    """Whether the first column has the numbers of the tokens in their sequences."""
    cells = tokens.cells(0).to_pylist()
    return all(map(str.isdecimal, cells)) and cells[0] in ("0", "1") and _mostly_count_up(cells)


def _mostly_count_up(cells: list[str]) -> bool:
    numbers = np.array([int(cell[:9]) for cell in cells])
    return bool(np.mean((np.diff(numbers, prepend=-1) == 1) | (numbers <= 1)) > 0.9)


def _has_sentences(head: bytes, format: Format) -> bool:
    """Whether blank lines cut the text into runs of unequal length, whose lines hold words and no measurements."""
    lines = [line.rstrip() for line in head.splitlines()[:2000] if not line.startswith((b"#", b"-DOCSTART-"))]
    lengths = [len(list(run)) for is_filled, run in groupby(lines, bool) if is_filled]
    if format.is_conllu:
        return any(b"\t_\t" in line for line in lines)
    if len(lengths) < 3 or len(set(lengths[1:])) < 2 or format.width < 2:
        return False
    rows = [line.split(b"\t" if format.has_tabs else None) for line in lines if line]
    even = [row for row in rows if len(row) == format.width]
    odd = [row for row in even if not all(map(_is_word, row[1:]))]
    return len(even) > 0.9 * len(rows) and len(odd) < 0.3 * len(rows)


def _is_word(cell: bytes) -> bool:
    return not is_number(cell.decode(errors="replace")) and set(cell).isdisjoint(b" ,;")


def _column(name: str, parts: list[Any]) -> CategoryColumn:
    """`parts` are Arrow arrays of the cells."""
    import pyarrow

    from pla_flow_plugins.loaders.tabular.arrow import coded

    codes, different = coded(pyarrow.concat_arrays(parts))
    return CategoryColumn(name, codes, tuple(different.to_pylist()))


def _without_padding(column: CategoryColumn) -> CategoryColumn:
    """Tokens that are given in Python or in a table lose their padding too."""
    return replace(column, values=tuple([value.strip(PADDING) for value in column.values]))


def _texts_of(column: CategoryColumn) -> Array:
    return np.asarray(np.array(column.values, object)[column.codes])
