from collections.abc import Iterator

import numpy as np

from pla_flow import Report, Reporter, ScoredRows, csv_text
from pla_flow.toolkit import row_blocks

_TRUTH = ("false", "true")


class Predictions(Reporter, name="predictions"):
    """Write each training and test row's label, prediction and score to `predictions-ID.csv`.

    `row` is its position from 0, and `line` its number in the file. Filter on `correct` to find the errors.
    With folds, each row is scored by the fold that held it out.
    """

    def report(self, run: Report) -> None:
        for kept in run.kept():
            held_out, has_probability = list(kept.held_out()), kept.decision.slope is not None
            parts = [("train", kept.scored(kept.train))] * (kept.test is not None or not held_out)
            with run.file(f"predictions-{kept.id}.csv").open("w", encoding="utf-8", newline="") as file:
                file.write("part,row,line,label,prediction,score,correct" + ",probability" * has_probability + "\n")
                for part, scored in [*parts, *(("test", scored) for scored in held_out)]:
                    file.writelines(_lines(part, scored, has_probability))


def _lines(part: str, scored: ScoredRows, has_probability: bool) -> Iterator[str]:
    data, called, scores, decision = scored
    names = [csv_text(name) for name in data.class_names]
    best = scores if scores.ndim == 1 else np.max(scores, axis=1)
    for rows in row_blocks(len(data), 1):
        ends = [f",{p:.12g}" for p in decision.probability(scores[rows]).tolist()] if decision.slope is not None else []
        ends = (ends or [","] * len(best[rows])) if has_probability else [""] * len(best[rows])
        columns = (column[rows].tolist() for column in (data.positions, data.rows, data.y, called, best))
        yield "".join(
            f"{part},{row},{line},{names[label]},{names[guess]},{score:.12g},{_TRUTH[label == guess]}{end}\n"
            for row, line, label, guess, score, end in zip(*columns, ends, strict=True)
        )
