"""Explains an update: the row's label and score, and the sum that turns the old weights into the new ones."""

import numpy as np

from pla_flow import Array, Model, Update, dense
from pla_flow_plugins.reporters.fits import single_score
from pla_flow_plugins.reporters.plotting.labels import short, signed_number, vector_text
from pla_flow_plugins.reporters.plotting.sample import PlotSample
from pla_flow_plugins.reporters.plotting.views import one_hyperplane

_MOST_SPELT_OUT = 3  # with more features, the sum is too long to show
_ROUNDING_ERROR = 1e-12  # a smaller number is shown as 0


def is_spelt_out(model: Model, width: int) -> bool:
    return one_hyperplane(model) is not None and width <= _MOST_SPELT_OUT


def update_in_words(sample: PlotSample, update: Update, before: Model) -> list[str]:
    if len(sample.class_names) != 2:
        return _of_more_classes(sample, update, before)
    train = sample.kept.train
    X = dense(train.part(np.array([update.row])))
    score = float(single_score(np.asarray(before.decision_function(X)))[0])
    label = "+1" if sample.points.y[sample.position_of(update.row)] else "−1"
    which = _vector(X[0]) if train.width <= _MOST_SPELT_OUT else "the ringed row"
    return [f"{which} is {label}, and scored {_number(score)}", _sum(before, update.model, X[0])]


def _of_more_classes(sample: PlotSample, update: Update, before: Model) -> list[str]:
    train = sample.kept.train
    scores = before.decision_function(train.part(np.array([update.row])))[0]
    own = int(train.y[update.row])
    rival = int(np.where(np.arange(len(scores)) == own, -np.inf, scores).argmax())
    return [
        f"its class, {short(sample.class_names[own], 14)}, scored {_number(scores[own])}",
        f"and {short(sample.class_names[rival], 14)} scored {_number(scores[rival])}",
    ]


def _sum(before: Model, after: Model, x: Array) -> str:
    old_plane, new_plane = one_hyperplane(before), one_hyperplane(after)
    if not old_plane or not new_plane or len(x) > _MOST_SPELT_OUT:
        return ""
    old = np.append(old_plane.weights, old_plane.bias)
    new = np.append(new_plane.weights, new_plane.bias)
    row = np.append(x, 0.0 if old_plane.bias == new_plane.bias else 1.0)
    step = (new - old) @ row / (row @ row or 1)
    if not np.allclose(old + step * row, new):
        return f"(w, b): {_vector(old)} → {_vector(new)}"
    sign = "−" if step < 0 else "+"
    return f"{_vector(old)} {sign} {_number(abs(step))}·{_vector(row)} = {_vector(new)}"


def _number(value: float) -> str:
    return signed_number(0.0 if abs(value) < _ROUNDING_ERROR else value)


def _vector(values: Array) -> str:
    return vector_text(np.where(np.abs(values) < _ROUNDING_ERROR, 0.0, values))
