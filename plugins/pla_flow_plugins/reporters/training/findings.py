"""Verdicts on separability, in words and as the entries of `separability.json`."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pla_flow import Dataset, Fit, KeptModel, Model
from pla_flow.toolkit import counted, listing
from pla_flow_plugins.reporters.fits import ending_of
from pla_flow_plugins.separability.verdict import SeparabilityVerdict, decide_separability, decide_through_origin


class TrainerOutcome(NamedTuple):
    """What one trainer did on a two-class problem."""

    trainer: str
    updates: int
    converged: bool | None
    outside_theorem: str | None
    remark: str


class Finding:
    """The verdict on the rows of one two-class problem."""

    def __init__(self, kept: KeptModel, data: Dataset) -> None:
        self.data = data
        self.through_origin = not kept.trainer.has_bias()
        self.verdict = decide_through_origin(data) if self.through_origin else decide_separability(data)
        # A trainer's options do not change the rows, so they do not change the verdict.
        self.params = {path: value for path, value in kept.params.items() if not path.startswith("train.")}
        self.omits_rows = len(data) < len(kept.train)

    @property
    def statement(self) -> str:
        negative, positive = self.data.class_names
        problem = f"{positive} against {negative}"
        if self.params:
            settings = listing(f"{path}={value}" for path, value in self.params.items())
            problem += f" ({settings})"
        omission = " Rows of weight 0 are left out." if self.omits_rows else ""
        return f"{problem}: {self.in_words}{omission}"

    @property
    def in_words(self) -> str:
        verdict, data = self.verdict, self.data
        separable = "separable through the origin" if self.through_origin else "separable"
        if verdict.witness:
            rows = f"{data.source.unit}s {listing(data.rows[verdict.witness.rows])} of {Path(data.source.name).name}"
            line = "straight line" if data.width <= 2 else "hyperplane"
            if self.through_origin:
                why = f"No {line} through the origin separates {rows}. To allow a bias, remove `x0: 0`."
            else:
                why = f"No {line} separates {rows}."
            return f"not {separable}. {why}"
        if not verdict.separable:
            return f"cannot tell whether it is {separable}, because {verdict.doubt}."
        if len(np.unique(data.y)) == 1 and not self.through_origin:
            return "separable, because the training rows are all of one class."
        margin = f"{verdict.margin:.6g}"
        if not verdict.widest:
            margin = f"at least {margin} (scale the features to find the widest margin)"
        return (
            f"{separable}, with a margin of {margin} and a radius of {verdict.radius:.6g}. "
            f"Starting from zero weights, the perceptron needs at most {whole_bound(verdict.mistake_bound)} updates."
        )

    def as_json(self) -> dict[str, Any]:
        verdict = self.verdict
        separator, witness = verdict.separator, verdict.witness
        return {
            "classes": list(self.data.class_names),
            "params": self.params,
            "through_origin": self.through_origin,
            "separable": verdict.separable,
            "radius": _finite(verdict.radius),
            "margin": verdict.margin,
            "widest": verdict.widest,
            "mistake_bound": _finite(verdict.mistake_bound),
            "weights": None if separator is None else separator[:-1],
            "bias": None if separator is None else separator[-1],
            "witness_rows": self.data.positions[witness.rows] if witness else None,
            "witness_lines": self.data.rows[witness.rows] if witness else None,
            "witness_weights": witness.shares if witness else None,
            "verdict": self.statement,
        }


def outcome_of(kept: KeptModel, fit: Fit[Model], verdict: SeparabilityVerdict) -> TrainerOutcome:
    outside = kept.trainer.outside_theorem()
    if not outside and kept.train.row_weights is not None:
        outside = "its row weights"
    remark = f"{kept.title} made {counted(fit.updates, 'update')} and {ending_of(fit)}."
    if verdict.separable and outside and fit.updates:
        remark += f" The bound does not cover {outside}."
    if not fit.converged and kept.trainer.finds_any_separator():
        if verdict.separable is False:
            remark += " No number of epochs can make it converge."
        elif verdict.separable:
            remark += " With more epochs it will converge. `max_margin` finds a separator at once."
    return TrainerOutcome(kept.id, fit.updates, fit.converged, outside, remark)


def _finite(number: float | None) -> float | None:
    return number if number is not None and math.isfinite(number) else None


def whole_bound(bound: float | None) -> str:
    """Round the bound down, because the number of updates is whole."""
    return f"{math.floor(bound + 1e-6):,}" if bound and bound < 1e15 else f"{bound:.3g}"
