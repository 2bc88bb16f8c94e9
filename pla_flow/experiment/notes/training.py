"""Says in words why a trainer did not converge, and which weights it found."""

from collections.abc import Iterator

from pla_flow.components.fit import Fit
from pla_flow.components.model import LinearModel, hyperplane_of
from pla_flow.components.results import Result, SummaryRow
from pla_flow.data.dataset import Dataset
from pla_flow.experiment.trials.runner import Trial, TrialRunner
from pla_flow.model.predictor import Predictor
from pla_flow.text.names import counted, default_names, joined, listing
from pla_flow.text.summaries import row_title, showing_convergence
from pla_flow.workflow import Workflow

_MOST_TRAINERS = 6
_MOST_WEIGHTS = 12


def about_convergence(workflow: Workflow, results: dict[Trial, Result], summary: list[SummaryRow]) -> Iterator[str]:
    plan = workflow.plan
    steps = {step.name for step in workflow.components()}
    if plan.select:
        return  # the winner was chosen for its held-out score, so its convergence does not matter
    failed: dict[int, list[Result]] = {}
    for trial in sorted(trial for trial, result in results.items() if not result["converged"]):
        failed.setdefault(trial.variant, []).append(results[trial])
    shown = set(map(row_title, showing_convergence(summary)))
    failed = {
        number: its_results
        for number, its_results in failed.items()
        # A trainer without iterations has simply finished. It cannot fail to converge.
        if plan.variants[number].title in shown and its_results[0]["stop"] != "finished"
    }
    titles: dict[tuple[str, str | None], list[str]] = {}
    for number, its_results in list(failed.items())[:_MOST_TRAINERS]:
        variant, first = plan.variants[number], its_results[0]
        trials = plan.repeat * (plan.setups[variant.setup].folds or 1)
        text = "did not converge"
        if trials > 1:
            text += f" in {len(its_results):,} of {trials:,} trials: {first['stop']} ended them."
        else:
            stuck = [part["class"] for part in first["details"].get("classes", []) if not part["converged"]]
            if stuck:
                text += f" for {listing(stuck)} against the rest"
            text += (
                f": {first['stop']} ended it after {counted(first['updates'], 'update')} "
                f"in {counted(first['epochs'], 'epoch')}, "
                f"with {first['train']['errors']:,} of {first['train']['rows']:,} training rows wrong."
            )
        titles.setdefault((text, variant.trainer.advice(first, steps)), []).append(variant.title)
    told = set()
    for (ending, advice), names in titles.items():
        text = f"{joined(names)} {ending}"
        yield text if not advice or advice in told else f"{text} {advice}"
        told.add(advice)
    if len(failed) > _MOST_TRAINERS:
        yield f"{len(failed) - _MOST_TRAINERS:,} more did not always converge: see the table."


def weights_lines(runner: TrialRunner, fits: dict[int, Fit[Predictor]]) -> list[str]:
    """Textbook exercises ask for the weights. Give them if the run has few trials, and they fit on a line."""
    plan = runner.plan
    if plan.trials != len(fits) or len(fits) > _MOST_TRAINERS:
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
    if data.feature_names != default_names(data.width):
        weights = [f"{name} {weight}" for name, weight in zip(data.feature_names, weights, strict=True)]
    line = f"{id}: weights ({', '.join(weights)}), bias {plane.bias + 0:.8g}"
    if preparation.transforms:
        line += ", in the data's own units" if is_own else ", over the transformed features"
    threshold = predictor.decision.threshold
    return line if threshold is None else f"{line}; positive from a score of {threshold:.8g}"
