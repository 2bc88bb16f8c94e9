import math
import re
from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from pydantic import Field

from pla_flow import Array, DataError, Exporter, Predictor, Table
from pla_flow.toolkit import counted, csv_text, find_class, listing, scores_of
from pla_flow_plugins.exporters.points.card import PointsCard, points_card

_LIKE_A_DATE = re.compile(r"[\d\s./:,%+-]+|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\s/-]*\d+", re.I)


class Points(Exporter, name="points"):
    """A CSV of whole points that a person adds up: the base, and one line for each column and each pair.

    The command also says what a total means, and what the rounding costs in AUC on the run's test rows.
    """

    multiclass: ClassVar[bool] = False
    needs_probabilities: ClassVar[bool] = True

    base: int = Field(600, ge=-1_000_000, le=1_000_000, description="The total that stands for `odds`.")
    odds: float = Field(1, ge=1e-6, le=1e6, description="The odds at a total of `base`. 50 means 50 to 1.")
    double: float = Field(20, gt=0, le=1_000_000, description="How many more points double the odds.")
    towards: str | int | bool | None = Field(
        None, description="The class that more points make likelier. Default: the positive class."
    )
    lines: int | None = Field(
        None,
        ge=3,
        le=100_000,
        description="The most lines, with the base. Default: 6 for each column and 12 for each pair, but at least 45.",
    )

    def export(self, model: Predictor) -> str:
        card = self._card(model)
        lines = [("(base)", f"start here. {self._meaning(model)}", card.base)]
        for block in card.blocks:
            name = f"'{block.part.name}" if _LIKE_A_DATE.fullmatch(block.part.name) else block.part.name
            lines += [(name, *line) for line in zip(block.texts(), block.points.tolist(), strict=True)]
        rows = (f"{csv_text(name)},{csv_text(text)},{points}\n" for name, text, points in lines)
        return "column,value,points\n" + "".join(rows)

    def describe_export(self, model: Predictor, test: Table | None) -> Iterator[str]:
        card, favoured = self._card(model), self._favoured(model)
        lines = counted(1 + sum(len(block.points) for block in card.blocks), "line")
        yield f"The scorecard has {lines}. Start with the base, and add the one line of each column that fits the row."
        yield self._meaning(model)
        odds = "" if self.odds == 1 else f" / {self.odds:g}"
        yield f"So the probability is 1 / (1 + 2 ^ (({self.base} - total) / {self.double:g}){odds})."
        if card.left_out:
            yield f"These add too little to get lines: {listing(card.left_out, 8)}. `--set lines=N` allows more."
        per_score, at_zero = self._points_by_score(model)
        cut = math.ceil(round(at_zero + per_score * (model.decision.threshold or 0.0), 6))
        if per_score:
            yield f"To decide as `predict` does, answer {model.class_names[favoured]!r} at a total of {cut} or more."
        if test is None:
            return
        indices, scores = model.classify(test)
        totals = card.totals(model.preparation.schema.align(test))
        if per_score:
            same = np.count_nonzero((totals >= cut) == (indices == favoured))
            yield f"That gives the model's own answer for {same:,} of the {counted(len(test), 'test row')}."
        exact, rounded = (_auc(model, test.y, own) for own in (scores, totals if favoured else -totals))
        if exact is None or rounded is None:
            yield "The test rows are all of one class, so they have no AUC. Name another labelled file with --test."
        else:
            cost = round(exact, 4) - round(rounded, 4)
            yield f"On the test rows, the AUC is {exact:.4f} by the model and {rounded:.4f} by the points."
            yield f"So the ranges and the rounding cost {f'{cost:.4f} of AUC' if cost > 0 else 'no AUC on these rows'}."

    def _card(self, model: Predictor) -> PointsCard:
        if len(model.classes) > 2:
            raise DataError(
                f"points need a model of two classes, and this one has {len(model.classes):,}: "
                f"{listing(model.class_names, 5)}. Train one class against the rest, with `positive` under `load`."
            )
        [card] = model.scorecards()
        return points_card(card, *self._points_by_score(model), self.lines)

    def _favoured(self, model: Predictor) -> int:
        if self.towards is None:
            return 1
        index = find_class(self.towards, model.class_names)
        if index is None:
            raise DataError(f"towards: the model has no class {self.towards!r}. It has {listing(model.class_names)}.")
        return index

    def _points_by_score(self, model: Predictor) -> tuple[float, float]:
        """Give the points for each unit of the score, and those at a score of 0, by the model's probabilities."""
        decision = model.decision
        if decision.slope is None:
            raise DataError(
                "points stand for probabilities, and this model has none. "
                "Train `additive` or `logistic`, or set `calibrate: true`."
            )
        per_log_odds = (1 if self._favoured(model) else -1) * self.double / math.log(2)
        at_even_odds = self.base - self.double * math.log2(self.odds)
        return per_log_odds * decision.slope, at_even_odds + per_log_odds * decision.intercepts(1)[0]

    def _meaning(self, model: Predictor) -> str:
        name = model.class_names[self._favoured(model)]
        label = model.preparation.schema.label if model.preparation.schema.named else None
        return (
            f"More points make it likelier that {label or 'the class'} is {name!r}. A total of {self.base} means odds "
            f"of {self.odds:g} to 1. Every {self.double:g} more points double the odds."
        )


def _auc(model: Predictor, y: Array, scores: Array) -> float | None:
    return scores_of(y, 2, y, scores.astype(float), model.decision)["auc"]
