"""Sends a run's trials to the cores or the cluster. Inner trials run first, and decide which other trials run."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass

from pla_flow.components.results import Candidate, Result
from pla_flow.errors import blame
from pla_flow.execution.local import run_locally
from pla_flow.execution.tasks import Payload
from pla_flow.experiment.trials.results import ResultWriter
from pla_flow.experiment.trials.runner import Trial, TrialOutcome, TrialRunner
from pla_flow.experiment.trials.validation import Validation
from pla_flow.store.fingerprint import packages_of
from pla_flow.text.names import counted
from pla_flow.text.summaries import row_title
from pla_flow.workflow import Workflow
from pla_flow.workflow.sections import Select


@dataclass(frozen=True)
class Dispatcher:
    workflow: Workflow
    runner: TrialRunner
    jobs: int | None
    cluster: str | None
    progress: Callable[[float, int], None]
    require_same_data: Callable[[], None]

    def run(self, validation: Validation, writer: ResultWriter, stored: Callable[[Result], None]) -> list[str]:
        """Run the trials that are not done yet. Give the notes about the selection."""
        plan = self.workflow.plan
        trials = writer.pending()
        notes = []
        for trainer in {type(variant.trainer): variant.trainer for variant in plan.variants}.values():
            with blame(trainer):
                trainer.before_trials()
        if plan.inner_folds or plan.threshold is not None:
            notes = self._validate(validation, writer)
            trials = (trial for trial in trials if trial in self.runner.decisions)
        with closing(self._outcomes(trials)) as batches:
            for outcomes in batches:
                for result in writer.add(outcomes):
                    stored(result)
        return notes

    def _validate(self, validation: Validation, writer: ResultWriter) -> list[str]:
        plan = self.workflow.plan
        with closing(self._outcomes(validation.pending())) as batches:
            for outcomes in batches:
                validation.add(outcomes)
        choices = validation.choices()
        self.runner.decisions = choices.decisions
        for trial, error in choices.failures.items():
            writer.fail(trial, error)
        if not plan.select:
            return []
        writer.folder.record(selection=choices.candidates)
        failed = ((plan.variants[number], error) for number, error in list(choices.passed_over.items())[:3])
        notes = [f"{v.title} failed, and so could not be selected: {error}" for v, error in failed]
        return [*_about_selection(plan.select, choices.candidates), *notes]

    def _outcomes(self, wanted: Iterable[Trial]) -> Generator[list[TrialOutcome], None, None]:
        if not (trials := deque(wanted)):
            return
        done, total = 0, len(trials)

        def payload() -> Payload:
            return Payload.of(self.runner, self.workflow.registry)

        def progress(share: float) -> None:
            self.progress(done + share, total)

        if self.cluster:
            from pla_flow.execution.cluster import run_on_cluster

            batches = run_on_cluster(self.cluster, payload(), packages_of(self.workflow), trials, progress)
        else:
            batches = run_locally(self.runner, trials, self.jobs, payload, progress)
        with closing(batches):
            for outcomes in batches:
                self.require_same_data()  # check before storing them, because --resume trusts stored results
                yield outcomes
                done += len(outcomes)
                progress(0)


def _about_selection(select: Select, candidates: list[Candidate]) -> Iterator[str]:
    if not candidates:
        return
    best, *others = [f"{row_title(c)}, {c['value']:.4f}" for c in candidates[:3]]
    text = (
        f"Selected among {counted(len(candidates), 'candidate')}, by {select.by} over {select.folds} folds of the "
        f"training rows: {best}."
    )
    yield f"{text} Next: {'; '.join(others)}." if others else text
