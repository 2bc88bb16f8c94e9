"""Runs a stored run's workflow again, and compares the results and the models."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pla_flow.components.results import Result
from pla_flow.errors import DataError, WorkflowError
from pla_flow.experiment.comparison import differing
from pla_flow.experiment.run import RunOptions, run_workflow
from pla_flow.experiment.trials.results import by_trial, trial_title
from pla_flow.experiment.trials.runner import runner_for
from pla_flow.model.quality.metrics import confusion_cells
from pla_flow.model.saving import MODEL_FORMAT
from pla_flow.store.files import read_json
from pla_flow.store.fingerprint import changes, fingerprint
from pla_flow.store.run_folder import RunFolder
from pla_flow.text.names import listing
from pla_flow.workflow import Workflow, read_workflow


@dataclass(frozen=True)
class Reproduction:
    differences: list[str]
    changes: list[str]


def workflow_of(run: RunFolder) -> Workflow:
    """Read a run's workflow. If the project has moved with its runs, paths start from where it is now."""
    known = run.manifest["fingerprint"]
    given = [name for name in known["plugins"] if name.startswith("the class ")]
    given += ["its rows" for name in known["inputs"] if name.startswith(("loaded by frame", "loaded by dataset"))]
    if given:
        raise WorkflowError(
            f"the run {run.path} was given {given[0]} in Python, which is not stored. Call `pla_flow.run` again, "
            "or run it from files."
        )
    base, file = run.manifest["base"], run.manifest["file"]
    here = run.path.resolve().parent / base["relative"]
    moved = (here / Path(file).name).exists() if file else not Path(base["absolute"]).exists()
    folder = here.resolve() if moved else base["absolute"]
    return read_workflow(run.path / "workflow.yaml", {"base": folder}, check_files=False)


def reproduce(run: RunFolder, options: RunOptions) -> Reproduction:
    if not run.complete:
        raise WorkflowError(f"the run {run.path} is {run.status}, so it has no complete results to compare with")
    workflow = workflow_of(run)
    every_weight = replace(workflow, plan=replace(workflow.plan, store_weights=True))
    then = run.manifest["fingerprint"]
    now = fingerprint(workflow, runner_for(workflow).sources.unlisted_inputs())
    if then["versions"]["plaflow"] != now["versions"]["plaflow"]:
        now["workflow"] = then["workflow"]  # a later version writes out more defaults
    changed = list(changes(then, now))
    with tempfile.TemporaryDirectory() as out:
        try:
            again = run_workflow(every_weight.reporting_with(()), replace(options, out=Path(out), notify=False))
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
        elif found := _differing_in_old_keys(_as_stored_now(before[trial], result), result):
            yield f"{which}: {listing((_change(*difference) for difference in found), 5)}"
    for id in old.manifest["models"]:
        then, now = (read_json(run.model_path(id), "model", MODEL_FORMAT) for run in (old, new))
        if then["format"] != now["format"]:  # each format stores columns and transforms differently
            then = {key: then[key] for key in ("classes", "features", "model", "decision") if key in then}
        if found := _differing_in_old_keys(then, now):
            yield f"the model {id}: {listing((path for path, _, _ in found), 5)}"


def _as_stored_now(old: Result, new: Result) -> dict[str, Any]:
    """Version 0.1.0 stored the full confusion matrix of any number of classes."""
    result: dict[str, Any] = dict(old)
    result.pop("mistake_curve", None)  # it is stored only for a reporter, and the new run has none
    for part in ("train", "test"):
        if (then := old[part]) and (now := new[part]) and now["confusion"] is None:
            result[part] = {**then, "confusion": None, "confusion_cells": confusion_cells(then)}
    return result


def _differing_in_old_keys(old: Any, new: Any) -> list[tuple[str, Any, Any]]:
    """A later plaflow may store more, so keys that only the new one has do not count."""
    return list(differing(old, _keys_as_in(old, new)))


def _keys_as_in(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        unstored = {"weights": None} if old.get("weights", 0) is None else {}  # there were too many to store
        return {key: _keys_as_in(old[key], new[key]) for key in new if key in old} | unstored
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new) and old and isinstance(old[0], dict):
        return list(map(_keys_as_in, old, new))
    return new


def _change(path: str, old: Any, new: Any) -> str:
    return path if isinstance(old, list | dict) else f"{path} {old} -> {new}"
