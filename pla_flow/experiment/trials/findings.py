"""Says in words what the held-out scores, the selection and the weights mean."""

from collections.abc import Iterator

import numpy as np

from pla_flow.components.fit import Fit
from pla_flow.components.model import LinearModel, hyperplane_of
from pla_flow.components.results import Candidate, SummaryRow
from pla_flow.data.dataset import Dataset
from pla_flow.experiment.trials.runner import TrialRunner
from pla_flow.model.predictor import Predictor
from pla_flow.text.names import counted, listing
from pla_flow.text.summaries import title_of
from pla_flow.workflow.sections import Select

_MOST_SAID = 6
_MOST_WEIGHTS = 12
_FEWEST_TO_JUDGE = 20  # test rows


def about_scores(summary: list[SummaryRow]) -> Iterator[str]:
    for row in [row for row in summary if "held_out" in row][:_MOST_SAID]:
        if weaknesses := list(_weaknesses(row)):
            yield f"{title_of(row['trainer'], row['params'])} {', and '.join(weaknesses)}{_about_ranking(row)}."


def _weaknesses(row: SummaryRow) -> Iterator[str]:
    held = row["held_out"]
    has_enough_rows = held["rows"] >= _FEWEST_TO_JUDGE
    if held["never_predicted"] and has_enough_rows:
        yield f"never predicts {listing(map(repr, held['never_predicted']))} on the test rows"
    baseline = row["test.baseline_accuracy"]["mean"]
    is_no_better = row["test.accuracy"]["mean"] <= baseline
    if held["interval"][0] <= baseline and (has_enough_rows or is_no_better):
        how = "no better" if is_no_better else "not clearly better"
        yield f"is {how} than the baseline: always answering the commonest class has an accuracy of {baseline:.4f}"


def _about_ranking(row: SummaryRow) -> str:
    """A model with a poor accuracy may still be of use."""
    recalls = row["held_out"]["recall"].values()
    if len(recalls) != 2 or row.get("test.auc", {}).get("mean", 0) <= 0.65:
        return ""
    if min(recalls) < 0.5:
        return ". Its scores do rank the rows, so `threshold: balanced_accuracy` would find more of the rare class"
    if row["test.accuracy"]["mean"] < row["test.baseline_accuracy"]["mean"]:
        return ", which is the price of finding the rare class"
    return ""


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
