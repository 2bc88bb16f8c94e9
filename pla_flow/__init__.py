"""The perceptron family as repeatable YAML workflows. Each public name is imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

from pla_flow.version import __version__ as __version__

if TYPE_CHECKING:
    from pla_flow.api import Picture as Picture
    from pla_flow.api import Run as Run
    from pla_flow.api import evaluate as evaluate
    from pla_flow.api import fit as fit
    from pla_flow.api import load_model as load_model
    from pla_flow.api import run as run
    from pla_flow.components.bases import Exporter as Exporter
    from pla_flow.components.bases import Loader as Loader
    from pla_flow.components.bases import Options as Options
    from pla_flow.components.bases import TableSink as TableSink
    from pla_flow.components.bases import TableTransform as TableTransform
    from pla_flow.components.bases import Trainer as Trainer
    from pla_flow.components.bases import Transform as Transform
    from pla_flow.components.context import Context as Context
    from pla_flow.components.curve import Curve as Curve
    from pla_flow.components.decision import Decision as Decision
    from pla_flow.components.fit import Fit as Fit
    from pla_flow.components.fitted import FittedTransform as FittedTransform
    from pla_flow.components.history import Detail as Detail
    from pla_flow.components.history import History as History
    from pla_flow.components.history import Update as Update
    from pla_flow.components.hooks import hookimpl as hookimpl
    from pla_flow.components.kernel import DistanceKernel as DistanceKernel
    from pla_flow.components.kernel import DotKernel as DotKernel
    from pla_flow.components.kernel import Kernel as Kernel
    from pla_flow.components.model import LinearModel as LinearModel
    from pla_flow.components.model import Model as Model
    from pla_flow.components.report import KeptModel as KeptModel
    from pla_flow.components.report import Report as Report
    from pla_flow.components.report import Reporter as Reporter
    from pla_flow.components.report import ScoredRows as ScoredRows
    from pla_flow.data.arrays import Array as Array
    from pla_flow.data.arrays import Matrix as Matrix
    from pla_flow.data.arrays import dense as dense
    from pla_flow.data.arrays import is_sparse as is_sparse
    from pla_flow.data.dataset import Dataset as Dataset
    from pla_flow.data.rows import Source as Source
    from pla_flow.data.schema import Schema as Schema
    from pla_flow.data.table import CategoryColumn as CategoryColumn
    from pla_flow.data.table import DateColumn as DateColumn
    from pla_flow.data.table import Table as Table
    from pla_flow.data.text_column import TextColumn as TextColumn
    from pla_flow.errors import DataError as DataError
    from pla_flow.errors import PlaflowError as PlaflowError
    from pla_flow.errors import StepError as StepError
    from pla_flow.errors import WorkflowError as WorkflowError
    from pla_flow.model.predictor import Predictor as Predictor
    from pla_flow.notebook import draw as draw
    from pla_flow.notebook import export as export
    from pla_flow.notebook import save_model as save_model
    from pla_flow.online.loop.visit import ClassVisit as ClassVisit
    from pla_flow.online.loop.visit import Feature as Feature
    from pla_flow.online.loop.visit import Visit as Visit
    from pla_flow.online.rule.base import MulticlassRule as MulticlassRule
    from pla_flow.online.rule.base import Rule as Rule
    from pla_flow.text.formats import csv_text as csv_text

_HOMES = {
    "notebook": "draw export save_model",
    "data.text_column": "TextColumn",
    "components.curve": "Curve",
    "components.decision": "Decision",
    "api": "Picture Run evaluate fit load_model run",
    "components.bases": "Exporter Loader Options TableSink TableTransform Trainer Transform",
    "components.context": "Context",
    "components.fit": "Fit",
    "components.fitted": "FittedTransform",
    "components.history": "Detail History Update",
    "components.hooks": "hookimpl",
    "components.kernel": "DistanceKernel DotKernel Kernel",
    "components.model": "LinearModel Model",
    "components.report": "KeptModel ScoredRows Report Reporter",
    "data.arrays": "Array Matrix dense is_sparse",
    "data.dataset": "Dataset",
    "data.rows": "Source",
    "data.schema": "Schema",
    "data.table": "CategoryColumn DateColumn Table",
    "errors": "DataError PlaflowError StepError WorkflowError",
    "model.predictor": "Predictor",
    "online.rule.base": "MulticlassRule Rule",
    "online.loop.visit": "ClassVisit Feature Visit",
    "text.formats": "csv_text",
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
