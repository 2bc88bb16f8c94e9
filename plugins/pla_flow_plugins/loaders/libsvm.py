import re
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from pla_flow import Array, Context, DataError, Loader, Source, Table
from pla_flow.toolkit import Labels, RowInfo, features_of, require_memory
from pla_flow_plugins.loaders.tabular.files import first_head, input_files, name_of
from pla_flow_plugins.loaders.tabular.layout.decoding import TextFile
from pla_flow_plugins.loaders.tabular.options import PATH_HELP, Paths

# An optional label, and then pairs. Only the file's first bytes are matched, so the last pair may be cut short.
_ROW = re.compile(rb"(?:(?:[^\s:,;]+|[\d,]+)\s+)?(?:(?:\d+|qid):[-+.\deE]+\s*)++[\d:]*")


class Libsvm(Loader, name="libsvm"):
    """LIBSVM or SVMlight text: `label index:value ...`. It stays sparse. Index 7 is the feature `f7`.

    In test rows and new rows, an index above the training file's highest has no weight, and is passed over.
    """

    self_contained: ClassVar[bool] = True

    path: Paths = Field(description=PATH_HELP, examples=["data.svm"])

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> float:
        lines = [text for line in first_head(path)[1].splitlines()[:20] if (text := line.partition(b"#")[0].strip())]
        fitting = [line for line in lines if _ROW.fullmatch(line)]
        return 0.8 if len(fitting) > len(lines) / 2 else 0

    def load(self, context: Context) -> Table:
        from pla_flow_plugins.loaders.libsvm_parser import BYTES_PER_FEATURE, parse_files

        files = input_files(self.path)
        name = name_of(self.path)
        rows = parse_files([TextFile(file, None) for file in files], context)
        if not len(rows.lines):
            raise DataError(f"{name} is empty")
        lowest, highest = int(rows.indices.min(initial=1)), int(rows.indices.max(initial=1))
        require_memory(highest * BYTES_PER_FEATURE, f"{name}: the index {highest:,}")
        known = _indices_in_training(context)
        first, last = (known[0], known[-1]) if known else (min(1, lowest), highest)
        if lowest < first:
            raise DataError(f"{name} counts its indices from 0, and the training file from 1. Number both in one way.")
        names = tuple(f"f{index}" for index in range(first, last + 1))
        notes = []
        if highest > last:
            notes.append(f"Passed over the indices above {last}, which training did not have.")
        several = len(files) > 1
        source = Source(
            name=name if several else files[0].name,
            unit="line",
            label="label",
            columns=("label", *names),
            named=True,
            notes=tuple(notes),
            files=tuple(file.name for file in files) if several else (),
        )
        info = RowInfo(len(rows.lines), source, rows.lines, files=rows.files if several else None)
        X = rows.matrix(info, first=first, last=max(highest, last))
        if highest > last:
            X = X[:, : len(names)]
        labels = _labels(rows.label_codes, rows.labels, info) if context.labelled else None
        return Table(features_of(X), names, (), labels, info)


def _indices_in_training(context: Context) -> list[int]:
    if context.like is None:
        return []
    return [int(found[1]) for column in context.like.columns if (found := re.fullmatch(r"f(\d+)", column))]


def _labels(codes: Array, labels: list[str], info: RowInfo) -> Labels:
    for code, label in enumerate(labels):
        if "," in label:
            raise DataError(
                f"{info.place(int((codes == code).argmax()))}: {label!r} is several labels, and plaflow learns one "
                "for each row. Write a file for each label, with 1 where the row has it and 0 where not."
            )
    return Labels.of(codes, labels, info)
