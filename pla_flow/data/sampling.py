"""Random choices of rows, for splits, folds and early stopping."""

import numpy as np

from pla_flow.data.arrays import Array
from pla_flow.data.rows import RowInfo


def _hold_out(y: Array, count: int, rng: "np.random.Generator", *, stratify: bool) -> Array:
    """Mark `count` rows, in proportion to the classes if stratified. Each class then keeps a row to train on."""
    held = np.zeros(len(y), dtype=bool)
    if not stratify:
        held[rng.permutation(len(y))[:count]] = True
        return held
    classes = y - y.min() if y.min() else y
    sizes = np.bincount(classes)
    spare = np.maximum(sizes - 1, 0)
    fair = sizes * count / len(y)
    shares = np.minimum(fair.astype(int), spare)
    # The shares were rounded down. The remaining rows come from the classes that lost most, and chance breaks ties.
    tie_breaks = rng.random(len(sizes))
    for _ in range(min(count, spare.sum()) - shares.sum()):
        shares[np.lexsort((tie_breaks, np.where(shares < spare, fair - shares, -np.inf)))[-1]] += 1
    for label in np.flatnonzero(shares):
        held[rng.permutation(np.flatnonzero(classes == label))[: shares[label]]] = True
    return held


def _random_folds(y: Array, folds: int, rng: "np.random.Generator", *, stratify: bool) -> Array:
    """Give each row its fold. If stratified, the only row of a class gets -1, so that it always trains."""
    order = rng.permutation(len(y))
    if stratify:
        order = order[np.bincount(y)[y[order]] > 1]
        order = order[np.argsort(y[order], kind="stable")]
    fold_of = np.full(len(y), -1)
    fold_of[order] = np.arange(len(order)) % folds
    return fold_of


def held_rows(y: Array, info: RowInfo, count: int, rng: "np.random.Generator", *, stratify: bool = True) -> Array:
    """Mark about `count` rows: the latest ones if rows have times, whole groups if they have groups, or else any."""
    if info.keys is None:
        return _hold_out(y, count, rng, stratify=stratify)
    if info.keys_are_times:
        times = np.sort(info.keys)
        return np.asarray((info.keys >= times[len(y) - count]) & (info.keys > times[0]))  # the first time always trains
    places = _group_places(y, info.keys, rng, stratify=stratify and not info.sequences)
    return np.asarray((places <= max(count / len(y), places.min())) & (places < places.max()))


def fold_rows(
    y: Array, info: RowInfo, folds: int, fold: int, rng: "np.random.Generator", *, stratify: bool = True
) -> tuple[Array, Array] | None:
    """Mark a fold's training and test rows, or give None if some fold would be empty.

    With times, there is one more period than folds, and each fold trains on all the periods before its own.
    """
    if info.keys is None:
        fold_of = _random_folds(y, folds, rng, stratify=stratify)
    elif info.keys_are_times:
        times, sizes = np.unique(info.keys, return_counts=True)
        fold_of = (_even_parts(sizes, folds + 1) - 1)[np.searchsorted(times, info.keys)]
    else:
        places = _group_places(y, info.keys, rng, stratify=stratify and not info.sequences)
        fold_of = (places * folds).astype(np.int64)
        if len(np.unique(fold_of)) < folds:  # a few large groups
            _, groups, sizes = np.unique(info.keys, return_inverse=True, return_counts=True)
            fold_of = _even_parts(sizes, folds)[groups]
    if fold_of.max() < folds - 1:
        return None
    return fold_of < fold if info.keys_are_times else fold_of != fold, fold_of == fold


def _even_parts(sizes: Array, count: int) -> Array:
    """Cut a sequence into `count` parts of about equal size, with none empty if there are enough items."""
    parts = ((np.cumsum(sizes) - sizes / 2) * count / sizes.sum()).astype(np.int64)
    steps = np.arange(len(sizes))
    parts = np.maximum(parts, count - len(sizes) + steps)
    return np.asarray(np.minimum.accumulate(np.minimum(parts - steps, 0)) + steps)


def _group_places(y: Array, keys: Array, rng: "np.random.Generator", *, stratify: bool) -> Array:
    """Put each class's groups on a line from 0 to 1, in random order. Give each row the middle of its group."""
    _, firsts, groups, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    classes = y[firsts] if stratify else np.zeros(len(sizes), int)
    order = rng.permutation(len(sizes))
    places = np.zeros(len(sizes))
    for label in np.unique(classes):
        own = order[classes[order] == label]
        places[own] = (np.cumsum(sizes[own]) - sizes[own] * rng.uniform(0.49, 0.51)) / sizes[own].sum()
    return np.asarray(places[groups])
