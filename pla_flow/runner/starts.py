"""Makes a workflow's workbench, with the saved models that its trainers continue from."""

from pathlib import Path

from pla_flow.core.predictor import Predictor
from pla_flow.registry import Registry
from pla_flow.runner.workbench import Workbench
from pla_flow.store.models import read_model
from pla_flow.store.run_folder import open_run
from pla_flow.workflow import Workflow


def model_file(path: Path, id: str | None = None) -> Path:
    """Give the model file that a path stands for: itself, or a run's model."""
    return path if path.is_file() and path.name != "latest" else open_run(path).choose_model(id)


def open_model(path: Path, id: str | None, registry: Registry) -> Predictor:
    return read_model(model_file(path, id), registry)


def workbench_for(workflow: Workflow) -> Workbench:
    paths = {setup.start for setup in workflow.plan.setups if setup.start}
    return Workbench(workflow.plan, {path: open_model(path, None, workflow.registry) for path in paths})
