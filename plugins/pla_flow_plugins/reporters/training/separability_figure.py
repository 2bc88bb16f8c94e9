"""The figure of the convergence proof."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pla_flow import Array, KeptModel, Model
from pla_flow_plugins.reporters.plotting.canvas import count_axis, line_key, log_scale, small_multiples
from pla_flow_plugins.reporters.plotting.labels import problem_name, short
from pla_flow_plugins.reporters.plotting.palette import BLUE, GREY, ORANGE
from pla_flow_plugins.reporters.training.findings import Proof

_MOST_PANELS = 9


def proof_figure(kept: KeptModel, proofs: Sequence[Proof]) -> Figure:
    title = "why it must converge"
    notes = ["Each update raises the floor under the cosine. A cosine cannot pass 1, so the updates must end."]
    if outside := proofs[0].outside_theorem:
        title = "the weights beside the best separator"
        notes.append(f"The theorem does not cover {outside}, so the cosine may dip below the floor.")
    key = [
        line_key("cosine of weights and separator", color=BLUE),
        line_key("floor: √t × margin / radius", color=ORANGE, linestyle="--"),
    ]
    shown = proofs[:_MOST_PANELS]
    figure, panels = small_multiples(f"{short(kept.title, 40)}: {title}", len(shown), notes=notes, key=key)
    for axes, proof in zip(panels, shown, strict=True):
        _draw_proof(axes, proof)
    return figure


def _draw_proof(axes: Axes, proof: Proof) -> None:
    verdict = proof.verdict
    assert verdict.separator is not None and verdict.margin is not None
    numbers = [update.number for update in proof.history]
    cosines = [_cosine(update.model, verdict.separator) for update in proof.history]
    bound = verdict.mistake_bound or 1
    steps = np.geomspace(1, max(2, bound, numbers[-1]), 200)
    axes.axhline(1, color=GREY, linewidth=0.8)
    axes.plot(steps, np.sqrt(steps) * verdict.margin / verdict.radius, color=ORANGE, linestyle="--")
    axes.plot(numbers, cosines, color=BLUE, marker="o" if len(numbers) <= 40 else "", markersize=4)
    title = f"{problem_name(proof.class_names)}\n{numbers[-1]:,} updates; the bound is {verdict.mistake_bound:,.6g}"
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
