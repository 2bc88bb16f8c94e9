"""A run's results and models, stored as each trial finishes."""

import logging
from collections.abc import Iterator

from pla_flow.components.fit import Fit
from pla_flow.components.results import Result
from pla_flow.errors import PlaflowError, StepError, blame
from pla_flow.experiment.trials.runner import Trial, TrialOutcome, trials_of
from pla_flow.model.predictor import Predictor
from pla_flow.model.saving import model_document
from pla_flow.store.files import sync, write_json, write_text
from pla_flow.store.run_folder import RunFolder
from pla_flow.text.formats import json_line
from pla_flow.workflow import Workflow
from pla_flow.workflow.plan import Plan

_MOST_FAILURES_SHOWN = 20


def by_trial(plan: Plan, results: list[Result]) -> dict[Trial, Result]:
    numbers = {(variant.step, json_line(variant.params)): number for number, variant in enumerate(plan.variants)}
    return {Trial(numbers[r["trainer"], json_line(r["params"])], r["repeat"], r["fold"]): r for r in results}


def sorted_results(results: dict[Trial, Result]) -> list[Result]:
    """Sort results by trainer, sweep point, repeat and fold."""
    return [results[trial] for trial in sorted(results, key=lambda trial: trial[:3])]


class ResultWriter:
    def __init__(self, workflow: Workflow, folder: RunFolder) -> None:
        self.workflow, self.folder = workflow, folder
        self.results = by_trial(workflow.plan, folder.results())
        self.fits: dict[int, Fit[Predictor]] = {}  # of the kept trials that ran in this process or its workers
        self.failures: list[PlaflowError] = []
        self._file = folder.path / "results.jsonl"
        if self._file.stat().st_size:  # a crash may have left half a line
            write_text(self._file, "".join(json_line(result) + "\n" for result in self.results.values()))
        self._lines = self._file.open("ab", buffering=0)

    def close(self) -> None:
        self._lines.close()
        sync(self._file)

    def pending(self) -> Iterator[Trial]:
        plan = self.workflow.plan
        for trial in trials_of(plan):
            lacks_model = trial.kept and not self.folder.model_path(plan.variants[trial.variant].id).exists()
            if lacks_model or (trial.is_scored(plan) and trial not in self.results):
                yield trial

    def add(self, outcomes: list[TrialOutcome]) -> list[Result]:
        """Store what some trials gave, and give their results."""
        fresh = {}
        for outcome in outcomes:
            if outcome.fit:
                self._save_model(outcome)
            if outcome.error:
                self.fail(outcome.trial, outcome.error)
            elif outcome.result and outcome.trial not in self.results:
                fresh[outcome.trial] = outcome.result
        text = "".join([json_line(result) + "\n" for result in fresh.values()]).encode()
        while text:
            text = text[self._lines.write(text) :]
        self.results |= fresh
        return list(fresh.values())

    def _save_model(self, outcome: TrialOutcome) -> None:
        assert outcome.fit
        predictor = outcome.fit.model
        try:
            with blame(f"saving the model {type(predictor.model).__name__}"):
                document = model_document(predictor, self.workflow.registry)
            write_json(self.folder.model_path(self.workflow.plan.variants[outcome.trial.variant].id), document)
            self.fits[outcome.trial.variant] = outcome.fit
        except PlaflowError as error:
            outcome.error = error
        except (TypeError, ValueError) as error:
            outcome.error = StepError(f"the model {type(predictor.model).__name__} cannot be saved: {error}")

    def fail(self, trial: Trial, error: PlaflowError) -> None:
        plan = self.workflow.plan
        failure = StepError(f"{trial_title(plan, trial)}: {error}")
        failure.__cause__ = error
        self.failures.append(failure)
        if len(self.failures) <= _MOST_FAILURES_SHOWN and plan.trials > 1:
            logging.getLogger("plaflow").error(str(failure))


def trial_title(plan: Plan, trial: Trial) -> str:
    title = plan.variants[trial.variant].title + (f", repeat {trial.repeat}" if plan.repeat > 1 else "")
    return title if trial.fold is None else f"{title}, fold {trial.fold}"
