"""Scores a file's rows a batch at a time, and holds the lines back until every row has been scored."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import IO

import numpy as np

from pla_flow.data.arrays import Array, row_blocks
from pla_flow.data.table import Table
from pla_flow.errors import blame
from pla_flow.experiment.predict.numbers import FILLER, number_cells, padded
from pla_flow.model.drift import Drift
from pla_flow.model.effects.scorecard import Scorecard, reasons
from pla_flow.model.predictor import Predictor
from pla_flow.model.unused_columns import with_unused_columns
from pla_flow.text.formats import csv_text, csv_texts

_IN_MEMORY = 1 << 22
_MOST_UNSEEN = 1000
_MOST_SHARES = 5


@dataclass
class PredictionWriter:
    """Takes batches of rows from a loader, and writes their predictions to `file` as CSV."""

    predictor: Predictor
    kept: tuple[str, ...] = ()  # columns to copy
    reasons: int = 0  # how many to give for each row
    expect_drift: tuple[str, ...] = ()
    top: int = 1  # how many classes to give for each row
    unsure: float = 0.0  # a prediction that is less likely than this is left empty
    run_id: str | None = None
    file: IO[bytes] = field(default_factory=lambda: tempfile.SpooledTemporaryFile(_IN_MEMORY))  # noqa: SIM115
    rows: int = 0
    unsure_rows: int = 0
    unseen: dict[str, dict[str, None]] = field(default_factory=dict)  # each column's values that training lacked
    drift: Drift = field(init=False)
    _counts: Array = field(init=False)  # of the predictions of each class
    _cards: list[Scorecard] = field(init=False)
    _starts: Array = field(init=False)  # of a line, for each class

    def start(self) -> None:
        self.file.seek(0)
        self.file.truncate()
        self._cards = self.predictor.scorecards() if self.reasons else []
        self.file.write(",".join(map(csv_text, self._heading())).encode() + b"\n")
        names = [csv_text(name).replace("%", "%%").encode() for name in self.predictor.class_names]
        self._starts = padded([*names, b""], max(map(len, names)))
        self.rows = self.unsure_rows = 0
        self.unseen = {}
        self.drift = self.predictor.drift(self.expect_drift)
        self._counts = np.zeros(len(self.predictor.classes), np.int64)

    def _heading(self) -> Iterator[str]:
        yield from ("prediction", "score")
        has_probabilities = self.predictor.decision.slope is not None
        if has_probabilities:
            yield "probability"
        measure = "probability" if has_probabilities else "score"
        if self.top > 1 and len(self.predictor.classes) == 2:
            yield f"{measure}_1"
        for place in range(2, 1 + min(self.top, len(self.predictor.classes))):
            yield from (f"prediction_{place}", f"{measure}_{place}")
        if self.run_id:
            yield "run"
        yield from self.kept
        if self.reasons:
            for number in range(1, 1 + min(self.reasons, len(self._cards[0].terms))):
                yield from (f"reason_{number}", f"effect_{number}")
            yield from ("other_effects", "constant")

    def add(self, table: Table) -> None:
        schema = self.predictor.schema
        for name, values in schema.unseen(table).items():
            known = self.unseen.setdefault(name, {})
            known |= dict.fromkeys(values[: max(0, _MOST_UNSEEN - len(known))])
        aligned = schema.align(with_unused_columns(table, schema))
        self.drift.add(aligned)
        blocks = self.predictor.classify_aligned(aligned)
        start = 0
        while True:
            with blame("the model"):
                block = next(blocks, None)
            if block is None:
                break
            indices, scores = block
            self._write(indices, scores, aligned.take(slice(start, start + len(indices))))
            self._counts += np.bincount(indices, minlength=len(self._counts))
            start += len(indices)
        self.rows += len(table)

    def shares(self) -> str:
        """Say how often the commonest classes were predicted, beside how often they were in training."""
        usual = self.predictor.predicted_shares
        commonest = np.argsort(-self._counts, kind="stable")[:_MOST_SHARES].tolist()
        commonest = commonest[: max(2, np.count_nonzero(self._counts))]
        parts = []
        for at in commonest:
            in_training = f" ({usual[at]:.1%} in training)" if usual else ""
            parts.append(f"{self.predictor.class_names[at]!r} for {self._counts[at] / self.rows:.1%}{in_training}")
        if self._counts[commonest].sum() < self.rows:
            parts.append("other classes for the rest")
        return f"The model predicts {', '.join(parts[:-1])} and {parts[-1]}."

    def _write(self, indices: Array, scores: Array, table: Table) -> None:
        """Among more than two classes, the score and the probability are the winner's."""
        decision = self.predictor.decision
        columns = [scores if scores.ndim == 1 else scores[np.arange(len(scores)), indices]]
        if decision.slope is not None:
            columns.append(decision.probability(scores))
        if self.top > 1:
            columns += self._runners_up(indices, scores)
        if self.run_id:
            columns.append(np.full(len(scores), self.run_id, object))
        columns += [table.info.cells[name] for name in self.kept]
        if self.reasons:
            columns += reasons(self._cards, table, indices, self.reasons)
        if self.unsure:
            is_unsure = self._by_class(scores)[np.arange(len(scores)), indices] < self.unsure
            self.unsure_rows += int(is_unsure.sum())
            indices = np.where(is_unsure, -1, indices)  # the last of the starts has no class
        for rows in row_blocks(len(scores), 1, 1 << 13):
            self.file.write(_lines(self._starts.take(indices[rows], axis=0), [column[rows] for column in columns]))

    def _by_class(self, scores: Array) -> Array:
        """Give each class's probability or, if the model has none, its score."""
        if self.predictor.decision.slope is not None:
            return np.asarray(np.exp(self.predictor.decision.log_probabilities(scores)))
        return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores

    def _runners_up(self, indices: Array, scores: Array) -> Iterator[Array]:
        """Give the classes after the predicted one, the best first, each followed by its probability or score."""
        rows, values = np.arange(len(scores)), self._by_class(scores)
        if scores.ndim == 1:  # `probability` is the positive class's, so the predicted class needs its own column
            yield values[rows, indices]
        order = -values
        order[rows, indices] = -np.inf  # with a threshold, the predicted class may not be the likeliest
        names = np.array(self.predictor.class_names, object)
        for classes in np.argsort(order, axis=1, kind="stable").T[1 : self.top]:
            yield from (names[classes], values[rows, classes])


def _lines(starts: Array, columns: list[Array]) -> bytes:
    """`starts` has a row of bytes for each line. Texts differ in length, so they are put in last, with one `%`."""

    def in_each_line(text: bytes) -> Array:
        return np.broadcast_to(np.frombuffer(text, np.uint8), (len(starts), len(text)))

    cells = [in_each_line(b",%s") if column.dtype == object else number_cells(column) for column in columns]
    pattern = np.hstack([starts, *cells, in_each_line(b"\n")]).tobytes().translate(None, FILLER).decode()
    texts = [csv_texts(column.tolist()) for column in columns if column.dtype == object]
    return (pattern % tuple(chain.from_iterable(zip(*texts, strict=True)))).encode()
