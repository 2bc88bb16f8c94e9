"""SQL for the effect of each kind of term, from the values that `cells` and `dates` have read."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pla_flow import Curve, DataError
from pla_flow.toolkit import CategoryTerm, ColumnSpec, NumberTerm, WordsTerm
from pla_flow_plugins.exporters.sql import cells, dates
from pla_flow_plugins.exporters.sql.dialects import Dialect
from pla_flow_plugins.exporters.sql.syntax import Step, case, number, search, total


class TermSql(NamedTuple):
    shared: Step  # what is worked out once for all classes, such as a number's bin
    effects: list[str]  # for each class. They use only the results of `shared`


def term_sql(sql: Dialect, by_class: Sequence[Any], spec: ColumnSpec, at: int) -> TermSql:
    """`by_class` has the same term from each class's scorecard. Its value is `x` with the number `at`."""
    first = by_class[0]
    if isinstance(first, NumberTerm):
        curves = [term.curve for term in by_class]
        return _lines(curves, at) if all(len(curve.xs) == 1 for curve in curves) else _curves(sql, curves, at)
    if isinstance(first, CategoryTerm):
        return _categories(sql, by_class, spec, at)
    if isinstance(first, WordsTerm):
        return _choices(sql, by_class, spec, at)
    raise DataError(f"SQL cannot score {first.column!r}. Export to `python`.")


def _lines(curves: Sequence[Curve], at: int) -> TermSql:
    x, is_missing = f"x{at}", f"m{at}"
    effects = []
    for curve in curves:
        line = f"{number(curve.ys[0])} + {number(curve.slope)} * ({x} - {number(curve.xs[0])})"
        effects.append(f"CASE WHEN {is_missing} THEN {number(curve.missing)} ELSE {line} END")
    return TermSql({x: x, is_missing: is_missing}, effects)


def _curves(sql: Dialect, curves: Sequence[Curve], at: int) -> TermSql:
    """Find the bin `b` and the distance `u` from its start. Each class then looks up that bin's height and slope.

    Bin 1 is for a missing cell, bin 2 lies below the first knot, and the last bin lies above the last knot.
    """
    x, is_missing, place, distance = f"x{at}", f"m{at}", f"b{at}", f"u{at}"
    knots = np.unique(np.concatenate([curve.xs for curve in curves]))
    limits = list(map(number, knots))
    bins = search(x, limits, [str(own) for own in range(2, len(knots) + 3)])
    start = search(x, limits, [limits[0], *limits])
    is_imputed = not any(math.isnan(curve.missing) for curve in curves)
    shared = {
        place: case({is_missing: "1" if is_imputed else "NULL", f"{x} IS NOT NULL": bins}),
        distance: case({is_missing: "0e0"}, f"{x} - {start}"),
    }
    effects = []
    for curve in curves:
        ys = np.interp(knots, curve.xs, curve.ys)
        slopes = np.array([0, 0, *(np.diff(ys) / np.diff(knots)), 0]) + curve.slope
        heights = [curve.missing if is_imputed else 0, *curve(np.array([knots[0], *knots]))]
        effects.append(f"{sql.pick(place, heights)}\n  + {distance} * {sql.pick(place, slopes.tolist())}")
    return TermSql(shared, effects)


def _categories(sql: Dialect, by_class: Sequence[CategoryTerm], spec: ColumnSpec, at: int) -> TermSql:
    place, part = f"x{at}", by_class[0].origin.part
    levels = dates.calendar_levels(part) if part else cells.category_levels(spec)
    unseen = 0.0
    tables = [[*(term.effects.get(level, unseen) for level in levels), unseen] for term in by_class]
    return TermSql({place: place}, [sql.pick(place, table) for table in tables])


def _choices(sql: Dialect, by_class: Sequence[WordsTerm], spec: ColumnSpec, at: int) -> TermSql:
    choices = f"x{at}"
    tests = cells.choice_tests(sql, spec, choices)
    effects = []
    for term in by_class:
        weights = zip(term.vocabulary.terms, term.weights, strict=True)
        chosen = [case({tests[choice]: number(weight)}, "0e0") for choice, weight in weights]
        effects.append(total([f"CASE WHEN {choices} IS NOT NULL THEN 0e0 END", *chosen]))
    return TermSql({choices: choices}, effects)
