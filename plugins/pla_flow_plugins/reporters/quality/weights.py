import numpy as np

from pla_flow import Array, Dataset, KeptModel, is_sparse
from pla_flow_plugins.reporters.fits import THE_REST
from pla_flow_plugins.reporters.plotting.bases import FigureReporter
from pla_flow_plugins.reporters.plotting.canvas import Axes, Figure, limit_ticks, line_key, small_multiples
from pla_flow_plugins.reporters.plotting.labels import first_shown, short, short_number, told_apart
from pla_flow_plugins.reporters.plotting.palette import BLUE, INK, ORANGE, colours_by_sign

_MOST_PANELS = 12
_MOST_CELLS = 2_000_000


class WeightsReporter(FigureReporter, name="weights"):
    """Draw a bar for how much each feature moves the score. Beside it is the weight, in original units if possible."""

    def draw(self, kept: KeptModel) -> Figure | str:
        if (plane := kept.hyperplane) is None:
            return "its model is not a hyperplane"
        classes = kept.train.class_names
        effects = np.atleast_2d(plane.weights) * _deviations(kept.train)
        unscaled, in_original_units = kept.preparation.unscaled(plane, kept.train.number_places)
        weights, biases = np.atleast_2d(unscaled.weights), np.atleast_1d(unscaled.bias)
        single = len(weights) == 1
        panel_count = min(len(weights), _MOST_PANELS)
        bar_count = min(30 if single else 12, kept.train.width)

        notes = [
            "A bar is the weight times the standard deviation of its feature, so its length does not depend on units.",
            f"The number is the weight itself, for one {'original' if in_original_units else 'transformed'} unit.",
            first_shown(bar_count, kept.train.width, "features"),
            first_shown(panel_count, len(weights), "classes"),
        ]
        negative, positive = classes if single else (THE_REST, "the class")
        key = [
            line_key(f"towards {negative}", color=ORANGE, linewidth=8),
            line_key(f"towards {positive}", color=BLUE, linewidth=8),
        ]
        height = (1.3 + 0.27 * bar_count) / (1 if single else 0.75)
        figure, panels = small_multiples(f"{short(kept.title, 50)}: weights", panel_count, height, notes=notes, key=key)
        for index, axes in enumerate(panels):
            order = np.argsort(-np.abs(effects[index]), kind="stable")[:bar_count][::-1]
            names = [kept.train.feature_names[at] for at in order]
            _draw_bars(axes, names, effects[index, order], weights[index, order], wide=single)
            bias = f"bias {biases[index]:.4g}"
            axes.set_title(bias if single else f"{short(classes[index], 16)}\n{bias}")
        return figure


def _draw_bars(axes: Axes, names: list[str], effects: Array, weights: Array, *, wide: bool) -> None:
    places = range(len(names))
    bars = axes.barh(places, effects, color=colours_by_sign(effects))
    axes.bar_label(bars, [short_number(weight, grouped=True) for weight in weights], padding=3, size=8.5)
    axes.set_yticks(places, told_apart(names, 36 if wide else 18))
    low, high = min(0, effects.min()), max(0, effects.max())
    room = (high - low or 1) * (0.13 if wide else 0.6)  # for the numbers
    axes.set(xlim=(low - room if low < 0 else 0, high + room), ylim=(-0.7, len(names) - 0.3))
    axes.axvline(0, color=INK, linewidth=0.8)
    limit_ticks(axes.xaxis, 6 if wide else 3)


def _deviations(data: Dataset) -> Array:
    step = 1 + len(data) * data.features.stored_width // _MOST_CELLS
    X = data.features.take(np.arange(0, len(data), step)).compact()
    if not is_sparse(X):
        return np.asarray(X.std(axis=0, dtype=np.float64))
    return np.asarray(np.sqrt(np.maximum(X.multiply(X).mean(axis=0) - np.square(X.mean(axis=0)), 0)))
