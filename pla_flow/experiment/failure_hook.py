"""Calls `plaflow_run_failed` for a workflow that cannot be read, or whose process has crashed."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pla_flow.components.registry import Registry
from pla_flow.errors import PlaflowError, StepError
from pla_flow.store.run_store import run_stores
from pla_flow.workflow.builder import WorkflowSource, file_of, read_plugins


@contextmanager
def notify_on_failure(source: WorkflowSource, out: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        notify_failure(source, out, error)
        raise


def notify_failure(source: WorkflowSource, out: Path, error: Exception) -> None:
    _listeners(source, out).notify("plaflow_run_failed", run_dir=None, error=error)


def _listeners(source: WorkflowSource, out: Path) -> Registry:
    """If the workflow file is gone or is no longer YAML, use the plugins of its last run."""
    with suppress(PlaflowError):
        return read_plugins(source)
    with suppress(PlaflowError, OSError):
        if file := file_of(source):
            for run in (run for store in run_stores(out) if store.belongs_to(file) for run in store.runs()):
                return read_plugins(run.path / "workflow.yaml")
    return Registry()


# The scheduler imports no plugin itself, so it tells them of a failure through this process.
if __name__ == "__main__":
    notify_failure(sys.argv[1], Path(sys.argv[2]), StepError(sys.stdin.buffer.read().decode()))
