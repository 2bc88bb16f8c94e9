from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from pla_flow import Detail, KeptModel, Report, Reporter, Update, csv_text


class Trace(Reporter, name="trace"):
    """Write each update as a row of `trace-ID.csv`: the table that textbooks print.

    `row` is the position, from 0, of the row that caused it, and `line` its number in the file. Weights, bias
    and `alpha` are those after the update. The limit is 200,000 updates or 50 million numbers.
    """

    history: ClassVar[Detail] = "all"

    def report(self, run: Report) -> None:
        for kept in run.kept():
            with run.file(f"trace-{kept.id}.csv").open("w", encoding="utf-8", newline="") as file:
                file.writelines(",".join(cells) + "\n" for cells in _table(kept))


def _table(kept: KeptModel) -> Iterator[list[str]]:
    data, parts = kept.train, kept.fit.parts
    histories = [fit.history.complete() for fit in parts or [kept.fit]]
    first = next((history[0] for history in histories if history), None)
    heading = [*(["class"] if parts else []), "update", "epoch", "row", "line", *(_names(first, kept) if first else [])]
    yield list(map(csv_text, heading))
    for index, history in enumerate(histories):
        for update in history:
            place = (update.number, update.epoch, data.positions[update.row], data.rows[update.row])
            numbers = [repr(number + 0.0).removesuffix(".0") for number in _numbers(update)]
            yield [*([csv_text(data.class_names[index])] if parts else []), *map(str, place), *numbers]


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
