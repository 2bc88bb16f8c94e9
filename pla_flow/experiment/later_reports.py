"""Adds reports to a stored run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pla_flow.errors import PlaflowError, WorkflowError
from pla_flow.experiment.reporting import Reporting
from pla_flow.experiment.reproduce import workflow_of
from pla_flow.experiment.trials.results import by_trial, in_order
from pla_flow.experiment.trials.runner import TrialRunner, runner_for
from pla_flow.store.fingerprint import changes, fingerprint
from pla_flow.store.run_folder import RunFolder
from pla_flow.workflow.steps import component_from


def add_reports(
    run: RunFolder, wanted: Mapping[str, dict[str, Any]], plugins: Sequence[Path]
) -> tuple[Reporting, list[PlaflowError]]:
    """`wanted` has each reporter's name and options."""
    with run.held():
        if not run.manifest.get("summary"):
            raise WorkflowError(f"the run {run.path} has no results to report. `plaflow run --resume` may finish it.")
        workflow = workflow_of(run)
        for path in plugins:
            workflow.registry.add_file(path)
        reporters = tuple(component_from(workflow.registry, "reporter", *step) for step in wanted.items())
        workflow = workflow.reporting_with(reporters)
        try:
            runner = runner_for(workflow)
            then = run.manifest["fingerprint"]
            data = fingerprint(workflow.reporting_with(()), runner.sources.unlisted_inputs())["inputs"]
            reasons = list(changes(then, {**then, "inputs": then["inputs"] | data}))
        except PlaflowError as error:
            runner = TrialRunner(workflow.plan, {})
            reasons = [str(error)]
        stale = f"this report needs the run's data, and {'; '.join(reasons)}. Restore it, or run the workflow again."
        reporting = Reporting(workflow, run, runner, {}, stale if reasons else None)
        results = in_order(by_trial(workflow.plan, run.results()))
        return reporting, reporting.run(reporters, results, run.manifest["summary"])
