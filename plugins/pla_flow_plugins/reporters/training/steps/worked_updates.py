"""The words and numbers on a slide of `steps`: why a row caused an update, and the sum that gives the new weights."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from pla_flow import Array, KeptModel, Model, Rule, Trainer, dense
from pla_flow_plugins.reporters.plotting.labels import short, signed_number
from pla_flow_plugins.reporters.plotting.views import one_hyperplane
from pla_flow_plugins.reporters.training.frames import PlaybackFrame

_MOST_WEIGHTS = 4  # a slide has room for this many, and the bias
_DIGITS, _EXACT_DIGITS, _MOST_DIGITS = 3, 4, 6


class WorkedUpdate(NamedTuple):
    """The numbers of one update. If the trainer has a constant input, it is the last entry of each vector."""

    number: int
    row: int
    y: int
    score: float  # by the weights before the update
    x: Array
    before: Array
    after: Array

    @classmethod
    def of(cls, frame: PlaybackFrame) -> "WorkedUpdate":
        update, kept = frame.update, frame.sample.kept
        assert update and frame.before
        features = dense(kept.train.part(np.array([update.row])))
        x0 = constant_input(kept.trainer)
        return cls(
            number=update.number,
            row=update.row,
            y=1 if frame.sample.labels(kept.train)[update.row] else -1,
            score=float(frame.before.decision_function(features)[0]),
            x=np.append(features[0], [x0] if x0 else []),
            before=_weights_of(frame.before, x0),
            after=_weights_of(frame.model, x0),
        )

    def adds(self, factor: float) -> bool:
        """Whether the update adds `factor` times the row to the weights."""
        step = factor * self.x
        error = np.abs(self.before + step - self.after)
        return bool((error <= 1e-9 * np.abs(step) + 1e-12 * np.abs(self.after).max()).all())

    @property
    def factor(self) -> float | None:
        """The multiple of the row that was added. None if the rule changed each weight in its own way."""
        largest = np.abs(self.x).argmax()
        factor = float((self.after - self.before)[largest] / (self.x[largest] or 1))
        return factor if self.adds(factor) else None


def constant_input(trainer: Trainer) -> float:
    return trainer.x0 if isinstance(trainer, Rule) else float(trainer.has_bias())


def _weights_of(model: Model, x0: float) -> Array:
    plane = one_hyperplane(model)
    assert plane is not None
    return np.append(plane.weights, [plane.bias / x0] if x0 else [])


def perceptron_eta(trainer: Trainer, updates: Sequence[WorkedUpdate]) -> float | None:
    """Give eta if each of these updates is the perceptron's: it adds eta·y·x after a mistake."""
    eta = getattr(trainer, "eta", None)
    if not (isinstance(trainer, Rule) and trainer.mistakes_only and trainer.only_adds_rows()):
        return None
    return eta if isinstance(eta, float) and all(update.adds(eta * update.y) for update in updates) else None


def rule_in_words(kept: KeptModel, eta: float | None) -> str:
    trainer = kept.trainer
    if eta:
        rule = f"After a mistake: new w = old w + eta·y·x, with eta = {eta:g}."
    else:  # A class does not inherit `__doc__`, so these are never the words of another rule.
        rule = short((type(trainer).__doc__ or "").strip().partition("\n")[0].replace("`", ""), 130)
        if kept.train.row_weights is not None or getattr(trainer, "class_weight", None):
            rule += " Each step is also multiplied by the row's weight."
    x0 = constant_input(trainer)
    if x0 == 1:
        return f"{rule} The bias b has the constant input 1."
    return f"{rule} The bias is w0 times the constant input {x0:g}." if x0 else f"{rule} There is no bias."


def reason_for(kept: KeptModel, update: WorkedUpdate, class_name: str) -> str:
    """Say which row caused the update, and on which side of the old boundary it lies."""
    unit, place = kept.train.source.unit, kept.train.rows[update.row]
    row = f"Row {place}" if unit == "row" else f"The row on {unit} {place}"
    label = "y = +1" if update.y > 0 else "y = −1"
    if class_name.lstrip("+") == str(update.y):
        row += f" has {label}"
    else:
        row += f" is {'class ' if class_name.lstrip('+-')[:1].isdigit() else ''}{class_name} ({label})"

    score = signed_number(update.score)
    trainer = kept.trainer
    only_mistakes = isinstance(trainer, Rule) and trainer.mistakes_only
    if update.y * update.score < 0:
        return f"{row}, but its score is {score}, so it is on the wrong side."
    if update.score == 0:
        verdict = "which counts as a mistake" if only_mistakes else "so it is on neither side"
        return f"{row}, but its score is 0, {verdict}."
    if isinstance(trainer, Rule) and only_mistakes and abs(update.score) <= trainer.margin:
        return f"{row}. Its score {score} is on the right side, but inside the margin of {trainer.margin:g}."
    return f"{row}. Its score {score} is on the right side, but this rule still learns from it."


class WeightSum(NamedTuple):
    """One weight's column in a sum, as it is printed. `before` plus `step` is exactly `after`."""

    name: str
    x: str
    before: str
    step: str
    after: str


def weights_to_show(updates: Sequence[WorkedUpdate], width: int) -> list[int]:
    """Give the positions of the few features whose weights change most, the largest change first."""
    change = np.sum([np.abs(update.after - update.before)[:width] for update in updates], axis=0)
    return list(map(int, np.argsort(-change, kind="stable")[:_MOST_WEIGHTS]))


def sums_of(updates: Sequence[WorkedUpdate], position: int, name: str) -> list[WeightSum]:
    """Write one weight's sum for each update. All are rounded alike, so each starts where the last one ended."""
    pairs = np.array([(update.before[position], update.after[position]) for update in updates])
    unit = Decimal(1).scaleb(_last_place(pairs))
    sums = []
    for update, pair in zip(updates, pairs.tolist(), strict=True):
        before, after = (Decimal(weight).quantize(unit) for weight in pair)
        x = _as_written(float(update.x[position]))
        sums.append(WeightSum(name, x, _printed(before), _printed(after - before), _printed(after)))
    return sums


def _as_written(value: float) -> str:
    """Keep a short number such as 12.25 whole, and round a longer one."""
    text = f"{value + 0.0:.{_EXACT_DIGITS}g}"
    return text.replace("-", "−") if float(text) == value and "e" not in text else signed_number(value)


def _last_place(pairs: Array) -> int:
    """Choose the power of ten to round to, so that both the weights and a usual step between them can be seen."""
    largest = np.abs(pairs).max()
    if not largest:
        return 0
    first_place = math.floor(math.log10(largest))
    for place in range(min(0, first_place), first_place - _EXACT_DIGITS, -1):
        if np.allclose(pairs, pairs.round(-place), rtol=0, atol=1e-9 * largest):
            return place  # these few digits are exact
    place = min(first_place - _DIGITS + 1, 0)
    steps = np.abs(pairs[:, 1] - pairs[:, 0])
    if steps.any():
        place = min(place, math.floor(math.log10(np.median(steps[steps > 0]))) - 1)
    return max(place, first_place - _MOST_DIGITS + 1)


def is_rounded(sums: Sequence[WeightSum], updates: Sequence[WorkedUpdate], position: int) -> bool:
    printed = [float(weight_sum.after.replace("−", "-")) for weight_sum in sums]
    return not np.allclose(printed, [update.after[position] for update in updates], rtol=1e-9, atol=1e-14)


def _printed(number: Decimal) -> str:
    if not number:
        return "0"
    is_plain = -7 < number.adjusted() < 7
    return (f"{number:f}" if is_plain else f"{number.normalize():e}").replace("-", "−")
