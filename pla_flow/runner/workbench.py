"""Runs one trial at a time. Each process has one workbench."""

import copy
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pla_flow.core.context import Context
from pla_flow.core.dataset import Dataset
from pla_flow.core.errors import DataError, PlaflowError, StepError, blame
from pla_flow.core.fit import Fit
from pla_flow.core.model import Model
from pla_flow.core.names import listing
from pla_flow.core.predictor import Predictor, Preparation, label_values
from pla_flow.core.text import json_line
from pla_flow.runner.loading import memo_of
from pla_flow.runner.preparing import Prepared, prepare
from pla_flow.runner.saving import check_saving
from pla_flow.runner.scores import score
from pla_flow.runner.sources import Sources
from pla_flow.runner.splitting import split
from pla_flow.runner.training import course_of, train
from pla_flow.workflow.plan import Plan


class Trial(NamedTuple):
    variant: int
    repeat: int
    fold: int | None

    @property
    def kept(self) -> bool:
        """Whether its model is kept. With folds, that is an extra trial on all rows."""
        return self.repeat == 0 and self.fold is None


@dataclass
class Outcome:
    trial: Trial
    result: dict[str, Any] | None = None
    fit: Fit[Model] | None = None  # of a kept trial
    predictor: Predictor | None = None  # of a kept trial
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


class Workbench:
    def __init__(self, plan: Plan, starts: dict[Path, Predictor]) -> None:
        self.plan = plan
        self.sources = Sources(plan, starts)
        self._trials = plan.trials
        # The last of each, under its key. A repeat of None marks one that no randomness went into.
        self._rows: dict[tuple[int, int | None], tuple[Dataset, Dataset | None]] = {}
        self._prepared: dict[tuple[int, int | None, int | None], Prepared] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_rows": {}, "_prepared": {}}

    def twin(self) -> "Workbench":
        """Give a workbench that shares this one's data, for another thread."""
        return copy.copy(self)

    def check_data(self) -> None:
        """Load every file and prepare every setup once, so that bad data stops a run before it starts."""
        for number, setup in reversed(list(enumerate(self.plan.setups))):
            self.prepared(number, 0, 0 if setup.folds else None)

    def prepared(self, number: int, repeat: int, fold: int | None) -> Prepared:
        if found := self._prepared.get((number, None, fold)) or self._prepared.get((number, repeat, fold)):
            return found
        self._prepared.clear()
        if not (rows := self._rows.get((number, None)) or self._rows.get((number, repeat))):
            data, test, random = self.sources.rows(number, repeat)
            rows = data, test
            self._rows = {(number, repeat if random else None): rows}
        setup, contexts = self.plan.setups[number], []

        def context_for(stage: str) -> Context:
            contexts.append(Context(self.plan.seed, repeat, stage, None if stage == "split" else fold))
            return contexts[-1]

        if setup.split:
            rows = split(rows[0], setup.split, context_for("split").rng, fold)
        how = self._continued(self.sources.starts[setup.start], rows[0]) if setup.start else setup.transforms
        prepared = prepare(*rows, how, context_for)
        fixed = (number, None) in self._rows and not any(context.used_rng for context in contexts)
        self._prepared[number, None if fixed else repeat, fold] = prepared
        return prepared

    def _continued(self, start: Predictor, data: Dataset) -> Preparation:
        if (classes := tuple(map(str, start.classes))) != data.class_names:
            raise DataError(
                f"init.model: the saved model has the classes {listing(classes)}, and {data.source.name} has "
                f"{listing(data.class_names)}. Use the `positive` and `negative` that it was trained with."
            )
        return start.preparation

    def attempt(self, trial: Trial, progress: Callable[[float], None], threads: int = 1) -> Outcome:
        try:
            return self.run(trial, progress, threads)
        except PlaflowError as error:
            return Outcome(trial, error=error)

    def run(self, trial: Trial, progress: Callable[[float], None], threads: int = 1) -> Outcome:
        plan, variant = self.plan, self.plan.variants[trial.variant]
        setup = plan.setups[variant.setup]
        rows = self.prepared(variant.setup, trial.repeat, trial.fold)
        context = Context(plan.seed, trial.repeat, "train", trial.fold, trials=self._trials, progress=progress)
        context.history = plan.history if trial.kept else "none"
        context.start = self.sources.starts[setup.start].model if setup.start else None
        fit = train(variant.trainer, rows.train, context, threads)
        outcome = Outcome(trial)
        with blame(variant.trainer):
            if trial.kept:
                classes = label_values(rows.train.class_names)
                outcome.predictor = Predictor(fit.model, rows.preparation, classes, memo_of(setup.load))
                outcome.fit = fit
                check_saving(outcome.predictor, rows.raw_train)
            if trial.fold is not None or not setup.folds:
                which = {"trainer": variant.step, "params": variant.params, "repeat": trial.repeat, "fold": trial.fold}
                outcome.result = which | _result_of(fit, rows, variant.trainer)
        return outcome


def _result_of(fit: Fit[Model], rows: Prepared, trainer: object) -> dict[str, Any]:
    result = course_of(fit)
    result |= {"train": score(fit.model, rows.train), "test": rows.test and score(fit.model, rows.test)}
    if result["converged"] and result["train"]["errors"] and rows.train.row_weights is None and not fit.parts:
        result["converged"] = False  # whatever the trainer claimed
        result["stop"] = "finished" if fit.stop == "converged" else fit.stop
    result["details"] = _as_json(fit.details, trainer) if fit.details else {}
    return result


def _as_json(details: dict[str, Any], trainer: object) -> Any:
    try:
        return json.loads(json_line(details))
    except (TypeError, ValueError) as error:
        raise StepError(f"{trainer} returned `details` that cannot be stored: {error}") from error
