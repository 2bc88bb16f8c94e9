"""What is predicted, and how well: in counts, and in the user's own words."""

from typing import Any

from pla_flow import Predictor
from pla_flow.toolkit import auc_interval, counted, listing, top_tenth
from pla_flow_plugins.reporters.page.decision.judged import Judged

_FEWEST_TO_RANK = 50  # rows
_MOST_CLASSES_NAMED = 8


def sentences(row: dict[str, Any], judged: Judged | None, *, has_cutoff: bool) -> list[str]:
    """`row` is the model's row of the summary. Accuracy says little about a rare class, so ranking replaces it."""
    if judged is None:
        return [_accuracy(row, None)]
    if has_cutoff and judged.rare_class is not None and judged.total >= _FEWEST_TO_RANK:
        said = [_top_tenth(judged), _at_the_cutoff(judged), _auc(row)]
    elif len(judged.classes) == 2:
        said = [_accuracy(row, judged), _finds(judged, "It") if judged.is_held_out else "", _auc(row)]
    else:
        said = [_accuracy(row, judged), _macro_f1(row)]
    return list(filter(None, [_task(judged), _added_metrics(row), *said, _which_rows(judged, has_cutoff)]))


def _task(judged: Judged) -> str:
    names = judged.classes
    if len(names) == 2:
        classes = f"{names[1]} (the positive class) or {names[0]}"
    else:
        classes = f"one of {listing(names) if len(names) <= _MOST_CLASSES_NAMED else f'{len(names):,} classes'}"
    rows = judged.kept.raw_train
    tokens = " Each row is one token of a sequence." if rows.info.sequences else ""
    predictor = Predictor(judged.kept.fit.model, judged.kept.preparation, names)
    columns = counted(len(predictor.schema.needed().features), "column")
    return f"It predicts {judged.label}: {classes}, from {columns}.{tokens}"


def _measured_part(row: dict[str, Any]) -> tuple[str, str]:
    """Give the start of the summary's keys, and the name of those rows."""
    return ("test", "held-out rows") if "test.accuracy" in row else ("train", "training rows")


def _added_metrics(row: dict[str, Any]) -> str:
    part, rows = _measured_part(row)
    values = [f"{title} is {row[f'{part}.{name}']['mean']:.3f}" for name, title in row.get("added_metrics", {}).items()]
    return f"On the {rows}, its {listing(values)}." if values else ""


def _top_tenth(judged: Judged) -> str:
    values = judged.parts[0].scores if len(judged.parts) == 1 else judged.values  # each fold has its own scale
    is_top = top_tenth(values if judged.sought else -values)
    if is_top.mean() > 0.5:
        return "It gives most rows the same score, so it cannot rank them."
    rows, found = int(is_top.sum()), int(is_top[judged.y == judged.sought].sum())
    sought = judged.sizes[judged.sought]
    part = f"{rows / judged.total:.0%}".replace("10%", "tenth")
    end = "highest" if judged.sought else "lowest"
    return (
        f"The {part} that it ranks {end} holds {found / sought:.0%} of the rows {judged.where}. "
        f"That {part} is {rows:,} of the {judged.total:,} {judged.noun}s, "
        f"and it has {found:,} of those {counted(sought, 'row')}."
    )


def _at_the_cutoff(judged: Judged) -> str:
    if any(given == judged.sought for _, given in judged.confusion):
        return _finds(judged, "At this run's cut-off, it")
    return "This run's cut-off flags no row at all, so choose another one below."


def _finds(judged: Judged, subject: str) -> str:
    sought = judged.sought
    found, false_alarms = judged.confusion[sought, sought], judged.confusion[1 - sought, sought]
    if not judged.sizes[sought]:
        return f"There is no {judged.noun} {judged.where}, so it is not known how well it finds them."
    return (
        f"{subject} finds {found:,} of the {judged.sought_rows}. "
        f"It gives the same answer wrongly for {counted(false_alarms, 'other row')}."
    )


def _accuracy(row: dict[str, Any], judged: Judged | None) -> str:
    part, rows = _measured_part(row)
    if judged and judged.kept.repeats == 1:
        right = sum(judged.confusion[index, index] for index in range(len(judged.classes)))
        text = f"It is right on {right:,} of the {judged.total:,} {rows} ({right / judged.total:.1%})."
    else:
        mean = f", as a mean of {row['trials']:,} trials" if row["trials"] > 1 else ""
        text = f"It is right on {row[f'{part}.accuracy']['mean']:.1%} of the {rows}{mean}."
    if baseline := row.get(f"{part}.baseline_accuracy"):
        text += f" Always answering the commonest class is right on {baseline['mean']:.1%}."
    return text


def _auc(row: dict[str, Any]) -> str:
    if not (interval := auc_interval(row)):
        return ""
    return (
        f"Its AUC is {row['test.auc']['mean']:.3f} (95% interval: {interval[0]:.3f} to {interval[1]:.3f}), "
        "where 0.5 is guessing and 1 is a perfect ranking."
    )


def _macro_f1(row: dict[str, Any]) -> str:
    if "held_out" not in row:
        return ""
    return f"Its macro-F1, which weighs all classes equally, is {row['test.f1']['mean']:.3f} out of 1."


def _which_rows(judged: Judged, has_cutoff: bool) -> str:
    kept = judged.kept
    if not judged.is_held_out:
        return "No rows were held out, so expect it to do worse on new rows." if has_cutoff else ""
    folds = f"The counts add up {len(kept.results)} folds. " if len(kept.results) > 1 else ""
    repeats = f"The counts are from the first of {kept.repeats:,} repeats." if kept.repeats > 1 else ""
    return f"{folds}{repeats}".strip()
