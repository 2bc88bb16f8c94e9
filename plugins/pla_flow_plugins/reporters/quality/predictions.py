from collections.abc import Iterator

import numpy as np

from pla_flow import Report, Reporter, ScoredRows, csv_text
from pla_flow.toolkit import row_blocks

_HEADING = "part,row,line,label,prediction,score,correct"
_TRUTH = ("false", "true")


class PredictionsReporter(Reporter, name="predictions"):
    """Write each training and test row's label, prediction and score to `predictions-ID.csv`.

    `row` counts the rows from 0, and `line` is the line number in the file. Filter on `correct` to find the errors.
    With folds, each row is scored by the model that did not train on it.
    """

    def report(self, run: Report) -> None:
        for kept in run.kept():
            held_out = list(kept.held_out())
            has_folds = kept.test is None and bool(held_out)
            has_probability = kept.decision.slope is not None
            with run.file(f"predictions-{kept.id}.csv").open("w", encoding="utf-8", newline="") as file:
                file.write(f"{_HEADING},probability\n" if has_probability else f"{_HEADING}\n")
                if not has_folds:
                    file.writelines(_lines("train", kept.scored(kept.train), has_probability))
                for scored in held_out:
                    file.writelines(_lines("test", scored, has_probability))


def _lines(part: str, scored: ScoredRows, has_probability: bool) -> Iterator[str]:
    data, predicted, scores, decision = scored
    names = [csv_text(name) for name in data.class_names]
    best = scores if scores.ndim == 1 else np.max(scores, axis=1)
    for rows in row_blocks(len(data), 1):
        if not has_probability:
            ends = [""] * len(best[rows])
        elif decision.slope is None:
            ends = [","] * len(best[rows])
        else:
            ends = [f",{probability:.12g}" for probability in decision.probability(scores[rows]).tolist()]
        columns = (column[rows].tolist() for column in (data.positions, data.rows, data.y, predicted, best))
        yield "".join(
            f"{part},{row},{line},{names[label]},{names[guess]},{score:.12g},{_TRUTH[label == guess]}{end}\n"
            for row, line, label, guess, score, end in zip(*columns, ends, strict=True)
        )
