"""A model's scores across a view, from which its regions and boundary are traced."""

from dataclasses import dataclass

import numpy as np

from pla_flow import Array, Model
from pla_flow_plugins.reporters.plotting.palette import GREY, colour_of
from pla_flow_plugins.reporters.plotting.sample import PlotSample
from pla_flow_plugins.reporters.plotting.views import View


@dataclass(frozen=True)
class Grid:
    x: Array
    y: Array
    scores: Array  # by y, x and class; two classes share one score

    @property
    def has_one_score(self) -> bool:
        return bool(self.scores.shape[2] == 1)

    def leads(self) -> list[Array]:
        """Give, for each class, by how much it wins at each place."""
        if self.has_one_score:
            return [-self.scores[..., 0], self.scores[..., 0]]
        ranked = np.partition(self.scores, -2, axis=2)
        second, best = ranked[..., -2], ranked[..., -1]
        return [own - np.where(own == best, second, best) for own in np.moveaxis(self.scores, 2, 0)]

    def is_outlined(self, index: int) -> bool:
        """Two classes have one boundary, which is drawn once."""
        return index > 0 or not self.has_one_score


def grid_of(sample: PlotSample, view: View, model: Model, size: int) -> Grid:
    """Where the corners tell all, the grid has only those."""
    if not view.shows_classes or (len(sample.class_names) == 2 and is_straight(view, model)):
        size = 2
    across, up = view.ranges
    x = np.linspace(*across, size)
    y = np.linspace(*up, 2 if view.lanes else size)
    with np.errstate(all="ignore"):
        scores = view.scores_at(model, np.column_stack([part.ravel() for part in np.meshgrid(x, y)]))
    scores = np.nan_to_num(scores, posinf=1e300, neginf=-1e300)
    if scores.ndim == 1:  # a score of 0 predicts a class too
        scores = np.where(scores == 0, 1e-290 if model.tie_is_positive() else -1e-290, scores)
    return Grid(x, y, scores.reshape(len(y), len(x), -1))


def is_straight(view: View, model: Model) -> bool:
    """Whether the model's scores are linear across the view."""
    return view.flat and (model.as_linear() is not None or not view.fixed)


def shade_of(view: View, index: int) -> str | None:
    """Give a region's colour. Where the regions are wrong and right, only the first is shaded."""
    if view.shows_classes:
        return colour_of(index)
    return GREY if index == 0 else None


def unseen_remark(sample: PlotSample, view: View, model: Model) -> str:
    grid = grid_of(sample, view, model, 40)
    if not grid.has_one_score or grid.scores.min() < 0 < grid.scores.max():
        return ""
    return "the line is out of view" if np.ptp(grid.scores) else "no line: all scores are equal"
