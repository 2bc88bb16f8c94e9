import re
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field

from pla_flow import Array, Context, DataError, Dataset, Loader, Source
from pla_flow.toolkit import require_memory
from pla_flow_plugins.loaders.tabular.loader import opening, shown
from pla_flow_plugins.loaders.tabular.text_file import open_text

_PAIRS = re.compile(r"(?:\d+:[^\s:]+(?:\s+|$))*+", re.ASCII)
_BYTES_PER_FEATURE = 400  # its name and weight, in memory and as JSON


class Libsvm(Loader, name="libsvm"):
    """LIBSVM or SVMlight text: `label index:value ...`. It stays sparse. Index 7 is the feature `f7`.

    In test rows and new rows, an index above the training file's highest has no weight, and is passed over.
    """

    self_contained: ClassVar[bool] = True

    path: Path = Field(description="The file.", examples=["data.svm"])

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> float:
        lines = [text for line in head.splitlines()[:20] if (text := line.partition(b"#")[0].strip())]
        pair = rb"(?:\d+|qid):[-+.\deE]+"
        fitting = [line for line in lines if re.fullmatch(rb"(?:[^\s:,;]+\s+)?(?:%s\s*)++[\d:]*" % pair, line)]
        return 0.8 if len(fitting) > len(lines) / 2 else 0

    def load(self, context: Context) -> Dataset:
        from scipy.sparse import csr_array

        name = shown(self.path)
        labels, lines, counts, parts = [], [], [], [np.zeros(0)]
        with opening(self.path), open_text(self.path, None) as (file, _):
            number = 0
            while block := file.readlines(1 << 20):
                texts = []
                for line in block:
                    number += 1
                    if words := re.sub(r"\sqid:\S+|#.*", "", line).split(None, 1):
                        label, pairs = ("", " ".join(words)) if ":" in words[0] else (*words, "")[:2]
                        labels.append(label)
                        lines.append(number)
                        counts.append(pairs.count(":"))
                        texts.append(pairs)
                parts.append(_numbers(texts, lines[len(lines) - len(texts) :], name))
        if not lines:
            raise DataError(f"{name} is empty")
        numbers, starts = np.concatenate(parts), np.concatenate([[0], np.cumsum(counts)])
        parts.clear()
        indices, highest = numbers[::2], numbers[::2].max(initial=1)
        require_memory(int(min(highest, 1e300)) * _BYTES_PER_FEATURE, f"{name}: the index {highest:,.0f}")
        known = [
            int(found[1])
            for f in (context.like.columns if context.like else [])
            if (found := re.fullmatch(r"f(\d+)", f))
        ]
        first, last = (known[0], known[-1]) if known else (int(min(1, indices.min(initial=1))), int(highest))
        X = csr_array(
            (numbers[1::2].copy(), indices.astype(np.int32), starts), (len(lines), int(max(highest, last)) + 1)
        )
        X.sum_duplicates()
        if X.nnz < len(indices):
            row = int(np.argmax(X.indptr != starts)) - 1
            raise DataError(f"{name}, line {lines[row]}: an index is given twice. Keep one.")
        if first and not indices.all():
            raise DataError(f"{name} counts its indices from 0, and the training file from 1. Number them alike.")
        names = tuple(f"f{index}" for index in range(first, last + 1))
        notes = (f"Passed over the indices above {last}, which training did not have.",) if highest > last else ()
        source = Source(name, "line", "label", ("label", *names), named=True, notes=notes)
        y = np.array(labels, dtype=object) if context.labelled else None
        return Dataset(X[:, first : last + 1], y, feature_names=names, rows=lines, source=source)


def _numbers(texts: list[str], lines: list[int], name: str) -> Array:
    """Give the indices and values of some lines, in turn."""
    try:
        if not _PAIRS.fullmatch(text := " ".join(filter(None, texts))):
            raise ValueError
        return np.array(text.replace(":", " ").split(), dtype=np.float64)
    except ValueError:
        if len(texts) > 1:
            for text, line in zip(texts, lines, strict=True):
                _numbers([text], [line], name)
        raise DataError(
            f"{name}, line {lines[0]}: expected index:value pairs of numbers, not {texts[0][:60].strip()!r}"
        ) from None
