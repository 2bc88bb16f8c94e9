"""Says in words what the held-out scores, the selection and the weights mean."""

from collections.abc import Iterator

import numpy as np

from pla_flow.components.fit import Fit
from pla_flow.components.model import LinearModel, hyperplane_of
from pla_flow.components.results import Candidate, SummaryRow
from pla_flow.data.dataset import Dataset
from pla_flow.experiment.trials.answer import WORST_CLASSES, ranks_well
from pla_flow.experiment.trials.runner import TrialRunner
from pla_flow.model.predictor import Predictor
from pla_flow.text.names import counted, listing
from pla_flow.text.summaries import is_brief, merged_notes, row_title, title_of
from pla_flow.workflow.sections import Select

_MOST_SAID = 6
_MOST_WEIGHTS = 12
_FEWEST_TO_JUDGE = 20  # test rows


def about_scores(summary: list[SummaryRow], *, has_threshold: bool) -> list[str]:
    has_answer = len(summary) == 1 and is_brief(summary)
    notes, advice = [], []
    for row in [row for row in summary if "held_out" in row][:_MOST_SAID]:
        held = row["held_out"]
        least_found = min(held["recall"], key=held["recall"].get)
        if not (held["uneven"] and ranks_well(row)):
            if weaknesses := list(_weaknesses(row, has_answer=has_answer)):
                notes.append(f"{row_title(row)} {', and '.join(weaknesses)}.")
        elif held["recall"][least_found] < 0.5:
            advice.append(f"To find more rows of class {least_found!r}, add `threshold: balanced_accuracy`.")
        elif row["test.accuracy"]["mean"] < row["test.baseline_accuracy"]["mean"]:
            notes.append(f"{row_title(row)} is less accurate than the baseline: the price of finding the rare class.")
    return merged_notes(notes if has_threshold else notes + advice, summary)


def _weaknesses(row: SummaryRow, *, has_answer: bool) -> Iterator[str]:
    held = row["held_out"]
    has_enough_rows = held["rows"] >= _FEWEST_TO_JUDGE
    never = held["never_predicted"]
    are_named = has_answer and held["positive"] is None and len(never) <= WORST_CLASSES
    if never and has_enough_rows and not are_named:
        yield f"never predicts {listing(map(repr, never))} on the test rows"
    baseline = row["test.baseline_accuracy"]["mean"]
    is_no_better = row["test.accuracy"]["mean"] <= baseline
    if held["interval"][0] <= baseline and (has_enough_rows or is_no_better):
        how = "no better" if is_no_better else "not clearly better"
        yield f"is {how} than the baseline: always answering the commonest class has an accuracy of {baseline:.4f}"


def about_selection(select: Select, candidates: list[Candidate]) -> Iterator[str]:
    if not candidates:
        return
    best, *others = [f"{title_of(c['trainer'], c['params'])}, {c['value']:.4f}" for c in candidates[:3]]
    text = (
        f"Selected among {counted(len(candidates), 'candidate')}, by {select.by} over {select.folds} folds of the "
        f"training rows: {best}."
    )
    yield f"{text} Next: {'; '.join(others)}." if others else text


def weights_lines(runner: TrialRunner, fits: dict[int, Fit[Predictor]]) -> list[str]:
    """Textbook exercises ask for the weights. Give them if the run has few trials, and they fit on a line."""
    plan = runner.plan
    if plan.trials != len(fits) or len(fits) > _MOST_SAID:
        return []
    lines = []
    for number, fit in sorted(fits.items()):
        variant = plan.variants[number]
        plane = hyperplane_of(fit.model)
        is_short = plane is not None and plane.weights.ndim == 1 and len(plane.weights) <= _MOST_WEIGHTS
        if plane and is_short and (plan.select or not variant.params):
            one_row = runner.loaded(variant.setup, 0)[0].take(slice(0, 1))
            lines.append(_weights_line(variant.id, fit.model, plane, fit.model.preparation.apply(one_row)))
    return lines


def _weights_line(id: str, predictor: Predictor, plane: LinearModel, data: Dataset) -> str:
    preparation = predictor.preparation
    plane, is_own = preparation.unscaled(plane, data.number_places)
    weights = [f"{weight + 0:.8g}" for weight in plane.weights]
    if data.feature_names != tuple(f"c{at}" for at in range(data.width)):
        weights = [f"{name} {weight}" for name, weight in zip(data.feature_names, weights, strict=True)]
    line = f"{id}: weights ({', '.join(weights)}), bias {float(np.asarray(plane.bias)):.8g}"
    if preparation.transforms:
        line += ", in the data's own units" if is_own else ", over the transformed features"
    threshold = predictor.decision.threshold
    return line if threshold is None else f"{line}; positive from a score of {threshold:.8g}"
