import numpy as np

from pla_flow import Context, Dataset, Transform, is_sparse
from pla_flow_plugins.scaling import Scaling, extremes


class MinMax(Transform, name="minmax"):
    """Bring each feature into [0, 1]. Sparse data is not shifted, only divided by its largest size."""

    def fit(self, data: Dataset, context: Context) -> Scaling:
        low, high = extremes(data)
        if is_sparse(data.storage):
            low, high = np.zeros(data.width), np.maximum(np.abs(low), np.abs(high))
        return Scaling(low, np.where(high > low, high - low, 1.0))
