"""Turns frames into the JSON that player.js draws. Coordinates run from 0 to 1000 across the plot."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from pla_flow import KeptModel
from pla_flow_plugins.reporters.fits import fits_of
from pla_flow_plugins.reporters.page.regions import paths_of
from pla_flow_plugins.reporters.plotting.grid import shade_of
from pla_flow_plugins.reporters.plotting.labels import short, told_apart
from pla_flow_plugins.reporters.plotting.palette import colour_of
from pla_flow_plugins.reporters.plotting.panel import MOST_BOXED
from pla_flow_plugins.reporters.plotting.views import Range
from pla_flow_plugins.reporters.training.frames import PlaybackFrame, frames_of, note_for

_MOST_POINTS = 500
_MOST_WEIGHTS = 10
_MOST_FRAMES = 128
_MOST_PRODUCTS = 40_000_000  # limits the multiplications needed to count the errors of all frames


def playbacks_of(kept: KeptModel) -> list[dict[str, Any]]:
    affordable = _MOST_PRODUCTS // (len(kept.train) * (kept.train.width + 8))
    count = max(9, min(_MOST_FRAMES, affordable) // len(fits_of(kept)))
    return [playback_of(kept, frames) for frames in frames_of(kept, count, most_points=_MOST_POINTS)]


def playback_of(kept: KeptModel, frames: list[PlaybackFrame]) -> dict[str, Any]:
    first = frames[0]
    sample = first.sample
    names = told_apart(sample.class_names)
    return {
        "title": f"{kept.title}: {first.problem}" if first.problem else kept.title,
        "note": note_for(frames),
        "updates": fits_of(kept)[sample.against_rest or 0].updates,
        "classes": [{"name": name, "colour": colour_of(index)} for index, name in enumerate(names)],
        "labels": sample.points.y.tolist(),
        "axes": [short(label, 44) for label in first.view.labels],
        "features": told_apart(kept.train.feature_names[:_MOST_WEIGHTS]),
        "more": max(0, kept.train.width - _MOST_WEIGHTS),
        "frames": [_frame(frame, with_scene=frame is first or not frame.view.fixed) for frame in frames],
    }


def _frame(frame: PlaybackFrame, *, with_scene: bool) -> dict[str, Any]:
    """A scene is the points and the ticks. A frame without a scene uses that of the first frame."""
    bias = frame.model.constant_term()
    return {
        "caption": frame.caption,
        "why": frame.explanation,
        "facts": _facts(frame),
        "ringed": frame.ringed,
        "wrong": frame.wrong.tolist() if len(frame.wrong) <= MOST_BOXED else [],
        "weights": _weights(frame),
        "bias": f"{bias:.6g}" if isinstance(bias, float) else None,
        **_regions_and_lines(frame),
        **(_scene(frame) if with_scene else {}),
    }


def _facts(frame: PlaybackFrame) -> list[list[str]]:
    """`row` and `line` mean the same as in the `trace` reporter's file."""
    if not (update := frame.update):
        return []
    train = frame.sample.kept.train
    cause = f"row {train.positions[update.row]}"
    if train.source.unit == "line":
        cause += f" (line {train.rows[update.row]})"
    return [["epoch", str(update.epoch)], ["caused by", cause]]


def _weights(frame: PlaybackFrame) -> list[str]:
    linear = frame.model.as_linear()
    if not linear or linear.weights.size != frame.sample.kept.train.width:
        return []
    return [f"{weight:.6g}" for weight in linear.weights.ravel()[:_MOST_WEIGHTS]]


def _regions_and_lines(frame: PlaybackFrame) -> dict[str, Any]:
    regions, lines = [], []
    for line in frame.lines:
        paths = paths_of(frame.sample, frame.view, line.model)
        lines.append(
            {
                "name": line.label,
                "colour": line.colour,
                "dashed": line.style == "--",
                "width": line.width,
                "path": paths.boundary,
                "role": "before" if line.model is frame.before else "boundary",
            }
        )
        if line.model is frame.shaded:
            regions = [[shade, path] for index, path in paths.regions.items() if (shade := shade_of(frame.view, index))]
    return {"regions": regions, "lines": lines}


def _scene(frame: PlaybackFrame) -> dict[str, Any]:
    across, up = frame.view.ranges
    low, high = np.transpose([across, up])
    points = np.round(1000 * (frame.view.xy - low) / (high - low), 1)
    return {"points": points.ravel().tolist(), "ticks": [_ticks(across), [] if frame.view.lanes else _ticks(up)]}


def _ticks(limits: Range) -> list[tuple[int, str]]:
    """Return each tick's place and text."""
    low, high = limits
    decimals = 12 - int(np.log10(max(abs(low), abs(high))))
    ticks = []
    for value in MaxNLocator(5).tick_values(low, high):
        if low <= value <= high:
            rounded = round(value, decimals) + 0.0  # never -0
            ticks.append((round(1000 * (value - low) / (high - low)), f"{rounded:.12g}"))
    return ticks
