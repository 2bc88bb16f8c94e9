"""Facts about a model's training that several reporters need."""

from pla_flow import Fit, KeptModel, Model

THE_REST = "the rest"


def fits_of(kept: KeptModel) -> list[Fit[Model]]:
    """Return the one fit, or with one-vs-rest the fit of each class."""
    return list(kept.fit.parts) or [kept.fit]


def ending_of(fit: Fit[Model]) -> str:
    return "converged" if fit.converged else "did not converge"
