from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from pla_flow import Array, Dataset, Detail, Fit, History, KeptModel, Model, Report
from pla_flow.toolkit import counted, json_text
from pla_flow_plugins.reporters.fits import THE_REST
from pla_flow_plugins.reporters.plotting.bases import DrawingReporter, user_words
from pla_flow_plugins.reporters.plotting.canvas import Axes, Figure, count_axis, line_key, log_scale, small_multiples
from pla_flow_plugins.reporters.plotting.labels import first_shown, problem_name, short, shown_name
from pla_flow_plugins.reporters.plotting.palette import BLUE, GREY, INK, ORANGE, colour_of, marker_of
from pla_flow_plugins.reporters.plotting.panel import RING
from pla_flow_plugins.reporters.plotting.sample import PlotSample
from pla_flow_plugins.reporters.plotting.views import TRANSFORMED_AXES
from pla_flow_plugins.reporters.training.findings import Finding, TrainerOutcome, outcome_of, whole_bound
from pla_flow_plugins.separability.verdict import SeparabilityVerdict

_MOST_SAID = 12
_MOST_PANELS = 9
_STAR: Any = {"marker": "*", "markersize": 15, "color": INK, "linestyle": ""}


class _Examined(NamedTuple):
    """A finding without its rows. A sweep may have too many sets of rows to keep them all in memory."""

    verdict: SeparabilityVerdict
    facts: dict[str, Any]
    outcomes: list[TrainerOutcome]


class _Proof(NamedTuple):
    """A trainer's updates on separable rows, to be drawn beside Novikoff's bound."""

    class_names: Sequence[str]
    history: History
    verdict: SeparabilityVerdict
    outside_theorem: str | None


class Separability(DrawingReporter, name="separability"):
    """Prove that a hyperplane can separate the training rows, or show a few rows that no hyperplane separates.

    If the rows are separable, `separability.json` has the widest margin and Novikoff's bound on the updates. A figure
    shows how the weights turn towards the separator, as in the proof. If not, the file lists those few rows (the
    witness), and `witness-ID.png` shows where the convex hulls of the two classes overlap.
    """

    for_teaching = True
    history: ClassVar[Detail] = "sample"

    def report(self, run: Report) -> None:
        examined: dict[tuple[int, int, bool], _Examined] = {}
        for kept in run.kept():
            if kept.trainer.takes_gaps and kept.train.features.first_bad():
                run.say(
                    f"{self.name}: no verdict for {kept.title}, because a row with a gap lies on neither side of a "
                    "hyperplane. Fill the gaps with `transform: impute`."
                )
                continue
            overlapping, proofs = [], []
            for positive, data, fit in _problems(kept):
                key = (kept.setup, positive, kept.trainer.has_bias())  # trainers with the same key share a verdict
                if key not in examined:
                    finding = Finding(kept, data)
                    examined[key] = _Examined(finding.verdict, finding.as_json(), [])
                    if finding.verdict.witness and not finding.through_origin:
                        overlapping.append(finding)
                verdict, _, outcomes = examined[key]
                if fit is not None:
                    outcomes.append(outcome := outcome_of(kept, fit, verdict))
                    if verdict.separable and len(fit.history) and fit.history[0].model.as_linear():
                        proofs.append(_Proof(data.class_names, fit.history, verdict, outcome.outside_theorem))
            self._draw(run, kept, overlapping, proofs)
            if kept.trainer.multiclass and len(kept.train.class_names) > 2:
                run.say(
                    f"Each verdict is for one class against the rest. {kept.title} trains all classes together, "
                    "so it may converge even if a class is not separable from the rest."
                )
        _write_and_say(run, list(examined.values()))

    def _draw(self, run: Report, kept: KeptModel, overlapping: list[Finding], proofs: list[_Proof]) -> None:
        if overlapping:
            with self.drawing(run, user_words(kept), f"witness-{kept.id}") as save:
                save(_witness_figure(kept, overlapping))
        if proofs:
            with self.drawing(run, user_words(kept), f"{self.name}-{kept.id}") as save:
                save(_proof_figure(kept, proofs))


def _problems(kept: KeptModel) -> Iterator[tuple[int, Dataset, Fit[Model] | None]]:
    """Yield each positive class, the rows labelled -1 and +1 for it, and its own fit if it has one."""
    data = kept.train
    if data.row_weights is not None:
        data = data.take(np.flatnonzero(data.row_weights))
    class_count = len(kept.train.class_names)
    if class_count == 2:
        yield 1, data.against_rest(1), kept.fit
        return
    for index in range(class_count):
        yield index, data.against_rest(index), kept.fit.parts[index] if kept.fit.parts else None


def _write_and_say(run: Report, entries: list[_Examined]) -> None:
    results = [entry.facts | {"trainers": [outcome._asdict() for outcome in entry.outcomes]} for entry in entries]
    run.write("separability.json", json_text({"format": 1, "results": results}))
    for entry in entries[:_MOST_SAID]:
        remarks = [f"  {outcome.remark}" for outcome in entry.outcomes[:_MOST_SAID]]
        run.say("\n".join([entry.facts["verdict"], *remarks]))
    if len(entries) > _MOST_SAID:
        run.say(f"{len(entries) - _MOST_SAID:,} more verdicts are in separability.json.")


def _proof_figure(kept: KeptModel, proofs: Sequence[_Proof]) -> Figure:
    title = "why it must converge"
    notes = [
        "R is the length of the longest row. The margin γ is the distance from the best separator to the nearest row.",
        _space_of_proof(kept),
        "After t updates, the cosine is at least √t·γ/R. A cosine is at most 1, so there are at most (R/γ)² updates.",
        first_shown(_MOST_PANELS, len(proofs), "classes"),
    ]
    if not all(proof.verdict.widest for proof in proofs):
        notes.append("Where it says γ ≥, a wider margin may exist. Scale the features to find it.")
    if outside := proofs[0].outside_theorem:
        title = "the weights beside the best separator"
        notes.append(f"The theorem does not cover {outside}, so the cosine may fall below the dashed curve.")
    key = [
        line_key("cosine of weights and separator", color=BLUE),
        line_key("its lower bound, √t·γ/R", color=ORANGE, linestyle="--"),
    ]
    shown = proofs[:_MOST_PANELS]
    figure, panels = small_multiples(f"{short(kept.title, 40)}: {title}", len(shown), notes=notes, key=key)
    for axes, proof in zip(panels, shown, strict=True):
        _draw_proof(axes, proof)
    return figure


def _space_of_proof(kept: KeptModel) -> str:
    features = "the features after the transforms" if kept.preparation.transforms else "the features"
    if not kept.trainer.has_bias():
        return f"Both are measured in the space of {features}. There is no bias, so the separator meets the origin."
    return f"Both are measured in the space of {features} and the constant input 1, so the bias counts as a weight."


def _draw_proof(axes: Axes, proof: _Proof) -> None:
    verdict = proof.verdict
    assert verdict.separator is not None and verdict.margin is not None
    numbers = [update.number for update in proof.history]
    cosines = [_cosine(update.model, verdict.separator) for update in proof.history]
    bound = verdict.mistake_bound or 1
    steps = np.geomspace(1, max(2, bound, numbers[-1]), 200)
    axes.axhline(1, color=GREY, linewidth=0.8)
    axes.plot(steps, np.sqrt(steps) * verdict.margin / verdict.radius, color=ORANGE, linestyle="--")
    axes.plot(numbers, cosines, color=BLUE, marker="o" if len(numbers) <= 40 else "", markersize=4)
    title = (
        f"{problem_name(proof.class_names)}\n"
        f"R = {verdict.radius:.4g}, γ {'=' if verdict.widest else '≥'} {verdict.margin:.4g}\n"
        f"{counted(numbers[-1], 'update')}; the bound is {whole_bound(bound)}"
    )
    axes.set(title=title, xlabel="update t", ylabel="cosine", ylim=(min(0, *cosines) - 0.04, 1.06))
    if bound > 20 * numbers[-1]:  # so that both the updates and the bound can be seen
        log_scale(axes, "x", "{x:,.8g}")
    else:
        count_axis(axes.xaxis)


def _cosine(model: Model, separator: Array) -> float:
    linear = model.as_linear()
    assert linear is not None
    plane = linear.reduced()
    w = np.append(plane.weights, plane.bias)
    return float(w @ separator / (np.linalg.norm(w) or 1))


def _witness_figure(kept: KeptModel, findings: Sequence[Finding]) -> Figure:
    """Show why no hyperplane separates the rows: the convex hulls of a few rows of each class overlap."""
    width = kept.train.width
    boundary = "line" if width <= 2 else "hyperplane"
    notes = [
        "The ringed rows are the proof. The star lies between the ringed rows of one class, and also between those "
        f"of the other class. So a {boundary} that separates the classes would need the star on both of its sides.",
        first_shown(_MOST_PANELS, len(findings), "classes"),
    ]
    if width > 2:
        basis = np.column_stack(PlotSample(kept).spread)
        labels = ["main direction", "second direction"]
        notes.append(f"{width:,} features are shown along their two main directions.")
    else:
        basis = np.eye(width, 2)
        labels = [*(shown_name(kept, name) for name in kept.train.feature_names), ""]
        if kept.preparation.transforms:
            notes.append(TRANSFORMED_AXES)
    shown = findings[:_MOST_PANELS]
    names = shown[0].data.class_names if len(shown) == 1 else (THE_REST, "the class")
    key = [line_key(name, color=colour_of(at), marker=marker_of(at), linestyle="") for at, name in enumerate(names)]
    key.append(line_key("rows of the proof", **RING))
    key.append(line_key("where the classes overlap", **_STAR))
    title = f"{short(kept.title, 40)}: why no {boundary} separates the classes"
    figure, panels = small_multiples(title, len(shown), notes=notes, key=key)
    for axes, finding in zip(panels, shown, strict=True):
        _draw_witness(axes, finding, basis)
        axes.set(title=problem_name(finding.data.class_names), xlabel=short(labels[0]), ylabel=short(labels[1]))
    return figure


def _draw_witness(axes: Axes, finding: Finding, basis: Array) -> None:
    data, witness = finding.data, finding.verdict.witness
    assert witness is not None
    others = np.arange(0, len(data), 1 + len(data) // 1000)
    others_xy = data.part(others) @ basis
    xy = data.part(witness.rows) @ basis
    y = data.y[witness.rows]
    for at, label in enumerate((-1, 1)):
        colour, marker = colour_of(at), marker_of(at)
        own = xy[y == label]
        axes.plot(*others_xy[data.y[others] == label].T, marker, color=colour, markersize=4, alpha=0.3)
        axes.fill(*_hull(own).T, facecolor=(colour, 0.15), edgecolor=colour, linewidth=2)
        axes.plot(*own.T, marker, color=colour, markersize=8)
    axes.plot(*xy.T, **RING)
    common_mean = witness.shares[y > 0] @ xy[y > 0]
    axes.plot(*common_mean, **_STAR)
    if data.width == 1:
        axes.set_yticks([])


def _hull(xy: Array) -> Array:
    """Return the corners of the convex hull, in order. Points on one line are their own hull."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        return np.asarray(xy[ConvexHull(xy).vertices])
    except QhullError:
        return xy
