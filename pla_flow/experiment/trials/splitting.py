"""Divides loaded rows into training and test rows."""

import math

import numpy as np

from pla_flow.data.arrays import Array
from pla_flow.data.row_hashes import row_hashes, scrambled
from pla_flow.data.sampling import fold_rows, held_rows
from pla_flow.data.split_keys import as_datetimes
from pla_flow.data.table import Table
from pla_flow.errors import DataError
from pla_flow.text.names import counted, listing
from pla_flow.workflow.sections import Split, utc_seconds


def split(table: Table, how: Split, rng: "np.random.Generator", fold: int | None) -> tuple[Table, Table | None]:
    """Both parts keep the rows in their loaded order. With folds but no fold, all rows train."""
    if how.folds and fold is None:
        return table, None
    if how.stable:
        held = _stable_test_rows(table, how, rng, fold)
    elif how.folds and fold is not None:
        return fold_of(table, how.folds, fold, rng, "split", stratify=how.stratify)
    else:
        held = _test_rows(table, how, rng)
    return table.take(np.flatnonzero(~held)), table.take(np.flatnonzero(held))


def fold_of(
    table: Table, folds: int, fold: int, rng: "np.random.Generator", section: str, *, stratify: bool = True
) -> tuple[Table, Table]:
    if (parts := fold_rows(table.y, table.info, folds, fold, rng, stratify=stratify)) is None:
        raise DataError(
            f"{section}.folds: {table.source.name} has too few rows ({_size(table)}) for {folds:,} folds. Lower it."
        )
    return table.take(np.flatnonzero(parts[0])), table.take(np.flatnonzero(parts[1]))


def _stable_test_rows(table: Table, how: Split, rng: "np.random.Generator", fold: int | None) -> Array:
    """Mark the test rows by a hash of each row's features, or of its group."""
    hashes = row_hashes(table) if table.info.keys is None else table.info.keys
    # NumPy keeps the raw numbers of its generators the same in every version.
    salt = np.uint64(rng.bit_generator.random_raw())
    places = (scrambled(hashes ^ salt) >> np.uint64(11)) / 2**53  # from 0 to 1
    held = np.asarray((places * how.folds).astype(int) == fold if how.folds else places < how.test)
    if held.any() and np.count_nonzero(np.bincount(table.y[~held])) >= 2:
        return held
    trouble = "fewer than two classes to train on" if held.any() else "no row to test on"
    raise DataError(
        f"split.stable: {table.source.name} ({_size(table)}) has so few different rows or groups that this leaves "
        f"{trouble}. Remove `stable`."
    )


def _test_rows(table: Table, how: Split, rng: "np.random.Generator") -> Array:
    if how.test is None:
        return _rows_from_cut_off(table, how)
    count = int(how.test) if how.test >= 1 else math.ceil(round(how.test * len(table), 9))
    held = held_rows(table.y, table.info, count, rng, stratify=how.stratify) if count < len(table) else None
    if held is None or not held.any():
        raise DataError(
            f"split.test: {table.source.name} has {_size(table)}, too few to hold out {count:,} "
            "and train on the rest. Lower it, or remove `split`."
        )
    return held


def _rows_from_cut_off(table: Table, how: Split) -> Array:
    times, start = table.info.keys, how.test_from
    assert times is not None and start is not None
    if isinstance(start, float) and times.dtype.kind == "M":
        trouble = "it must be a date such as 2024-12-31"
    else:
        held = np.asarray(times >= (as_datetimes(np.array(utc_seconds(start))) if isinstance(start, str) else start))
        if held.any() and not held.all():
            return held
        trouble = f"no row is left to {'train' if held.any() else 'test'} on. Choose a time in between"
    raise DataError(f"split.test_from: {how.time!r} in {table.source.name} goes from {_period(times)}, so {trouble}.")


def about_periods(table: Table, how: Split) -> str:
    """Say which periods a split by time trains and tests on."""
    times, rng = table.info.keys, np.random.default_rng(0)  # such a split draws nothing from it
    assert times is not None
    if how.folds:
        folds = [parts for fold in range(how.folds) if (parts := fold_rows(table.y, table.info, how.folds, fold, rng))]
        return (
            f"Split by {how.time!r}: the folds test on {listing(_period(times[test]) for _, test in folds)}. "
            f"Each fold trains on all earlier rows, so the first trains on {_period(times[folds[0][0]])}."
        )
    held = _test_rows(table, how, rng)
    train, test = (f"{_period(part)} ({counted(len(part), 'row')})" for part in (times[~held], times[held]))
    return f"Split by {how.time!r}: it trains on {train}, and tests on {test}."


def _period(times: Array) -> str:
    ends = np.array([times.min(), times.max()])
    if times.dtype.kind != "M":
        return " to ".join(dict.fromkeys(f"{end:.15g}" for end in ends))
    texts = (text.replace("T", " ") for text in np.datetime_as_string(ends, unit="auto").tolist())
    return " to ".join(dict.fromkeys(texts))


def _size(table: Table) -> str:
    if (keys := table.info.keys) is None:
        return f"{len(table):,} rows"
    count = len(np.unique(keys))
    if table.info.sequences and count == len(table.info.sequences):
        return f"{counted(len(table), 'row')} in {counted(count, 'sequence')}"
    return f"{len(table):,} rows in {count:,} {'times' if table.info.keys_are_times else 'groups'}"
