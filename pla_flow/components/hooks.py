"""The hooks that a plugin can implement. A plugin's function may leave out any of the arguments."""

from pathlib import Path
from typing import Any

import pluggy

hookspec = pluggy.HookspecMarker("plaflow")
hookimpl = pluggy.HookimplMarker("plaflow")


@hookspec
def plaflow_components() -> list[type] | None:
    """Return a list of the plugin's loader, transform, trainer, reporter, model and fitted transform classes."""


@hookspec(firstresult=True)
def plaflow_loader_for(rows: Any, labels: Any, weights: Any, options: dict[str, Any]) -> Any:
    """Return a Loader for rows that were given in Python, such as a DataFrame, or None if they are of another type."""


@hookspec(firstresult=True)
def plaflow_playground() -> Any:
    """Return what draws `plaflow play`: an object with the methods `page`, `training` and `refusal`."""


@hookspec
def plaflow_metrics() -> list[Any] | None:
    """Return a list of more metrics, each a `Ratio`. Only installed plugins are asked."""


@hookspec(firstresult=True)
def plaflow_draft(table: Any) -> list[str] | None:
    """Return the lines of `plaflow new workflow` that follow `load`, or None to leave this Table to others."""


@hookspec
def plaflow_run_started(run_dir: Path, workflow: dict[str, Any]) -> None:
    """The run has its folder, and no trial has run yet."""


@hookspec
def plaflow_trial_finished(run_dir: Path, result: dict[str, Any]) -> None:
    """One result has been stored. Called in the main process, in the order in which trials end."""


@hookspec
def plaflow_run_finished(run_dir: Path, status: str, summary: list[dict[str, Any]]) -> None:
    """The run is complete, with the status `ok` or `unmet`."""


@hookspec
def plaflow_run_failed(run_dir: Path | None, error: BaseException) -> None:
    """The run failed or was interrupted. `run_dir` is None if the workflow or data did not load, or it crashed."""
