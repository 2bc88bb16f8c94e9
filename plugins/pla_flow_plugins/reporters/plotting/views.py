"""Ways to lay rows out on a plane so that each lies in the region that the model really gives it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pla_flow import Array, LinearModel, Model, Table, dense
from pla_flow.toolkit import RowInfo, features_of
from pla_flow_plugins.reporters.plotting.labels import paragraph, short
from pla_flow_plugins.reporters.plotting.limits import Limits, padded, without_outliers
from pla_flow_plugins.reporters.plotting.sample import PlotSample

TRANSFORMED_AXES = "The axes show the features after the transforms."
_MOST_WIDENING = 2  # times the rows' own range, on each side
_GOLDEN_ANGLE = 2.39996


@dataclass(frozen=True)
class View:
    xy: Array  # of the sample's points
    labels: tuple[str, str]
    scores_at: Callable[[Model, Array], Array]  # a model's scores at places on the plane
    note: str = ""
    fixed: bool = False  # whether it is the same for every model
    flat: bool = True  # whether a hyperplane's scores are linear on it
    lanes: int = 0  # how many classes there are, if height is only the class
    shows_classes: bool = True  # whether its regions are classes, and not right and wrong
    centred: bool = False  # whether the boundary is at x = 0
    limits: Limits | None = None  # in place of the points' own range

    @property
    def ranges(self) -> Limits:
        return self.limits or self.ranges_for(*self.xy.T)

    def ranges_for(self, x: Array, y: Array) -> Limits:
        across = padded(np.append(x, 0.0) if self.centred else x)
        up = (-0.6, self.lanes - 0.4) if self.lanes else padded(y)
        return across, up

    @property
    def outliers(self) -> int:
        """How many points a projection leaves out of view."""
        if self.fixed:
            return 0
        low, high = np.transpose(self.ranges)
        return int(np.count_nonzero(((self.xy < low) | (self.xy > high)).any(axis=1)))


def widened(view: View, models: Sequence[Model]) -> Limits:
    """Give the view's limits, moved out far enough to show a stretch of each two-class boundary that is near."""
    low, high = np.transpose(view.ranges)
    middle, span = (low + high) / 2, high - low
    places = [low - 0.08 * span, high + 0.08 * span]  # room for a ring
    for model in models:
        if not view.flat or model.as_linear() is None:
            continue
        at_middle, *moved = view.scores_at(model, middle + np.array([[0, 0], [1, 0], [0, 1]]) * span)
        slope = np.array(moved) - at_middle
        if not slope.any():
            continue
        nearest = -at_middle * slope / (slope @ slope)  # on the boundary, in spans from the middle
        if np.abs(nearest).max() < _MOST_WIDENING + 0.5:
            places.append(middle + span * (nearest + 0.12 * np.sign(nearest)))
    left, bottom = np.min(places, axis=0).tolist()
    right, top = np.max(places, axis=0).tolist()
    return (left, right), (bottom, top)


def view_of(sample: PlotSample, model: Model, beside: Model | None = None, ringed: Sequence[int] = ()) -> View:
    """`beside` is a second model whose boundary should be exact too, if it can be. `ringed` points stay in view."""
    if sample.needs_projection:
        view = _limited_to_bulk(_projected(sample, model, beside), sample.points.y, ringed)
    else:
        view = _direct(sample)
    return _unstacked(view, sample.points.y)


def outliers_note(views: Sequence[View]) -> str:
    counts = [view.outliers for view in views]
    if not (most := max(counts)):
        return ""
    count = f"{most:,}" if min(counts) == most else f"up to {most:,}"
    return f"The view is limited to the bulk, and leaves out {count} of the {len(views[0].xy):,} rows."


def _limited_to_bulk(view: View, classes: Array, ringed: Sequence[int]) -> View:
    x, y = (np.append(without_outliers(values, classes), values[list(ringed)]) for values in view.xy.T)
    limits = view.ranges_for(x, y)
    return view if limits == view.ranges else replace(view, limits=limits)


def _unstacked(view: View, y: Array) -> View:
    """Where rows of several classes share a place, one would hide the rest, so spread them in a spiral."""
    _, place, sizes = np.unique(view.xy, axis=0, return_inverse=True, return_counts=True)
    place_and_class = place * (y.max() + 1) + y
    if len(np.unique(place_and_class)) == len(sizes):
        return view
    order = np.lexsort((y, place))
    rank = np.empty(len(y))  # among the rows at its place
    rank[order] = np.arange(len(y)) - (np.cumsum(sizes) - sizes)[place[order]]
    radius = np.where(sizes[place] > 1, np.sqrt(rank + 0.5), 0) * min(0.01, 0.06 / np.sqrt(sizes.max()))
    angle = rank * _GOLDEN_ANGLE
    spans = np.array([high - low for low, high in view.limits or map(padded, view.xy.T)])
    offsets = np.column_stack([np.cos(angle), np.sin(angle)]) * radius[:, None] * spans
    note = paragraph([view.note, "Rows that share a place are spread around it."])
    return replace(view, xy=view.xy + offsets, note=note)


def _projected(sample: PlotSample, model: Model, beside: Model | None) -> View:
    if plane := one_hyperplane(model):
        return _across_hyperplane(sample, plane, one_hyperplane(beside) if beside else None)
    scores = np.asarray(model.decision_function(sample.points.X))
    if len(sample.class_names) == 2:
        return _one_score(sample, scores)
    if len(sample.class_names) == 3:
        return _three_scores(sample, scores)
    return _leads(sample, scores)


def one_hyperplane(model: Model) -> LinearModel | None:
    linear = model.as_linear()
    return linear if linear and linear.weights.ndim == 1 else None


def two_class(scores: Array) -> Array:
    return scores[:, 1] - scores[:, 0] if scores.shape[1:] == (2,) else scores


def _direct(sample: PlotSample) -> View:
    kept = sample.kept
    raw = sample.in_raw_space
    names = kept.raw_train.names if raw else kept.train.feature_names
    X = dense(sample.points.raw)

    def scores_at(model: Model, at: Array) -> Array:
        rows = at[:, : len(names)]
        if raw and model is not kept.train.boundary:
            rows = kept.preparation.apply(Table(features_of(rows), names, (), None, RowInfo(len(rows)))).X
        return two_class(np.asarray(model.decision_function(rows)))

    flat = not raw or all(transform.as_scaling() for transform in kept.preparation.transforms)
    note = TRANSFORMED_AXES if not raw and kept.preparation.transforms else ""
    if len(names) == 2:
        return View(X, (names[0], names[1]), scores_at, note, fixed=True, flat=flat)
    note = f"One feature: height only keeps the rows apart. {note}"
    xy = np.column_stack([X[:, 0], _lanes(sample)])
    return View(xy, (names[0], ""), scores_at, note, fixed=True, flat=flat, lanes=len(sample.class_names))


def _across_hyperplane(sample: PlotSample, model: LinearModel, beside: LinearModel | None) -> View:
    """Look along the hyperplane, so that it is a vertical line. A second one is exact if the plane holds its normal."""
    second = [beside.weights] if beside else []
    axes = _orthonormal_pair([model.weights, *second, *sample.spread])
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


def _orthonormal_pair(directions: list[Array]) -> list[Array]:
    """Give the first two axes that Gram-Schmidt finds."""
    axes: list[Array] = []
    for direction in directions:
        direction = direction / (np.abs(direction).max() or 1)
        for axis in axes:
            direction = direction - (direction @ axis) * axis
        if (length := np.linalg.norm(direction)) > 1e-7:
            axes.append(direction / length)
        if len(axes) == 2:
            break
    return axes


def _one_score(sample: PlotSample, scores: Array) -> View:
    xy = np.column_stack([two_class(scores), sample.points.X @ sample.spread[0]])
    width = sample.kept.train.width
    note = f"{width:,} features, shown as each row's score and the direction in which the rows spread most."
    return View(xy, ("score", "main direction of spread"), _score_is_across, note, centred=True)


def _score_is_across(model: Model, at: Array) -> Array:
    return at[:, 0]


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
    best_other = np.where(own, -np.inf, scores).max(axis=1)
    xy = np.column_stack([scores[own] - best_other, _lanes(sample)])
    note = f"{sample.kept.train.width:,} features, shown by the model's scores. Rows in the grey are predicted wrongly."
    labels = ("own class's score less the best other's", "")
    return View(xy, labels, _score_is_across, note, lanes=len(sample.class_names), shows_classes=False, centred=True)


def _lanes(sample: PlotSample) -> Array:
    jitter = sample.points.rows * 0.618034 % 1 - 0.5
    return np.asarray(sample.points.y + 0.7 * jitter)
