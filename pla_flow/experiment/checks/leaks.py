"""Looks for reasons why a test score could be too good."""

from collections.abc import Iterator

import numpy as np

from pla_flow.data.row_hashes import row_hashes
from pla_flow.data.table import CategoryColumn, DateColumn, Table
from pla_flow.data.text_column import TextColumn
from pla_flow.errors import DataError
from pla_flow.system.paths import files_of
from pla_flow.text.names import listing
from pla_flow.workflow.plan import Setup

_SAMPLE_ROWS = 2000
_MOST_COLUMNS = 2000


def about_leaks(setup: Setup, train: Table, test: Table) -> Iterator[str]:
    ids = [name for name in train.source.repeated_ids if train.info.keys is None and setup.split]
    if ids:
        yield (
            f"The id {ids[0]!r} repeats, so its rows fall on both sides of the split, and the test score may be too "
            f"high. Add `group: {ids[0]}` under `split`."
        )
    if len(test) >= 20 and (share := _repeated_share(train, test)) > 0.1:
        chance = 0 if train.texts else _repeated_share(train, test, shuffled=True)
        is_rare = share > 0.1 + 2 * chance or 1 - share < (1 - chance) / 4 - 0.05
        # Rows that are equal by chance often have different labels. Copies never do.
        if is_rare and _repeated_share(train, test, labelled=True) > 0.97 * share:
            yield (
                f"{share:.0%} of the test rows repeat a training row, where chance would give {chance:.0%}. The test "
                "score is then too high for new rows. Remove the copies, or split by `group`."
            )
    if leaking := _leaking_columns(train):
        names = listing(map(repr, leaking), 5)
        subject = f"The column {names}" if len(leaking) == 1 else f"Each of the columns {names}"
        yield (
            f"{subject} alone gives the label away. If it is not known before the label is, put it under `ignore`. "
            "If it names people or things, make it the `group` under `split`."
        )


def refuse_testing_on_training_file(setup: Setup, train: Table, test: Table) -> None:
    """One workbook or database may hold both training and test rows, so compare the rows too."""
    if setup.test is None:
        return
    ours, theirs = ({f.resolve() for path in step.paths() for f in files_of(path)} for step in (setup.load, setup.test))
    is_same = setup.test.model_dump() == setup.load.model_dump()
    if ours & theirs and (is_same or _repeated_share(train, test) == 1):
        raise DataError(
            f"test: {test.source.name} is training data too, so its score would say nothing about new rows. "
            "Use `split: {test: 0.2}`, or remove `test`."
        )


def _repeated_share(train: Table, test: Table, *, shuffled: bool = False, labelled: bool = False) -> float:
    """Give the share of test rows that repeat a training row. `shuffled` mixes each column, to measure chance."""
    test = test.sample(_SAMPLE_ROWS)
    known = row_hashes(train)
    new = row_hashes(test, np.random.default_rng(1) if shuffled else None)
    if labelled:
        known = known + train.y.astype(np.uint64)
        new = new + test.y.astype(np.uint64)
    known.sort()
    return float((known[np.searchsorted(known, new) % len(known)] == new).mean())


def _leaking_columns(table: Table) -> list[str]:
    """Find columns that give the label away. When rows are sorted by one, neighbours nearly always share a label."""
    if not 1 < len(table.names) <= _MOST_COLUMNS or table.numbers.sparse:
        return []
    rng = np.random.default_rng(0)
    sizes = np.bincount(table.y)
    shares = np.minimum(1, _SAMPLE_ROWS / 2 / np.maximum(sizes, 1))  # so that a rare class is well represented
    step = 1 + len(table) // 200_000
    sample = table.take(step * np.flatnonzero(rng.random(len(table.y[::step])) < step * shares[table.y[::step]]))
    order = rng.permutation(len(sample))
    sizes = np.bincount(sample.y)
    if np.count_nonzero(large := sizes >= 15) < 2:
        return []
    X = sample.numbers.whole()
    y = sample.y[order]
    found = []
    for name, column in zip(sample.names, sample.columns, strict=True):
        if isinstance(column, TextColumn):
            continue
        if isinstance(column, DateColumn):  # such as the day of a cancellation, which only some rows have
            cells = np.isnan(column.seconds)
        else:
            cells = X[:, column] if isinstance(column, int) else column.codes
        ascending = np.argsort(cells[order], kind="stable")
        labels = y[ascending]
        is_change = labels[:-1] != labels[1:]
        if isinstance(column, CategoryColumn):
            is_same_value = np.diff(cells[order][ascending]) == 0
            if is_same_value.mean() > 0.75:  # categories have no order, so only rows of one value are neighbours
                is_change &= is_same_value
        changes = np.bincount(labels[:-1][is_change], minlength=len(sizes))
        if (changes <= 1 + 0.03 * sizes)[large].all():
            found.append(name)
    return found
