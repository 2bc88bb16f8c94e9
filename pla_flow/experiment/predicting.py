"""Scores a file's rows a batch at a time, and holds the lines back until every row has been scored."""

import tempfile
from dataclasses import dataclass, field
from typing import IO

import numpy as np

from pla_flow.data.arrays import Array, row_blocks
from pla_flow.data.table import Table
from pla_flow.errors import blame
from pla_flow.model.predictor import Predictor
from pla_flow.text.formats import csv_text

_IN_MEMORY = 1 << 22
_MOST_UNSEEN = 1000


@dataclass
class Predictions:
    """A loader's sink. `file` has the CSV text."""

    predictor: Predictor
    file: IO[bytes] = field(default_factory=lambda: tempfile.SpooledTemporaryFile(_IN_MEMORY))  # noqa: SIM115
    rows: int = 0
    unseen: dict[str, dict[str, None]] = field(default_factory=dict)  # each column's values that training lacked

    def start(self) -> None:
        self.file.seek(0)
        self.file.truncate()
        self.file.write(b"prediction,score\n")
        self.rows, self.unseen = 0, {}

    def add(self, table: Table) -> None:
        for name, values in self.predictor.preparation.schema.unseen(table).items():
            known = self.unseen.setdefault(name, {})
            known |= dict.fromkeys(values[: max(0, _MOST_UNSEEN - len(known))])
        blocks = self.predictor.classify_blocks(table)
        while True:
            with blame("the model"):
                block = next(blocks, None)
            if block is None:
                break
            self._write(*block)
        self.rows += len(table)

    def _write(self, indices: Array, scores: Array) -> None:
        """Among more than two classes, the score is the winner's."""
        best = scores if scores.ndim == 1 else scores.max(axis=1)
        names = (csv_text(name).encode().replace(b"%", b"%%") for name in self.predictor.class_names)
        patterns = np.array([name + b",%.12g\n" for name in names], dtype=object)
        for rows in row_blocks(len(best), 1, 1 << 13):
            # One formatting for a whole block is much quicker than one for each line.
            self.file.write(b"".join(patterns[indices[rows]].tolist()) % tuple(best[rows].tolist()))
