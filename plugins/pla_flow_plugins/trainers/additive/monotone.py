"""Makes the score only rise, or only fall, with some numbers, whatever the other columns are."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from pla_flow import Array
from pla_flow.toolkit import Axis, Effect, FeatureColumn
from pla_flow_plugins.trainers.additive.curvature import Covariance
from pla_flow_plugins.trainers.additive.solver import Solver
from pla_flow_plugins.trainers.additive.terms import Term, hats

Signs = Mapping[FeatureColumn, int]  # 1 for up, and -1 for down

_MOST_CUTS = 30
_SLACK = 1e-4  # a fall this small is left for `made_exact`
_MARGIN = 1e-9  # a rise that rounding errors cannot undo


def trend(solver: Solver, term: Term) -> int:
    """Say whether a fitted curve is on the whole rising or falling. Its knots hold about as many rows each."""
    curve = (term.shapes @ solver.coefficients[0, solver.spans[term]])[: len(term.axes[0].knots)]
    return 1 if (curve - curve.mean()) @ np.arange(len(curve)) >= 0 else -1


def _rises(axes: tuple[Axis, ...], table: Array, curve: Axis) -> Array:
    """Give how much a table rises from each knot of `curve` to the next, at each entry of its other axis.

    `table` has a row for each entry. The answer's dimensions are the knots, those other entries, and its columns.
    """
    side = [axis.column for axis in axes].index(curve.column)
    table = np.moveaxis(table.reshape(*(axis.size for axis in axes), -1), side, 0)
    steps = np.diff(hats(axes[side].positions(curve.knots), len(table)), axis=0)
    return np.asarray(np.tensordot(steps, table.reshape(len(table), -1, table.shape[-1]), 1))


class MonotoneSteps:
    """Newton steps that keep to the signs. With pairs there are very many conditions, so it adds only broken ones."""

    def __init__(self, spans: Mapping[Term, slice], signs: Signs) -> None:
        self._places = np.concatenate([np.r_[span] for term, span in spans.items() if signs.keys() & term.columns])
        self._conditions = np.zeros((0, len(self._places)))  # each, times the coefficients, must not be negative
        # For each column and each of its terms: the term's coefficients among `_places`, and the rises that they give.
        self._rises = list[list[tuple[Array, Array]]]()
        for column, sign in signs.items():
            [curve] = next(term.axes for term in spans if term.columns == (column,))
            self._rises.append(
                [
                    (np.flatnonzero(np.isin(self._places, np.r_[span])), sign * _rises(term.axes, term.shapes, curve))
                    for term, span in spans.items()
                    if column in term.columns
                ]
            )

    def using(self, covariance: Covariance) -> "MonotoneSteps":
        self._covariance = covariance
        self._root = np.linalg.cholesky(covariance.among(0, self._places))
        return self

    def __call__(self, coefficients: Array, descent: Array) -> Array:
        return self.nearest(coefficients + self._covariance.times(descent)) - coefficients

    def nearest(self, free: Array) -> Array:
        """Give the coefficients that keep to the signs, and differ least from `free` as the covariance measures it."""
        from scipy.optimize import nnls

        target = -np.linalg.solve(self._root, free[0, self._places])
        nearest = free
        for number in range(_MOST_CUTS):
            broken = list(self._broken(nearest[0, self._places]))
            if not broken and (number or not len(self._conditions)):
                break
            conditions = np.vstack([self._conditions, *broken])
            forces = nnls((conditions @ self._root).T, target, maxiter=30 * len(conditions))[0]
            self._conditions = conditions[forces > 0] if len(conditions) > 2 * len(target) else conditions
            push = np.zeros_like(free)
            push[0, self._places] = forces @ conditions
            nearest = free + self._covariance.times(push)
        return nearest

    def _broken(self, coefficients: Array) -> Iterator[Array]:
        """Between two knots, the least rise is the curve's own plus the least that each pair can give."""
        for terms in self._rises:
            conditions = np.zeros((len(terms[0][1]), len(coefficients)))
            for places, rises in terms:
                conditions[:, places] = rises[np.arange(len(rises)), (rises @ coefficients[places]).argmin(axis=1)]
            yield from conditions[conditions @ coefficients < -_SLACK]


def solve_monotone(solver: Solver, signs: Signs, tolerance: float) -> None:
    steps = MonotoneSteps(solver.spans, signs)
    solver.move_to(steps.using(solver.covariance).nearest(solver.coefficients))
    solver.solve(tolerance, steps.using)


def made_exact(effects: list[Effect], signs: Signs) -> list[Effect]:
    """The solver keeps to the signs only nearly. Raise each curve by what is still missing."""

    def mended(effect: Effect) -> Effect:
        curve = effect.axes[0]
        if len(effect.axes) > 1 or not (sign := signs.get(curve.column)):
            return effect
        own = [one for one in effects if curve.column in [axis.column for axis in one.axes]]
        pairs = [(sign * _rises(one.axes, one.values, curve)).min(axis=1) for one in own if len(one.axes) > 1]
        values = sign * effect.values
        rises = np.maximum(np.diff(values[: len(curve.knots)], axis=0), _MARGIN - sum(pairs) if pairs else 0)
        values[: len(curve.knots)] = np.cumsum(np.vstack([values[:1], rises]), axis=0)
        return replace(effect, values=sign * values)

    return list(map(mended, effects))
