"""Runs a workflow from start to finish."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pla_flow.components.results import Fingerprint
from pla_flow.errors import PlaflowError, StepError, WorkflowError
from pla_flow.experiment.checks.data_checks import CheckedData, check_data
from pla_flow.experiment.checks.guard import Guard
from pla_flow.experiment.notes.reading import about_files
from pla_flow.experiment.notes.scores import about_scores, answer_lines
from pla_flow.experiment.notes.training import about_convergence, weights_lines
from pla_flow.experiment.reporting import Reporting
from pla_flow.experiment.trials.dispatch import Dispatcher
from pla_flow.experiment.trials.results import ResultWriter, sorted_results
from pla_flow.experiment.trials.runner import TrialRunner, runner_for
from pla_flow.experiment.trials.summary import summarise, unmet
from pla_flow.experiment.trials.validation import Validation
from pla_flow.store.fingerprint import changes, damage_to, fingerprint, fingerprint_while, hashes_of
from pla_flow.store.run_folder import RunFolder
from pla_flow.store.run_store import RunStore, manifest_for
from pla_flow.system.memory import memory_budget
from pla_flow.workflow import Workflow
from pla_flow.workflow.yaml_text import yaml_text

log = logging.getLogger("plaflow")


@dataclass(frozen=True)
class RunOptions:
    out: Path = Path("runs")
    jobs: int | None = None
    cluster: str | None = None
    resume: bool = False
    if_changed: bool = False
    memory: int | None = None  # in bytes; above it, columns move to disk
    notify: bool = True  # whether to call the life-cycle hooks
    progress: Callable[[float, int], None] = lambda done, total: None


@dataclass(frozen=True)
class Finished:
    folder: RunFolder
    status: str  # ok, unchanged, unmet or failed
    notes: list[str] = field(default_factory=list)
    error: PlaflowError | None = None


def run_workflow(workflow: Workflow, options: RunOptions) -> Finished:
    with memory_budget(options.memory):
        return _run(workflow, options)


def _run(workflow: Workflow, options: RunOptions) -> Finished:
    folder: RunFolder | None = None

    def notify(hook: str, **arguments: Any) -> None:
        if options.notify:
            workflow.registry.notify(hook, run_dir=folder and folder.path, **arguments)

    try:
        runner = runner_for(workflow)
        if options.if_changed:
            store = RunStore.find(options.out, workflow.name, workflow.file)
            if same := _unchanged(store, fingerprint(workflow, runner.sources.unlisted_inputs())):
                if same.status == "unmet":  # the run is still unmet, so tell the plugins again
                    folder = same.folder
                    notify("plaflow_run_finished", status="unmet", summary=folder.manifest["summary"])
                return same
        runner.sources.progress = lambda share: options.progress(share, 0)
        checked = CheckedData()
        current = fingerprint_while(
            lambda: check_data(workflow, runner, checked), workflow, runner.sources.unlisted_inputs
        )
        runner.sources.progress = None
        for line in about_files(workflow.plan, runner.sources.files()):
            log.info(line)
        store = RunStore.claim(options.out, workflow.name, workflow.file)
        with _folder_for(workflow, store, current, options.resume) as folder, _marked_if_cut_short(folder):
            notify("plaflow_run_started", workflow=workflow.resolved)
            finished = _work(workflow, runner, checked, folder, options, notify)
        store.point_latest()
    except BaseException as error:
        notify("plaflow_run_failed", error=error)
        if isinstance(error, OSError):
            raise StepError(
                f"cannot write to {error.filename or options.out}: {error.strerror or error}. "
                "Earlier runs are not damaged. Free some space, or choose another folder with --out."
            ) from error
        raise
    if finished.error:
        notify("plaflow_run_failed", error=finished.error)
    else:
        notify("plaflow_run_finished", status=finished.status, summary=folder.manifest["summary"])
    return finished


def _unchanged(store: RunStore, current: Fingerprint) -> Finished | None:
    if (last := next((run for run in store.runs() if run.complete), None)) is None:
        log.info("Running: there is no complete run yet.")
        return None
    if reasons := [*changes(last.manifest["fingerprint"], current), *damage_to(last)]:
        log.info(f"Running: {'; '.join(reasons)}.")
        return None
    log.info(f"Nothing has changed since the run {last.path}.")
    if last.manifest["status"] == "unmet" and store.latest != last.path.resolve():
        return Finished(last, "unmet")
    if store.latest != last.path.resolve():
        store.point_latest()
    return Finished(last, "unchanged")


def _folder_for(
    workflow: Workflow, store: RunStore, current: Fingerprint, resume: bool
) -> AbstractContextManager[RunFolder]:
    if resume:
        runs = list(store.runs())
        same = next((run for run in runs if run.manifest["fingerprint"] == current), None)
        if same and not same.complete:
            return _resumed(same)
        if runs and not same and not runs[0].complete:
            reasons = "; ".join(changes(runs[0].manifest["fingerprint"], current))
            raise WorkflowError(f"cannot resume {runs[0].path}: {reasons}. Run without --resume to start a new run.")
        log.info("There is no unfinished run to resume, so this is a new one.")
    return store.new_run(manifest_for(workflow, store, current), yaml_text(workflow.resolved))


@contextmanager
def _resumed(run: RunFolder) -> Iterator[RunFolder]:
    with run.held():
        if run.complete:
            raise WorkflowError(f"{run.path} has just been completed by another process")
        run.record(status="running", error=None)
        yield run


@contextmanager
def _marked_if_cut_short(folder: RunFolder) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        with suppress(OSError):  # on a full disk it stays `running`, which shows as incomplete
            folder.finish("interrupted" if isinstance(error, KeyboardInterrupt) else "failed", error=str(error))
        raise


def _work(
    workflow: Workflow,
    runner: TrialRunner,
    checked: CheckedData,
    folder: RunFolder,
    options: RunOptions,
    notify: Callable[..., None],
) -> Finished:
    plan = workflow.plan
    validation = Validation(plan, folder.path / ".validation.jsonl")
    with closing(ResultWriter(workflow, folder)) as writer:
        if writer.results:
            log.info(f"Resuming {folder.path}: {len(writer.results):,} of {plan.trials:,} trials are done.")
        dispatcher = Dispatcher(
            workflow, runner, options.jobs, options.cluster, options.progress, checked.require_unchanged
        )
        notes = dispatcher.run(validation, writer, lambda result: notify("plaflow_trial_finished", result=result))
    results = sorted_results(writer.results)
    selected = next(iter(folder.manifest.get("selection", [])), None)
    not_converging = {variant.title for variant in plan.variants if not variant.trainer.aims_to_converge()}
    summary = summarise(results, checked.reported, selected, not_converging)
    notes += about_convergence(workflow, writer.results, summary)
    notes += [*about_scores(summary, has_threshold=plan.threshold is not None), *checked.notes]
    answer = list(answer_lines(runner, writer.fits, results, summary))
    weights = weights_lines(runner, writer.fits)
    guard = Guard(workflow, runner, folder, summary)
    guard.record_rows()
    guard.check(checked.facts[0])
    shortfalls = [*unmet(workflow.requirements, summary), *guard.unmet]
    notes += guard.notes
    early = _error(writer.failures, [], plan.trials, folder)
    outcome = {"unmet": shortfalls, "weights": weights, "error": early and str(early), "draws_rows": checked.draws_rows}
    reporting = Reporting(workflow, folder, runner, writer.fits, notes=notes, outcome=outcome)
    if len(summary) > 1 and all("held_out" in row for row in summary):
        answer.append(reporting.ranking(results, summary).sentence)
    broken = reporting.run(workflow.reporters, results, summary) if results else []
    checked.require_unchanged()
    error = _error(writer.failures, broken, plan.trials, folder)
    status = "failed" if error else "unmet" if shortfalls else "ok"
    folder.finish(
        status,
        error=error and str(error),
        unmet=shortfalls,
        models={v.id: v.title for v in plan.variants if folder.model_path(v.id).exists()},
        files=[file.relative_to(folder.path).as_posix() for file in folder.files()],
        hashes=hashes_of(folder),
        data=checked.facts[0],
        draws_rows=checked.draws_rows,
        answer=answer,
        weights=weights,
        notes=reporting.notes,
        summary=summary,
    )
    if not error:
        validation.file.unlink(missing_ok=True)
    return Finished(folder, status, reporting.notes, error)


def _error(trials: list[PlaflowError], reports: list[PlaflowError], total: int, folder: RunFolder) -> StepError | None:
    if not trials and not reports:
        return None
    lines = list(map(str, reports))
    if trials and total == 1:
        lines.insert(0, str(trials[0]))
    elif trials:
        lines.insert(0, f"{len(trials):,} of {total:,} trials failed. The first: {str(trials[0]).splitlines()[0]}")
    if len(trials) < total:
        lines.append(f"Everything else is kept in {folder.path}.")
    error = StepError("\n".join(lines))
    error.__cause__ = (trials + reports)[0]
    return error
