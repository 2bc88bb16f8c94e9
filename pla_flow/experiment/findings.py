"""Says in words what the held-out scores, the selection and the weights mean."""

from collections.abc import Iterator, Sequence

import numpy as np

from pla_flow.components.fit import Fit
from pla_flow.components.model import hyperplane_of
from pla_flow.components.results import Candidate, SummaryRow
from pla_flow.data.dataset import Dataset
from pla_flow.experiment.trials import TrialRunner
from pla_flow.model.predictor import Predictor
from pla_flow.text.names import counted, listing
from pla_flow.text.summaries import title_of
from pla_flow.workflow.sections import Select

_MOST_SAID, _MOST_WEIGHTS = 6, 12


def about_scores(summary: list[SummaryRow]) -> Iterator[str]:
    for row in [row for row in summary if "held_out" in row][:_MOST_SAID]:
        held, title = row["held_out"], title_of(row["trainer"], row["params"])
        accuracy, baseline = row["test.accuracy"]["mean"], row["test.baseline_accuracy"]["mean"]
        said = []
        if held["never_predicted"] and held["rows"] >= 20:
            said.append(f"never predicts {listing(map(repr, held['never_predicted']))} on the test rows")
        if held["interval"][0] <= baseline and (held["rows"] >= 20 or accuracy <= baseline):
            how = "no better" if accuracy <= baseline else "not clearly better"
            said.append(
                f"is {how} than the baseline: always answering the commonest class has an accuracy of {baseline:.4f}"
            )
        ranks_well = row.get("test.auc", {}).get("mean", 0) > 0.65 and len(held["recall"]) == 2
        if said and ranks_well and min(held["recall"].values()) < 0.5:
            said[-1] += (
                ". Its scores do rank the rows, so `threshold: balanced_accuracy` would find more of the rare class"
            )
        elif said and ranks_well and accuracy < baseline:
            said[-1] += ", which is the price of finding the rare class"
        if said:
            yield f"{title} {', and '.join(said)}."


def about_selection(select: Select, candidates: list[Candidate]) -> Iterator[str]:
    if candidates:
        best, *others = [f"{title_of(c['trainer'], c['params'])}, {c['value']:.4f}" for c in candidates[:3]]
        yield (
            f"Selected among {counted(len(candidates), 'candidate')}, by {select.by} over {select.folds} folds of the "
            f"training rows: {best}." + f" Next: {'; '.join(others)}." * bool(others)
        )


def weights_lines(runner: TrialRunner, fits: dict[int, Fit[Predictor]]) -> list[str]:
    """Only for a run of a few single trials."""
    plan, lines = runner.plan, []
    for number, fit in sorted(fits.items()) if plan.trials == len(fits) <= _MOST_SAID else ():
        if not (variant := plan.variants[number]).params or plan.select:
            one_row = fit.model.preparation.apply(runner.loaded(variant.setup, 0)[0].take(slice(0, 1)))
            lines.append(_weights_line(variant.id, fit.model, one_row))
    return list(filter(None, lines))


def _weights_line(id: str, predictor: Predictor, data: Dataset) -> str | None:
    """A textbook's answer is the weights, so give them where they fit on a line."""
    plane = hyperplane_of(predictor.model)
    if plane is None or plane.weights.ndim > 1 or data.width > _MOST_WEIGHTS:
        return None
    preparation = predictor.preparation
    plane, is_own = preparation.unscaled(plane, data.number_places)
    is_named = data.feature_names != tuple(f"c{at}" for at in range(data.width))
    names: Sequence[str] = [f"{name} " * is_named for name in data.feature_names]
    weights = ", ".join(f"{name}{weight + 0:.8g}" for name, weight in zip(names, plane.weights, strict=True))
    units = ", in the data's own units" if is_own else ", over the transformed features"
    line = f"{id}: weights ({weights}), bias {float(np.asarray(plane.bias)):.8g}" + units * bool(preparation.transforms)
    threshold = predictor.decision.threshold
    return line if threshold is None else f"{line}; positive from a score of {threshold:.8g}"
