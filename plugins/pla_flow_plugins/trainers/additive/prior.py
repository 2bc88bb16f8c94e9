"""The variance of each part of each term, which is learned from the training rows with no held-out rows.

The updates are those of MacKay (1992), which Wood and Fasiolo (2017) call Fellner-Schall updates. They raise the
likelihood of the labels with the coefficients integrated out.
"""

from collections.abc import Sequence

import numpy as np

from pla_flow import Array
from pla_flow_plugins.trainers.additive.terms import Part, Term

# Where each variance starts, in squared log odds.
_FIRST = {
    Part.STRAIGHT: 0.05,
    Part.RISING: 0.05,
    Part.SMOOTH: 0.02,
    Part.ROUGH: 0.06,
    Part.KNOT: 0.003,
    Part.LEVEL: 0.3,
    Part.GAP: 0.5,
    Part.CATEGORY: 0.2,
    Part.CLUSTER: 0.2,
    Part.WORDS: 0.5,
    Part.SMOOTH_PAIR: 0.01,
    Part.ROUGH_PAIR: 0.01,
}
_FIRST_PULL = 10  # degrees of freedom. On few rows, the variances that the data alone suggests are too small
_LARGEST = 100.0  # this keeps the model finite when the classes are separable
_OF_BIAS = 1e7
_PULL = 1.5  # how many degrees of freedom pull a variance towards that of the other terms, or of the other classes


class Prior:
    """It gives the variance of each coefficient. They are in the order of the terms, after the bias."""

    def __init__(self, scores: int, fixed: float | None) -> None:
        self._scores, self._fixed = scores, fixed
        self._parts = list[tuple[Term, Part]]()
        self._variances = np.zeros((scores, 0))

    def set_terms(self, terms: Sequence[Term]) -> None:
        """A term that it has had before keeps its variances."""
        known = dict(zip(self._parts, self._variances.T, strict=True))
        self._parts = [(term, part) for term in terms for part in term.spectra]
        self._variances = np.empty((self._scores, len(self._parts)))
        for at, key in enumerate(self._parts):
            self._variances[:, at] = known.get(key, self._fixed or _FIRST[key[1]])
        # One item for each coefficient of each part.
        places, spectra, self._width = list[Array](), list[Array](), 1
        for term in terms:
            places += [self._width + np.flatnonzero(spectrum) for spectrum in term.spectra.values()]
            spectra += [spectrum[spectrum != 0] for spectrum in term.spectra.values()]
            self._width += term.shapes.shape[1]
        self._owners = np.repeat(np.arange(len(places)), [len(own) for own in places])
        self._places = np.concatenate([np.zeros(0, np.intp), *places])
        self._spectra = np.concatenate([[], *spectra])

    def variances(self) -> Array:
        """Give a row for each score, and a column for each coefficient."""
        variances = _sums(self._places, self._variances[:, self._owners] * self._spectra, self._width)
        variances[:, 0] = _OF_BIAS
        return variances

    def learn(self, coefficients: Array, posterior_variances: Array) -> None:
        if self._fixed or not self._parts:
            return
        before = self.variances()
        shares = self._variances[:, self._owners] * self._spectra / before[:, self._places]

        def by_part(values: Array) -> Array:
            return _sums(self._owners, shares * values[:, self._places], len(self._parts))

        # A part's own estimate is its sum of squares over its degrees of freedom.
        squares = self._variances * by_part(coefficients**2 / before)
        freedom = by_part(np.maximum(0, 1 - posterior_variances / before))
        variances = (squares.sum(axis=0) + _PULL * self._typical(squares, freedom)) / (freedom.sum(axis=0) + _PULL)
        if self._scores > 1:
            variances = (squares + _PULL * variances) / (freedom + _PULL)
        self._variances = np.atleast_2d(np.minimum(variances, _LARGEST))

    def _typical(self, squares: Array, freedom: Array) -> Array:
        """For each part, give the variance that parts of its kind have in all the terms."""
        kinds = np.array([list(Part).index(part) for _, part in self._parts])
        first = np.array([_FIRST[part] for part in Part])
        weights = 1 / (1 + 3 * freedom.mean(axis=0))  # so that one strong term does not speak for all
        total_squares = _sums(kinds, squares * weights, len(Part)).sum(axis=0)
        total_freedom = _sums(kinds, freedom * weights, len(Part)).sum(axis=0)
        typical = (total_squares + _FIRST_PULL * first) / (total_freedom + _FIRST_PULL)
        # Pairs are chosen because they look large, so those in the model say nothing of a typical pair.
        is_pair = [part in (Part.SMOOTH_PAIR, Part.ROUGH_PAIR) for part in Part]
        return np.asarray(np.where(is_pair, first, typical)[kinds])


def _sums(groups: Array, values: Array, count: int) -> Array:
    return np.array([np.bincount(groups, row, count) for row in values], float)
