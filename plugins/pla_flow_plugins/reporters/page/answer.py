"""What the page opens with: what is predicted, how well, and by which columns."""

from dataclasses import dataclass
from typing import Any

from pla_flow import DataError, KeptModel, Report
from pla_flow.toolkit import counted, listing, title_of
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
    said = [_task(kept) if kept else "", _choice(run, best), _accuracy(best), _finds(best)]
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


def _finds(best: dict[str, Any]) -> str:
    held_out = best.get("held_out")
    if not held_out or held_out["positive"] not in held_out["recall"]:
        return ""
    positive = held_out["positive"]
    recall = held_out["recall"][positive]
    precision = best["test.precision"]["mean"]
    return f"It finds {recall:.0%} of the {short(positive, 40)} rows; {precision:.0%} of its finds are right."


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
