"""A playback's frames as the numbers that the page's player draws. Places are in thousandths of the plot."""

from typing import Any

import numpy as np
from contourpy import contour_generator
from matplotlib.ticker import MaxNLocator

from pla_flow import Array, KeptModel
from pla_flow_plugins.reporters.playback_figure import Frame, frames_of, note_for
from pla_flow_plugins.reporters.plotting.canvas import short
from pla_flow_plugins.reporters.plotting.palette import GREY, colour_of
from pla_flow_plugins.reporters.plotting.panel import field_of, leads_of

_MOST_POINTS = 500
_MOST_WEIGHTS = 10
_MOST_FRAMES = 128
_MOST_PRODUCTS = 40_000_000  # for counting the errors of all the frames
_GRID = 60


def playbacks_of(kept: KeptModel) -> list[dict[str, Any]]:
    affordable = _MOST_PRODUCTS // (len(kept.train) * (kept.train.width + 8))
    count = max(9, min(_MOST_FRAMES, affordable) // max(1, len(kept.fit.parts)))
    return [_playback(kept, frames) for frames in frames_of(kept, count, _MOST_POINTS)]


def _playback(kept: KeptModel, frames: list[Frame]) -> dict[str, Any]:
    first = frames[0]
    sample, history = (
        first.sample,
        (kept.fit.parts[first.sample.against_rest or 0] if kept.fit.parts else kept.fit).history,
    )
    return {
        "title": short(f"{kept.title}: {first.problem}" if first.problem else kept.title, 80),
        "note": note_for(kept, first)
        + " The weights are over the transformed features." * bool(kept.preparation.transforms),
        "updates": history[-1].number,
        "classes": [{"name": short(name), "colour": colour_of(k)} for k, name in enumerate(sample.class_names)],
        "labels": sample.points.y.tolist(),
        "axes": [short(label, 44) for label in first.view.labels],
        "lines": [{"name": line.label, "colour": line.colour, "dashed": line.style == "--"} for line in first.lines],
        "features": [short(name) for name in kept.train.feature_names[:_MOST_WEIGHTS]],
        "more": max(0, kept.train.width - _MOST_WEIGHTS),
        "unit": kept.train.source.unit,
        # A frame without a scene of its own has the first one's.
        "frames": [
            _frame(frame) | (_scene(frame) if frame is first or not frame.view.fixed else {}) for frame in frames
        ],
    }


def _scene(frame: Frame) -> dict[str, Any]:
    ranges = frame.view.ranges(len(frame.sample.class_names))
    low, high = np.transpose(ranges)
    ticks = [
        [
            [round(1000 * (at - a) / (b - a)), f"{round(at, 12 - int(np.log10(max(abs(a), abs(b))))) + 0.0:.12g}"]
            for at in MaxNLocator(5).tick_values(a, b)
            if a <= at <= b
        ]
        for a, b in ranges
    ]
    points = np.rint(1000 * (frame.view.xy - low) / (high - low)).astype(int)
    return {"points": points.ravel().tolist(), "ticks": [ticks[0], [] if frame.view.lanes else ticks[1]]}


def _frame(frame: Frame) -> dict[str, Any]:
    sample, update, train = frame.sample, frame.update, frame.sample.kept.train
    regions, lines = [], []
    for number, line in enumerate(frame.lines):
        x, y, scores = field_of(sample, frame.view, line.model, _GRID)
        lines.append("")
        for index, lead in leads_of(scores):
            tracer: Any = contour_generator(np.linspace(0, 1000, len(x)), np.linspace(0, 1000, len(y)), lead)
            if number == 0 and lead.max() > 0 and (frame.view.shows_classes or index == 0):
                rings = [
                    ring
                    for points, cuts in zip(*tracer.filled(0, np.inf), strict=True)
                    for ring in np.split(points, cuts[1:-1])
                ]
                regions.append([colour_of(index) if frame.view.shows_classes else GREY, _path(rings)])
            if index or scores.shape[2] > 1:
                lines[-1] += _path(tracer.lines(0))
    weights = np.ravel(linear.weights if (linear := update.model.as_linear()) else [])
    flat = len(weights) == train.width
    return {
        "epoch": update.epoch,
        "caption": frame.caption,
        "row": int(train.rows[update.row]),
        "ringed": sample.position_of(update.row),
        "weights": [f"{weight:.6g}" for weight in weights[:_MOST_WEIGHTS]] if flat else [],
        "bias": f"{bias:.6g}" if isinstance(bias := update.model.constant_term(), float) else None,
        "regions": regions,
        "lines": lines,
    }


def _path(runs: list[Array]) -> str:
    return "".join("M" + " ".join(map(str, np.rint(run).astype(int).ravel().tolist())) for run in runs)
