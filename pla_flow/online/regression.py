"""The least-squares line, which is a rule's first weights or a model of its own."""

import numpy as np

from pla_flow.data.arrays import Array, dense, row_blocks
from pla_flow.data.dataset import Dataset

_MOST_DIRECT_WORK = 2e10  # rows times the width squared
_MOST_DIRECT_WIDTH = 2000


def regression_weights(data: Dataset, targets: Array, row_weights: Array | None, x0: float = 1.0) -> Array:
    """Give a row of weights for each column of `targets`. The weight of the constant input `x0` is last."""
    roots = np.sqrt(np.ones(len(data)) if row_weights is None else row_weights)[:, None]
    size = data.width + 1
    mostly_zeros = 4 * data.features.stored_width < data.width
    if mostly_zeros and (size > _MOST_DIRECT_WIDTH or len(data) * size**2 > _MOST_DIRECT_WORK):
        return _by_iteration(data, targets, roots, x0)
    # The triangle of a QR factorisation replaces all the rows so far. Unlike X'X, it loses no digits.
    triangle = np.zeros((0, size + targets.shape[1]))
    for rows in row_blocks(len(data), size, max(1 << 17, 4 * size * size)):
        X = dense(data.part(rows))
        block = np.column_stack([X, np.full(len(X), x0), targets[rows]]) * roots[rows]
        triangle = np.vstack([triangle, block])
        if rows.stop < len(data):
            triangle = np.asarray(np.linalg.qr(triangle, mode="r"))
    cutoff = np.finfo(float).eps * max(len(data), size)
    return np.asarray(np.linalg.lstsq(triangle[:, :size], triangle[:, size:], rcond=cutoff)[0].T)


def _by_iteration(data: Dataset, targets: Array, roots: Array, x0: float) -> Array:
    from scipy.sparse import csr_array, hstack
    from scipy.sparse.linalg import lsmr

    X = csr_array(hstack([data.features.compact(), csr_array(np.full((len(data), 1), x0))]).multiply(roots))
    return np.array([lsmr(X, column, atol=1e-10, btol=1e-10, maxiter=10_000)[0] for column in (targets * roots).T])
