"""What the page opens with: what is predicted, how well, and by which columns."""

from typing import Any

from pla_flow import DataError, KeptModel, Report
from pla_flow.toolkit import CategoryTerm, Term, WordsTerm, column_ranges, counted, listing, scorecards, title_of
from pla_flow_plugins.reporters.plotting.canvas import short

_MOST_COLUMNS, _MOST_CLASSES = 10, 30


def merit(row: dict[str, Any]) -> float:
    return float((row.get("test.accuracy") or row["train.accuracy"])["mean"])


def sentences(run: Report, best: dict[str, Any], kept: KeptModel | None) -> list[str]:
    title, said = short(title_of(best["trainer"], best["params"]), 120), []
    if kept:
        names, label = [short(name, 40) for name in kept.train.class_names], kept.train.source.label
        classes = f"{names[1]} (the positive class) or {names[0]}" if len(names) == 2 else f"one of {listing(names, 6)}"
        columns = counted(len(kept.raw_train.names), "column")
        said.append(f"It predicts {short(label or 'the label', 60)}: {classes}, from {columns}.")
    rows = "test" if "test.accuracy" in best else "training"
    if candidates := run.manifest.get("selection"):
        said.append(f"The winner is {title}, selected among {len(candidates):,} on the training rows alone.")
    elif len(run.summary) > 1:
        said.append(f"The best of {len(run.summary):,}, by accuracy on the {rows} rows, is {title}.")
    baseline = best.get("test.baseline_accuracy") or best.get("train.baseline_accuracy")
    text = f"It is right on {merit(best):.1%} of the {'held-out' if rows == 'test' else rows} rows"
    text += f", as a mean of {best['trials']:,} trials" * (best["trials"] > 1)
    said.append(
        text + (f". Always answering the commonest class is right on {baseline['mean']:.1%}." if baseline else ".")
    )
    if (held := best.get("held_out")) and held["positive"] in held["recall"]:
        found, right = held["recall"][held["positive"]], best["test.precision"]["mean"]
        said.append(
            f"It finds {found:.0%} of the {short(held['positive'], 40)} rows; {right:.0%} of its finds are right."
        )
    return said


def columns_of(kept: KeptModel) -> dict[str, Any] | None:
    """Give the most important columns, if the model is a sum over them."""
    if len(kept.train.class_names) > _MOST_CLASSES or len(kept.raw_train.names) > 5000:
        return None
    try:
        cards = scorecards(kept.fit.model, kept.preparation, column_ranges(kept.raw_train, kept.preparation.schema))
    except DataError:
        return None
    sizes = [sum(term.spread for term in terms) / len(cards) for terms in zip(*(c.terms for c in cards), strict=True)]
    order = sorted(range(len(sizes)), key=lambda at: -sizes[at])[:_MOST_COLUMNS]
    shown = [
        {
            "name": short(cards[0].terms[at].column, 60),
            "size": f"{sizes[at]:.3g}",
            "percent": round(100 * sizes[at] / (max(sizes) or 1)),
            "effect": _in_words(cards[0].terms[at]) if len(cards) == 1 else "",
        }
        for at in order
    ]
    return {"shown": shown, "count": len(sizes), "towards": short(kept.train.class_names[1], 40) * (len(cards) == 1)}


def _in_words(term: Term) -> str:
    if isinstance(term, WordsTerm):
        order = (-term.spreads).argsort()
        words = [term.vocabulary.terms[at].replace("_", " ") for at in order[term.weights[order] > 0][:5]]
        return short(f"up for {', '.join(words)}", 120)
    if isinstance(term, CategoryTerm):
        usual = [value for value in term.effects if term.shares.get(value, 1) >= 0.02] or list(term.effects)
        names = [short(pick(usual, key=term.effects.__getitem__) or "missing", 30) for pick in (max, min)]
        return "highest for {}, lowest for {}".format(*names)
    xs = list(term.range.typical if term.range else ()) or [0.0, 1.0]
    if len(term.curve.xs) == 1:
        return f"{term.curve.slope:+.4g} for each unit"
    return "highest at {:,.6g}, lowest at {:,.6g}".format(
        *(pick(xs, key=lambda x: float(term.curve(x))) for pick in (max, min))
    )
