"""Rows of one `group`, or of one day under `time`, share some luck. The model must not learn that luck as a rule.

So each such cluster has a level of its own during training, as a random effect. The model is returned without them.
"""

import numpy as np

from pla_flow import Array
from pla_flow.toolkit import FeatureColumn, RowInfo
from pla_flow_plugins.trainers.additive.solver import Solver

_NO_FEATURE = -1
# Noise with variance v, added to log odds, has about the effect of dividing them by the root of 1 + 0.346 v
# (Zeger, Liang and Albert, 1988).
_FLATTENING = 0.346


def cluster_cells(info: RowInfo) -> dict[FeatureColumn, Array]:
    """Give the column of clusters, unless there are few of them or most have one row."""
    if info.keys is None:
        return {}
    values, codes = np.unique(
        info.keys.astype("M8[D]") if info.keys.dtype.kind == "M" else info.keys, return_inverse=True
    )
    return (
        {FeatureColumn("", "category", _NO_FEATURE, len(values)): codes} if 10 <= len(values) <= len(codes) / 2 else {}
    )


def is_clusters(column: FeatureColumn) -> bool:
    return column.start == _NO_FEATURE


def flattening(solver: Solver) -> float:
    """Give the factor that makes the scores true for a new cluster, whose luck is not known."""
    spans = [span for term, span in solver.spans.items() if term.is_cluster]
    variance = solver.covariance.prior[:, spans[0]].mean() if spans else 0
    return float(1 / np.sqrt(1 + _FLATTENING * variance))
