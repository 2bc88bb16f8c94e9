from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from pydantic import Field

from pla_flow import Array, Detail, Fit, KeptModel, Model, Report, Reporter, StepError, csv_text, dense
from pla_flow.toolkit import text_of
from pla_flow_plugins.reporters.fits import THE_REST, fits_of


class Trace(Reporter, name="trace"):
    """Write each update as a row of `trace-ID.csv`, like the tables in textbooks.

    `row` is the row that caused the update, counted from 0, and `line` is its line number in the file. The weights,
    the bias and `alpha` are the values after the update. The limit is 200,000 updates or 50 million numbers.
    """

    for_teaching = True
    history: ClassVar[Detail] = "all"

    visits: bool = Field(False, description="List every row that training visits, also if it causes no update.")

    def report(self, run: Report) -> None:
        for kept in run.kept():
            table = _visits_table(kept) if self.visits else _updates_table(kept)
            with run.file(f"trace-{kept.id}.csv").open("w", encoding="utf-8", newline="") as file:
                file.writelines(",".join(cells) + "\n" for cells in table)


def _updates_table(kept: KeptModel) -> Iterator[list[str]]:
    data = kept.train
    histories = [fit.history.complete() for fit in fits_of(kept)]
    names = ["update", "epoch", "row", "line"]
    if first := next((history[0] for history in histories if history), None):
        names += _model_names(kept, first.model)
        if "alpha" in first.details:
            names += [f"alpha_{position}" for position in data.positions]
    yield _heading(kept, names)
    for index, history in enumerate(histories):
        class_cells = _class_cells(kept, index)
        for update in history:
            place = (update.number, update.epoch, data.positions[update.row], data.rows[update.row])
            alphas = np.ravel(update.details.get("alpha", [])).tolist()
            yield [*class_cells, *map(str, place), *_model_cells(update.model), *map(_in_full, alphas)]


def _visits_table(kept: KeptModel) -> Iterator[list[str]]:
    X = dense(kept.train.X)
    visit_names = ["row", *kept.train.feature_names, "label", "score", "prediction", "update"]
    for index, fit in enumerate(fits_of(kept)):
        start, visits = fit.history.start, fit.history.visits
        if start is None or visits is None:
            raise StepError(
                "trace: `visits` needs a trainer that visits one row at a time, for at most 1,000,000 steps. "
                "Lower `max_epochs`, or remove `visits`."
            )
        if index == 0:
            yield _heading(kept, ["step", *visit_names, *_model_names(kept, start)])
        class_cells = _class_cells(kept, index)
        yield [*class_cells, "0", *("" for _ in visit_names), *_model_cells(start)]
        for cells in _visits(kept, X, index, fit):
            yield class_cells + cells


def _visits(kept: KeptModel, X: Array, index: int, fit: Fit[Model]) -> Iterator[list[str]]:
    """In each line, the score and the prediction come before the update, and the weights come after it."""
    data = kept.train
    if kept.fit.parts:
        names, y = [THE_REST, csv_text(data.class_names[index])], (data.y == index).astype(int)
    else:
        names, y = list(map(csv_text, data.class_names)), data.y
    model = fit.history.start
    assert model is not None and fit.history.visits is not None
    weights = _model_cells(model)
    updates = {update.step: update for update in fit.history.complete()}
    rows = np.concatenate([np.zeros(0, int), *fit.history.visits]).tolist()
    for step, row in enumerate(rows, 1):
        scores = np.asarray(model.decision_function(X[row : row + 1]))
        predicted = max(0, int(model.decide(scores)[0]))
        if update := updates.get(step):
            model = update.model
            weights = _model_cells(model)
        yield [
            str(step),
            str(data.positions[row]),
            *map(_in_full, X[row].tolist()),
            names[int(y[row])],
            _in_full(float(scores.max())),
            names[predicted],
            str(update.number) if update else "",
            *weights,
        ]


def _heading(kept: KeptModel, names: list[str]) -> list[str]:
    return list(map(csv_text, ["class", *names] if kept.fit.parts else names))


def _class_cells(kept: KeptModel, index: int) -> list[str]:
    """With one-vs-rest, each line starts with its class."""
    return [csv_text(kept.train.class_names[index])] if kept.fit.parts else []


def _model_names(kept: KeptModel, model: Model) -> Iterator[str]:
    linear = model.as_linear()
    has_weights_by_class = linear and linear.weights.ndim == 2
    prefixes = [f"{name}_" for name in kept.train.class_names] if has_weights_by_class else [""]
    for prefix in prefixes:
        if linear:
            yield from (f"w_{prefix}{name}" for name in kept.train.feature_names)
        if model.constant_term() is not None:
            yield f"{prefix}bias"


def _model_cells(model: Model) -> list[str]:
    blocks = []
    if linear := model.as_linear():
        blocks.append(np.atleast_2d(linear.weights))
    if (bias := model.constant_term()) is not None:
        blocks.append(np.reshape(bias, (-1, 1)))
    return list(map(_in_full, np.hstack(blocks).ravel().tolist())) if blocks else []


def _in_full(number: float) -> str:
    return text_of(number + 0.0)  # adding 0 turns -0 into 0
