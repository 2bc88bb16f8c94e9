"""The perceptron family as repeatable YAML workflows. Each public name is imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

from pla_flow.core.version import __version__ as __version__

if TYPE_CHECKING:
    from pla_flow.api import Picture as Picture
    from pla_flow.api import Run as Run
    from pla_flow.api import fit as fit
    from pla_flow.api import load_model as load_model
    from pla_flow.api import run as run
    from pla_flow.core.arrays import Array as Array
    from pla_flow.core.arrays import Matrix as Matrix
    from pla_flow.core.arrays import dense as dense
    from pla_flow.core.arrays import distinct as distinct
    from pla_flow.core.arrays import is_sparse as is_sparse
    from pla_flow.core.arrays import read_only as read_only
    from pla_flow.core.arrays import require_memory as require_memory
    from pla_flow.core.arrays import row_blocks as row_blocks
    from pla_flow.core.components import Loader as Loader
    from pla_flow.core.components import Options as Options
    from pla_flow.core.components import Reporter as Reporter
    from pla_flow.core.components import Trainer as Trainer
    from pla_flow.core.components import Transform as Transform
    from pla_flow.core.context import Context as Context
    from pla_flow.core.dataset import Dataset as Dataset
    from pla_flow.core.dataset import Source as Source
    from pla_flow.core.errors import DataError as DataError
    from pla_flow.core.errors import PlaflowError as PlaflowError
    from pla_flow.core.errors import StepError as StepError
    from pla_flow.core.errors import WorkflowError as WorkflowError
    from pla_flow.core.fit import Fit as Fit
    from pla_flow.core.history import Detail as Detail
    from pla_flow.core.history import History as History
    from pla_flow.core.history import Update as Update
    from pla_flow.core.hooks import hookimpl as hookimpl
    from pla_flow.core.layout import Layout as Layout
    from pla_flow.core.model import LinearModel as LinearModel
    from pla_flow.core.model import Model as Model
    from pla_flow.core.names import counted as counted
    from pla_flow.core.names import find_column as find_column
    from pla_flow.core.names import fold as fold
    from pla_flow.core.names import label_text as label_text
    from pla_flow.core.names import listing as listing
    from pla_flow.core.predictor import Predictor as Predictor
    from pla_flow.core.predictor import overflow as overflow
    from pla_flow.core.report import Kept as Kept
    from pla_flow.core.report import Report as Report
    from pla_flow.core.sampling import hold_out as hold_out
    from pla_flow.core.stored import FittedTransform as FittedTransform
    from pla_flow.core.text import csv_text as csv_text
    from pla_flow.core.text import detect_encoding as detect_encoding
    from pla_flow.core.text import json_text as json_text
    from pla_flow.core.wording import summary_table as summary_table
    from pla_flow.core.wording import title_of as title_of

_HOMES = {
    "api": "Picture Run fit load_model run",
    "core.arrays": "Array Matrix dense distinct is_sparse read_only require_memory row_blocks",
    "core.components": "Loader Options Reporter Trainer Transform",
    "core.context": "Context",
    "core.dataset": "Dataset Source",
    "core.errors": "DataError PlaflowError StepError WorkflowError",
    "core.fit": "Fit",
    "core.history": "Detail History Update",
    "core.hooks": "hookimpl",
    "core.layout": "Layout",
    "core.model": "LinearModel Model",
    "core.names": "counted find_column fold label_text listing",
    "core.predictor": "Predictor overflow",
    "core.report": "Kept Report",
    "core.sampling": "hold_out",
    "core.stored": "FittedTransform",
    "core.text": "csv_text detect_encoding json_text",
    "core.wording": "summary_table title_of",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(_HOME_OF)

    def __getattr__(name: str) -> object:
        if name not in _HOME_OF:
            raise AttributeError(f"module 'pla_flow' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"pla_flow.{_HOME_OF[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
