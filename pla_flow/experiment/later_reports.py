"""Reads a stored run's data again: to add reports, or to give its test rows to an exporter."""

from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from pla_flow.components.report import Reporter
from pla_flow.components.results import Result
from pla_flow.data.table import Table
from pla_flow.errors import DataError, PlaflowError, WorkflowError
from pla_flow.experiment.reporting import Reporting
from pla_flow.experiment.reproduce import workflow_of
from pla_flow.experiment.trials.results import by_trial, sorted_results
from pla_flow.experiment.trials.runner import TrialRunner, runner_for
from pla_flow.store.fingerprint import changes, fingerprint, hashes_of
from pla_flow.store.run_folder import RunFolder, run_of
from pla_flow.workflow import Workflow
from pla_flow.workflow.steps import component_from


def add_reports(
    run: RunFolder, wanted: Mapping[str, dict[str, Any]], plugins: Sequence[Path]
) -> tuple[Reporting, list[PlaflowError]]:
    """Run reporters on a stored run. `wanted` has each reporter's name and options."""
    with run.held():
        if not run.manifest.get("summary"):
            raise WorkflowError(f"the run {run.path} has no results to report. `plaflow run --resume` may finish it.")
        workflow = workflow_of(run)
        for path in plugins:
            workflow.registry.add_file(path)
        reporters = tuple(component_from(workflow.registry, "reporter", *step) for step in wanted.items())
        pages = _pages_of(run, workflow, wanted)
        workflow = workflow.reporting_with((*reporters, *pages))
        runner, reasons = _runner_and_changes(run, workflow)
        stale = f"this report needs the run's data, and {'; '.join(reasons)}. Restore it, or run the workflow again."
        reporting = Reporting(workflow, run, runner, {}, stale if reasons else None)
        results = sorted_results(by_trial(workflow.plan, run.results()))
        failures = reporting.run(reporters, deepcopy(results) if pages else results, run.manifest["summary"])
        if pages and reporting.written:
            _rebuild(pages, reporting, results)
        return reporting, failures


def _pages_of(run: RunFolder, workflow: Workflow, wanted: Collection[str]) -> list[Reporter]:
    """Give the other reporters that have written a page of the run's reports."""
    own = {reporter.name: reporter for reporter in workflow.reporters}
    pages = []
    for name, cls in workflow.registry.classes("reporter").items():
        if cls.collected_in and name not in wanted and (run.path / cls.collected_in).exists():
            pages.append(own.get(name) or component_from(workflow.registry, "reporter", name, {}))
    return pages


def _rebuild(pages: list[Reporter], reporting: Reporting, results: list[Result]) -> None:
    run = reporting.folder
    before = len(reporting.written)
    for failure in reporting.run(pages, results, run.manifest["summary"]):
        reporting.notes.append(f"The run's page does not show the new report: {failure}")
    # Otherwise `--if-changed` would take the new page for damage.
    rebuilt = {file.name for file in reporting.written[before:]} & run.manifest.get("hashes", {}).keys()
    if rebuilt:
        hashes = hashes_of(run)
        run.record(hashes=run.manifest["hashes"] | {name: hashes[name] for name in rebuilt})


def held_out_rows(model: Path) -> Table:
    """Give the rows that a run tested one of its models on, or an error that says why there are none."""
    if (run := run_of(model)) is None:
        raise DataError(f"{model} is not in a run's folder")
    workflow = workflow_of(run)
    runner, reasons = _runner_and_changes(run, workflow)
    if reasons:
        raise DataError("; ".join(reasons))
    setups = {run.model_path(variant.id): variant.setup for variant in workflow.plan.variants}
    if (setup := setups.get(model.resolve())) is None:
        raise DataError(f"{model} is not one of the run's own models")
    if (test := runner.raw_rows(setup)[1]) is None:
        raise DataError("this model trained on all the rows of its run")
    return test


def _runner_and_changes(run: RunFolder, workflow: Workflow) -> tuple[TrialRunner, list[str]]:
    """Give a runner for the workflow, and say how its data differs from what the run had."""
    try:
        runner = runner_for(workflow)
        then = run.manifest["fingerprint"]
        data = fingerprint(workflow.reporting_with(()), runner.sources.unlisted_inputs())["inputs"]
        return runner, list(changes(then, {**then, "inputs": then["inputs"] | data}))
    except PlaflowError as error:
        return TrialRunner(workflow.plan, {}), [str(error)]
