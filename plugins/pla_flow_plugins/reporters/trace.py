from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from pla_flow import Detail, Kept, Report, Reporter, Update, csv_text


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


def _table(kept: Kept) -> Iterator[list[str]]:
    data, parts = kept.train, kept.fit.parts
    walks = [fit.history.complete() for fit in parts or [kept.fit]]
    first = next((walk[0] for walk in walks if walk), None)
    heading = [*(["class"] if parts else []), "update", "epoch", "row", "line", *(_names(first, kept) if first else [])]
    yield list(map(csv_text, heading))
    for index, walk in enumerate(walks):
        for update in walk:
            place = (update.number, update.epoch, data.positions[update.row], data.rows[update.row])
            numbers = [repr(number + 0.0).removesuffix(".0") for number in _numbers(update)]
            yield [*([csv_text(data.class_names[index])] if parts else []), *map(str, place), *numbers]


def _names(update: Update, kept: Kept) -> Iterator[str]:
    weights, data = getattr(update.model, "weights", None), kept.train
    for owner in [f"{name}_" for name in data.class_names] if np.ndim(weights) == 2 else [""]:  # type: ignore[arg-type]
        yield from (f"w_{owner}{name}" for name in data.feature_names if weights is not None)
        yield from [f"{owner}bias"] * hasattr(update.model, "bias")
    yield from (f"alpha_{position}" for position in data.positions if "alpha" in update.details)


def _numbers(update: Update) -> list[float]:
    model: Any = update.model
    own = [np.atleast_2d(model.weights)] if hasattr(model, "weights") else []
    own += [np.reshape(model.bias, (-1, 1))] if hasattr(model, "bias") else []
    return [*(np.hstack(own).ravel().tolist() if own else []), *np.ravel(update.details.get("alpha", [])).tolist()]
