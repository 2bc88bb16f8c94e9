"""Turns fitted coefficients into the tables of a model, each with its standard errors."""

import numpy as np

from pla_flow import Array
from pla_flow.toolkit import Effect, counts_of
from pla_flow_plugins.trainers.additive.clusters import flattening
from pla_flow_plugins.trainers.additive.solver import Solver
from pla_flow_plugins.trainers.additive.terms import Part


def effects_of(solver: Solver) -> tuple[Array, list[Effect]]:
    """Give the bias and the effects. Each effect, with its errors, is counted from its mean over the rows."""
    bias = solver.coefficients[:, 0].copy()
    factor = flattening(solver)
    effects = []
    for binned, span in zip(solver.likelihood.terms, solver.likelihood.spans, strict=True):
        term, coefficients = binned.term, solver.coefficients[:, span]
        if binned.bins is not None and isinstance(term.shapes, np.ndarray):
            counts = counts_of(binned.bins, len(binned.table))
            means = counts @ binned.table / counts.sum()
            shapes = term.shapes - means
            if [column.kind for column in term.columns] == ["number"] and Part.GAP not in term.spectra:
                shapes[-1] = 0  # training had no gap, so a gap gets the mean effect
            bias += coefficients @ means
            values = shapes @ coefficients.T
            covariances = (solver.covariance.among(score, np.r_[span]) for score in range(len(coefficients)))
            variances = np.column_stack([((shapes @ own) * shapes).sum(axis=1) for own in covariances])
        else:  # words, or very many categories: each value is one coefficient
            values, variances = coefficients.T, solver.covariance.variances[:, span].T
        if term.is_cluster:
            continue
        sizes = [-1] if len(term.axes) == 1 else [axis.size for axis in term.axes]
        values, errors = factor * values, (factor * np.sqrt(np.maximum(variances, 0))).round(5)
        effects.append(Effect(term.axes, *(own.reshape(*sizes, len(bias)) for own in (values, errors))))
    return factor * bias, effects
