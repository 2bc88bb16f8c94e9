"""Works on a stored run: adds reports to it, or runs it again and compares."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pla_flow.core.errors import DataError, PlaflowError, WorkflowError
from pla_flow.core.names import listing
from pla_flow.runner.fingerprint import changes, fingerprint
from pla_flow.runner.ledger import by_trial, in_order, trial_title
from pla_flow.runner.reporting import Reporting
from pla_flow.runner.run import How, run_workflow
from pla_flow.runner.starts import workbench_for
from pla_flow.runner.workbench import Workbench
from pla_flow.store.files import read_json
from pla_flow.store.run_folder import RunFolder
from pla_flow.workflow import Workflow, read_workflow
from pla_flow.workflow.steps import component_from


@dataclass(frozen=True)
class Reproduction:
    differences: list[str]
    changes: list[str]


def workflow_of(run: RunFolder) -> Workflow:
    """Read a run's workflow. If the project has moved with its runs, paths start from where it is now."""
    base, file = run.manifest["base"], run.manifest["file"]
    here = run.path.resolve().parent / base["relative"]
    moved = (here / Path(file).name).exists() if file else not Path(base["absolute"]).exists()
    folder = here.resolve() if moved else base["absolute"]
    return read_workflow(run.path / "workflow.yaml", {"base": folder}, check_files=False)


def reproduce(run: RunFolder, how: How) -> Reproduction:
    if not run.complete:
        raise WorkflowError(f"the run {run.path} is {run.status}, so there is nothing whole to compare with")
    workflow = workflow_of(run)
    changed = list(changes(run.manifest["fingerprint"], fingerprint(workflow, workbench_for(workflow).sources)))
    with tempfile.TemporaryDirectory() as out:
        try:
            again = run_workflow(workflow.reporting_with(()), replace(how, out=Path(out), notify=False))
        except DataError as error:
            return Reproduction([f"it no longer runs: {error}"], changed)
        if again.error:
            return Reproduction([f"it no longer runs: {str(again.error).splitlines()[0]}"], changed)
        return Reproduction(list(_differences(workflow, run, again.folder)), changed)


def _differences(workflow: Workflow, old: RunFolder, new: RunFolder) -> Iterator[str]:
    before, after = (by_trial(workflow.plan, run.results()) for run in (old, new))
    for trial, result in sorted(after.items()):
        which = trial_title(workflow.plan, trial)
        if trial not in before:
            yield f"{which}: the stored result is missing"
        elif found := list(differing(before[trial], result)):
            yield f"{which}: {listing((_change(*difference) for difference in found), 5)}"
    for id in old.manifest["models"]:
        if found := list(differing(read_json(old.model_path(id), "model"), read_json(new.model_path(id), "model"))):
            yield f"the model {id}: {listing((path for path, _, _ in found), 5)}"


def _change(path: str, old: Any, new: Any) -> str:
    return path if isinstance(old, list | dict) else f"{path} {old} -> {new}"


def differing(old: Any, new: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Give the dotted path and both values of each place where two nested mappings differ."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differing(old.get(key), new.get(key), f"{path}.{key}" if path else key)
    elif old != new:
        yield path, old, new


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
            bench = workbench_for(workflow)
            then = run.manifest["fingerprint"]
            data = fingerprint(workflow.reporting_with(()), bench.sources)["inputs"]
            reasons = list(changes(then, then | {"inputs": then["inputs"] | data}))
        except PlaflowError as error:
            bench, reasons = Workbench(workflow.plan, {}), [str(error)]
        stale = f"this report needs the run's data, and {'; '.join(reasons)}. Restore it, or run the workflow again."
        reporting = Reporting(workflow, run, bench, {}, stale if reasons else None)
        results = in_order(by_trial(workflow.plan, run.results()))
        return reporting, reporting.run(reporters, results, run.manifest["summary"])
