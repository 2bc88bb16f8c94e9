"""Gives a run to its reporters. A reporter that fails leaves no file, and the others still run."""

import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from pla_flow.components.decision import Decision
from pla_flow.components.fit import Fit
from pla_flow.components.report import KeptModel, Report, Reporter, ScoredRows, scored_rows
from pla_flow.components.results import MistakeCurve, Result, SummaryRow
from pla_flow.errors import DataError, PlaflowError, blame
from pla_flow.experiment.trials.results import by_trial
from pla_flow.experiment.trials.runner import Trial, TrialRunner
from pla_flow.model.pipeline import Prepared, kept_model
from pla_flow.model.predictor import Predictor
from pla_flow.model.quality.ranking import Ranking, rank_results
from pla_flow.model.saving import same_model
from pla_flow.store.model_files import open_model
from pla_flow.store.run_folder import RunFolder
from pla_flow.system.limits import cores
from pla_flow.workflow import Workflow


@dataclass
class Reporting:
    workflow: Workflow
    folder: RunFolder
    runner: TrialRunner
    fits: dict[int, Fit[Predictor]]  # of the kept models that were just trained
    stale: str | None = None  # why the data can no longer be used, if so
    notes: list[str] = field(default_factory=list)
    outcome: dict[str, Any] = field(default_factory=dict)  # keys that are not yet written to the manifest
    written: list[Path] = field(default_factory=list)
    _refits: dict[int, Fit[Predictor]] = field(default_factory=dict)

    def run(
        self, reporters: Iterable[Reporter], results: list[Result], summary: list[SummaryRow]
    ) -> list[PlaflowError]:
        """Run the reporters, and give their errors. Store the results first, since the last one may change them."""
        failures = []
        tagger = next((variant.step for variant in self.runner.plan.variants if variant.trainer.needs_sequences), None)
        waiting = sorted(reporters, key=lambda reporter: reporter.collects)
        while waiting:
            reporter = waiting.pop(0)
            if tagger and not reporter.takes_sequences:
                self._say(f"{reporter.name}: no figure, because {tagger} tags whole sequences, not single rows.")
                continue
            try:
                with blame(reporter), self.folder.staging(self.written) as staging:
                    # Pass copies, so that a reporter cannot change what is stored or what a later reporter gets.
                    reporter.report(self._report(_copy(results) if waiting else results, _copy(summary), staging))
            except PlaflowError as error:
                failures.append(error)
        return failures

    def ranking(self, results: list[Result], summary: list[SummaryRow]) -> Ranking:
        return rank_results(self._report(results, summary, self.folder.path))

    def _report(self, results: list[Result], summary: list[SummaryRow], staging: Path) -> Report:
        manifest = self.folder.manifest
        notes = list(dict.fromkeys([*manifest.get("notes", []), *self.notes]))
        return Report(
            name=self.workflow.name,
            results=results,
            summary=summary,
            workflow=_copy(self.workflow.resolved),
            manifest=_copy({**manifest, **self.outcome, "notes": notes}),
            folder=self.folder.path,
            kept=partial(self._kept, results),
            say=self._say,
            staging=staging,
        )

    def _say(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _kept(self, results: list[Result]) -> Iterator[KeptModel]:
        if self.stale:
            raise DataError(self.stale)
        plan = self.runner.plan
        first_repeat = [result for result in results if result["repeat"] == 0]
        by_variant: dict[int, list[Result]] = {}
        for trial, result in by_trial(plan, first_repeat).items():
            by_variant.setdefault(trial.variant, []).append(result)
        for number, variant in enumerate(plan.variants):
            if not self.folder.model_path(variant.id).exists():
                continue
            if number in self.fits:
                fit = self.fits[number]
                rows = self.runner.prepared(variant.setup, 0, None)
            else:
                fit, rows = self._trained_again(number)
            own = first_repeat if plan.select else by_variant.get(number, [])
            yield replace(
                kept_model(variant.trainer, fit, rows, own),
                id=variant.id,
                step=variant.step,
                params=variant.params,
                setup=variant.setup,
                repeats=plan.repeat,
                held_out=partial(self._held_out, fit.model, rows, own),
                mistake_curves=partial(self._mistake_curves, number, results),
            )

    def _fit(self, trial: Trial, rows: Prepared) -> Fit[Predictor]:
        return self.runner.fit(trial, rows, lambda share: None, cores())

    def _mistake_curves(self, number: int, results: list[Result]) -> list[MistakeCurve]:
        """Give the running count of mistakes in each trial. If the run did not record it, train again."""
        plan = self.runner.plan
        curves: list[MistakeCurve] = []
        for trial, result in by_trial(plan, results).items():
            if trial.variant != number and not plan.select:
                continue
            curve = result.get("mistake_curve")
            if curve is None and plan.mistake_curves:
                rows = self.runner.prepared(plan.variants[trial.variant].setup, trial.repeat, trial.fold)
                curve = self._fit(trial, rows).mistake_curve
            if curve is None:
                return []
            curves.append(curve)
        return curves

    def _held_out(self, predictor: Predictor, rows: Prepared, results: list[Result]) -> Iterator[ScoredRows]:
        """Score the test rows. With folds, train each fold's model again, because it is not stored."""
        if rows.test:
            yield scored_rows(predictor.model, predictor.decision, rows.test)
        plan = self.runner.plan
        for trial, result in sorted(by_trial(plan, results).items(), key=lambda entry: entry[0].fold or 0):
            if trial.fold is not None:
                fold = self.runner.prepared(plan.variants[trial.variant].setup, 0, trial.fold)
                model = self._fit(trial, fold).model.model
                assert fold.test
                yield scored_rows(model, Decision(**result.get("decision", {})), fold.test)

    def _trained_again(self, number: int) -> tuple[Fit[Predictor], Prepared]:
        """Histories are not stored. So train again with the saved transforms, and check that the model is the same."""
        variant = self.runner.plan.variants[number]
        path = self.folder.model_path(variant.id)
        saved = open_model(path, None, self.workflow.registry)
        rows = self.runner.prepared_as(saved, variant.setup)
        if number not in self._refits:
            fit = self._fit(Trial(number, 0, None), rows)
            if not same_model(fit.model.model, saved.model):
                raise DataError(
                    f"training again did not give the model in {path}, so a report would not be about it. "
                    f"`plaflow reproduce {self.folder.path}` says what changed."
                )
            fit.model.decision = saved.decision
            self._refits[number] = fit
        return self._refits[number], rows


def _copy(value: Any) -> Any:
    return pickle.loads(pickle.dumps(value))  # many times quicker than deepcopy
