"""Hands a run to its reporters. One that fails leaves no file and stops no other."""

import json
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from pla_flow.core.components import Reporter
from pla_flow.core.errors import DataError, PlaflowError, blame
from pla_flow.core.fit import Fit
from pla_flow.core.model import Model
from pla_flow.core.report import Kept, Report
from pla_flow.core.text import json_line
from pla_flow.runner.ledger import by_trial
from pla_flow.runner.training import cores
from pla_flow.runner.workbench import Trial, Workbench
from pla_flow.store.files import read_json
from pla_flow.store.models import model_document
from pla_flow.store.run_folder import RunFolder
from pla_flow.workflow import Workflow


@dataclass
class Reporting:
    workflow: Workflow
    folder: RunFolder
    bench: Workbench
    fits: dict[int, Fit[Model]]
    stale: str | None = None  # why the data can no longer be used, if so
    notes: list[str] = field(default_factory=list)
    written: list[Path] = field(default_factory=list)

    def run(
        self, reporters: Iterable[Reporter], results: list[dict[str, Any]], summary: list[dict[str, Any]]
    ) -> list[PlaflowError]:
        failures = []
        workflow, folder = self.workflow, self.folder
        stored = (results, summary, workflow.resolved, folder.manifest)
        for reporter in sorted(reporters, key=lambda reporter: reporter.collects):
            try:
                with blame(reporter), folder.staging(self.written) as staging:
                    # A plugin gets copies, so that it cannot alter what is stored.
                    given = stored if type(reporter).__module__.startswith("pla_flow") else deepcopy(stored)
                    kept = partial(self._kept, given[0])
                    reporter.report(Report(workflow.name, *given, folder.path, kept, self._say, staging))
            except PlaflowError as error:
                failures.append(error)
        return failures

    def _say(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _kept(self, results: list[dict[str, Any]]) -> Iterator[Kept]:
        if self.stale:
            raise DataError(self.stale)
        firsts: dict[int, list[dict[str, Any]]] = {}
        for trial, result in by_trial(self.bench.plan, [r for r in results if r["repeat"] == 0]).items():
            firsts.setdefault(trial.variant, []).append(result)
        for number, variant in enumerate(self.bench.plan.variants):
            if self.folder.model_path(variant.id).exists():
                if number not in self.fits:
                    self.fits[number] = self._trained_again(number)
                rows = self.bench.prepared(variant.setup, 0, None)
                about = (variant.id, variant.step, variant.params, variant.trainer)
                yield Kept(*about, self.fits[number], firsts.get(number, []), variant.setup, **vars(rows))

    def _trained_again(self, number: int) -> Fit[Model]:
        """Histories are not stored, so train again, and check that it gives the stored model."""
        outcome = self.bench.run(Trial(number, 0, None), lambda share: None, cores())
        assert outcome.fit and outcome.predictor
        path = self.folder.model_path(self.bench.plan.variants[number].id)
        again = json.loads(json_line(model_document(outcome.predictor, self.workflow.registry)))
        if again["model"] != read_json(path, "model")["model"]:
            raise DataError(
                f"training again did not give the model in {path}, so a report would not be about it. "
                f"`plaflow reproduce {self.folder.path}` says what changed."
            )
        return outcome.fit
