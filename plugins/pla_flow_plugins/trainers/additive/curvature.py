"""The second derivatives of the penalised log loss. Their inverse gives a Newton step, and each effect's uncertainty.

It is a full matrix for the coefficients that the data says most about. Each other coefficient is taken alone, and so is
each class. So its cost is bounded, however wide the table is. It steers the solver, but does not change the solution.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from typing import NamedTuple

import numpy as np

from pla_flow import Array
from pla_flow.toolkit import cores
from pla_flow_plugins.trainers.additive.likelihood import Likelihood
from pla_flow_plugins.trainers.additive.terms import Part

_MOST_JOINT = 500  # coefficients of one score
_MOST_JOINT_CELLS = 2_500_000  # of all scores
_LEAST_INFORMATION = 0.15  # what the data must say of a coefficient, as a share of what the prior says
_MANY_LEVELS = 30
_MOST_ROWS = 40_000
_FEWEST_ROWS = 1500
_MOST_THREADS = 4


class _Joint(NamedTuple):
    places: Array
    matrix: Array


class Hessian:
    """The second derivatives of the log loss alone."""

    def __init__(self, likelihood: Likelihood, coefficients: Array, diagonal: Array, prior: Array, effort: int) -> None:
        """The full matrix comes from a sample of about `effort` rows for each of its coefficients."""
        self.diagonal = diagonal
        self.joint = list[_Joint]()
        random = np.random.default_rng(0)
        pool = np.arange(len(likelihood.rows))
        if len(pool) > _MOST_ROWS:
            pool = np.sort(random.choice(len(pool), _MOST_ROWS, replace=False))
        draws = random.random(len(pool))
        variances = likelihood.fitted(coefficients, pool).variances * (len(likelihood.rows) / len(pool)) + 1e-300
        most = min(_MOST_JOINT, int(np.sqrt(_MOST_JOINT_CELLS / len(diagonal))))
        # The levels of a large category hardly overlap, so they lose least by being taken alone.
        priorities = np.ones(likelihood.width)
        for binned, span in zip(likelihood.terms, likelihood.spans, strict=True):
            if Part.CATEGORY in binned.term.spectra and span.stop - span.start > _MANY_LEVELS:
                priorities[span] = 1e-3
        for exact, information, weights in zip(diagonal, diagonal * prior, variances, strict=True):
            information[0] = np.inf
            places = np.flatnonzero(information > _LEAST_INFORMATION)
            places = np.sort(places[np.argsort(-(information * priorities)[places], kind="stable")[:most]])
            # A row that the model is sure of adds little, so it is seldom drawn.
            chances = np.minimum(1, weights / weights.sum() * max(effort * len(places), _FEWEST_ROWS))
            drawn = np.flatnonzero(draws < chances)
            matrix = _weighted_products(likelihood, places, pool[drawn], weights[drawn] / chances[drawn])
            self.joint.append(_Joint(places, _with_diagonal(matrix, exact[places])))


def _weighted_products(likelihood: Likelihood, places: Array, rows: Array, weights: Array) -> Array:
    """Add up the outer products of these rows' features. The parts are added in order, whichever core did them."""

    def of_part(part: Array) -> Array:
        X = likelihood.features(rows[part], places)
        X *= np.sqrt(weights[part])[:, None]
        return X.T @ X

    parts = np.array_split(np.arange(len(rows)), 1 + len(rows) // 2000)
    if len(parts) == 1:
        return of_part(parts[0])
    with ThreadPoolExecutor(min(cores(), _MOST_THREADS)) as pool:
        return reduce(np.add, pool.map(of_part, parts))


def _with_diagonal(matrix: Array, exact: Array) -> Array:
    """Correct the features that the sample misjudges, such as a rare category."""
    sampled = matrix.diagonal().copy()
    is_wrong = np.abs(sampled - exact) > 0.25 * exact
    scales = np.where(is_wrong, np.sqrt(exact) / np.sqrt(np.maximum(sampled, 1e-200)), 1) * (sampled > 1e-200)
    matrix = matrix * scales * scales[:, None]
    np.fill_diagonal(matrix, np.where(is_wrong, exact, sampled))
    return np.asarray(matrix)


class Covariance:
    """The inverse of the Hessian with the penalty added. It is the covariance of the coefficients, given the data."""

    def __init__(self, hessian: Hessian, prior: Array) -> None:
        self.prior = prior
        self.variances = 1 / (hessian.diagonal + 1 / prior)
        self._roots = list[_Joint]()  # for each score, a lower triangle R such that the covariance is R.T @ R
        for (places, matrix), own_prior, variances in zip(hessian.joint, prior, self.variances, strict=True):
            # The small extra term keeps rounding errors from making the matrix singular.
            penalty = np.diag(1 / own_prior[places] + 1e-11 * matrix.diagonal())
            root = _inverse_of_lower(np.linalg.cholesky(matrix + penalty))
            variances[places] = np.einsum("ij,ij->j", root, root)
            self._roots.append(_Joint(places, root))

    def times(self, vectors: Array) -> Array:
        product = vectors * self.variances
        for (places, root), vector, own in zip(self._roots, vectors, product, strict=True):
            own[places] = root.T @ (root @ vector[places])
        return np.asarray(product)

    def among(self, score: int, wanted: Array) -> Array:
        """Give the covariance matrix of some coefficients of one score."""
        places, root = self._roots[score]
        matrix = np.diag(self.variances[score, wanted])
        at = np.flatnonzero(np.isin(wanted, places))
        columns = root[:, np.searchsorted(places, wanted[at])]
        matrix[np.ix_(at, at)] = columns.T @ columns
        return matrix


def _inverse_of_lower(matrix: Array) -> Array:
    """Invert a triangle by halves. NumPy's general way is several times slower, and SciPy's is slow to import."""
    if len(matrix) <= 48:
        return np.tril(np.linalg.inv(matrix))
    half = len(matrix) // 2
    inverse = np.zeros_like(matrix)
    inverse[:half, :half] = first = _inverse_of_lower(matrix[:half, :half])
    inverse[half:, half:] = second = _inverse_of_lower(matrix[half:, half:])
    inverse[half:, :half] = -second @ matrix[half:, :half] @ first
    return inverse
