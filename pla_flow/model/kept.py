"""A fit as reporters get it."""

from dataclasses import replace
from typing import Any

from pla_flow.components.bases import Trainer
from pla_flow.components.fit import Fit
from pla_flow.components.report import KeptModel
from pla_flow.components.results import Result
from pla_flow.model.pipeline import Prepared
from pla_flow.model.predictor import Predictor


def kept_model(trainer: Trainer, fit: Fit[Predictor], rows: Prepared, results: list[Result]) -> KeptModel:
    """Give it as the only model of a run, with no sweep and no folds."""
    predictor = fit.model
    untyped: Fit[Any] = fit
    return KeptModel(
        id=trainer.name,
        step=trainer.name,
        params={},
        trainer=trainer,
        fit=replace(untyped, model=predictor.model),
        results=results,
        setup=0,
        train=rows.train,
        test=rows.test,
        raw_train=rows.raw_train,
        raw_test=rows.raw_test,
        preparation=rows.preparation,
        decision=predictor.decision,
        held_out=lambda: iter(()),
    )
