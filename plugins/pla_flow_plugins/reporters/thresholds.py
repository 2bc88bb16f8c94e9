import numpy as np

from pla_flow import Array, KeptModel, Report, ScoredRows
from pla_flow.toolkit import counts_by_threshold
from pla_flow_plugins.reporters.plotting.options import DrawingReporter, words_of

_MOST_LINES, _MOST_CLASSES = 200, 6


class Thresholds(DrawingReporter, name="thresholds"):
    """Draw the ROC curve and precision against recall, and write what each threshold gives to `thresholds-ID.csv`.

    It uses the test rows, or with folds each row's out-of-fold score. With neither, it uses the training rows.
    Among more than two classes, each is set against the rest.
    """

    def report(self, run: Report) -> None:
        for kept in run.kept():
            parts, count = list(kept.held_out()) or [kept.scored(kept.train)], len(kept.train.class_names)
            for index in [1] if count == 2 else range(min(count, _MOST_CLASSES)):
                self._for_class(run, kept, parts, index, kept.id if count == 2 else f"{kept.id}-class-{index + 1}")
            if count > _MOST_CLASSES:
                run.say(f"thresholds: only the first {_MOST_CLASSES} classes are drawn. Set `positive` for another.")

    def _for_class(self, run: Report, kept: KeptModel, parts: list[ScoredRows], index: int, id: str) -> None:
        from pla_flow_plugins.reporters.thresholds_figure import thresholds_figure

        y, called = (np.concatenate(own) == index for own in zip(*((p.data.y, p.indices) for p in parts), strict=True))
        scores = np.concatenate([part.scores if part.scores.ndim == 1 else part.scores[:, index] for part in parts])
        name = kept.train.class_names[index]
        if y.all() or not y.any():
            run.say(f"thresholds: no figure for {name!r}, as its rows are all of one class.")
            return
        cuts, found, false = counts_by_threshold(y, scores)
        run.write(f"thresholds-{id}.csv", _table(kept, cuts, found, false))
        rows = f"{len(y):,} {'training' if parts[0].data is kept.train else 'held-out'} rows"
        with self.drawing(run, words_of(kept), f"{self.name}-{id}") as save:
            save(thresholds_figure(kept, name, rows, found, false, int((called & y).sum()), int(called.sum())))


def _table(kept: KeptModel, cuts: Array, found: Array, false: Array) -> str:
    columns = {"threshold": cuts}
    if kept.decision.slope is not None and len(kept.train.class_names) == 2:
        columns["probability"] = kept.decision.probability(cuts)
    columns |= {"flagged": found + false, "true_positives": found, "false_positives": false}
    columns |= {"precision": found / (found + false), "recall": found / found[-1]}
    columns |= {"false_positive_rate": false / false[-1], "f1": 2 * found / (found + false + found[-1])}
    lines = np.unique(np.linspace(0, len(cuts) - 1, _MOST_LINES).round().astype(int))
    table = np.column_stack(list(columns.values()))[lines].tolist()
    return "\n".join([",".join(columns), *(",".join(f"{value:.12g}" for value in line) for line in table), ""])
