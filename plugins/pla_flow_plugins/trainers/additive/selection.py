"""Chooses pairs and columns by their evidence: the log of how much likelier the labels are with them than without."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from pla_flow import Array
from pla_flow.toolkit import FeatureColumn, row_blocks
from pla_flow_plugins.trainers.additive.solver import Solver
from pla_flow_plugins.trainers.additive.terms import Side, pair_term

_ROUNDS = 3
_MOST_IN_A_ROUND = 8
_PAIR_VARIANCES = np.array([0.01, 0.03, 0.1, 0.3, 1.0])  # a pair's evidence is the mean over these
_SHAPES_TESTED = {"number": 4, "category": 8}
_MOST_PRODUCTS = 200_000_000  # rows times scores times pairs, in one search
_FEWEST_SEARCHED, _MOST_SEARCHED = 20, 200  # columns
_MOST_TESTED_TOGETHER = 500  # coefficients
_LEAST_FOR_ANY_PAIR = 0.5  # the evidence that the table has pairs at all
_LEAST_LOG_ODDS = -2.0  # of a pair being real. One that is not shrinks to nearly nothing, so it does little harm


def add_pairs(solver: Solver, sides: Sequence[Side], wanted: int | None) -> None:
    """Add the `wanted` best pairs or, for None, those that the data supports."""
    rows = solver.likelihood.rows
    most = int(np.clip(np.sqrt(2 * _MOST_PRODUCTS / (len(rows) * rows.scores * 5)), _FEWEST_SEARCHED, _MOST_SEARCHED))
    if len(sides) > most:
        evidence = column_evidence(solver)
        sides = sorted(sides, key=lambda side: -evidence.get(side.axis.column, 0))[:most]
    firsts, seconds = np.triu_indices(len(sides), 1)
    is_in = np.zeros(len(firsts), bool)
    for number in range(_ROUNDS if len(firsts) else 0):
        found = _pair_evidence(solver, sides)[firsts, seconds]
        best = np.argsort(-found, kind="stable")
        best = best[~is_in[best]]
        if wanted is None:
            best = best[_is_supported(found, is_in)[best]][:_MOST_IN_A_ROUND]
        else:
            best = best[: -(-(wanted - int(is_in.sum())) // (_ROUNDS - number))]
        if not len(best):
            return
        is_in[best] = True
        solver.set_terms([*solver.terms, *(pair_term(sides[firsts[at]], sides[seconds[at]]) for at in best)])
        solver.learn(5)


def _is_supported(evidence: Array, is_in: Array) -> Array:
    """The share of real pairs is estimated from them all. So the more pairs are tested, the more evidence one needs."""
    evidence = np.where(is_in, np.maximum(evidence, 5), evidence)  # the model has used up their evidence
    shares = np.geomspace(0.1 / len(evidence), 0.5, 30)
    by_share = np.array([np.logaddexp(np.log1p(-share), np.log(share) + evidence).sum() for share in shares])
    if not is_in.any() and _log_mean(by_share) < _LEAST_FOR_ANY_PAIR:
        return np.zeros(len(evidence), bool)
    share = shares[by_share.argmax()]
    return np.asarray((evidence > 0) & (evidence + np.log(share / (1 - share)) > _LEAST_LOG_ODDS))


def _pair_evidence(solver: Solver, sides: Sequence[Side]) -> Array:
    """Give a matrix. It tests the residuals against the products of each two columns' smoothest shapes."""
    rows = solver.likelihood.rows
    counts = [min(len(side.spectrum), _SHAPES_TESTED[side.axis.column.kind]) for side in sides]
    starts = np.cumsum([0, *counts[:-1]])
    shapes = np.zeros((len(rows), sum(counts)), np.float32)
    for side, start, count in zip(sides, starts, counts, strict=True):
        for entries, share in side.axis.neighbours(side.axis.positions(rows.cells[side.axis.column])):
            shapes[:, start : start + count] += side.shapes[:, :count].take(entries, axis=0) * np.c_[share]
    spectrum = np.concatenate([side.spectrum[:count] for side, count in zip(sides, counts, strict=True)])
    priors = _PAIR_VARIANCES[:, None, None] * np.outer(spectrum, spectrum)
    evidence = np.zeros(priors.shape)
    fitted = solver.likelihood.fitted(solver.coefficients, np.arange(len(rows)))
    for residuals, variances in zip(fitted.residuals, fitted.variances, strict=True):
        slopes, curvatures = _product_derivatives(shapes, residuals.astype(np.float32), variances.astype(np.float32))
        evidence += (priors * slopes**2 / (1 + priors * curvatures) - np.log1p(priors * curvatures)) / 2
    return _log_mean(np.add.reduceat(np.add.reduceat(evidence, starts, axis=1), starts, axis=2))


def _product_derivatives(shapes: Array, residuals: Array, variances: Array) -> tuple[Array, Array]:
    """Give the first and second derivatives of the log loss, for a new feature that is the product of two shapes."""
    total = float(variances.sum()) + 1e-30
    means = variances @ shapes / total
    slopes, squares, sums = np.zeros((3, shapes.shape[1], shapes.shape[1]))
    for rows in row_blocks(len(shapes), 1, 2048):
        centred = shapes[rows] - means
        weighted = centred * np.sqrt(variances[rows])[:, None]
        weighted_squares = weighted * centred
        slopes += centred.T @ (centred * residuals[rows, None])
        squares += weighted_squares.T @ weighted_squares
        sums += weighted.T @ weighted
    return slopes, np.maximum(squares - sums**2 / total, 0)  # the bias takes up the product's mean


def _log_mean(logs: Array) -> Array:
    return np.asarray(np.logaddexp.reduce(logs, axis=0) - np.log(len(logs)))


def keep_best_columns(solver: Solver, most: int, needed: Collection[FeatureColumn]) -> None:
    """Drop the weakest columns a few at a time, since a column may seem weak only while a copy of it is there."""
    while (excess := len(evidence := column_evidence(solver)) - most) > 0:
        weakest = sorted((column for column in evidence if column not in needed), key=evidence.__getitem__)
        dropped = set(weakest[: max(1, excess // 4)])
        solver.set_terms([term for term in solver.terms if dropped.isdisjoint(term.columns)])
        solver.learn(2)


def column_evidence(solver: Solver) -> dict[FeatureColumn, float]:
    """Give the evidence for each column with its pairs, while all the others stay. It is the Savage-Dickey ratio."""
    spans = defaultdict(list)
    for term, span in solver.spans.items():
        for column in () if term.is_cluster else term.columns:
            spans[column].append(np.arange(span.start, span.stop))
    covariance = solver.covariance
    evidence = dict.fromkeys(spans, 0.0)
    for column, own in spans.items():
        places = np.concatenate(own)
        for score, coefficients in enumerate(solver.coefficients[:, places]):
            if len(places) <= _MOST_TESTED_TOGETHER:
                matrix = covariance.among(score, places)
                size, log_spread = coefficients @ np.linalg.solve(matrix, coefficients), np.linalg.slogdet(matrix)[1]
            else:
                variances = covariance.variances[score, places]
                size, log_spread = (coefficients**2 / variances).sum(), np.log(variances).sum()
            evidence[column] += (size + log_spread - np.log(covariance.prior[score, places]).sum()) / 2
    return evidence
