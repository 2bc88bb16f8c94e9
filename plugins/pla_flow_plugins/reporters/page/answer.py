"""What the page opens with: what is predicted, how well, and by which columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pla_flow import DataError, KeptModel, Report
from pla_flow.toolkit import confusion_matrix, counted, listing, title_of
from pla_flow_plugins.reporters.plotting.labels import short
from pla_flow_plugins.reporters.quality.columns import ranked_columns

MOST_CLASSES = 30
_MOST_COLUMNS = 10


@dataclass(frozen=True)
class Bar:
    name: str
    size: str
    percent: int  # of the longest
    effect: str


@dataclass(frozen=True)
class Ranking:
    shown: list[Bar]
    count: int
    towards: str  # the class that a higher score speaks for, if there is just one score


def merit(row: dict[str, Any]) -> float:
    return float((row.get("test.accuracy") or row["train.accuracy"])["mean"])


def sentences(run: Report, best: dict[str, Any], kept: KeptModel | None) -> list[str]:
    said = [_task(kept) if kept else "", _choice(run, best), _accuracy(best), _finds(kept) if kept else ""]
    return list(filter(None, said))


def _task(kept: KeptModel) -> str:
    names = [short(name, 40) for name in kept.train.class_names]
    classes = f"{names[1]} (the positive class) or {names[0]}" if len(names) == 2 else f"one of {listing(names, 6)}"
    label = short(kept.train.source.label or "the label", 60)
    return f"It predicts {label}: {classes}, from {counted(len(kept.raw_train.names), 'column')}."


def _choice(run: Report, best: dict[str, Any]) -> str:
    title = short(title_of(best["trainer"], best["params"]), 120)
    if candidates := run.manifest.get("selection"):
        return f"The winner is {title}, selected among {len(candidates):,} on the training rows alone."
    if len(run.summary) == 1:
        return ""
    rows = "test" if "test.accuracy" in best else "training"
    return f"The best of {len(run.summary):,}, by accuracy on the {rows} rows, is {title}."


def _accuracy(best: dict[str, Any]) -> str:
    rows = "held-out" if "test.accuracy" in best else "training"
    text = f"It is right on {merit(best):.1%} of the {rows} rows"
    if best["trials"] > 1:
        text += f", as a mean of {best['trials']:,} trials"
    if baseline := best.get("test.baseline_accuracy") or best.get("train.baseline_accuracy"):
        text += f". Always answering the commonest class is right on {baseline['mean']:.1%}"
    return f"{text}."


def _finds(kept: KeptModel) -> str:
    """With folds, the held-out rows of all folds are added up."""
    tested = [test for result in kept.results if (test := result["test"])]
    if not tested or len(kept.train.class_names) != 2:
        return ""
    (_, false_alarms), (missed, found) = np.sum([confusion_matrix(test, 2) for test in tested], axis=0).tolist()
    where = f"where {short(kept.train.source.label or 'the label', 60)} is {short(kept.train.class_names[1], 40)}"
    return (
        f"It finds {found:,} of the {counted(found + missed, 'held-out row')} {where}. "
        f"It gives the same answer wrongly for {counted(false_alarms, 'other row')}."
    )


def ranking_of(kept: KeptModel) -> Ranking | None:
    """Give the most important columns, if the model is a sum over them."""
    if len(kept.train.class_names) > MOST_CLASSES or len(kept.raw_train.names) > 5000:
        return None
    try:
        columns = ranked_columns(kept)
    except DataError:
        return None
    has_one_score = len(columns[0].terms) == 1
    bars = [
        Bar(
            name=short(column.name, 60),
            size=f"{column.importance:.3g}",
            percent=round(100 * column.importance / (columns[0].importance or 1)),
            effect=short(column.terms[0].summary(), 120) if has_one_score else "",
        )
        for column in columns[:_MOST_COLUMNS]
    ]
    return Ranking(bars, len(columns), towards=short(kept.train.class_names[1], 40) if has_one_score else "")
