from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from pydantic import Field

from pla_flow import CategoryColumn, DateColumn, KeptModel, Report, Reporter, ScoredRows, Table, csv_text


class _Mistake(NamedTuple):
    confidence: float
    position: int  # in the loaded data
    line: int
    label: str
    prediction: str


class Mistakes(Reporter, name="mistakes"):
    """Write the held-out rows that the model gets most confidently wrong to `mistakes-ID.csv`.

    Each has its line, label and prediction, and its features' cells as they were read. Such rows often have a wrong
    label. `probability` is that of the prediction. A model with no probabilities gives `margin`: how far the predicted
    class's score is ahead of the label's. The file holds raw rows, so think before you share it.
    """

    rows: int = Field(50, ge=1, description="The most rows to write.")

    def report(self, run: Report) -> None:
        for kept in run.kept():
            held_out = [kept.scored(kept.test)] if kept.test else list(kept.held_out())
            if not held_out:
                run.say(f"mistakes: {kept.title} has no held-out rows. Add `split: {{test: 0.2}}` to the workflow.")
                continue
            by_probability = all(scored.decision.slope is not None for scored in held_out)
            found = [mistake for scored in held_out for mistake in self._worst(scored, by_probability)]
            found.sort(key=lambda mistake: -mistake.confidence)
            run.write(f"mistakes-{kept.id}.csv", "".join(_lines(kept, found[: self.rows], by_probability)))

    def _worst(self, scored: ScoredRows, by_probability: bool) -> Iterator[_Mistake]:
        data, predicted, scores, decision = scored
        wrong = np.flatnonzero(predicted != data.y)
        scores, each = scores[wrong], np.arange(len(wrong))
        if by_probability:
            confidences = np.exp(decision.log_probabilities(scores)[each, predicted[wrong]])
        elif scores.ndim == 1:
            confidences = np.abs(scores - (decision.threshold or 0))
        else:
            confidences = scores[each, predicted[wrong]] - scores[each, data.y[wrong]]
        for at in np.argsort(-confidences, kind="stable")[: self.rows]:
            row = wrong[at]
            label, prediction = data.class_names[data.y[row]], data.class_names[predicted[row]]
            yield _Mistake(confidences[at], data.positions[row], data.rows[row], label, prediction)


def _lines(kept: KeptModel, mistakes: list[_Mistake], by_probability: bool) -> Iterator[str]:
    table = kept.raw_test or kept.raw_train
    has_cells = not table.numbers.sparse  # sparse data has too many columns to list
    heading = ["line", "label", "prediction", "probability" if by_probability else "margin"]
    yield ",".join(map(csv_text, [*heading, *(table.names if has_cells else ())])) + "\n"
    for mistake in mistakes:
        cells = [str(mistake.line), csv_text(mistake.label), csv_text(mistake.prediction), f"{mistake.confidence:.6g}"]
        if has_cells:
            cells += _cells(table.take(np.flatnonzero(table.info.positions == mistake.position)))
        yield ",".join(cells) + "\n"


def _cells(row: Table) -> Iterator[str]:
    numbers = row.numbers.whole()[0]
    for column in row.columns:
        if isinstance(column, int):
            yield "" if np.isnan(numbers[column]) else f"{numbers[column]:.15g}"
        elif isinstance(column, CategoryColumn):
            yield csv_text(column.values[column.codes[0]]) if column.codes[0] >= 0 else ""
        elif isinstance(column, DateColumn):
            seconds = column.seconds[0]
            yield "" if np.isnan(seconds) else str(np.datetime64(int(seconds), "s")).removesuffix("T00:00:00")
        else:
            yield csv_text((", " if column.is_list else " ").join(column.words[code] for code in column.codes))
