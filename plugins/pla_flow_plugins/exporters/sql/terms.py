"""SQL for the effect of each kind of term, from the values that `cells` and `dates` have read."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pla_flow import Array, Curve, DataError, Schema
from pla_flow.toolkit import CategoryTerm, ColumnSpec, NumberTerm, PairAxis, PairTerm, WordsTerm
from pla_flow_plugins.exporters.sql import cells, dates
from pla_flow_plugins.exporters.sql.dialects import SqlDialect
from pla_flow_plugins.exporters.sql.syntax import Step, case, number, search, total


class TermSql(NamedTuple):
    shared: Step  # what is worked out once for all classes, such as a number's bin
    effects: list[str]  # for each class. They use only the results of `shared`


def term_sql(
    sql: SqlDialect, by_class: Sequence[Any], schema: Schema, places: Mapping[str, int], count: int
) -> TermSql:
    """`by_class` has the same term from each class's scorecard, and `count` terms come before it.

    Each value that it reads is `x` with the number in `places`.
    """
    first = by_class[0]
    if isinstance(first, PairTerm):
        sides = [_side(sql, axis, schema.spec_of(axis.origin.columns[0]), places[axis.name]) for axis in first.axes]
        return _pair(sql, by_class, sides[0], sides[1], count)
    spec, at = schema.spec_of(first.columns[0]), places[first.column]
    if isinstance(first, NumberTerm):
        curves = [term.curve for term in by_class]
        is_straight = all(len(curve.xs) == 1 and not curve.special for curve in curves)
        return _lines(curves, at) if is_straight else _curves(sql, curves, at)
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


def _special_cases(sql: SqlDialect, at: int, codes: Sequence[float]) -> list[str]:
    """Give the test for each special value. SQLite hands on only 15 digits of a number."""
    tests = []
    for code in codes:
        spellings = dict.fromkeys([number(code), number(float(f"{code:.{sql.digits_in_text}g}"))])
        tests.append(f"x{at} IN ({', '.join(spellings)})")
    return tests


def _bin(sql: SqlDialect, at: int, knots: Array, codes: Sequence[float], *, takes_gaps: bool = True) -> str:
    """Bin 1 is for a missing cell, and bin 2 lies below the first knot. Special values follow the highest bin."""
    bins = search(f"x{at}", list(map(number, knots)), [str(own) for own in range(2, len(knots) + 3)])
    special = {test: str(own) for own, test in enumerate(_special_cases(sql, at, codes), len(knots) + 3)}
    return case({f"m{at}": "1" if takes_gaps else "NULL", **special, f"x{at} IS NOT NULL": bins})


def _curves(sql: SqlDialect, curves: Sequence[Curve], at: int) -> TermSql:
    """Find the bin `b` and the distance `u` from its start. Each class then looks up that bin's height and slope."""
    x, is_missing, place, distance = f"x{at}", f"m{at}", f"b{at}", f"u{at}"
    knots = np.unique(np.concatenate([curve.xs for curve in curves]))
    codes = list(curves[0].special)
    limits = list(map(number, knots))
    start = search(x, limits, [limits[0], *limits])
    takes_gaps = not any(math.isnan(curve.missing) for curve in curves)
    shared = {
        place: _bin(sql, at, knots, codes, takes_gaps=takes_gaps),
        distance: case({is_missing: "0e0"}, f"{x} - {start}"),
    }
    effects = []
    for curve in curves:
        ys = np.interp(knots, curve.xs, curve.ys)
        slopes = np.array([0, 0, *(np.diff(ys) / np.diff(knots)), 0]) + curve.slope
        slopes = np.append(slopes, np.zeros(len(codes)))
        heights = [curve.missing if takes_gaps else 0, *curve.on_lines(np.array([knots[0], *knots]))]
        heights += [curve.special[code] for code in codes]
        effects.append(f"{sql.pick(place, heights)}\n  + {distance} * {sql.pick(place, slopes.tolist())}")
    return TermSql(shared, effects)


def _levels(part: str, spec: ColumnSpec) -> list[str]:
    """Give the values that the places 1, 2 and so on stand for. The next place is for an unseen value."""
    return dates.calendar_levels(part) if part else cells.category_levels(spec)


def _categories(sql: SqlDialect, by_class: Sequence[CategoryTerm], spec: ColumnSpec, at: int) -> TermSql:
    place, levels = f"x{at}", _levels(by_class[0].origin.part, spec)
    unseen = 0.0
    tables = [[*(term.effects.get(level, unseen) for level in levels), unseen] for term in by_class]
    return TermSql({place: place}, [sql.pick(place, table) for table in tables])


class _PairSide(NamedTuple):
    """How a row finds its place along one axis of a pair's table."""

    bin: str  # from 1
    lower: list[int]  # for each bin, the entry at its start
    upper: list[int]  # and the entry at its end
    share: str = ""  # how far through its bin a number is, from 0 to 1


def _side(sql: SqlDialect, axis: PairAxis, spec: ColumnSpec, at: int) -> _PairSide:
    x, entries = f"x{at}", list(range(axis.size))
    if not axis.is_number:
        levels = enumerate(_levels(axis.origin.part, spec), 1)
        own = {str(place): str(axis.entries[level] + 1) for place, level in levels if level in axis.entries}
        return _PairSide(case({f"{x} IS NOT NULL": case(own, str(axis.size), of=x)}), entries, entries)
    knots, gap, special = entries[: len(axis.knots)], entries[-1], entries[len(axis.knots) : -1]
    limits = list(map(number, axis.knots))
    shares = [f"({x} - {start}) / {number(width)}" for start, width in zip(limits, np.diff(axis.knots), strict=False)]
    return _PairSide(
        _bin(sql, at, axis.knots, axis.levels.tolist()),
        lower=[gap, 0, *knots, *special],
        upper=[gap, *knots, knots[-1], *special],
        share=search(x, limits, ["0e0", *shares, "0e0"]) if shares else "",
    )


def _pair(sql: SqlDialect, by_class: Sequence[PairTerm], first: _PairSide, second: _PairSide, at: int) -> TermSql:
    """Find the cell `p` of the table, and the shares `v` and `w` of the way through it. Then interpolate."""
    place, down, across = f"p{at}", f"v{at}", f"w{at}"
    shared = {place: f"({first.bin} - 1) * {len(second.lower)}\n+ {second.bin}"}
    shared |= {name: side.share for name, side in ((down, first), (across, second)) if side.share}
    effects = []
    for term in by_class:
        start, rise = term.table[first.lower], term.table[first.upper] - term.table[first.lower]
        parts = []
        for factors, rows in (([], start), ([down], rise)):
            at_start = rows[:, second.lower]
            for names, table in ((factors, at_start), ([*factors, across], rows[:, second.upper] - at_start)):
                if all(name in shared for name in names):
                    parts.append(" * ".join([*names, sql.pick(place, table.ravel().tolist())]))
        effects.append("\n  + ".join(parts))
    return TermSql(shared, effects)


def _choices(sql: SqlDialect, by_class: Sequence[WordsTerm], spec: ColumnSpec, at: int) -> TermSql:
    choices = f"x{at}"
    tests = cells.choice_tests(sql, spec, choices)
    effects = []
    for term in by_class:
        weights = zip(term.vocabulary.terms, term.weights, strict=True)
        chosen = [case({tests[choice]: number(weight)}, "0e0") for choice, weight in weights]
        effects.append(total([f"CASE WHEN {choices} IS NOT NULL THEN 0e0 END", *chosen]))
    return TermSql({choices: choices}, effects)
