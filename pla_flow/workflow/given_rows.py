"""Makes a loader of a DataFrame or a Dataset that stands in a workflow."""

from typing import Any

from pla_flow.components.bases import Loader
from pla_flow.components.context import Context
from pla_flow.data.dataset import Dataset
from pla_flow.model.python_rows import loader_for_rows


class HoldsRows:
    """Marks a loader class that is made anew for each run. Its rows are fingerprinted, and not its code."""


def loader_of(rows: Any, number: int) -> type:
    """`number` tells apart those of one workflow."""
    is_dataset = isinstance(rows, Dataset)
    name = ("dataset" if is_dataset else "frame") + (f"_{number}" if number > 1 else "")
    base: Any = Loader if is_dataset else type(loader_for_rows(rows, None, None, {}))

    class Given(HoldsRows, base, name=name):  # type: ignore[misc,call-arg]
        """Rows that were given in Python."""

        def load(self, context: Context) -> Any:
            if is_dataset:
                return rows
            options = self.model_dump(exclude_unset=True)
            return loader_for_rows(rows, None, None, options).load(context)

    return Given
