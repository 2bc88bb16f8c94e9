"""Random choices of rows, for splits, folds and early stopping."""

import numpy as np

from pla_flow.data.arrays import Array


def hold_out(y: Array, count: int, rng: "np.random.Generator", *, stratify: bool = True) -> Array:
    """Mark `count` rows. Stratified, classes give in proportion, and each keeps a row, so it may be fewer."""
    held = np.zeros(len(y), dtype=bool)
    if not stratify:
        held[rng.permutation(len(y))[:count]] = True
        return held
    classes = y - y.min()
    sizes = np.bincount(classes)
    spare = np.maximum(sizes - 1, 0)
    fair = sizes * count / len(y)
    shares = np.minimum(fair.astype(int), spare)
    # What rounding down left over goes to the classes that lost most by it, ties by lot.
    luck = rng.random(len(sizes))
    for _ in range(min(count, spare.sum()) - shares.sum()):
        shares[np.lexsort((luck, np.where(shares < spare, fair - shares, -np.inf)))[-1]] += 1
    for label in np.flatnonzero(shares):
        held[rng.permutation(np.flatnonzero(classes == label))[: shares[label]]] = True
    return held


def deal_folds(y: Array, folds: int, rng: "np.random.Generator", *, stratify: bool = True) -> Array:
    """Give each row its fold. Stratified, a class's only row gets -1: it always trains."""
    order = rng.permutation(len(y))
    if stratify:
        order = order[np.bincount(y)[y[order]] > 1]
        order = order[np.argsort(y[order], kind="stable")]
    fold_of = np.full(len(y), -1)
    fold_of[order] = np.arange(len(order)) % folds
    return fold_of
