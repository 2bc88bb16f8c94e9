"""Places the rows on a plane, and chooses how much of that plane a picture shows.

More than two features are projected so that each row still lies in the region of its predicted class.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pla_flow import Array, LinearModel, Model, Table, dense
from pla_flow.toolkit import RowInfo, counted, features_of
from pla_flow_plugins.reporters.fits import single_score
from pla_flow_plugins.reporters.plotting.labels import paragraph, short, shown_name
from pla_flow_plugins.reporters.plotting.sample import PlotSample

Range = tuple[float, float]
Limits = tuple[Range, Range]

TRANSFORMED_AXES = "The axes show the features after the transforms."
_MOST_WIDENING = 0.15  # to show a line, each side of a view may grow by this share of its size
_GOLDEN_ANGLE = 2.39996
_TAIL = 0.05  # without this fraction at each end, the rest of a class is its usual range
_REACH = 0.5  # a value is an outlier if it lies outside the usual range by this fraction of that range
_LEAST_GAIN = 1.3  # outliers are left out only if the other rows can then be drawn this many times larger


class PlotView(NamedTuple):
    xy: Array  # the position of each point of the sample
    labels: tuple[str, str]
    scores_at: Callable[[Model, Array], Array]  # a model's scores at places on the plane
    note: str = ""
    fixed: bool = False  # whether the view is the same for every model
    flat: bool = True  # whether a linear model's boundary is straight in this view
    lanes: int = 0  # if not 0, the y axis has no scale, and each class has one of this many horizontal lanes
    shows_classes: bool = True  # False if the two regions mean wrong and right, and not classes
    centred: bool = False  # whether the boundary is at x = 0
    limits: Limits | None = None  # None means the range of the points

    @property
    def ranges(self) -> Limits:
        return self.limits or self.ranges_for(*self.xy.T)

    def ranges_for(self, x: Array, y: Array) -> Limits:
        across = _padded(np.append(x, 0.0) if self.centred else x)
        up = (-0.6, self.lanes - 0.4) if self.lanes else _padded(y)
        return across, up

    @property
    def outliers(self) -> int:
        """How many points a projection leaves out of view."""
        if self.fixed:
            return 0
        low, high = np.transpose(self.ranges)
        return int(np.count_nonzero(((self.xy < low) | (self.xy > high)).any(axis=1)))


def widened(view: PlotView, models: Sequence[Model]) -> Limits:
    """Widen the view's limits a little, if that shows a line which passes just outside them."""
    low, high = np.transpose(view.ranges)
    middle, span = (low + high) / 2, high - low
    places = [low - 0.04 * span, high + 0.04 * span]  # room for a ring
    # A feature such as a length is never negative, so the view does not grow below 0 for a line.
    lowest = np.where(view.xy.min(axis=0) >= 0, np.minimum(places[0], 0), -np.inf)
    for model in models:
        if not view.flat or model.as_linear() is None:
            continue
        at_middle, *moved = view.scores_at(model, middle + np.array([[0, 0], [1, 0], [0, 1]]) * span)
        slope = np.array(moved) - at_middle
        if not slope.any():
            continue
        # The line first touches a growing view at this corner. It is measured from the middle, in units of `span`.
        corner = -at_middle * np.sign(slope) / np.abs(slope).sum()
        if np.abs(corner).max() < 0.5 + _MOST_WIDENING:
            reach = np.minimum(np.abs(corner) + 0.05, 0.5 + _MOST_WIDENING)
            places.append(np.maximum(middle + span * reach * np.sign(corner), lowest))
    left, bottom = np.min(places, axis=0).tolist()
    right, top = np.max(places, axis=0).tolist()
    return (left, right), (bottom, top)


def view_of(sample: PlotSample, models: Sequence[Model], ringed: Sequence[int] = ()) -> PlotView:
    """Choose the view for the first model, and if possible for the second too. `ringed` points stay in view."""
    if sample.needs_projection:
        view = _without_far_rows(_projected(sample, *models[:2]), sample.points.y, ringed)
    else:
        view = _direct(sample)
    return _moved_apart(view, sample.points.y)


def outliers_note(views: Sequence[PlotView]) -> str:
    counts = [view.outliers for view in views]
    if not (most := max(counts)):
        return ""
    count = f"{most:,}" if min(counts) == most else f"up to {most:,}"
    return f"The view leaves out {count} of the {len(views[0].xy):,} rows, because they are far from the others."


def _without_far_rows(view: PlotView, classes: Array, ringed: Sequence[int]) -> PlotView:
    x, y = (np.append(_without_outliers(values, classes), values[list(ringed)]) for values in view.xy.T)
    limits = view.ranges_for(x, y)
    return view if limits == view.ranges else view._replace(limits=limits)


def _padded(values: Array) -> Range:
    low, high = float(values.min()), float(values.max())
    pad = max(1.0, 0.1 * abs(high)) if _are_alike(low, high) else 0.07 * (high - low)
    return low - pad, high + pad


def _without_outliers(values: Array, classes: Array) -> Array:
    """Drop values that are far from the others. Each class has its own usual range, so a rare class is kept."""
    ordered = values[np.lexsort((values, classes))]
    sizes = np.unique(classes, return_counts=True)[1]
    ends = np.cumsum(sizes)
    tails = (_TAIL * sizes).astype(int)
    low = ordered[ends - sizes + tails].min()
    high = ordered[ends - 1 - tails].max()
    reach = _REACH * (high - low)
    near: Array = values[(low - reach <= values) & (values <= high + reach)]
    if _are_alike(low, high) or np.ptp(values) < _LEAST_GAIN * np.ptp(near):
        return values
    return near


def _are_alike(low: float, high: float) -> bool:
    return not high - low > 1e-9 * abs(high)


def _moved_apart(view: PlotView, y: Array) -> PlotView:
    """If rows of different classes are at the same point, spread them in a spiral so that all are seen."""
    _, place, sizes = np.unique(view.xy, axis=0, return_inverse=True, return_counts=True)
    place_and_class = place * (y.max() + 1) + y
    if len(np.unique(place_and_class)) == len(sizes):
        return view
    order = np.lexsort((y, place))
    rank = np.empty(len(y))  # each row's number among the rows at the same point
    rank[order] = np.arange(len(y)) - (np.cumsum(sizes) - sizes)[place[order]]
    radius = np.where(sizes[place] > 1, np.sqrt(rank + 0.5), 0) * min(0.01, 0.06 / np.sqrt(sizes.max()))
    angle = rank * _GOLDEN_ANGLE
    spans = np.array([high - low for low, high in view.limits or map(_padded, view.xy.T)])
    offsets = np.column_stack([np.cos(angle), np.sin(angle)]) * radius[:, None] * spans
    note = paragraph([view.note, "Rows at the same point are drawn slightly apart."])
    return view._replace(xy=view.xy + offsets, note=note)


def _projected(sample: PlotSample, model: Model, beside: Model | None = None) -> PlotView:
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


def _direct(sample: PlotSample) -> PlotView:
    kept = sample.kept
    raw = sample.in_raw_space
    names = kept.raw_train.names if raw else kept.train.feature_names
    X = dense(sample.points.raw)

    def scores_at(model: Model, at: Array) -> Array:
        rows = at[:, : len(names)]
        if raw and model is not kept.train.boundary:
            rows = kept.preparation.apply(Table(features_of(rows), names, (), None, RowInfo(len(rows)))).X
        return single_score(np.asarray(model.decision_function(rows)))

    flat = not raw or all(transform.as_scaling() for transform in kept.preparation.transforms)
    note = TRANSFORMED_AXES if not raw and kept.preparation.transforms else ""
    labels = [shown_name(kept, name) for name in names]
    if len(names) == 2:
        return PlotView(X, (labels[0], labels[1]), scores_at, note, fixed=True, flat=flat)
    note = f"There is one feature. The height only keeps the rows apart. {note}"
    xy = np.column_stack([X[:, 0], _lanes(sample)])
    return PlotView(xy, (labels[0], ""), scores_at, note, fixed=True, flat=flat, lanes=len(sample.class_names))


def _across_hyperplane(sample: PlotSample, model: LinearModel, beside: LinearModel | None) -> PlotView:
    """Project so that the hyperplane is a vertical line. The y axis is chosen so that `beside` is a line too."""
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
        "Each row is on the side of its predicted class."
    )
    labels = ("distance from the boundary", "position along the boundary")
    return PlotView(np.asarray(sample.points.X @ basis) + offset, labels, scores_at, note, centred=True)


def _orthonormal_pair(directions: list[Array]) -> list[Array]:
    """Return the first two axes that Gram-Schmidt finds."""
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


def _one_score(sample: PlotSample, scores: Array) -> PlotView:
    xy = np.column_stack([single_score(scores), sample.filled @ sample.spread[0]])
    features = counted(sample.kept.train.width, "feature")
    note = f"{features}, shown as each row's score and the direction in which the rows spread most."
    return PlotView(xy, ("score", "main direction of spread"), _score_is_across, note, centred=True)


def _score_is_across(model: Model, at: Array) -> Array:
    return at[:, 0]


def _three_scores(sample: PlotSample, scores: Array) -> PlotView:
    """Two differences between the three scores decide the class, so a plane shows the three regions exactly."""
    first, second, third = (short(name, 14) for name in sample.class_names)
    xy = np.column_stack([scores[:, 1] - scores[:, 0], scores[:, 2] - (scores[:, 0] + scores[:, 1]) / 2])
    labels = (f"score of {second} minus {first}", f"score of {third} minus the others' mean")
    note = f"{sample.kept.train.width:,} features, shown by the model's scores. "
    note += "Each row is in the region of its predicted class."
    return PlotView(xy, labels, lambda _, at: np.column_stack([-at[:, 0] / 2, at[:, 0] / 2, at[:, 1]]), note)


def _leads(sample: PlotSample, scores: Array) -> PlotView:
    """For four or more classes, show by how much each row's own class wins or loses."""
    own = np.arange(scores.shape[1]) == sample.points.y[:, None]
    best_other = np.where(own, -np.inf, scores).max(axis=1)
    xy = np.column_stack([scores[own] - best_other, _lanes(sample)])
    note = f"{sample.kept.train.width:,} features, shown by the model's scores. The grey area has the errors."
    labels = ("own class's score minus the best other", "")
    return PlotView(
        xy, labels, _score_is_across, note, lanes=len(sample.class_names), shows_classes=False, centred=True
    )


def _lanes(sample: PlotSample) -> Array:
    jitter = sample.points.rows * 0.618034 % 1 - 0.5
    return np.asarray(sample.points.y + 0.7 * jitter)
