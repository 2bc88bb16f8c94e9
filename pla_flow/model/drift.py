"""The guard on `predict`. It refuses a batch if a column looks broken, and usual values would give other scores."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pla_flow.components.fitted import Preparation
from pla_flow.data.arrays import Array
from pla_flow.data.features import features_of
from pla_flow.data.ranges import ColumnRange
from pla_flow.data.table import MISSING, CategoryColumn, DateColumn, Table
from pla_flow.data.text_column import TextColumn
from pla_flow.model.broken_columns import Batch, BrokenColumn
from pla_flow.text.names import counted, find_column

FEWEST_TO_REFUSE = 20  # a few rows may all be alike for a good reason, such as coming from one customer
_SAMPLE_ROWS = 1000  # of each table
_SAMPLE_CELLS = 100_000
_MOST_TABLES = 8
_MOST_DRAWS = 10
_MOST_NAMED = 5
_MANY_CHANGED = 0.01  # of the predictions
_FAR_MOVED = 0.2  # of the scores' standard deviation

Scored = tuple[Array, Array]  # class indices and scores


class Movement(NamedTuple):
    """How far a batch's results are from those that usual values give."""

    changed: float  # the share of the predictions
    distance: float  # the root mean square of the scores' differences
    matters: bool

    @classmethod
    def between(cls, now: Scored, usual: Scored) -> "Movement":
        changed = now[0] != usual[0]
        distance = float(np.sqrt(np.mean((now[1] - usual[1]) ** 2)))
        spread = float(np.sqrt(np.mean(np.var(usual[1], axis=0))))
        matters = changed.mean() >= _MANY_CHANGED or distance > _FAR_MOVED * spread
        return cls(float(changed.mean()), distance, bool(matters))


class Verdict(NamedTuple):
    columns: list[str]  # those that look broken
    text: str
    refuses: bool


class Drift:
    """Keeps a sample of the new rows, which may come as many tables, and then judges it."""

    def __init__(
        self,
        preparation: Preparation,
        ranges: Mapping[str, ColumnRange],
        classify: Callable[[Table], Scored],
        expected: Iterable[str] = (),
    ) -> None:
        self._preparation = preparation
        self._ranges = ranges
        self._classify = classify
        self._expected = set(expected)
        self._sample: list[Table] = []
        self._tables_seen = 0
        self._table_step = 1
        self._longest = 0

    def add(self, table: Table) -> None:
        """`table` comes from `Schema.align`."""
        if not self._ranges or table.numbers.sparse or not len(table):
            return
        if self._tables_seen % self._table_step == 0:
            self._sample.append(self._some_of(table))
        self._tables_seen += 1
        if len(self._sample) > _MOST_TABLES and sum(map(len, self._sample)) > _SAMPLE_ROWS:
            del self._sample[1::2]
            self._table_step *= 2

    def _some_of(self, table: Table) -> Table:
        """Choose at random, since a fixed step could meet only Mondays. A shorter table gives fewer rows."""
        self._longest = max(self._longest, len(table))
        most = max(200, min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(table.names)))
        if self._longest <= most:
            return table
        count = max(1, len(table) * most // self._longest)
        return table.take(np.sort(np.random.default_rng(0).choice(len(table), count, replace=False)))

    def verdict(self) -> Verdict | None:
        """Give None if no column looks broken."""
        if not self._sample:
            return None
        found = Batch(self._sample, self._preparation, self._ranges).broken_columns()
        if not (broken := [column for column in found if column.name not in self._expected]):
            return None
        usual = self._scored(broken)
        moved = Movement.between(self._scored([]), usual)
        if moved.matters and 1 < len(broken) <= 2 * _MOST_NAMED:
            broken = [column for column in broken if self._matters_alone(column, broken, usual)] or broken
        sentences = [column.finding for column in broken[:_MOST_NAMED]]
        if len(broken) > _MOST_NAMED:
            sentences.append(f"The same kind of fault is in {counted(len(broken) - _MOST_NAMED, 'more column')}.")
        if moved.matters:
            sentences.append(
                f"Compared with usual values, the scores move by about {moved.distance:.3g}, "
                f"and {moved.changed:.0%} of the predictions change."
            )
        else:
            sentences.append("This hardly moves the scores.")
        refuses = moved.matters and sum(map(len, self._sample)) >= FEWEST_TO_REFUSE
        return Verdict([column.name for column in broken], " ".join(sentences), refuses)

    def _matters_alone(self, column: BrokenColumn, broken: list[BrokenColumn], usual: Scored) -> bool:
        return Movement.between(self._scored([other for other in broken if other is not column]), usual).matters

    def _scored(self, to_repair: Sequence[BrokenColumn]) -> Scored:
        """Usual values are drawn at random. A small batch gets several draws, so that luck does not decide."""
        parts = []
        for seed in range(max(1, min(_MOST_DRAWS, _SAMPLE_ROWS // sum(map(len, self._sample))))):
            broken = {column.name: _shuffled(column, seed) for column in to_repair}
            parts += [self._classify(self._repaired(table, broken)) for table in self._sample]
        indices, scores = zip(*parts, strict=True)
        return np.concatenate(indices), np.concatenate(scores)

    def _repaired(self, table: Table, broken: Mapping[str, BrokenColumn]) -> Table:
        """Give the rows with usual values in these columns."""
        X = np.array(table.numbers.whole(), float)
        for at, name in enumerate(table.number_names):
            if name in broken:
                X[:, at] = _usual_numbers(X[:, at], broken[name])
        categories, dates, texts = list(table.categories), list(table.dates), list(table.texts)
        for at, category in enumerate(categories):
            if category.name in broken:
                categories[at] = _usual_categories(category, broken[category.name])
        for at, date in enumerate(dates):
            if date.name in broken:
                dates[at] = DateColumn(date.name, _usual_numbers(date.seconds, broken[date.name]))
        for at, text in enumerate(texts):
            if text.name in broken:
                words_per_row = self._ranges[text.name].typical or [10]  # a model of format 2 does not say
                texts[at] = _usual_words(text, broken[text.name], max(1, round(words_per_row[0])))
        return replace(
            table, numbers=features_of(X), categories=tuple(categories), dates=tuple(dates), texts=tuple(texts)
        )


def expected_columns(names: str | Iterable[str], preparation: Preparation, option: str) -> tuple[str, ...]:
    """Find the features that the user has excused."""
    features = preparation.schema.features
    return tuple(
        features[find_column(name, features, option)] for name in ([names] if isinstance(names, str) else names)
    )


def _shuffled(broken: BrokenColumn, seed: int) -> BrokenColumn:
    """In another order, the usual values give another draw."""
    return broken._replace(usual=np.random.default_rng(seed).permutation(broken.usual))


def _drawn(broken: BrokenColumn, count: int) -> Array:
    return np.random.default_rng(list(broken.name.encode(errors="replace"))).choice(broken.usual, count)


def _usual_numbers(cells: Array, broken: BrokenColumn) -> Array:
    """Gaps get values at random. Otherwise the cells keep their order, and get training's quantiles."""
    gaps = np.isnan(cells)
    if broken.only_gaps:
        return np.where(gaps, _drawn(broken, len(cells)), cells)
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(~gaps))
    ascending = shuffled[np.argsort(cells[shuffled], kind="stable")]
    repaired = cells.copy()
    repaired[ascending] = np.sort(_drawn(broken, len(ascending)))
    return repaired


def _usual_categories(column: CategoryColumn, broken: BrokenColumn) -> CategoryColumn:
    is_gap = np.array([*(value == MISSING for value in column.values), True])  # the last is for the code -1
    codes = np.where(is_gap[column.codes], _drawn(broken, len(column.codes)), column.codes)
    return replace(column, codes=codes.astype(column.codes.dtype))


def _usual_words(column: TextColumn, broken: BrokenColumn, words_per_row: int) -> TextColumn:
    words, codes = np.unique(_drawn(broken, len(column) * words_per_row), return_inverse=True)
    starts = np.arange(len(column) + 1) * words_per_row
    return replace(column, words=tuple(words.tolist()), codes=codes.astype(np.int32), starts=starts)
