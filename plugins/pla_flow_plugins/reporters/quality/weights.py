import math
from typing import Literal

import numpy as np
from pydantic import Field, PositiveInt

from pla_flow import Array, Dataset, KeptModel, LinearModel, is_sparse
from pla_flow_plugins.reporters.fits import THE_REST
from pla_flow_plugins.reporters.plotting.bases import FigureReporter
from pla_flow_plugins.reporters.plotting.canvas import Axes, Figure, chart, limit_ticks, line_key, small_multiples
from pla_flow_plugins.reporters.plotting.labels import first_shown, short, short_number, shown_name, told_apart
from pla_flow_plugins.reporters.plotting.palette import BLUE, INK, ORANGE, colours_by_sign

_MOST_PANELS = 12
_MOST_IMAGES = 64
_MOST_CELLS = 2_000_000


class WeightsReporter(FigureReporter, name="weights"):
    """Draw a bar for how much each feature moves the score, with its weight. For pixels, draw the weights as images."""

    shape: tuple[PositiveInt, PositiveInt] | Literal["none"] | None = Field(
        None,
        description="The height and width of the images, as in [28, 28], if the columns are pixels, row by row. "
        "`none` draws bars. Default: the shape that the loader knows, if any.",
    )

    def draw(self, kept: KeptModel) -> Figure | str:
        if (plane := kept.hyperplane) is None:
            return "its model is not a hyperplane"
        shape = kept.raw_train.source.image_shape if self.shape is None else self.shape
        if shape is None or shape == "none":
            return _bar_figure(kept, plane)
        if isinstance(places := _pixel_places(kept, shape), str):
            return places if self.shape else _bar_figure(kept, plane)
        return _image_figure(kept, plane, shape, places)


def _pixel_places(kept: KeptModel, shape: tuple[int, int]) -> list[int] | str:
    """Give each feature's place in the image, or the reason why the features make no image."""
    source, count = kept.raw_train.source, math.prod(shape)
    # The file's own columns come first, so that a pixel that is no feature leaves a gap in the right place.
    choices = ([name for name in source.columns if name != source.label], kept.raw_train.names)
    if (pixels := next((names for names in choices if len(names) == count), None)) is None:
        return f"`shape` {list(shape)} needs {count:,} columns, and the data has {len(kept.raw_train.names):,}"
    place_of = {name: place for place, name in enumerate(pixels)}
    if others := [name for name in kept.train.feature_names if name not in place_of]:
        return f"its feature {others[0]!r} is not a pixel. Remove `shape` to draw bars"
    return [place_of[name] for name in kept.train.feature_names]


def _image_figure(kept: KeptModel, plane: LinearModel, shape: tuple[int, int], places: list[int]) -> Figure:
    from matplotlib.colors import LinearSegmentedColormap

    classes, weights = kept.train.class_names, np.atleast_2d(plane.weights)
    single = len(weights) == 1
    count = min(len(weights), _MOST_IMAGES)
    images = np.full((count, math.prod(shape)), np.nan)
    images[:, places] = weights[:count]
    # A few very large weights would make all the others look white.
    sizes = np.abs(weights[weights != 0])
    limit = float(np.quantile(sizes, 0.995, method="higher")) if len(sizes) else 1.0

    negative, positive = (short(name, 24) for name in classes) if single else ("the other classes", "the class")
    notes = [
        f"Each square is the weight of one pixel{', after the transforms' if kept.preparation.transforms else ''}.",
        f"Blue counts towards {positive}, and orange towards {negative}.",
        "A grey pixel is not a feature." if len(places) < images.shape[1] else "",
        first_shown(count, len(weights), "classes"),
    ]
    across = min(count, 5 if count <= 20 else 8)
    down = math.ceil(count / across)
    width = 6.4 if single else 10.5
    image_height = min((width - 1.4) / across, 4.4) * min(shape[0] / shape[1], 1.5)
    figure = chart(f"{short(kept.title, 50)}: weights", (width, down * (max(image_height, 0.8) + 0.35)), notes=notes)
    colours = LinearSegmentedColormap.from_list("signs", [ORANGE, "white", BLUE]).with_extremes(bad="#BBBBBB")
    for index, image in enumerate(images):
        axes = figure.add_subplot(down, across, index + 1, xticks=[], yticks=[])
        drawn = axes.imshow(image.reshape(shape), colours, vmin=-limit, vmax=limit, interpolation="nearest")
        axes.set_title("" if single else short(classes[index], 80 // across))
    is_clipped = sizes.max(initial=0) > limit
    figure.colorbar(drawn, ax=figure.axes, label="weight", extend="both" if is_clipped else "neither", pad=0.02)
    return figure


def _bar_figure(kept: KeptModel, plane: LinearModel) -> Figure:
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
        f"The {bar_count} longest of {kept.train.width:,} bars are shown." if bar_count < kept.train.width else "",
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
        names = [shown_name(kept, kept.train.feature_names[at]) for at in order]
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
