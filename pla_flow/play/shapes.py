"""The points that the playground starts from."""

import numpy as np

from pla_flow.components.context import Context
from pla_flow.components.registry import Registry
from pla_flow.data.arrays import dense
from pla_flow.data.table import Table
from pla_flow.errors import DataError
from pla_flow.model.loading import load
from pla_flow.play.session import MOST_POINTS, Limits
from pla_flow.workflow.steps import component_from

_DRAWN: dict[str, dict[str, float]] = {"line": {"n": 20, "slope": 0.6, "intercept": 0.2}, "blobs": {"n": 100}}
_DRAWN |= {name: {"n": 60} for name in ("semicircles", "circles", "curve")}
_CORNERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])


def shapes_within(limits: Limits, registry: Registry) -> dict[str, list[list[float]]]:
    tables = {name: load(component_from(registry, "loader", name, how), Context(1)) for name, how in _DRAWN.items()}
    drawn = {name: (table.numbers.whole(), table.y) for name, table in tables.items()}
    low, high = np.transpose(limits)
    shapes = {}
    for name, (X, y) in (drawn | {"AND": (_CORNERS, [0, 0, 0, 1]), "XOR": (_CORNERS, [0, 1, 1, 0])}).items():
        placed = low + (high - low) * (0.1 + 0.8 * (X - X.min(axis=0)) / np.ptp(X, axis=0))
        shapes[name] = [
            [float(f"{a:.4g}"), float(f"{b:.4g}"), 2 * int(label) - 1] for (a, b), label in zip(placed, y, strict=True)
        ]
    return shapes | {"none": []}


def points_of(table: Table) -> list[list[float]]:
    is_plane = len(table.names) == len(table.number_names) == 2 and table.numbers.first_gap() is None
    if not is_plane or len(table.class_names) != 2 or len(table) > MOST_POINTS:
        raise DataError(
            f"the playground shows up to {MOST_POINTS} rows of two numbers, with no gaps, in two classes. "
            "Set `features` and `positive` under `load`, or run `plaflow play` with no workflow."
        )
    return [
        [*x, 2 * label - 1] for x, label in zip(dense(table.numbers.whole()).tolist(), table.y.tolist(), strict=True)
    ]
