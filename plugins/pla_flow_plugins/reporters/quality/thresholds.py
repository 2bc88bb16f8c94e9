import numpy as np

from pla_flow import KeptModel, Report, ScoredRows
from pla_flow.toolkit import counts_by_threshold
from pla_flow_plugins.reporters.plotting.bases import DrawingReporter, words_of
from pla_flow_plugins.reporters.quality.threshold_counts import ThresholdCounts

_MOST_LINES = 200
_MOST_CLASSES = 6


class Thresholds(DrawingReporter, name="thresholds"):
    """Draw the ROC curve and precision against recall, and write what each threshold gives to `thresholds-ID.csv`.

    It uses the test rows, or with folds each row's out-of-fold score. With neither, it uses the training rows.
    Among more than two classes, each is set against the rest.
    """

    def report(self, run: Report) -> None:
        for kept in run.kept():
            parts = list(kept.held_out()) or [kept.scored(kept.train)]
            class_count = len(kept.train.class_names)
            if class_count == 2:
                self._for_class(run, kept, parts, index=1, id=kept.id)
                continue
            for index in range(min(class_count, _MOST_CLASSES)):
                self._for_class(run, kept, parts, index=index, id=f"{kept.id}-class-{index + 1}")
            if class_count > _MOST_CLASSES:
                run.say(f"thresholds: only the first {_MOST_CLASSES} classes are drawn. Set `positive` for another.")

    def _for_class(self, run: Report, kept: KeptModel, parts: list[ScoredRows], *, index: int, id: str) -> None:
        from pla_flow_plugins.reporters.quality.thresholds_figure import thresholds_figure

        name = kept.train.class_names[index]
        if (counts := _counts(parts, index)) is None:
            run.say(f"thresholds: no figure for {name!r}, as its rows are all of one class.")
            return
        run.write(f"thresholds-{id}.csv", _table(kept, counts))
        kind_of_rows = "training" if parts[0].data is kept.train else "held-out"
        with self.drawing(run, words_of(kept), f"{self.name}-{id}") as save:
            save(thresholds_figure(kept, name, kind_of_rows, counts))


def _counts(parts: list[ScoredRows], index: int) -> ThresholdCounts | None:
    is_positive = np.concatenate([part.data.y for part in parts]) == index
    if is_positive.all() or not is_positive.any():
        return None
    is_flagged = np.concatenate([part.indices for part in parts]) == index
    scores = np.concatenate([part.scores if part.scores.ndim == 1 else part.scores[:, index] for part in parts])
    return ThresholdCounts(
        *counts_by_threshold(is_positive, scores),
        own_true_positives=int((is_flagged & is_positive).sum()),
        own_false_positives=int((is_flagged & ~is_positive).sum()),
    )


def _table(kept: KeptModel, counts: ThresholdCounts) -> str:
    columns = {"threshold": counts.thresholds}
    if kept.decision.slope is not None and len(kept.train.class_names) == 2:
        columns["probability"] = kept.decision.probability(counts.thresholds)
    columns |= {
        "flagged": counts.flagged,
        "true_positives": counts.true_positives,
        "false_positives": counts.false_positives,
        "precision": counts.precision,
        "recall": counts.recall,
        "false_positive_rate": counts.false_positive_rate,
        "f1": counts.f1,
    }
    chosen = np.unique(np.linspace(0, len(counts.thresholds) - 1, _MOST_LINES).round().astype(int))
    lines = [",".join(columns)]
    for values in np.column_stack(list(columns.values()))[chosen].tolist():
        lines.append(",".join(f"{value:.12g}" for value in values))
    return "\n".join(lines) + "\n"
