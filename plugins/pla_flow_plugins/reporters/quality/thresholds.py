from typing import ClassVar

import numpy as np

from pla_flow import Array, KeptModel, Report, ScoredRows
from pla_flow.toolkit import counts_by_threshold
from pla_flow_plugins.reporters.plotting.bases import DrawingReporter, user_words
from pla_flow_plugins.reporters.plotting.canvas import Axes, Figure, chart
from pla_flow_plugins.reporters.plotting.labels import short
from pla_flow_plugins.reporters.plotting.palette import BLUE, GREY, ORANGE

_MOST_LINES = 200
_MOST_CLASSES = 6


class Thresholds(DrawingReporter, name="thresholds"):
    """Draw the ROC curve and precision against recall, and write what each threshold gives to `thresholds-ID.csv`.

    It uses the test rows. With folds, each row is scored by the model that did not train on it. Without a split, it
    uses the training rows. With more than two classes, each class is compared with the rest.
    """

    takes_sequences: ClassVar[bool] = False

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
        name = kept.train.class_names[index]
        is_positive = np.concatenate([part.data.y for part in parts]) == index
        if is_positive.all() or not is_positive.any():
            run.say(f"thresholds: no figure for {name!r}, because it needs rows of this class and of another class.")
            return
        counts = _ThresholdCounts(parts, index, is_positive)
        run.write(f"thresholds-{id}.csv", _table(kept, counts))
        rows = f"{len(is_positive):,} {'training' if parts[0].data is kept.train else 'held-out'} rows"
        with self.drawing(run, user_words(kept), f"{self.name}-{id}") as save:
            save(_figure(kept, short(name, 24), rows, counts))


class _ThresholdCounts:
    """The rows that each threshold on one class's score would flag. The last threshold flags every row."""

    def __init__(self, parts: list[ScoredRows], index: int, is_positive: Array) -> None:
        scores = np.concatenate([part.scores if part.scores.ndim == 1 else part.scores[:, index] for part in parts])
        self.thresholds, self.true_positives, self.false_positives = counts_by_threshold(is_positive, scores)
        self.positives = int(self.true_positives[-1])
        self.flagged = self.true_positives + self.false_positives
        self.precision = self.true_positives / self.flagged
        self.recall = self.true_positives / self.positives
        self.false_positive_rate = self.false_positives / self.false_positives[-1]

        # The same rates at the model's own threshold.
        is_flagged = np.concatenate([part.indices for part in parts]) == index
        self.own_recall = is_flagged[is_positive].mean()
        self.own_false_positive_rate = is_flagged[~is_positive].mean()
        self.own_precision = is_positive[is_flagged].mean() if is_flagged.any() else None


def _table(kept: KeptModel, counts: _ThresholdCounts) -> str:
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
        "f1": 2 * counts.true_positives / (counts.flagged + counts.positives),
    }
    chosen = np.unique(np.linspace(0, len(counts.thresholds) - 1, _MOST_LINES).round().astype(int))
    lines = [",".join(columns)]
    for values in np.column_stack(list(columns.values()))[chosen].tolist():
        lines.append(",".join(f"{value:.12g}" for value in values))
    return "\n".join(lines) + "\n"


def _figure(kept: KeptModel, name: str, rows: str, counts: _ThresholdCounts) -> Figure:
    note = f"Measured on {rows}. The dot is the model's threshold. The dashed line is random guessing."
    figure = chart(f"{short(kept.title, 44)}: finding {name}", (9.6, 5.2), notes=[note])
    roc, precision = figure.subplots(1, 2)
    step = 1 + len(counts.thresholds) // 5000
    _draw_roc(roc, counts, step)
    roc.set(xlabel="share of the other rows flagged", ylabel=f"recall of {name}")
    _draw_precision(precision, counts, step)
    precision.set(xlabel=f"recall of {name}", ylabel="precision")
    for axes in (roc, precision):
        axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    return figure


def _draw_roc(axes: Axes, counts: _ThresholdCounts, step: int) -> None:
    x = np.append(0, counts.false_positive_rate)
    y = np.append(0, counts.recall)
    axes.plot([*x[::step], 1], [*y[::step], 1], color=BLUE)
    axes.plot([0, 1], [0, 1], color=GREY, linestyle="--")
    axes.plot(counts.own_false_positive_rate, counts.own_recall, "o", color=ORANGE, markersize=9)
    axes.set_title(f"ROC curve: AUC {np.trapezoid(y, x):.3f}")


def _draw_precision(axes: Axes, counts: _ThresholdCounts, step: int) -> None:
    recall, precision = counts.recall, counts.precision
    axes.plot([0, *recall[::step]], [precision[0], *precision[::step]], color=BLUE, drawstyle="steps-pre")
    axes.axhline(precision[-1], color=GREY, linestyle="--")
    if counts.own_precision is not None:
        axes.plot(counts.own_recall, counts.own_precision, "o", color=ORANGE, markersize=9)
    axes.set_title(f"average precision {(np.diff(recall, prepend=0) * precision).sum():.3f}")
