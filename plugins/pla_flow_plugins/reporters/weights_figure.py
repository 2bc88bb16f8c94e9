"""The figure of a hyperplane's weights."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pla_flow import Array, Dataset, KeptModel, is_sparse
from pla_flow_plugins.reporters.plotting.canvas import line_key, short, small_multiples, told_apart
from pla_flow_plugins.reporters.plotting.palette import BLUE, INK, ORANGE

_MOST_PANELS = 12


def weights_figure(kept: KeptModel) -> Figure | str:
    if (plane := kept.hyperplane) is None:
        return "its model is not a hyperplane"
    effects, classes = np.atleast_2d(plane.weights) * _deviations(kept.train), kept.train.class_names
    unscaled, original = kept.preparation.unscaled(plane, kept.train.number_places)
    weights, biases = np.atleast_2d(unscaled.weights), np.atleast_1d(unscaled.bias)
    count, most = min(len(weights), _MOST_PANELS), 30 if len(weights) == 1 else 12
    shown = min(most, kept.train.width)
    note = (
        "A bar is the weight times its feature's standard deviation, so neither a unit nor a rare value sets its "
        f"length. Its number is the weight itself, for one {'original' if original else 'transformed'} unit."
    )
    note += f" The first {most} of {kept.train.width:,} are shown." * (shown < kept.train.width)
    note += f" The first {count} classes are shown." * (count < len(weights))
    towards = classes if len(weights) == 1 else ("the rest", "the class")
    key = [
        line_key(f"towards {name}", color=colour, linewidth=8)
        for name, colour in zip(towards, (ORANGE, BLUE), strict=True)
    ]
    height = (1.3 + 0.27 * shown) / (1 if count == 1 else 0.75)
    figure, panels = small_multiples(f"{short(kept.title, 50)}: weights", count, height, note=note, key=key)
    for index, axes in enumerate(panels):
        order = np.argsort(-np.abs(effects[index]), kind="stable")[:shown][::-1]
        values = effects[index, order]
        bars = axes.barh(range(shown), values, color=[BLUE if value > 0 else ORANGE for value in values])
        labels = [f"{value:,.0f}" if 100 <= abs(value) < 1e6 else f"{value:.3g}" for value in weights[index, order]]
        axes.bar_label(bars, labels, padding=3, size=8.5)
        axes.set_yticks(
            range(shown), told_apart([kept.train.feature_names[j] for j in order], 36 if count == 1 else 18)
        )
        low, high = min(0, values.min()), max(0, values.max())
        room = (high - low or 1) * (0.13 if count == 1 else 0.6)
        axes.set(xlim=(low - room * (low < 0), high + room), ylim=(-0.7, shown - 0.3))
        axes.axvline(0, color=INK, linewidth=0.8)
        axes.xaxis.set_major_locator(MaxNLocator(6 if count == 1 else 3))
        axes.set_title((f"{short(classes[index], 16)}\n" if len(weights) > 1 else "") + f"bias {biases[index]:.4g}")
    return figure


def _deviations(data: Dataset) -> Array:
    X = data.features.take(np.arange(0, len(data), 1 + len(data) * data.features.stored_width // 2_000_000)).compact()
    if not is_sparse(X):
        return np.asarray(X.std(axis=0, dtype=np.float64))
    return np.asarray(np.sqrt(np.maximum(X.multiply(X).mean(axis=0) - np.square(X.mean(axis=0)), 0)))
