"""Looks for reasons why a test score could be too good."""

from collections.abc import Iterator

import numpy as np

from pla_flow.data.arrays import Array, dense, map_blocks
from pla_flow.data.paths import files_of
from pla_flow.data.table import Table
from pla_flow.data.text_column import TextColumn
from pla_flow.errors import DataError
from pla_flow.text.names import listing
from pla_flow.workflow.plan import Setup

_SAMPLE_ROWS, _MOST_COLUMNS = 2000, 2000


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
        # Rows that are alike by nature often differ in their labels, and copies never do.
        if is_rare and _repeated_share(train, test, labelled=True) > 0.97 * share:
            yield (
                f"{share:.0%} of the test rows repeat a training row, where chance would give {chance:.0%}. The test "
                "score is then too high for new rows. Remove the copies, or split by `group`."
            )
    if giveaways := _giveaways(train):
        yield (
            f"The column {listing(map(repr, giveaways), 5)} alone gives the label away. If it is not known before the "
            "label is, leave it out with `ignore`."
        )


def refuse_testing_on_training_file(setup: Setup, train: Table, test: Table) -> None:
    """One workbook or database may well hold both, so the rows decide."""
    if setup.test is None:
        return
    ours, theirs = ({f.resolve() for path in step.paths() for f in files_of(path)} for step in (setup.load, setup.test))
    is_same = setup.test.model_dump() == setup.load.model_dump()
    if ours & theirs and (is_same or _repeated_share(train, test) == 1):
        raise DataError(
            f"test: {test.source.name} is training data too, so its score would say nothing of new rows. "
            "Use `split: {test: 0.2}`, or remove `test`."
        )


def _sample(table: Table) -> Table:
    return table.take(np.arange(0, len(table), 1 + len(table) // _SAMPLE_ROWS))


def _repeated_share(train: Table, test: Table, *, shuffled: bool = False, labelled: bool = False) -> float:
    """Shuffled, each test column is mixed by itself, which shows how often rows would be alike by chance."""
    known, new = _row_hashes(train, shuffled=False), _row_hashes(test := _sample(test), shuffled=shuffled)
    if labelled:
        known, new = known + train.y.astype(np.uint64), new + test.y.astype(np.uint64)
    known.sort()
    return float((known[np.searchsorted(known, new) % len(known)] == new).mean())


def _row_hashes(table: Table, *, shuffled: bool) -> Array:
    rng, mixer = np.random.default_rng(0), np.random.default_rng(1)
    factors, numbers = rng.uniform(1, 2, len(table.number_names)), table.numbers
    if numbers.sparse and not shuffled:
        sums = numbers.dot(factors)
    elif numbers.sparse:
        X = numbers.whole().tocsc()
        rows = np.concatenate([mixer.choice(len(table), count, replace=False) for count in np.diff(X.indptr)])
        sums = type(X)((X.data, rows, X.indptr), X.shape).tocsr().multiply(factors).tocsr() @ np.ones(len(factors))
    else:
        X = mixer.permuted(dense(numbers.whole()), axis=0) if shuffled else None

        def hashes_of(rows: slice) -> Array:
            bits = np.ascontiguousarray(dense(numbers.part(rows)) if X is None else X[rows]).view(np.uint64)
            return np.asarray((bits ^ (bits >> np.uint64(32))) @ (factors.view(np.uint64) | np.uint64(1)))

        sums = np.concatenate(map_blocks(hashes_of, *numbers.shape))
    hashes = np.array(sums).view(np.uint64)
    for column in table.categories:
        values = np.array([hash((column.name, value)) for value in column.values]).view(np.uint64)
        hashes += values.take(mixer.permutation(column.codes) if shuffled else column.codes)
    for text in table.texts:
        # A row's first words and its length stand for it.
        values, lengths = np.array([*map(hash, text.words), 0]).view(np.uint64), np.diff(text.starts)
        own, codes = lengths.astype(np.uint64), np.append(text.codes, -1)
        for place in range(12):
            own = own * np.uint64(31) + values[codes[np.where(place < lengths, text.starts[:-1] + place, -1)]]
        hashes += mixer.permutation(own) if shuffled else own
    return hashes


def _giveaways(table: Table) -> list[str]:
    """Sorted by such a column, nearly every row has the label of the next."""
    if not 1 < len(table.names) <= _MOST_COLUMNS or table.numbers.sparse:
        return []
    rng, sizes = np.random.default_rng(0), np.bincount(table.y)
    shares = np.minimum(1, _SAMPLE_ROWS / 2 / np.maximum(sizes, 1))  # so that a rare class is well represented
    step = 1 + len(table) // 200_000
    sample = table.take(step * np.flatnonzero(rng.random(len(table.y[::step])) < step * shares[table.y[::step]]))
    order, sizes = rng.permutation(len(sample)), np.bincount(sample.y)
    if np.count_nonzero(large := sizes >= 15) < 2:
        return []
    X, y, found = sample.numbers.whole(), sample.y[order], []
    for name, column in zip(sample.names, sample.columns, strict=True):
        if isinstance(column, TextColumn):
            continue
        labels = y[np.argsort((X[:, column] if isinstance(column, int) else column.codes)[order], kind="stable")]
        changes = np.bincount(labels[:-1][labels[:-1] != labels[1:]], minlength=len(sizes))
        found += [name] * bool((changes <= 1 + 0.03 * sizes)[large].all())
    return found
