import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from pla_flow import Dataset, Detail, Fit, KeptModel, Model, Report
from pla_flow.toolkit import counted, json_text, listing
from pla_flow_plugins.reporters.plotting.options import DrawingReporter, words_of
from pla_flow_plugins.separability.verdict import Verdict, decide_separability, decide_through_origin

_MOST_SAID = 12


class Separability(DrawingReporter, name="separability"):
    """Prove that a hyperplane can separate the training rows, or show the few rows that rule it out.

    `separability.json` has the widest margin and Novikoff's bound on the updates, or a witness. Where the rows
    are separable, a figure shows each trainer's weights turning towards the separator, as in the proof. Where they
    are not, `witness-ID.png` shows where the classes' hulls meet.
    """

    history: ClassVar[Detail] = "sample"

    def report(self, run: Report) -> None:
        verdicts: dict[tuple[int, int, bool], Verdict] = {}
        results: dict[tuple[int, int, bool], dict[str, Any]] = {}
        for kept in run.kept():
            proofs, witnesses = [], []
            for index, data, fit in _problems(kept):
                if (key := (kept.setup, index, has_bias := kept.trainer.has_bias())) not in verdicts:
                    verdicts[key] = (decide_separability if has_bias else decide_through_origin)(data)
                    results[key] = _result(verdicts[key], data, kept)
                    witnesses += [(data, witness)] if (witness := verdicts[key].witness) and has_bias else []
                if fit is not None:
                    results[key]["trainers"].append(about := _about_fit(verdicts[key], kept, fit))
                    if verdicts[key].separable and _has_hyperplanes_to_show(fit):
                        proofs.append((data.class_names, fit.history, verdicts[key], about["outside_theorem"]))
            if kept.trainer.multiclass and len(kept.train.class_names) > 2:
                run.say(f"The verdicts are for each class against the rest. {kept.title} can converge without that.")
            if witnesses:
                from pla_flow_plugins.reporters.witness_figure import witness_figure

                with self.drawing(run, words_of(kept), f"witness-{kept.id}") as save:
                    save(witness_figure(kept, witnesses))
            if proofs:
                from pla_flow_plugins.reporters.separability_figure import proof_figure

                with self.drawing(run, words_of(kept), f"{self.name}-{kept.id}") as save:
                    save(proof_figure(kept, proofs))
        run.write("separability.json", json_text({"format": 1, "results": list(results.values())}))
        for result in list(results.values())[:_MOST_SAID]:
            run.say(
                "\n".join([result["verdict"], *(f"  {about['remark']}" for about in result["trainers"][:_MOST_SAID])])
            )
        if len(results) > _MOST_SAID:
            run.say(f"{len(results) - _MOST_SAID:,} more verdicts are in separability.json.")


def verdict_in_words(kept: KeptModel) -> str:
    """For a model of two classes."""
    data, has_bias = kept.train.against_rest(1), kept.trainer.has_bias()
    verdict = (decide_separability if has_bias else decide_through_origin)(data)
    return f"Verdict: {_in_words(verdict, data, through_origin=not has_bias)}"


def _has_hyperplanes_to_show(fit: Fit[Model]) -> bool:
    return len(fit.history) > 0 and fit.history[0].model.as_linear() is not None


def _problems(kept: KeptModel) -> Iterator[tuple[int, Dataset, Fit[Model] | None]]:
    """Give each two-class problem, with the fit that was made of it, if any."""
    data, count = kept.train, len(kept.train.class_names)
    if data.row_weights is not None:
        data = data.take(np.flatnonzero(data.row_weights))
    if count == 2:
        yield 1, data.against_rest(1), kept.fit
        return
    for index in range(count):
        yield index, data.against_rest(index), kept.fit.parts[index] if kept.fit.parts else None


def _result(verdict: Verdict, data: Dataset, kept: KeptModel) -> dict[str, Any]:
    separator, (rows, shares) = verdict.separator, verdict.witness or (None, None)
    params = {path: value for path, value in kept.params.items() if not path.startswith("train.")}
    negative, positive = data.class_names
    which = f"{positive} against {negative}" + (
        f" ({listing(f'{k}={v}' for k, v in params.items())})" if params else ""
    )
    return {
        "classes": list(data.class_names),
        "params": params,
        "through_origin": not kept.trainer.has_bias(),
        "separable": verdict.separable,
        "radius": _finite(verdict.radius),
        "margin": verdict.margin,
        "widest": verdict.widest,
        "mistake_bound": _finite(verdict.mistake_bound),
        "weights": None if separator is None else separator[:-1],
        "bias": None if separator is None else separator[-1],
        "witness_rows": None if rows is None else data.positions[rows],
        "witness_lines": None if rows is None else data.rows[rows],
        "witness_weights": shares,
        "verdict": f"{which}: {_in_words(verdict, data, through_origin=not kept.trainer.has_bias())}"
        + " Rows of weight 0 are left out." * (len(data) < len(kept.train)),
        "trainers": [],
    }


def _in_words(verdict: Verdict, data: Dataset, *, through_origin: bool) -> str:
    separable = "separable through the origin" if through_origin else "separable"
    if verdict.witness:
        rows = f"{data.source.unit}s {listing(data.rows[verdict.witness[0]])} of {Path(data.source.name).name}"
        if through_origin:
            return (
                f"not {separable}. Some mean of label times row is 0 at {rows}. With a bias it may be: remove `x0: 0`."
            )
        return (
            f"not separable. The classes overlap at {rows}: some mean of one class's rows there is one of the other's."
        )
    if not verdict.separable:
        return f"cannot tell whether it is {separable}, as {verdict.doubt}."
    if len(np.unique(data.y)) == 1 and not through_origin:
        return "separable, as the training rows are all of one class."
    margin = (
        f"{verdict.margin:.6g}"
        if verdict.widest
        else f"at least {verdict.margin:.6g} (scale the features for the widest)"
    )
    return (
        f"{separable}, with a margin of {margin} and a radius of {verdict.radius:.6g}. "
        f"From zero, the perceptron needs at most {_whole(verdict.mistake_bound)} updates."
    )


def _about_fit(verdict: Verdict, kept: KeptModel, fit: Fit[Model]) -> dict[str, Any]:
    outside = kept.trainer.outside_theorem()
    outside = outside or (None if kept.train.row_weights is None else "its row weights")
    ending = "converged" if fit.converged else "did not converge"
    remark = f"{kept.title} made {counted(fit.updates, 'update')} and {ending}."
    if verdict.separable and outside and fit.updates:
        remark += f" The bound does not cover {outside}."
    if not fit.converged and kept.trainer.finds_any_separator():
        if verdict.separable is False:
            remark += " No number of epochs can make it converge."
        elif verdict.separable:
            remark += " With enough epochs its updates will converge; `max_margin` gives a separator at once."
    return {
        "trainer": kept.id,
        "updates": fit.updates,
        "converged": fit.converged,
        "outside_theorem": outside,
        "remark": remark,
    }


def _finite(number: float | None) -> float | None:
    return number if number is not None and math.isfinite(number) else None


def _whole(bound: float | None) -> str:
    return f"{math.floor(bound + 1e-6):,}" if bound and bound < 1e15 else f"{bound:.3g}"
