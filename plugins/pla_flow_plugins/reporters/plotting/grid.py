"""A model's scores on a grid of points across a view. Its regions and its boundary are drawn from them."""

from typing import NamedTuple

import numpy as np

from pla_flow import Array, Model
from pla_flow_plugins.reporters.plotting.palette import GREY, colour_of
from pla_flow_plugins.reporters.plotting.sample import PlotSample
from pla_flow_plugins.reporters.plotting.views import View


class ScoreGrid(NamedTuple):
    x: Array
    y: Array
    scores: Array  # indexed by y, x and class; two classes share one score

    @property
    def has_one_score(self) -> bool:
        return bool(self.scores.shape[2] == 1)

    def leads(self) -> list[Array]:
        """For each class, return its score minus the best other score. It is above 0 where the class is predicted."""
        if self.has_one_score:
            return [-self.scores[..., 0], self.scores[..., 0]]
        ranked = np.partition(self.scores, -2, axis=2)
        second, best = ranked[..., -2], ranked[..., -1]
        return [own - np.where(own == best, second, best) for own in np.moveaxis(self.scores, 2, 0)]

    def is_outlined(self, index: int) -> bool:
        """Two classes have one boundary, which is drawn once."""
        return index > 0 or not self.has_one_score


def grid_of(sample: PlotSample, view: View, model: Model, size: int) -> ScoreGrid:
    """If the boundary is one straight line, the four corners are enough, whatever the `size`."""
    if not view.shows_classes or (len(sample.class_names) == 2 and is_straight(view, model)):
        size = 2
    across, up = view.ranges
    x = np.linspace(*across, size)
    y = np.linspace(*up, 2 if view.lanes else size)
    with np.errstate(all="ignore"):
        scores = view.scores_at(model, np.column_stack([part.ravel() for part in np.meshgrid(x, y)]))
    scores = np.nan_to_num(scores, posinf=1e300, neginf=-1e300)
    if scores.ndim == 1:  # move a score of 0 to the side of the class that it predicts
        scores = np.where(scores == 0, 1e-290 if model.tie_is_positive() else -1e-290, scores)
    return ScoreGrid(x, y, scores.reshape(len(y), len(x), -1))


def is_straight(view: View, model: Model) -> bool:
    """Whether the model's scores are linear across the view."""
    return view.flat and (model.as_linear() is not None or not view.fixed)


def shade_of(view: View, index: int) -> str | None:
    """Return a region's colour. If the regions mean wrong and right, only the wrong one is shaded."""
    if view.shows_classes:
        return colour_of(index)
    return GREY if index == 0 else None


def why_no_line(sample: PlotSample, view: View, model: Model) -> str:
    grid = grid_of(sample, view, model, 40)
    if not grid.has_one_score or grid.scores.min() < 0 < grid.scores.max():
        return ""
    return "the line is out of view" if np.ptp(grid.scores) else "no line: all scores are equal"
