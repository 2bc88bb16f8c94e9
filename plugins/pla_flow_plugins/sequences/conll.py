from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from pla_flow import Array, CategoryColumn, Context, DataError, Loader, Schema, Source, Table
from pla_flow.toolkit import (
    ColumnSpec,
    Labels,
    Layout,
    RowInfo,
    Sequences,
    counted,
    features_of,
    find_column,
    is_number,
    listing,
)
from pla_flow_plugins.loaders.tabular.files import first_head, input_files, name_of
from pla_flow_plugins.loaders.tabular.layout.decoding import Encoding, TextFile, whole_lines
from pla_flow_plugins.loaders.tabular.options import PATH_HELP, Paths
from pla_flow_plugins.sequences.column_file import CONLLU_COLUMNS, Format, Tokens, tokens_of

_ENDINGS = (".conllu", ".conll", ".iob", ".iob2", ".bio")
_CHUNK_BYTES = 1 << 20
_TOKENS = ColumnSpec("category", "tokens of a sequence", as_typed=True)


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
        before = context.like.layout.encoding if context.like else None
        texts = [TextFile(file, self.encoding, before) for file in input_files(self.path, _ENDINGS)]
        name = texts[0].file.name if len(texts) == 1 else name_of(self.path)
        chunks = _chunks(texts, context)
        if (first := next(chunks, None)) is None:
            raise DataError(f"{name} has no tokens. Write one on each line, and a blank line after each sequence.")
        _, format, tokens = first
        names, label, features = self._roles(format, tokens, context, name)
        extra = {"sequence": None, "token": features[0]}  # two more names for `--keep`, `--by` and `split`
        carried = {
            wanted: extra[wanted] if wanted in extra else find_column(wanted, names, context.carried_for)
            for wanted in context.carried
        }

        parts = {at: list[Any]() for at in (*features, label, *carried.values()) if at is not None}
        lines, files, breaks = [], [], []
        for number, own_format, tokens in chain([first], chunks):
            if own_format.width != format.width:
                raise DataError(
                    f"{texts[number].file.name} has {counted(own_format.width, 'column')}, and the first file has "
                    f"{format.width}. Give all files the same columns, or narrow `path`."
                )
            for at, own in parts.items():
                own.append(tokens.cells(at))
            lines.append(tokens.lines)
            files.append(np.full(len(tokens.lines), number, np.int32))
            breaks.append(tokens.breaks)
        columns = {at: _column(names[at], own) for at, own in parts.items()}
        file_of = np.concatenate(files)
        is_start = (np.diff(np.concatenate(breaks), prepend=-1) != 0) | (np.diff(file_of, prepend=-1) != 0)
        keys = is_start.cumsum() - 1

        source = Source(
            name=name,
            unit="line",
            label=None if label is None else names[label],
            columns=tuple(names),
            named=format.is_conllu,
            specs={names[at]: _TOKENS for at in features},
            notes=tuple(note for text in texts for note in text.notes()),
            layout=Layout(encoding=texts[0].code_page),
            files=tuple(text.file.name for text in texts) if len(texts) > 1 else (),
        )
        cells = {
            wanted: (keys + 1).astype(str).astype(object) if at is None else _texts_of(columns[at])
            for wanted, at in carried.items()
        }
        info = RowInfo(
            len(keys),
            source,
            np.concatenate(lines),
            files=file_of if source.files else None,
            cells=cells,
            sequences=Sequences(keys),
        )
        categories = tuple(columns[at] for at in features)
        labels = None if label is None else Labels.of(columns[label].codes, columns[label].values, info)
        return Table(features_of(np.zeros((len(keys), 0))), (), categories, labels, info)

    def _roles(
        self, format: Format, first: Tokens, context: Context, file: str
    ) -> tuple[list[str], int | None, list[int]]:
        """Give the names of the columns, and the positions of the label and the features."""
        names = list(CONLLU_COLUMNS) if format.is_conllu else [f"c{at}" for at in range(format.width)]
        wanted = self.label
        if like := context.like:
            names = _names_as_in_training(format, like, file, labelled=context.labelled)
            wanted = like.label if wanted is None and like.label in names else wanted
        if wanted is None:
            wanted = "upos" if format.is_conllu else -1
        label = find_column(wanted, names, "label") if context.labelled else None
        if like:
            return names, label, like.locate(names, file)
        if self.features:
            features = list(dict.fromkeys(find_column(name, names, "features") for name in self.features))
        elif format.is_conllu:
            features = [names.index("form")]
        else:
            start = 1 if format.width > 2 and _counts_tokens(first) else 0
            features = list(range(start, label or 0)) or [at for at in range(start, format.width) if at != label]
        if not features:
            raise DataError(f"{file} has only one column. Each line needs a token and its label, with a blank between.")
        if label in features:
            raise DataError(f"features: {names[label]!r} is the label. Remove it, or set `label`.")
        return names, label, features


def _chunks(texts: Sequence[TextFile], context: Context) -> Iterator[tuple[int, Format, Tokens]]:
    """Give the tokens of each chunk that has some, with its file's number and format."""
    for number, text in enumerate(texts):
        chunks, format = whole_lines(text.chunks(_CHUNK_BYTES)), None
        head = []
        while format is None and (chunk := next(chunks, None)) is not None:
            head.append(chunk)
            format = Format.of(chunk.lstrip())
        if format is None:
            continue
        for tokens in tokens_of(chain(head, chunks), format, text.file.name):
            context.progress((number + text.share_read) / len(texts))
            if len(tokens.lines):
                yield number, format, tokens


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
    lines = [line.strip() for line in head.splitlines()[:2000] if not line.startswith((b"#", b"-DOCSTART-"))]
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
    return CategoryColumn(name, codes, tuple(cell.strip(" ") for cell in different.to_pylist()))


def _texts_of(column: CategoryColumn) -> Array:
    return np.asarray(np.array(column.values, object)[column.codes])
