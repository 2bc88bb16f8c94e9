"""Verdicts on separability, in words and as the entries of `separability.json`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pla_flow import Dataset, Fit, History, KeptModel, Model
from pla_flow.toolkit import counted, listing
from pla_flow_plugins.reporters.fits import ending_of
from pla_flow_plugins.separability.verdict import Verdict, decide_separability, decide_through_origin


@dataclass(frozen=True)
class TrainerOutcome:
    """How one trainer fared on a problem."""

    trainer: str
    updates: int
    converged: bool | None
    outside_theorem: str | None
    remark: str


@dataclass(frozen=True)
class Finding:
    """The verdict on the rows of one two-class problem."""

    data: Dataset
    verdict: Verdict
    through_origin: bool
    params: dict[str, Any]  # of the sweep, as far as they change the rows
    omits_rows: bool

    @classmethod
    def of(cls, kept: KeptModel, data: Dataset) -> "Finding":
        through_origin = not kept.trainer.has_bias()
        return cls(
            data=data,
            verdict=decide_through_origin(data) if through_origin else decide_separability(data),
            through_origin=through_origin,
            params={path: value for path, value in kept.params.items() if not path.startswith("train.")},
            omits_rows=len(data) < len(kept.train),
        )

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
            if self.through_origin:
                why = f"Some mean of label times row is 0 at {rows}. With a bias it may be: remove `x0: 0`."
            else:
                why = f"The classes overlap at {rows}: some mean of one class's rows there is one of the other's."
            return f"not {separable}. {why}"
        if not verdict.separable:
            return f"cannot tell whether it is {separable}, as {verdict.doubt}."
        if len(np.unique(data.y)) == 1 and not self.through_origin:
            return "separable, as the training rows are all of one class."
        margin = f"{verdict.margin:.6g}"
        if not verdict.widest:
            margin = f"at least {margin} (scale the features for the widest)"
        return (
            f"{separable}, with a margin of {margin} and a radius of {verdict.radius:.6g}. "
            f"From zero, the perceptron needs at most {_whole(verdict.mistake_bound)} updates."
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


@dataclass(frozen=True)
class Proof:
    """A trainer's updates on separable rows, which Novikoff's proof bounds unless it is outside the theorem."""

    class_names: Sequence[str]
    history: History
    verdict: Verdict
    outside_theorem: str | None


def outcome_of(kept: KeptModel, fit: Fit[Model], verdict: Verdict) -> TrainerOutcome:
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
            remark += " With enough epochs its updates will converge; `max_margin` gives a separator at once."
    return TrainerOutcome(kept.id, fit.updates, fit.converged, outside, remark)


def _finite(number: float | None) -> float | None:
    return number if number is not None and math.isfinite(number) else None


def _whole(bound: float | None) -> str:
    return f"{math.floor(bound + 1e-6):,}" if bound and bound < 1e15 else f"{bound:.3g}"
