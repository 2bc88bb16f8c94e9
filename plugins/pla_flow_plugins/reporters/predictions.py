from collections.abc import Iterator

import numpy as np

from pla_flow import KeptModel, Report, Reporter, csv_text
from pla_flow.toolkit import row_blocks

_TRUTH = ("false", "true")


class Predictions(Reporter, name="predictions"):
    """Write each training and test row's label, prediction and score to `predictions-ID.csv`.

    `row` is its position from 0, and `line` its number in the file. Filter on `correct` to find the errors.
    With folds, every row is a training row of the kept model.
    """

    def report(self, run: Report) -> None:
        for kept in run.kept():
            with run.file(f"predictions-{kept.id}.csv").open("w", encoding="utf-8", newline="") as file:
                file.write("part,row,line,label,prediction,score,correct\n")
                file.writelines(_lines(kept))
            if len(kept.results) > 1:
                run.say("predictions: with folds, no row is held out from the kept model. Use `split: {test: N}`.")


def _lines(kept: KeptModel) -> Iterator[str]:
    names = [csv_text(name) for name in kept.train.class_names]
    for part, data in (("train", kept.train), ("test", kept.test)):
        if data is None:
            continue
        called, scores = kept.classify(data)
        columns = (data.positions, data.rows, data.y, called, scores if scores.ndim == 1 else np.max(scores, axis=1))
        for rows in row_blocks(len(data), 1):
            yield "".join(
                f"{part},{row},{line},{names[label]},{names[guess]},{score:.12g},{_TRUTH[label == guess]}\n"
                for row, line, label, guess, score in zip(*(column[rows].tolist() for column in columns), strict=True)
            )
