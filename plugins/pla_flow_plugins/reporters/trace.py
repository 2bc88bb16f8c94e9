from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import Field

from pla_flow import Detail, KeptModel, Report, Reporter, StepError, Update, csv_text, dense


class Trace(Reporter, name="trace"):
    """Write each update as a row of `trace-ID.csv`: the table that textbooks print.

    `row` is the position, from 0, of the row that caused it, and `line` its number in the file. Weights, bias
    and `alpha` are those after the update. The limit is 200,000 updates or 50 million numbers.
    """

    history: ClassVar[Detail] = "all"

    visits: bool = Field(False, description="List the starting weights, then every visit with x, label and score.")

    def report(self, run: Report) -> None:
        for kept in run.kept():
            with run.file(f"trace-{kept.id}.csv").open("w", encoding="utf-8", newline="") as file:
                file.writelines(",".join(cells) + "\n" for cells in (_visits if self.visits else _table)(kept))


def _table(kept: KeptModel) -> Iterator[list[str]]:
    data, parts = kept.train, kept.fit.parts
    histories = [fit.history.complete() for fit in parts or [kept.fit]]
    first = next((history[0] for history in histories if history), None)
    heading = [*(["class"] if parts else []), "update", "epoch", "row", "line", *(_names(first, kept) if first else [])]
    yield list(map(csv_text, heading))
    for index, history in enumerate(histories):
        for update in history:
            place = (update.number, update.epoch, data.positions[update.row], data.rows[update.row])
            numbers = map(_spelt, _numbers(update))
            yield [*([csv_text(data.class_names[index])] if parts else []), *map(str, place), *numbers]


def _spelt(number: float) -> str:
    return repr(number + 0.0).removesuffix(".0")


def _visits(kept: KeptModel) -> Iterator[list[str]]:
    """The score and prediction are those before any update, and the weights those after it."""
    data, parts, X = kept.train, kept.fit.parts, dense(kept.train.X)
    for index, fit in enumerate(parts or [kept.fit]):
        if (model := fit.history.start) is None or fit.history.visits is None:
            raise StepError("trace: `visits` needs a rule, and at most 1,000,000 steps. Lower its limit, or remove it.")
        names = ["the rest", data.class_names[index]] if parts else data.class_names
        owner, now = [csv_text(data.class_names[index])] * bool(parts), Update(0, 0, 0, model)
        if index == 0:
            heading = ["step", "row", *data.feature_names, "label", "score", "prediction", "update", *_names(now, kept)]
            yield list(map(csv_text, ["class"] * bool(parts) + heading))
        updates, weights = {update.step: update for update in fit.history.complete()}, list(map(_spelt, _numbers(now)))
        yield [*owner, "0", *[""] * (data.width + 5), *weights]
        for step, row in enumerate(np.concatenate([np.zeros(0, int), *fit.history.visits]).tolist(), 1):
            scores = np.asarray(model.decision_function(X[row : row + 1]))
            called, label = max(0, int(model.decide(scores)[0])), int(data.y[row] == index if parts else data.y[row])
            if update := updates.get(step):
                model, weights = update.model, list(map(_spelt, _numbers(replace(update, details={}))))
            seen = [
                *map(_spelt, X[row].tolist()),
                csv_text(names[label]),
                _spelt(float(scores.max())),
                csv_text(names[called]),
            ]
            yield [*owner, str(step), str(data.positions[row]), *seen, str(update.number) if update else "", *weights]


def _names(update: Update, kept: KeptModel) -> Iterator[str]:
    linear, data = update.model.as_linear(), kept.train
    for owner in [f"{name}_" for name in data.class_names] if linear and linear.weights.ndim == 2 else [""]:
        yield from (f"w_{owner}{name}" for name in data.feature_names if linear)
        yield from [f"{owner}bias"] * (update.model.constant_term() is not None)
    yield from (f"alpha_{position}" for position in data.positions if "alpha" in update.details)


def _numbers(update: Update) -> list[float]:
    linear, bias = update.model.as_linear(), update.model.constant_term()
    own = [np.atleast_2d(linear.weights)] if linear else []
    own += [] if bias is None else [np.reshape(bias, (-1, 1))]
    return [*(np.hstack(own).ravel().tolist() if own else []), *np.ravel(update.details.get("alpha", [])).tolist()]
