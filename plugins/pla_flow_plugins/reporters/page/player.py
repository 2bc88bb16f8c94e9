"""Turns frames into the JSON that player.js draws. Coordinates run from 0 to 1000 across the plot."""

from typing import Any

import numpy as np
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from pla_flow import Array, KeptModel, Model
from pla_flow_plugins.reporters.fits import fits_of
from pla_flow_plugins.reporters.page.arithmetic import is_spelt_out, update_in_words
from pla_flow_plugins.reporters.plotting.labels import paragraph, short, shown_name, told_apart
from pla_flow_plugins.reporters.plotting.panel import MOST_BOXED
from pla_flow_plugins.reporters.plotting.regions import regions_of
from pla_flow_plugins.reporters.plotting.sample import PlotSample
from pla_flow_plugins.reporters.plotting.views import Range
from pla_flow_plugins.reporters.training.frames import PlaybackFrame, frames_of, note_for

_GRID = 60
_MOST_POINTS = 500
_MOST_WEIGHTS = 10
_MOST_ALPHAS = 12
_MOST_FRAMES = 128
_MOST_PRODUCTS = 40_000_000  # limits the multiplications needed to count the errors of all frames


def playbacks_of(kept: KeptModel) -> list[dict[str, Any]]:
    fits = fits_of(kept)
    affordable = _MOST_PRODUCTS // (len(kept.train) * (kept.train.width + 8))
    gains = max(len(fit.history.gains) for fit in fits)
    count = max(9, gains + 2, min(_MOST_FRAMES, affordable) // len(fits))
    sequences = frames_of(kept, count, most_points=_MOST_POINTS)
    if not sequences:  # a trainer that makes no updates
        sequences = [[PlaybackFrame.final(PlotSample(kept, most=_MOST_POINTS))]]
    return [playback_of(kept, frames) for frames in sequences]


def playback_of(kept: KeptModel, frames: list[PlaybackFrame]) -> dict[str, Any]:
    first = frames[0]
    sample = first.sample
    names = told_apart(sample.class_names)
    return {
        "title": f"{kept.title}: {first.problem}" if first.problem else kept.title,
        "note": paragraph([note_for(frames), *_notes_on_numbers(first)]),
        "updates": first.fit.updates,
        "classes": [{"name": name, "colour": sample.colour_of(index)} for index, name in enumerate(names)],
        "labels": sample.points.y.tolist(),
        "features": told_apart([shown_name(kept, name) for name in kept.train.feature_names[:_MOST_WEIGHTS]]),
        "more": max(0, kept.train.width - _MOST_WEIGHTS),
        "frames": [_frame(frame, with_scene=frame is first or not frame.view.fixed) for frame in frames],
    }


def _notes_on_numbers(frame: PlaybackFrame) -> list[str]:
    kept = frame.sample.kept
    notes = []
    if kept.preparation.transforms:
        notes.append("The numbers refer to the features after the transforms.")
    if frame.before and is_spelt_out(frame.before, kept.train.width):
        notes.append("Each sum is (weights, bias) + eta·y·(x, 1).")
    return notes


def _frame(frame: PlaybackFrame, *, with_scene: bool) -> dict[str, Any]:
    """A scene is the points and the axes. A frame without a scene uses that of the first frame."""
    sample, update = frame.sample, frame.update
    regions = regions_of(sample, frame.view, frame.model, _GRID)
    why = update_in_words(sample, update, frame.before) if update and frame.before else []
    return {
        "number": update.number if update else None,
        "errors": frame.errors,
        "gain": frame.is_gain,
        "caption": frame.caption,
        "why": list(filter(None, [*why, regions.why_no_line])),
        "facts": _facts(frame),
        "ringed": frame.ringed,
        "wrong": frame.wrong.tolist() if len(frame.wrong) <= MOST_BOXED else [],
        # The weights of the model returned are shown as they are saved. Its threshold is among the facts.
        **_weights(update.model if update else frame.fit.model, sample.kept),
        "returned": _returned(frame),
        **_alphas(frame),
        "regions": [[band.colour, _path(band.outlines), band.opacity] for band in regions.bands],
        "lines": _lines(frame, regions.boundary),
        **(_scene(frame) if with_scene else {}),
    }


def _facts(frame: PlaybackFrame) -> list[list[str]]:
    kept = frame.sample.kept
    if not (update := frame.update):
        threshold = kept.decision.threshold
        return [] if threshold is None else [["threshold", f"{threshold:.6g}"]]
    return [["epoch", str(update.epoch)], ["caused by", _row_name(kept, update.row)]]


def _row_name(kept: KeptModel, row: int) -> str:
    """Rows count from 1, as on the slides and in messages."""
    return f"{kept.train.source.unit} {kept.train.rows[row]}"


def _weights(model: Model, kept: KeptModel) -> dict[str, Any]:
    linear, bias = model.as_linear(), model.constant_term()
    weights: list[float] = []
    if linear and linear.weights.size == kept.train.width:
        weights = linear.weights.ravel()[:_MOST_WEIGHTS].tolist()
    return {
        "weights": [f"{weight:.6g}" for weight in weights],
        "bias": f"{bias:.6g}" if isinstance(bias, float) else None,
    }


def _returned(frame: PlaybackFrame) -> dict[str, Any] | None:
    """The weights of the pocket or the mean."""
    if not frame.update or frame.update.returned is None:
        return None
    kept = frame.sample.kept
    return {"name": kept.trainer.returned_name(), **_weights(frame.update.returned, kept)}


def _alphas(frame: PlaybackFrame) -> dict[str, Any]:
    """List the largest alphas, and always that of the row that caused the update. `point` is None if not drawn."""
    alphas, sample = frame.alphas, frame.sample
    cause = frame.update.row if frame.update else None
    largest = sorted(alphas, key=lambda row: (row != cause, -abs(alphas[row])))[:_MOST_ALPHAS]
    listed = [
        {
            "row": _row_name(sample.kept, row),
            "point": sample.position_of(row) if row in sample.points.rows else None,
            "value": f"{alphas[row]:.6g}",
        }
        for row in sorted(largest)
    ]
    return {"alphas": listed, "more_alphas": len(alphas) - len(listed)}


def _lines(frame: PlaybackFrame, boundary: list[Array]) -> list[dict[str, Any]]:
    others = [regions_of(frame.sample, frame.view, line.model, _GRID, shaded=False) for line in frame.lines[1:]]
    return [
        {
            "name": line.label,
            "colour": line.colour,
            "dashed": line.style == "--",
            "width": line.width,
            "path": _path(parts),
            "role": "before" if line.model is frame.before else "boundary",
        }
        for line, parts in zip(frame.lines, [boundary, *(other.boundary for other in others)], strict=True)
    ]


def _path(parts: list[Array]) -> str:
    numbers = (np.round(_simplified(part), 1).ravel().tolist() for part in parts)
    return "".join("M" + " ".join(f"{number:g}" for number in part) for part in numbers)


def _simplified(points: Array) -> Array:
    """Leave out the points of a curve that make no visible difference, to keep the page small."""
    if len(points) < 10:
        return points
    path = Path(points)
    path.simplify_threshold = 0.8
    return np.asarray(path.cleaned(simplify=True).vertices)[:-1]


def _scene(frame: PlaybackFrame) -> dict[str, Any]:
    across, up = frame.view.ranges
    low, high = np.transpose([across, up])
    points = np.round(1000 * (frame.view.xy - low) / (high - low), 1)
    ticks = [ticks_of(across), [] if frame.view.lanes else ticks_of(up)]
    return {"points": points.ravel().tolist(), "ticks": ticks, "axes": [short(name, 44) for name in frame.view.labels]}


def ticks_of(limits: Range) -> list[tuple[int, str]]:
    """Return each tick's place and text."""
    low, high = limits
    decimals = 12 - int(np.log10(max(abs(low), abs(high))))
    ticks = []
    for value in MaxNLocator(5).tick_values(low, high):
        if low <= value <= high:
            rounded = round(value, decimals) + 0.0  # never -0
            ticks.append((round(1000 * (value - low) / (high - low)), f"{rounded:.12g}"))
    return ticks
