"""A playback's frames as the numbers that the page's player draws. Places are in thousandths of the plot."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from pla_flow import KeptModel
from pla_flow_plugins.reporters.page.regions import paths_of
from pla_flow_plugins.reporters.plotting.canvas import short, told_apart
from pla_flow_plugins.reporters.plotting.frames import Frame, frames_of, note_for
from pla_flow_plugins.reporters.plotting.palette import GREY, colour_of

_MOST_POINTS = 500
_MOST_WEIGHTS = 10
_MOST_FRAMES = 128
_MOST_PRODUCTS = 40_000_000  # for counting the errors of all the frames
_MOST_BOXED = 150


def playbacks_of(kept: KeptModel) -> list[dict[str, Any]]:
    affordable = _MOST_PRODUCTS // (len(kept.train) * (kept.train.width + 8))
    count = max(9, min(_MOST_FRAMES, affordable) // max(1, len(kept.fit.parts)))
    return [playback_of(kept, frames) for frames in frames_of(kept, count, _MOST_POINTS)]


def playback_of(kept: KeptModel, frames: list[Frame]) -> dict[str, Any]:
    first = frames[0]
    sample, fit = first.sample, kept.fit.parts[first.sample.against_rest or 0] if kept.fit.parts else kept.fit
    names = told_apart(sample.class_names)
    return {
        "title": f"{kept.title}: {first.problem}" if first.problem else kept.title,
        "note": note_for(kept, first),
        "updates": fit.updates,
        "classes": [{"name": name, "colour": colour_of(k)} for k, name in enumerate(names)],
        "labels": sample.points.y.tolist(),
        "axes": [short(label, 44) for label in first.view.labels],
        "features": told_apart(kept.train.feature_names[:_MOST_WEIGHTS]),
        "more": max(0, kept.train.width - _MOST_WEIGHTS),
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
    points = np.round(1000 * (frame.view.xy - low) / (high - low), 1)
    return {"points": points.ravel().tolist(), "ticks": [ticks[0], [] if frame.view.lanes else ticks[1]]}


def _frame(frame: Frame) -> dict[str, Any]:
    sample, update, train, model = frame.sample, frame.update, frame.sample.kept.train, frame.lines[0].model
    regions, lines = [], []
    for line in frame.lines:
        own, path = paths_of(sample, frame.view, line.model)
        look = {"name": line.label, "colour": line.colour, "dashed": line.style == "--", "width": line.width}
        lines.append(look | {"path": path, "role": "before" if line.model is frame.before else "boundary"})
        if line.model is frame.shaded:
            shown = {index: region for index, region in own.items() if frame.view.shows_classes or index == 0}
            regions = [[colour_of(index) if frame.view.shows_classes else GREY, d] for index, d in shown.items()]
    facts = []
    if update:  # `row` and `line` as in the trace
        line_number = f" (line {train.rows[update.row]})" * (train.source.unit == "line")
        facts = [["epoch", str(update.epoch)], ["caused by", f"row {train.positions[update.row]}{line_number}"]]
    weights = np.ravel(linear.weights if (linear := model.as_linear()) else [])
    return {
        "caption": frame.caption,
        "why": frame.explanation,
        "facts": facts,
        "ringed": update and sample.position_of(update.row),
        "wrong": frame.wrong.tolist() if len(frame.wrong) <= _MOST_BOXED else [],
        "weights": [f"{weight:.6g}" for weight in weights[:_MOST_WEIGHTS]] if len(weights) == train.width else [],
        "bias": f"{bias:.6g}" if isinstance(bias := model.constant_term(), float) else None,
        "regions": regions,
        "lines": lines,
    }
