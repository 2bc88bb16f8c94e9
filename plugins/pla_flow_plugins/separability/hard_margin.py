"""The hard-margin separator with a free bias: the shortest w with (p - n)·w >= 2 for all positive p and negative n."""

import numpy as np

from pla_flow import Array, Dataset, LinearModel, dense
from pla_flow_plugins.separability.solver import MOST_CELLS, MOST_ROUNDS, least_distance, used_columns

_FEWEST_ROWS = 30  # of each class, to add in one round
_ROUNDING = 1e-14  # compared with a score of 1


def hard_margin(data: Dataset, start: Array) -> LinearModel | None:
    """Solve for a few pairs of rows, add the worst pairs, and repeat.

    `start` must separate the rows. Give None if rounding makes the answer unsure.
    """
    positives, negatives = np.flatnonzero(data.y > 0), np.flatnonzero(data.y < 0)
    w = start
    pairs = np.zeros((0, 2), int)
    count = _FEWEST_ROWS
    for _ in range(MOST_ROUNDS):
        scores = data.features.dot(w)
        p = positives[_lowest(scores[positives], count)]
        n = negatives[_lowest(-scores[negatives], count)]
        gap = scores[p[0]] - scores[n[0]]
        if len(pairs) and gap >= 2 - 1e-9:
            return LinearModel(w, 0.0 - (scores[p[0]] + scores[n[0]]) / 2)
        worst = [(one, n[0]) for one in p] + [(p[0], other) for other in n] + list(zip(p, n, strict=False))
        pairs = np.unique(np.vstack([pairs, worst]), axis=0)
        rows, places = np.unique(pairs.ravel(), return_inverse=True)
        columns = used_columns(data, rows)
        if len(pairs) * len(columns) > MOST_CELLS:
            return None
        X = dense(data.part(rows)[:, columns])
        Z = (X[places[::2]] - X[places[1::2]]) / 2
        length = 2 * np.linalg.norm(w) / max(gap, 0) if w is start else np.linalg.norm(w)
        small, support, _ = least_distance(Z, float(length))
        if small is None:
            return None
        small[np.abs(small) * np.abs(Z).max(axis=0) < _ROUNDING] = 0.0  # so that a textbook's 0 is not 1e-16
        w = np.zeros(data.width)
        w[columns] = small
        pairs = pairs[Z @ small < 1.05]
        count = max(_FEWEST_ROWS, len(support))
    return None


def _lowest(values: Array, count: int) -> Array:
    some = np.argpartition(values, count)[:count] if len(values) > count else np.arange(len(values))
    return np.asarray(some[np.argsort(values[some], kind="stable")])
