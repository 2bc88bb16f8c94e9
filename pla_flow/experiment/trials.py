"""Runs one trial at a time. Each process has one runner."""

import copy
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pla_flow.components.bases import Transform
from pla_flow.components.context import Context
from pla_flow.components.fit import Fit
from pla_flow.components.results import Result, TrialKey
from pla_flow.data.table import Table
from pla_flow.errors import PlaflowError, StepError, blame
from pla_flow.experiment.sources import Sources
from pla_flow.experiment.splitting import split
from pla_flow.model.loading import remembered_options
from pla_flow.model.metrics import score
from pla_flow.model.pipeline import Prepared, fit_predictor, prepare
from pla_flow.model.predictor import Predictor
from pla_flow.model.saving import check_saving
from pla_flow.model.training import outcome_of
from pla_flow.store.model_files import open_model
from pla_flow.text.formats import json_line
from pla_flow.workflow.plan import Plan, Workflow


class Trial(NamedTuple):
    variant: int
    repeat: int
    fold: int | None

    @property
    def kept(self) -> bool:
        """Whether its model is kept. With folds, that is an extra trial on all rows."""
        return self.repeat == 0 and self.fold is None


@dataclass
class TrialOutcome:
    trial: Trial
    result: Result | None = None
    fit: Fit[Predictor] | None = None  # of a kept trial
    error: PlaflowError | None = None


def trials_of(plan: Plan) -> Iterator[Trial]:
    """Give every trial, with those that share their rows next to each other."""
    users: list[list[int]] = [[] for _ in plan.setups]
    for number, variant in enumerate(plan.variants):
        users[variant.setup].append(number)
    for setup, variants in zip(plan.setups, users, strict=True):
        for repeat in range(plan.repeat):
            folds = [*range(setup.folds or 0), *([None] if repeat == 0 or not setup.folds else [])]
            yield from (Trial(variant, repeat, fold) for fold in folds for variant in variants)


class TrialRunner:
    def __init__(self, plan: Plan, warm_starts: dict[Path, Predictor]) -> None:
        self.plan = plan
        self.sources = Sources(plan, warm_starts)
        self._trials = plan.trials
        # The last of each, under its key. A repeat of None marks one that no randomness went into.
        self._rows: dict[tuple[int, int | None], tuple[Table, Table | None]] = {}
        self._prepared: dict[tuple[int, int | None, int | None], Prepared] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_rows": {}, "_prepared": {}}

    def for_another_thread(self) -> "TrialRunner":
        """Give a runner that shares this one's data."""
        return copy.copy(self)

    def check_data(self) -> None:
        """Load every file and prepare every setup once, so that bad data stops a run before it warm_starts."""
        for number, setup in reversed(list(enumerate(self.plan.setups))):
            self.prepared(number, 0, 0 if setup.folds else None).check()

    def prepared(self, number: int, repeat: int, fold: int | None) -> Prepared:
        if found := self._prepared.get((number, None, fold)) or self._prepared.get((number, repeat, fold)):
            return found
        self._prepared.clear()
        setup, contexts = self.plan.setups[number], list[Context]()
        how = self.sources.warm_starts[setup.start] if setup.start else setup.transforms
        prepared = self._prepare(number, repeat, fold, how, contexts)
        fixed = (number, None) in self._rows and not any(context.used_rng for context in contexts)
        self._prepared[number, None if fixed else repeat, fold] = prepared
        return prepared

    def prepared_as(self, saved: Predictor, number: int) -> Prepared:
        """Give the rows of a kept model, through the transforms that were saved with it."""
        return self._prepare(number, 0, None, saved, [])

    def _prepare(
        self, number: int, repeat: int, fold: int | None, how: Sequence[Transform] | Predictor, contexts: list[Context]
    ) -> Prepared:
        if not (rows := self._rows.get((number, None)) or self._rows.get((number, repeat))):
            table, test, random = self.sources.rows(number, repeat)
            rows = table, test
            self._rows = {(number, repeat if random else None): rows}

        def context_for(stage: str) -> Context:
            contexts.append(Context(self.plan.seed, repeat, stage, None if stage == "split" else fold))
            return contexts[-1]

        if how_to_split := self.plan.setups[number].split:
            rows = split(rows[0], how_to_split, context_for("split").rng, fold)
        return prepare(*rows, how, context_for)

    def attempt(self, trial: Trial, progress: Callable[[float], None], threads: int = 1) -> TrialOutcome:
        try:
            return self.run(trial, progress, threads)
        except PlaflowError as error:
            return TrialOutcome(trial, error=error)

    def fit(self, trial: Trial, rows: Prepared, progress: Callable[[float], None], threads: int) -> Fit[Predictor]:
        plan, variant = self.plan, self.plan.variants[trial.variant]
        setup = plan.setups[variant.setup]
        context = Context(plan.seed, trial.repeat, "train", trial.fold, trials=self._trials, progress=progress)
        context.history = plan.history if trial.kept else "none"
        context.start = self.sources.warm_starts[setup.start].model if setup.start else None
        loader_options = remembered_options(setup.load) if trial.kept else {}
        rows.check()
        return fit_predictor(variant.trainer, rows, context, loader_options, threads)

    def run(self, trial: Trial, progress: Callable[[float], None], threads: int = 1) -> TrialOutcome:
        variant = self.plan.variants[trial.variant]
        rows = self.prepared(variant.setup, trial.repeat, trial.fold)
        fit, outcome = self.fit(trial, rows, progress, threads), TrialOutcome(trial)
        with blame(variant.trainer):
            if trial.kept:
                check_saving(fit.model, rows.raw_train)
                outcome.fit = fit
            if trial.fold is not None or not self.plan.setups[variant.setup].folds:
                key = TrialKey(trainer=variant.step, params=variant.params, repeat=trial.repeat, fold=trial.fold)
                outcome.result = _result_of(key, fit, rows, variant.trainer)
        return outcome


def runner_for(workflow: Workflow) -> TrialRunner:
    paths = {setup.start for setup in workflow.plan.setups if setup.start}
    return TrialRunner(workflow.plan, {path: open_model(path, None, workflow.registry) for path in paths})


def _result_of(key: TrialKey, fit: Fit[Predictor], rows: Prepared, trainer: object) -> Result:
    model = fit.model.model
    train, test = score(model, rows.train), score(model, rows.test) if rows.test else None
    result: Result = {**key, **outcome_of(fit), "train": train, "test": test}
    if result["converged"] and train["errors"] and rows.train.row_weights is None and not fit.parts:
        result["converged"] = False  # whatever the trainer claimed
        result["stop"] = "finished" if fit.stop == "converged" else result["stop"]
    result["details"] = _as_json(fit.details, trainer) if fit.details else {}
    return result


def _as_json(details: dict[str, Any], trainer: object) -> Any:
    try:
        return json.loads(json_line(details))
    except (TypeError, ValueError) as error:
        raise StepError(f"{trainer} returned `details` that cannot be stored: {error}") from error
