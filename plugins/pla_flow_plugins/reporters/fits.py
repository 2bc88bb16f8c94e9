"""What several reporters ask of a kept model's training."""

from pla_flow import Fit, KeptModel, Model

THE_REST = "the rest"


def fits_of(kept: KeptModel) -> list[Fit[Model]]:
    """Give the fit or, under one-vs-rest, each class's fit."""
    return list(kept.fit.parts) or [kept.fit]


def ending_of(fit: Fit[Model]) -> str:
    return "converged" if fit.converged else "did not converge"
