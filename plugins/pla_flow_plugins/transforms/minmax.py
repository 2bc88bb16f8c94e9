from typing import ClassVar

import numpy as np

from pla_flow import Context, Dataset, Transform
from pla_flow_plugins.transforms.scaling import Scaling, extremes


class MinMax(Transform, name="minmax"):
    """Bring each number column into [0, 1]. Sparse data is not shifted, only divided by its largest size."""

    numbers_only: ClassVar[bool] = True

    def fit(self, data: Dataset, context: Context) -> Scaling:
        low, high = extremes(data)
        if data.features.sparse:
            low, high = np.zeros(data.width), np.maximum(np.abs(low), np.abs(high))
        return Scaling(low, np.where(high > low, high - low, 1.0))
