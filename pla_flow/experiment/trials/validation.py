"""Cross-validation inside the training rows, which chooses the winner, the probabilities and the threshold."""

import base64
import json
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from pla_flow.components.decision import Decision
from pla_flow.components.registry import added_metrics
from pla_flow.components.results import LOWER_IS_BETTER, Candidate
from pla_flow.data.arrays import Array
from pla_flow.errors import DataError, PlaflowError
from pla_flow.experiment.trials.runner import HeldOut, Trial, TrialOutcome, trials_of
from pla_flow.model.quality.calibration import calibrated, own_decision, score_for, tuned_threshold, with_true_rates
from pla_flow.model.quality.metrics import scores_of
from pla_flow.store.files import write_text
from pla_flow.text.formats import json_line
from pla_flow.workflow.plan import Plan


@dataclass
class Choices:
    """What the training rows decided for each trial. Trials that lost or failed are not in `decisions`."""

    decisions: dict[Trial, Decision] = field(default_factory=dict)
    candidates: list[Candidate] = field(default_factory=list)  # for the kept model, the best first
    failures: dict[Trial, PlaflowError] = field(default_factory=dict)
    passed_over: dict[int, PlaflowError] = field(default_factory=dict)  # failed candidates, if another one won


class Validation:
    """Inner trials are stored as they finish, so that a run can resume."""

    def __init__(self, plan: Plan, file: Path) -> None:
        self._plan, self.file = plan, file
        self._done: dict[Trial, HeldOut] = {}
        self._errors: dict[Trial, PlaflowError] = {}
        if file.exists():
            whole = file.read_text().split("\n")[:-1]  # a crash may have left half a line
            with suppress(ValueError):
                self._done.update(map(_from_line, whole))
            write_text(file, "".join(_line(*entry) for entry in self._done.items()))

    def pending(self) -> Iterator[Trial]:
        """Give the inner trials that are not done. Those that use the same rows come one after another."""
        by_rows: dict[tuple[int, int, int | None], list[Trial]] = {}
        for trial in trials_of(self._plan):
            by_rows.setdefault((self._plan.variants[trial.variant].setup, trial.repeat, trial.fold), []).append(trial)
        for trials in by_rows.values():
            inner = (trial._replace(inner=fold) for fold in range(self._plan.inner_folds) for trial in trials)
            yield from (trial for trial in inner if trial not in self._done)

    def add(self, outcomes: list[TrialOutcome]) -> None:
        fresh = {outcome.trial: outcome.held_out for outcome in outcomes if outcome.held_out}
        self._errors |= {outcome.trial._replace(inner=None): outcome.error for outcome in outcomes if outcome.error}
        with self.file.open("a") as lines:
            lines.writelines(_line(*entry) for entry in fresh.items())
        self._done |= fresh

    def choices(self) -> Choices:
        plan, choices = self._plan, Choices()
        competing: dict[tuple[Any, ...], list[Trial]] = {}
        for trial in sorted(trials_of(plan), key=lambda trial: trial.variant):
            competing.setdefault((trial.repeat, trial.fold) if plan.select else trial, []).append(trial)
        for trials in competing.values():
            values, decisions, errors = {}, {}, {}
            for trial in trials:
                try:
                    decisions[trial], values[trial] = self._judged(trial)
                except PlaflowError as error:
                    errors[trial] = error
            sign = 1 if plan.select and plan.select.by in LOWER_IS_BETTER else -1
            ranked = sorted(values, key=lambda trial: sign * values[trial])
            if not ranked:
                choices.failures[trials[0]] = errors[trials[0]]
                continue
            choices.decisions[ranked[0]] = decisions[ranked[0]]
            choices.passed_over |= {trial.variant: error for trial, error in errors.items()}
            if plan.select and trials[0].kept:
                for trial in ranked:
                    variant = plan.variants[trial.variant]
                    choices.candidates.append(
                        Candidate(trainer=variant.step, params=variant.params, value=values[trial])
                    )
        return choices

    def _judged(self, trial: Trial) -> tuple[Decision, float]:
        """Give a trial's decision, and the mean of the `select` metric over its inner folds."""
        plan = self._plan
        if trial in self._errors:
            raise self._errors[trial]
        folds = [self._done[trial._replace(inner=fold)] for fold in range(plan.inner_folds)]
        trainer = plan.variants[trial.variant].trainer
        decision = Decision()
        values = [fold.value for fold in folds]
        if plan.needs_scores:
            y = np.concatenate([fold.y for fold in folds])
            scores = np.concatenate([fold.scores for fold in folds])
            if plan.calibrate:
                decision = calibrated(y, scores, is_balanced=trainer.balances_classes())
            else:
                decision = own_decision(trainer, y, 2)  # only a threshold needs the scores, and it has two classes
                if decision.slope is not None and trainer.balances_classes():
                    decision = with_true_rates(decision, y, scores)
            if plan.threshold is not None and not isinstance(plan.threshold, float):
                decision = replace(decision, threshold=tuned_threshold(plan.threshold, y, scores))
        if isinstance(plan.threshold, float):
            decision = replace(decision, threshold=score_for(plan.threshold, decision))
        if plan.select is None:
            return decision, 0.0
        if plan.needs_scores:
            values = [_value(fold, decision, plan.select.by) for fold in folds]
        if not (known := [value for value in values if value is not None]):
            if plan.select.by in added_metrics():
                raise DataError(f"select: {plan.select.by} does not apply to these labels. Use `by: accuracy`.")
            raise DataError(f"select: no fold has both classes, which `{plan.select.by}` needs. Lower `folds`.")
        return decision, math.fsum(known) / len(known)


def _value(fold: HeldOut, decision: Decision, metric: str) -> float | None:
    scores = fold.scores
    count = 2 if scores.ndim == 1 else scores.shape[1]
    by_model = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
    return cast(float | None, scores_of(fold.y, count, by_model, scores, decision).get(metric))


def _line(trial: Trial, held_out: HeldOut) -> str:
    def packed(array: Array) -> list[Any]:
        return [array.dtype.str, array.shape, base64.b64encode(array.tobytes()).decode()]

    return json_line([trial, held_out.value, packed(held_out.y), packed(held_out.scores)]) + "\n"


def _from_line(line: str) -> tuple[Trial, HeldOut]:
    trial, value, *arrays = json.loads(line)
    y, scores = (np.frombuffer(base64.b64decode(text), dtype).reshape(shape) for dtype, shape, text in arrays)
    return Trial(*trial), HeldOut(value, y, scores)
