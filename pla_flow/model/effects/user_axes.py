"""Takes the axes of an additive model back through the transforms, to the user's own units and values."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pla_flow.components.additive import Axis
from pla_flow.components.curve import Curve
from pla_flow.data.arrays import Array
from pla_flow.data.ranges import ColumnRange
from pla_flow.errors import DataError
from pla_flow.model.effects.feature_map import FeatureMap

_DIGITS = 14  # this many digits are still right after a scaling is undone
_NONE = np.zeros(0)


class UserAxis(NamedTuple):
    """An axis in the user's own units.

    For a number, its entries are the `knots`, the `special` numbers and a missing cell. For a category, they are the
    groups of `values`, and one more for any other value.
    """

    name: str
    positions: Array  # of each entry, on the model's axis
    knots: Array = _NONE
    special: Array = _NONE
    values: Mapping[str, int] | None = None  # the entry of each value of a category

    def curve(self, effects: Array) -> Curve:
        """`effects` has a number for each entry."""
        count = len(self.knots)
        special = dict(zip(self.special.tolist(), effects[count:-1].tolist(), strict=True))
        return Curve(self.knots, effects[:count], 0.0, float(effects[-1]), special)


def user_axes(axes: Iterable[Axis], features: FeatureMap, ranges: Mapping[str, ColumnRange]) -> dict[Axis, UserAxis]:
    numbers = {place: at for at, place in enumerate(features.number_places)}
    categories = {place: name for name, places in features.category_places.items() for place in places.values()}
    found = {}
    changed = []
    for axis in axes:
        column = axis.column
        if column.kind == "category":
            places = features.category_places[name := categories.get(column.start, column.name)]
            entries = axis.positions(np.array(list(places.values())) - column.start).tolist()
            values = {value: entry for value, entry in zip(places, entries, strict=True) if entry < axis.size - 1}
            found[axis] = UserAxis(name, np.arange(axis.size), values=values)
        elif column.kind == "number":
            source, curve = features.curves[numbers[column.start]]
            name, value = features.inputs[source]
            if value is not None:  # a one-hot column that a transform took as a number
                found[axis] = UserAxis(name, axis.positions(curve(np.array([1.0, 0.0]))), values={value: 0})
            elif _is_identity(curve) and math.isnan(curve.missing):
                found[axis] = UserAxis(name, np.arange(axis.size, dtype=float), axis.knots, axis.levels)
            else:
                changed.append(_Changed(axis, name, curve, numbers[column.start]))
    return found | _undone(changed, features, ranges) if changed else found


class _Changed(NamedTuple):
    axis: Axis
    name: str
    curve: Curve  # what the transforms do to the column
    feature: int  # its position among the number features


def _undone(changed: list[_Changed], features: FeatureMap, ranges: Mapping[str, ColumnRange]) -> dict[Axis, UserAxis]:
    """Undo the transforms on these axes.

    A special value must be exact to the last bit. So several guesses go through the real transforms, to see which fits.
    """
    guesses: dict[str, list[float]] = defaultdict(lambda: [math.nan])
    spans = defaultdict(list)
    for axis, name, curve, _ in changed:
        for near in curve.inverse(axis.levels).tolist():
            own = _guesses(near, ranges[name].typical if name in ranges else ())
            spans[axis].append(slice(len(guesses[name]), len(guesses[name]) + len(own)))
            guesses[name] += own
    numbers = features.numbers_from({one.name: guesses[one.name] for one in changed})

    found = {}
    for axis, name, curve, feature in changed:
        if len(curve.xs) > 1 and np.isin(curve(curve.xs), axis.levels).any():
            raise DataError(
                f"a transform turns a whole range of {name!r} into one special value, which no curve can show. "
                "Train again without it: `additive` takes the columns as they are."
            )
        positions = axis.positions(numbers[:, feature])
        is_level = positions >= len(axis.knots)
        rows = [span.start + int(is_level[span].argmax()) for span in spans[axis] if is_level[span].any()]
        knots = _knots(axis, curve)
        on_lines = replace(axis, levels=_NONE).positions(curve(knots))
        special = np.array(guesses[name])[rows]
        found[axis] = UserAxis(name, np.concatenate([on_lines, positions[rows], positions[:1]]), knots, special)
    return found


def _guesses(near: float, typical: Iterable[float]) -> list[float]:
    """Give the numbers close to `near` that the user's cell may have held, with the likeliest first."""
    seen = [value for value in typical if math.isclose(value, near, rel_tol=1e-9)][:1]
    rounded = [float(f"{near:.{digits}g}") for digits in range(1, 18)]
    neighbours = [near + steps * math.ulp(near) for steps in (1, -1, 2, -2, 3, -3, 4, -4)]
    zero = [0.0] * (abs(near) < 1e-3)
    return list(dict.fromkeys([*seen, *zero, *rounded, *neighbours]))


def _knots(axis: Axis, curve: Curve) -> Array:
    if _is_identity(curve):
        return axis.knots
    knots = curve.inverse(axis.knots)
    # Round off what the scaling added, so that 0 is not shown as 7e-15.
    sizes = np.maximum(np.abs(knots), abs(curve.xs[0])).tolist()
    digits = [_DIGITS - math.floor(math.log10(size or 1)) for size in sizes]
    rounded = [round(knot, own) + 0.0 for knot, own in zip(knots.tolist(), digits, strict=True)]
    return np.unique([*rounded, *(curve.xs if len(curve.xs) > 1 or not rounded else ())])


def _is_identity(curve: Curve) -> bool:
    return len(curve.xs) == 1 and curve.slope == 1 and curve.xs[0] == curve.ys[0]
