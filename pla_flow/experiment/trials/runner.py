"""Runs one trial at a time. Each process has one runner."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pla_flow.components.bases import Transform
from pla_flow.components.context import Context
from pla_flow.components.decision import Decision
from pla_flow.components.fit import Fit
from pla_flow.components.results import Result, TrialKey
from pla_flow.data.arrays import Array
from pla_flow.data.ranges import column_ranges
from pla_flow.data.table import Table
from pla_flow.errors import DataError, PlaflowError, StepError, blame
from pla_flow.experiment.trials.sources import Sources
from pla_flow.experiment.trials.splitting import fold_of, split
from pla_flow.model.loading import remembered_options
from pla_flow.model.pipeline import Prepared, fit_predictor, prepare
from pla_flow.model.predictor import Predictor
from pla_flow.model.quality.calibration import score_for
from pla_flow.model.quality.metrics import classified, majority_of, score, scores_on
from pla_flow.model.quality.uncertainty import Answers
from pla_flow.model.saving import check_saving
from pla_flow.model.training import outcome_of
from pla_flow.store.model_files import open_model
from pla_flow.text.formats import json_line
from pla_flow.workflow.plan import Plan, Workflow

_MOST_WEIGHTS_STORED = 100  # a longer list of weights is stored only for a kept model


class Trial(NamedTuple):
    variant: int
    repeat: int
    fold: int | None
    inner: int | None = None  # a fold of its training rows, for `select`, `calibrate` and `threshold`

    @property
    def kept(self) -> bool:
        """Whether its model is kept. With folds, that is an extra trial on all rows."""
        return self.repeat == 0 and self.fold is None and self.inner is None

    def is_scored(self, plan: Plan) -> bool:
        """Whether it has a result. With folds, the extra trial on all rows has none."""
        return self.fold is not None or not plan.setups[plan.variants[self.variant].setup].folds


class HeldOut(NamedTuple):
    """An inner fold's `select` metric. It also has the labels and scores, if `calibrate` or `threshold` needs them."""

    value: float | None
    y: Array
    scores: Array


@dataclass
class TrialOutcome:
    trial: Trial
    result: Result | None = None
    fit: Fit[Predictor] | None = None  # of a kept trial
    held_out: HeldOut | None = None  # of an inner trial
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
        self._trials = plan.fits
        self.decisions: dict[Trial, Decision] = {}  # what the inner folds chose for each trial
        self.with_intervals: set[str] = set()  # the titles of the variants whose AUC gets an interval
        # These two caches hold only the last entry. In a key, a repeat of None means that nothing random was used.
        self._rows: dict[tuple[int, int | None], tuple[Table, Table | None]] = {}
        self._prepared: dict[tuple[int, int | None, int | None, int | None], Prepared] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_rows": {}, "_prepared": {}}

    def loaded(self, number: int, repeat: int) -> tuple[Table, Table | None]:
        """Give a setup's rows before any split, and those of its test loader."""
        if not (rows := self._rows.get((number, None)) or self._rows.get((number, repeat))):
            table, test, random = self.sources.rows(number, repeat)
            rows = table, test
            self._rows = {(number, repeat if random else None): rows}
        return rows

    def draws_rows(self, number: int) -> bool:
        """Whether each repeat gets new rows."""
        self.loaded(number, 0)
        return (number, None) not in self._rows

    def first_rows(self, number: int, inner: int | None = None) -> Prepared:
        return self.prepared(number, 0, 0 if self.plan.setups[number].folds else None, inner)

    def prepared(self, number: int, repeat: int, fold: int | None, inner: int | None = None) -> Prepared:
        for key in ((number, None, fold, inner), (number, repeat, fold, inner)):
            if key in self._prepared:
                return self._prepared[key]
        self._prepared.clear()
        setup = self.plan.setups[number]
        contexts = list[Context]()
        how = self.sources.warm_starts[setup.start] if setup.start else setup.transforms
        prepared = self._prepare(number, Trial(0, repeat, fold, inner), how, contexts)
        fixed = (number, None) in self._rows and not any(context.used_rng for context in contexts)
        self._prepared[number, None if fixed else repeat, fold, inner] = prepared
        return prepared

    def raw_rows(self, number: int, fold: int | None = None) -> tuple[Table, Table | None]:
        """Give the first repeat's training and test rows, before the transforms."""
        for key in ((number, None, fold, None), (number, 0, fold, None)):
            if key in self._prepared:
                return self._prepared[key].raw_train, self._prepared[key].raw_test
        rows, how = self.loaded(number, 0), self.plan.setups[number].split
        return split(rows[0], how, Context(self.plan.seed, 0, "split").rng, fold) if how else rows

    def prepared_as(self, saved: Predictor, number: int) -> Prepared:
        """Give the rows of a kept model, through the transforms that were saved with it."""
        return self._prepare(number, Trial(0, 0, None), saved, [])

    def _prepare(
        self, number: int, trial: Trial, how: Sequence[Transform] | Predictor, contexts: list[Context]
    ) -> Prepared:
        _, repeat, fold, inner = trial
        rows = self.loaded(number, repeat)

        def context_for(stage: str) -> Context:
            contexts.append(Context(self.plan.seed, repeat, stage, None if stage == "split" else fold))
            return contexts[-1]

        if how_to_split := self.plan.setups[number].split:
            rows = split(rows[0], how_to_split, context_for("split").rng, fold)
        if inner is not None:
            rows = fold_of(rows[0], self.plan.inner_folds, inner, context_for("inner split").rng, "select")
        return prepare(*rows, how, context_for)

    def attempt(self, trial: Trial, progress: Callable[[float], None], threads: int = 1) -> TrialOutcome:
        try:
            return self._run(trial, progress, threads)
        except PlaflowError as error:
            return TrialOutcome(trial, error=error)

    def fit(self, trial: Trial, rows: Prepared, progress: Callable[[float], None], threads: int) -> Fit[Predictor]:
        plan, variant = self.plan, self.plan.variants[trial.variant]
        setup = plan.setups[variant.setup]
        stage = "train" if trial.inner is None else f"train {trial.inner}"
        context = Context(plan.seed, trial.repeat, stage, trial.fold, trials=self._trials, progress=progress)
        context.history = plan.history if trial.kept else "none"
        context.mistake_curve = plan.mistake_curves and trial.inner is None
        context.start = self.sources.warm_starts[setup.start].model if setup.start else None
        loader_options = remembered_options(setup.load) if trial.kept else {}
        rows.check(takes_gaps=variant.trainer.takes_gaps)
        fit = fit_predictor(variant.trainer, rows, context, loader_options, threads)
        if trial in self.decisions:
            fit.model.decision = self._decision(self.decisions[trial], fit.model.decision)
        return fit

    def _decision(self, chosen: Decision, own: Decision) -> Decision:
        """Without `calibrate`, a model keeps its own probabilities. A threshold that is given then refers to those."""
        if self.plan.calibrate:
            return chosen
        given = self.plan.threshold
        return replace(own, threshold=score_for(given, own) if isinstance(given, float) else chosen.threshold)

    def _run(self, trial: Trial, progress: Callable[[float], None], threads: int) -> TrialOutcome:
        variant = self.plan.variants[trial.variant]
        rows = self.prepared(variant.setup, trial.repeat, trial.fold, trial.inner)
        fit = self.fit(trial, rows, progress, threads)
        outcome = TrialOutcome(trial)
        with blame(variant.trainer):
            if trial.inner is not None:
                return TrialOutcome(trial, held_out=self._held_out(fit.model, rows))
            if trial.kept:
                check_saving(fit.model, rows.raw_train)
                fit.model.ranges = column_ranges(rows.raw_train, rows.preparation.schema)
                fit.model.predicted_shares = fit.model.shares_of(rows.raw_train)
                outcome.fit = fit
            if trial.is_scored(self.plan):
                key = TrialKey(trainer=variant.step, params=variant.params, repeat=trial.repeat, fold=trial.fold)
                wants_error = trial.repeat == 0 and variant.title in self.with_intervals
                outcome.result = result_of(key, fit, rows, variant.trainer, with_auc_error=wants_error)
                if self.plan.mistake_curves and fit.mistake_curve:
                    outcome.result["mistake_curve"] = fit.mistake_curve
                if not self.plan.store_weights:
                    _drop_many_weights(outcome.result, is_kept=trial.kept)
        return outcome

    def _held_out(self, predictor: Predictor, rows: Prepared) -> HeldOut:
        assert rows.test
        y = rows.test.y
        indices, scores = classified(predictor.model, rows.test)
        if self.plan.needs_scores and scores is not None:
            return HeldOut(None, y.astype(np.int32), scores)
        if self.plan.needs_scores or not self.plan.select:
            raise DataError("calibrate: there are too many rows times classes to hold their scores. Remove it.")
        found = scores_on(rows.test, indices, scores, predictor.decision)
        return HeldOut(found.get(self.plan.select.by), y[:0], np.zeros(0))


def runner_for(workflow: Workflow) -> TrialRunner:
    paths = {setup.start for setup in workflow.plan.setups if setup.start}
    return TrialRunner(workflow.plan, {path: open_model(path, None, workflow.registry) for path in paths})


def result_of(
    key: TrialKey, fit: Fit[Predictor], rows: Prepared, trainer: object, *, with_auc_error: bool = False
) -> Result:
    model, decision = fit.model.model, fit.model.decision
    train = score(model, rows.train, decision)
    result: Result = {**key, **outcome_of(fit), "train": train, "test": None}  # type: ignore[typeddict-item]
    if rows.test:
        y, groups, classes = rows.test.y, rows.test.info.groups, len(fit.model.classes)
        indices, scores = classified(model, rows.test)
        result["test"] = test = scores_on(rows.test, indices, scores, decision, majority_of(train, classes))
        if with_auc_error and classes == 2 and scores is not None and test["auc"] is not None:
            result["auc_error"] = Answers(y, indices, scores, decision, classes, groups).standard_error("auc")
    if fit.mistakes_by_epoch is not None:
        result["mistakes_by_epoch"] = fit.mistakes_by_epoch
    if decision.slope is not None or decision.threshold is not None:
        result["decision"] = decision.settings()
    must_be_right = rows.train.row_weights is None and not fit.parts and decision.threshold is None
    if result["converged"] and train["errors"] and must_be_right:
        result["converged"] = False  # whatever the trainer claimed
        result["stop"] = "finished" if fit.stop == "converged" else result["stop"]
    result["details"] = stored_details(fit.details, trainer) if fit.details else {}
    return result


def _drop_many_weights(result: Result, *, is_kept: bool) -> None:
    if not (weights := result["weights"]):
        return
    is_by_class = isinstance(weights[0], list)
    if len(weights) * (len(weights[0]) if is_by_class else 1) <= _MOST_WEIGHTS_STORED:
        return
    if not is_kept:
        result["weights"] = None
    if is_by_class:
        for part in result["details"].get("classes", []):
            part["weights"] = None


def stored_details(details: dict[str, Any], trainer: object) -> Any:
    try:
        return json.loads(json_line(details))
    except (TypeError, ValueError) as error:
        raise StepError(f"{trainer} returned `details` that cannot be stored: {error}") from error
