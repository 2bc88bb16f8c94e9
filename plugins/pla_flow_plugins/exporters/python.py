import ast
import inspect
import pprint
from importlib import import_module

import numpy as np

from pla_flow import Exporter, Predictor
from pla_flow.toolkit import RowScorer

_HEAD = '''"""A model from plaflow. score(row), predict(row) and probability(row) take a dict of a row's cells.

First comes plaflow's own code that reads a cell and scores a row. MODEL and those functions are at the end.
"""

from math import inf, nan
'''


class Python(Exporter, name="python"):
    """One module that needs only the standard library, with `score(row)`, `predict(row)` and `probability(row)`."""

    def export(self, model: Predictor) -> str:
        from pla_flow_plugins.exporters import python_scoring

        schema = model.preparation.schema
        data = model.as_plain_data() | {
            "rounds_as_plaflow": _keeps_numbers(model),
            "columns": {name: schema.spec_of(name).settings() for name in model.scorecards()[0].columns},
        }
        copies: dict[str, str] = {}
        _copy(RowScorer.__module__, copies)
        functions = inspect.getsource(python_scoring).partition("\nMODEL:")[2].partition("\n")[2]
        values = pprint.pformat(data, width=120, compact=True, sort_dicts=False)
        return "\n\n".join([_HEAD, *copies.values(), f"MODEL = {values}\n{functions}"])


def _keeps_numbers(model: Predictor) -> bool:
    """If no transform changes a number, the export adds the same products as plaflow does, and breaks a tie alike."""
    scalings = [transform.as_scaling() for transform in model.preparation.transforms]
    return all(scaling and np.all(scaling[0] == 0) and np.all(scaling[1] == 1) for scaling in scalings)


def _copy(module: str, copies: dict[str, str]) -> None:
    """Add a module's source, after that of each plaflow module that it imports. Leave those imports out."""
    source = inspect.getsource(import_module(module))
    lines = source.split("\n")
    for node in reversed(ast.parse(source).body):
        if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith("pla_flow"):
            del lines[node.lineno - 1 : node.end_lineno]
            if node.module not in copies:
                _copy(node.module, copies)
    copies[module] = "\n".join(lines)
