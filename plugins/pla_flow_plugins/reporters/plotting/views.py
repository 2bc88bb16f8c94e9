"""Ways to lay rows out on a plane so that each lies in the region that the model really gives it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pla_flow import Array, LinearModel, Model, Table, dense
from pla_flow.toolkit import RowInfo, features_of
from pla_flow_plugins.reporters.plotting.canvas import short
from pla_flow_plugins.reporters.plotting.sample import PlotSample

Range = tuple[float, float]
Limits = tuple[Range, Range]

_MOST_WIDENING = 2  # times the rows' own range, on each side


@dataclass(frozen=True)
class View:
    xy: Array  # of the sample's points
    labels: tuple[str, str]
    scores_at: Callable[[Model, Array], Array]  # a model's scores at places on the plane
    note: str = ""
    fixed: bool = False  # whether it is the same for every model
    flat: bool = True  # whether a hyperplane's scores are linear on it
    lanes: bool = False  # whether height is only the class
    shows_classes: bool = True  # whether its regions are classes, and not right and wrong
    centred: bool = False  # whether the boundary is at x = 0
    limits: Limits | None = None  # in place of the points' own range

    def ranges(self, class_count: int) -> Limits:
        if self.limits:
            return self.limits
        x = np.append(self.xy[:, 0], 0.0) if self.centred else self.xy[:, 0]
        return _padded(x), (-0.6, class_count - 0.4) if self.lanes else _padded(self.xy[:, 1])


def widened(view: View, class_count: int, models: Sequence[Model]) -> Limits:
    """Give the view's limits, moved out far enough to show a stretch of each straight boundary that is near."""
    low, high = np.transpose(view.ranges(class_count))
    middle, span = (low + high) / 2, high - low
    places = [low - 0.08 * span, high + 0.08 * span]  # room for a ring
    for model in models if view.flat and class_count == 2 else ():
        if model.as_linear() is not None:
            at_middle, *moved = view.scores_at(model, middle + np.array([[0, 0], [1, 0], [0, 1]]) * span)
            slope = np.array(moved) - at_middle
            if slope.any() and np.abs(nearest := -at_middle * slope / (slope @ slope)).max() < _MOST_WIDENING + 0.5:
                places.append(middle + span * (nearest + 0.12 * np.sign(nearest)))
    (left, bottom), (right, top) = np.min(places, axis=0).tolist(), np.max(places, axis=0).tolist()
    return (left, right), (bottom, top)


def view_of(sample: PlotSample, model: Model, beside: Model | None = None) -> View:
    """`beside` is a second model whose boundary should be exact too, if it can be."""
    return _unstacked(_view(sample, model, beside), sample.points.y)


def _unstacked(view: View, y: Array) -> View:
    """Where rows of several classes share a place, one would hide the rest, so spread them in a spiral."""
    _, place, sizes = np.unique(view.xy, axis=0, return_inverse=True, return_counts=True)
    if len(np.unique(place * (y.max() + 1) + y)) == len(sizes):
        return view
    order = np.lexsort((y, place))
    rank = np.empty(len(y))
    rank[order] = np.arange(len(y)) - (np.cumsum(sizes) - sizes)[place[order]]
    radius = np.sqrt((rank + 0.5) * (sizes[place] > 1)) * min(0.01, 0.06 / np.sqrt(sizes.max()))
    spans = np.array([high - low for low, high in map(_padded, view.xy.T)])
    offsets = np.column_stack([np.cos(rank * 2.39996), np.sin(rank * 2.39996)]) * radius[:, None] * spans
    return replace(
        view, xy=view.xy + offsets, note=f"{view.note} Rows that share a place are spread around it.".strip()
    )


def _view(sample: PlotSample, model: Model, beside: Model | None) -> View:
    train = sample.kept.train
    if sample.in_raw_space or train.width <= 2:
        return _direct(sample)
    if plane := one_hyperplane(model):
        return _across_hyperplane(sample, plane, one_hyperplane(beside) if beside else None)
    scores = np.asarray(model.decision_function(sample.points.X))
    if len(sample.class_names) == 2:
        xy = np.column_stack([two_class(scores), sample.points.X @ sample.spread[0]])
        note = f"{train.width:,} features, shown as each row's score and the direction in which the rows spread most."
        return View(xy, ("score", "main direction of spread"), lambda _, at: at[:, 0], note, centred=True)
    return _three_scores(sample, scores) if len(sample.class_names) == 3 else _leads(sample, scores)


def one_hyperplane(model: Model) -> LinearModel | None:
    linear = model.as_linear()
    return linear if linear and linear.weights.ndim == 1 else None


def two_class(scores: Array) -> Array:
    return scores[:, 1] - scores[:, 0] if scores.shape[1:] == (2,) else scores


def _direct(sample: PlotSample) -> View:
    kept, raw = sample.kept, sample.in_raw_space
    names = kept.raw_train.names if raw else kept.train.feature_names
    X = dense(sample.points.raw if raw else sample.points.X)

    def scores_at(model: Model, at: Array) -> Array:
        rows = at[:, : len(names)]
        if raw and model is not kept.train.boundary:
            rows = kept.preparation.apply(Table(features_of(rows), names, (), None, RowInfo(len(rows)))).X
        return two_class(np.asarray(model.decision_function(rows)))

    flat = not raw or all(transform.as_scaling() for transform in kept.preparation.transforms)
    note = "The axes show the features after the transforms." if not raw and kept.preparation.transforms else ""
    if len(names) == 2:
        return View(X, (names[0], names[1]), scores_at, note, fixed=True, flat=flat)
    note = f"One feature: height only keeps the rows apart. {note}"
    return View(np.column_stack([X[:, 0], _lanes(sample)]), (names[0], ""), scores_at, note, True, flat, lanes=True)


def _across_hyperplane(sample: PlotSample, model: LinearModel, beside: LinearModel | None) -> View:
    """Look along the hyperplane, so that it is a vertical line. A second one is exact if the plane holds its normal."""
    second = [beside.weights] if beside else []
    axes: list[Array] = []
    for direction in (model.weights, *second, *sample.spread):
        direction = direction / (np.abs(direction).max() or 1)
        for axis in axes:
            direction = direction - (direction @ axis) * axis
        if len(axes) < 2 and (length := np.linalg.norm(direction)) > 1e-7:
            axes.append(direction / length)
    basis = np.column_stack(axes)
    steepness = float(model.weights @ axes[0])
    offset = np.array([model.bias / steepness if steepness else 0.0, 0.0])

    def scores_at(other: Model, at: Array) -> Array:
        plane = one_hyperplane(other)
        assert plane is not None
        return np.asarray((at - offset) @ (plane.weights @ basis) + plane.bias)

    up = "the direction that shows the second line too" if second else "the direction in which the rows spread most"
    note = (
        f"{sample.kept.train.width:,} features, projected onto the model's weights (across) and {up} (up). "
        "Each row is on the side that the model gives it."
    )
    labels = ("distance from the boundary", "position along the boundary")
    return View(np.asarray(sample.points.X @ basis) + offset, labels, scores_at, note, centred=True)


def _three_scores(sample: PlotSample, scores: Array) -> View:
    """Only the two differences between three scores decide, so a plane shows the three regions exactly."""
    first, second, third = (short(name, 14) for name in sample.class_names)
    xy = np.column_stack([scores[:, 1] - scores[:, 0], scores[:, 2] - (scores[:, 0] + scores[:, 1]) / 2])
    labels = (f"score of {second} less {first}", f"score of {third} less the others' mean")
    note = f"{sample.kept.train.width:,} features, shown by the model's scores. "
    note += "Each row is in the region that it is given."
    return View(xy, labels, lambda _, at: np.column_stack([-at[:, 0] / 2, at[:, 0] / 2, at[:, 1]]), note)


def _leads(sample: PlotSample, scores: Array) -> View:
    own = np.arange(scores.shape[1]) == sample.points.y[:, None]
    xy = np.column_stack([scores[own] - np.where(own, -np.inf, scores).max(axis=1), _lanes(sample)])
    note = f"{sample.kept.train.width:,} features, shown by the model's scores. Rows in the grey are predicted wrongly."
    labels = ("own class's score less the best other's", "")
    return View(xy, labels, lambda _, at: at[:, 0], note, lanes=True, shows_classes=False, centred=True)


def _lanes(sample: PlotSample) -> Array:
    return np.asarray(sample.points.y + 0.7 * (sample.points.rows * 0.618034 % 1 - 0.5))


def _padded(values: Array) -> Range:
    low, high = float(values.min()), float(values.max())
    pad = 0.07 * (high - low) if high - low > 1e-9 * abs(high) else max(1.0, 0.1 * abs(high))
    return low - pad, high + pad
