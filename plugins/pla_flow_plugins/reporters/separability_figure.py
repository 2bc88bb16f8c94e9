"""The figure of the convergence proof."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from pla_flow import Array, History, KeptModel, Model
from pla_flow_plugins.reporters.plotting.canvas import count_axis, line_key, short, small_multiples
from pla_flow_plugins.reporters.plotting.palette import BLUE, GREY, ORANGE
from pla_flow_plugins.separability.verdict import Verdict

_MOST_PANELS = 9


def proof_figure(kept: KeptModel, problems: Sequence[tuple[Sequence[str], History, Verdict, str | None]]) -> Figure:
    """Each problem has its classes, history and verdict, and what puts it outside the theorem, if anything."""
    note = "Each update raises the floor under the cosine. A cosine cannot pass 1, so the updates must end."
    if outside := problems[0][3]:
        note += f" The theorem does not cover {outside}, so the cosine may dip below the floor."
    key = [
        line_key("cosine of weights and separator", color=BLUE),
        line_key("floor: √t × margin / radius", color=ORANGE, linestyle="--"),
    ]
    problems = problems[:_MOST_PANELS]
    title = "the weights beside the best separator" if outside else "why it must converge"
    figure, panels = small_multiples(f"{short(kept.title, 40)}: {title}", len(problems), note=note, key=key)
    for axes, ((negative, positive), history, verdict, _) in zip(panels, problems, strict=True):
        assert verdict.separator is not None and verdict.margin is not None
        numbers = [update.number for update in history]
        cosines = [_cosine(update.model, verdict.separator) for update in history]
        bound = verdict.mistake_bound or 1
        steps = np.geomspace(1, max(2, bound, numbers[-1]), 200)
        axes.axhline(1, color=GREY, linewidth=0.8)
        axes.plot(steps, np.sqrt(steps) * verdict.margin / verdict.radius, color=ORANGE, linestyle="--")
        axes.plot(numbers, cosines, color=BLUE, marker="o" if len(numbers) <= 40 else "", markersize=4)
        problem = f"{short(positive, 16)} against {short(negative, 16)}\n"
        title = f"{problem}{numbers[-1]:,} updates; the bound is {verdict.mistake_bound:,.6g}"
        axes.set(title=title, xlabel="update t", ylabel="cosine", ylim=(min(0, *cosines) - 0.04, 1.06))
        if bound > 20 * numbers[-1]:  # so that both the updates and the bound can be seen
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:,.8g}")
            axes.xaxis.set_minor_formatter("")
        else:
            count_axis(axes.xaxis)
    return figure


def _cosine(model: Model, separator: Array) -> float:
    linear = model.as_linear()
    assert linear is not None
    plane = linear.reduced()
    w = np.append(plane.weights, plane.bias)
    return float(w @ separator / (np.linalg.norm(w) or 1))
