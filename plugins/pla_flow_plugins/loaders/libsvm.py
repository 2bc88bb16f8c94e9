import re
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field

from pla_flow import Array, Context, DataError, Loader, Matrix, Source, Table
from pla_flow.toolkit import Labels, RowInfo, features_of, require_memory
from pla_flow_plugins.loaders.tabular.decoding import TextFile
from pla_flow_plugins.loaders.tabular.files import first_head, input_files, name_of
from pla_flow_plugins.loaders.tabular.options import PATH_HELP, Paths

_BYTES_PER_FEATURE = 400  # its name and weight, in memory and as JSON


class Libsvm(Loader, name="libsvm"):
    """LIBSVM or SVMlight text: `label index:value ...`. It stays sparse. Index 7 is the feature `f7`.

    In test rows and new rows, an index above the training file's highest has no weight, and is passed over.
    """

    self_contained: ClassVar[bool] = True

    path: Paths = Field(description=PATH_HELP, examples=["data.svm"])

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> float:
        lines = [text for line in first_head(path)[1].splitlines()[:20] if (text := line.partition(b"#")[0].strip())]
        pair = rb"(?:\d+|qid):[-+.\deE]+"
        fitting = [
            line for line in lines if re.fullmatch(rb"(?:(?:[^\s:,;]+|[\d,]+)\s+)?(?:%s\s*)++[\d:]*" % pair, line)
        ]
        return 0.8 if len(fitting) > len(lines) / 2 else 0

    def load(self, context: Context) -> Table:
        from pla_flow_plugins.loaders.libsvm_parser import parse_files

        files, name = input_files(self.path), name_of(self.path)
        rows = parse_files([TextFile(file, None) for file in files], context)
        if not len(rows.lines):
            raise DataError(f"{name} is empty")
        lowest, highest = int(rows.indices.min(initial=1)), int(rows.indices.max(initial=1))
        require_memory(highest * _BYTES_PER_FEATURE, f"{name}: the index {highest:,}")
        known = [
            int(found[1])
            for column in (context.like.columns if context.like else [])
            if (found := re.fullmatch(r"f(\d+)", column))
        ]
        first, last = (known[0], known[-1]) if known else (min(1, lowest), highest)
        if lowest < first:
            raise DataError(f"{name} counts its indices from 0, and the training file from 1. Number them alike.")
        names = tuple(f"f{index}" for index in range(first, last + 1))
        notes = (f"Passed over the indices above {last}, which training did not have.",) if highest > last else ()
        several = tuple(file.name for file in files) if len(files) > 1 else ()
        source = Source(
            name if several else files[0].name, "line", "label", ("label", *names), True, notes=notes, files=several
        )
        info = RowInfo(len(rows.lines), source, rows.lines, files=rows.files if several else None)
        X = _matrix(rows.values, rows.indices, rows.starts, first, max(highest, last) + 1 - first, info)
        labels = _labels(rows.label_codes, rows.labels, info) if context.labelled else None
        return Table(features_of(X[:, : len(names)] if highest > last else X), names, (), labels, info)


def _matrix(values: Array, indices: Array, starts: Array, first: int, width: int, info: RowInfo) -> Matrix:
    from scipy.sparse import csr_array

    indices -= first
    X = csr_array(
        (values, indices, starts.astype(indices.dtype if starts[-1] < 2**31 else np.int64)), (len(starts) - 1, width)
    )
    X.sum_duplicates()
    if X.nnz < starts[-1]:
        raise DataError(f"{info.place(int(np.argmax(X.indptr != starts)) - 1)}: an index is given twice. Keep one.")
    return X


def _labels(codes: Array, labels: list[str], info: RowInfo) -> Labels:
    for code, label in enumerate(labels):
        if "," in label:
            raise DataError(
                f"{info.place(int((codes == code).argmax()))}: {label!r} is several labels, and plaflow learns one "
                "for each row. Write a file for each label, with 1 where the row has it and 0 where not."
            )
    return Labels.of(codes, labels, info)
