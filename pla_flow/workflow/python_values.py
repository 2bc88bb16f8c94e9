"""Lets a workflow that is given in Python hold classes, components and rows instead of names."""

from collections.abc import Mapping
from typing import Any

from pla_flow.components.bases import Component, Loader
from pla_flow.components.context import Context
from pla_flow.components.stored import Stored
from pla_flow.data.dataset import Dataset
from pla_flow.data.frames import framed, is_arrow_table, is_frame
from pla_flow.model.python_rows import loader_for_rows


def by_name(value: Any, classes: list[type]) -> Any:
    """Replace components by their names and options, as in a file. Add every class that is found to `classes`."""
    value = framed(value) if is_arrow_table(value) else value
    if isinstance(value, Dataset) or is_frame(value):
        value = loader_of(value, 1 + sum(issubclass(cls, HoldsRows) for cls in classes))
    if isinstance(value, Component):
        classes += map(type, (value, *value.inner_components()))
        return {"use": value.name} | value.model_dump(exclude_unset=True)
    if isinstance(value, type) and issubclass(value, Component | Stored):
        classes.append(value)
        return value.name
    if isinstance(value, list | tuple):
        return [by_name(item, classes) for item in value]
    if not isinstance(value, Mapping):
        return value
    spelt = {key: by_name(item, classes) for key, item in value.items()}
    if isinstance(value.get("use"), Component):  # as in {"use": Relaxation(rate=0.5), "id": "slow"}
        spelt = spelt.pop("use") | spelt
    if isinstance(plugins := value.get("plugins"), list | tuple):
        spelt["plugins"] = [item for item in plugins if not isinstance(item, type)]
    return spelt


class HoldsRows:
    """Marks a loader class that is made for one run. The fingerprint covers its rows, and not its code."""


def loader_of(rows: Any, number: int) -> type:
    """Make a loader class for a DataFrame or a Dataset. `number` gives each one in a workflow its own name."""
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
