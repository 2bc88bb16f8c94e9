"""Says in words how the data was read, and why a trainer did not converge."""

from collections.abc import Iterator

import numpy as np

from pla_flow.components.results import Result
from pla_flow.data.table import Table
from pla_flow.experiment.trials.runner import Trial
from pla_flow.text.names import counted, listing
from pla_flow.workflow import Workflow

_MOST_ADVICE = 6


def about_reading(data: Table) -> Iterator[str]:
    source = data.source
    sizes = zip(data.class_names, np.bincount(data.y), strict=False)
    yield (
        f"{source.name}: {counted(len(data), 'row')}, {counted(len(data.names), 'feature')}. "
        + (f"The label is {source.label!r}: " if source.label else "The classes are ")
        + listing((f"{name} ({size:,})" for name, size in sizes), 10)
        + "."
    )
    if source.ignored:
        reasons: dict[str, list[str]] = {}
        for name, why in source.ignored.items():
            reasons.setdefault(why, []).append(repr(name))
        yield ("  Left out: " + "; ".join(f"{listing(names, 30)} ({why})" for why, names in reasons.items()) + ".")
    filled = set(data.filled_columns)
    if not data.numbers.sparse and (blank := [repr(name) for name in data.names if name not in filled]):
        yield f"  These columns are completely blank, so nothing is learned from them: {listing(blank)}."
    yield from (f"  {note}" for note in source.notes)


def about_convergence(workflow: Workflow, results: dict[Trial, Result]) -> Iterator[str]:
    plan = workflow.plan
    steps = {step.name for step in workflow.components()}
    if plan.select:
        return  # it was chosen for its held-out score
    failed: dict[int, list[Result]] = {}
    for trial in sorted(trial for trial, result in results.items() if not result["converged"]):
        failed.setdefault(trial.variant, []).append(results[trial])
    told = set()
    for number, its_results in list(failed.items())[:_MOST_ADVICE]:
        variant, first = plan.variants[number], its_results[0]
        trials = plan.repeat * (plan.setups[variant.setup].folds or 1)
        if first["stop"] == "finished":
            continue  # a trainer without iterations cannot fail to converge
        text = f"{variant.title} did not converge"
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
        advice = variant.trainer.advice(first, steps)
        yield text if not advice or advice in told else f"{text} {advice}"
        told.add(advice)
    if len(failed) > _MOST_ADVICE:
        yield f"{len(failed) - _MOST_ADVICE:,} more did not always converge: see the table."
