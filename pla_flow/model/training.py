"""Calls a trainer: on two classes, on all at once, or on each against the rest."""

import sys
from copy import copy
from dataclasses import replace
from threading import Event

import numpy as np

from pla_flow.components.bases import Trainer
from pla_flow.components.context import Context
from pla_flow.components.fit import Fit
from pla_flow.components.model import LinearModel, Model, classify, hyperplane_of
from pla_flow.components.results import MistakeCurve, Outcome
from pla_flow.data.arrays import Array, Matrix
from pla_flow.data.dataset import ClassDataset, Dataset
from pla_flow.data.features import Features, features_of
from pla_flow.errors import DataError, StepError, blame

_CLASSES_WITH_HISTORY = 12  # no figure shows more classes than this


class OneVsRest(Model, name="one_vs_rest"):
    """One two-class model for each class; the highest score wins."""

    models: list[Model]

    def decision_function(self, X: Matrix) -> Array:
        return self.score_features(features_of(X))

    def score_features(self, features: Features) -> Array:
        return self.models[0].score_with(self.models[1:], features)

    def as_linear(self) -> LinearModel | None:
        planes = [plane for model in self.models if (plane := hyperplane_of(model))]
        if len(planes) < len(self.models):
            return None
        return LinearModel(np.array([plane.weights for plane in planes]), np.array([plane.bias for plane in planes]))

    def through_json(self) -> "OneVsRest":
        return OneVsRest([model.through_json() for model in self.models])


class _Abandoned(BaseException):
    """Stops the thread of one class when another class has failed, or on Ctrl-C."""


def train(trainer: Trainer, data: ClassDataset, context: Context, threads: int = 1) -> Fit[Model]:
    if data.row_weights is not None and not data.row_weights.all():
        # A mistake on a row of weight 0 causes no update, so training would never converge with it.
        if not data.row_weights.any():
            raise DataError(f"{data.source.name}: every training row has weight 0. Give some rows a weight above 0.")
        rows = np.flatnonzero(data.row_weights)
        fit = train(trainer, data.take(rows), replace(context, used_rows=data.row_weights != 0), threads)
        return _renumbered(fit, rows)
    if data.features.sparse and not trainer.sparse:
        data = data.densified()
    if trainer.multiclass:
        return _fit(trainer, data, context)
    if len(data.class_names) == 2:
        return _fit(trainer, data.against_rest(1), context)
    return _joined(_each_class(trainer, data, context, threads), data.class_names)


def _renumbered(fit: Fit[Model], rows: Array) -> Fit[Model]:
    return replace(fit, history=fit.history.among(rows), parts=tuple(_renumbered(part, rows) for part in fit.parts))


def _fit(trainer: Trainer, data: Dataset, context: Context) -> Fit[Model]:
    with blame(trainer):
        data = data.as_compact() if trainer.sparse else data
        fit = copy(trainer).fit(data, context)  # a copy, so that no state passes from one fit to the next
        if not isinstance(fit, Fit) or not isinstance(fit.model, Model):
            what = f"a Fit of {type(fit.model).__name__}" if isinstance(fit, Fit) else type(fit).__name__
            raise StepError(
                f"{trainer} returned {what}. Its `fit` must return Fit(model), with a LinearModel or another Model."
            )
        if fit.converged is not None and fit.stop is not None:
            return fit
        converged = fit.converged
        if converged is None:
            converged = bool((classify(fit.model, data)[0] == np.maximum(data.y, 0)).all())
    return replace(fit, converged=converged, stop=fit.stop or ("converged" if converged else "finished"))


def _each_class(trainer: Trainer, data: ClassDataset, context: Context, threads: int) -> list[Fit[Model]]:
    count = len(data.class_names)
    shares = [0.0] * count
    abandoned = Event()
    context = replace(context, shared={})

    def fit_class(index: int) -> Fit[Model]:
        def progress(share: float) -> None:
            if abandoned.is_set():
                raise _Abandoned
            shares[index] = share
            if threads == 1:  # otherwise the main thread reports it, below
                context.progress((index + share) / count)

        start = context.start.models[index] if isinstance(context.start, OneVsRest) else context.start
        own = replace(context, start=start, resume=context.resume and context.resume[index], progress=progress)
        own.history = "none" if own.history != "all" and index >= _CLASSES_WITH_HISTORY else own.history
        fit = _fit(trainer, data.against_rest(index), own)
        shares[index] = 1
        return fit

    if context.trials > 10 and len(data) * data.width < 20_000:
        threads = 1  # starting threads would take longer than these small fits
    if threads == 1:
        return [fit_class(index) for index in range(count)]
    from concurrent.futures import ThreadPoolExecutor, wait

    pool = ThreadPoolExecutor(threads)
    try:
        futures = [pool.submit(fit_class, index) for index in range(count)]
        for future in futures:
            while wait([future], 0.1).not_done:
                context.progress(sum(shares) / count)
            future.result()
        return [future.result() for future in futures]
    finally:
        abandoned.set()
        # Wait for the threads: a worker that is forked later must not inherit their locks.
        pool.shutdown(wait=not isinstance(sys.exception(), KeyboardInterrupt), cancel_futures=True)


def _joined(fits: list[Fit[Model]], names: tuple[str, ...]) -> Fit[Model]:
    counts = [fit.mistakes for fit in fits if fit.mistakes is not None]
    return Fit(
        OneVsRest([fit.model for fit in fits]),
        stop=next((fit.stop for fit in fits if fit.stop != "converged"), "converged"),
        converged=all(fit.converged for fit in fits),
        updates=sum(fit.updates for fit in fits),
        epochs=max(fit.epochs for fit in fits),
        mistakes=sum(counts) if counts else None,
        mistake_curve=_summed([fit.mistake_curve for fit in fits if fit.mistake_curve]),
        details={"classes": [{"class": name, **outcome_of(fit)} for name, fit in zip(names, fits, strict=True)]},
        checkpoint=[fit.checkpoint for fit in fits],
        parts=tuple(fits),
    )


def _summed(curves: list[MistakeCurve]) -> MistakeCurve | None:
    """A class that stops early keeps its last count."""
    if not curves:
        return None
    # Use the points of the class that visited the most rows. Its spacing is the widest, so the others have them too.
    latest = max(curves, key=lambda curve: curve["rows"][-2:-1])
    rows = sorted({*latest["rows"], max(curve["rows"][-1] for curve in curves)})
    total = np.sum([np.interp(rows, curve["rows"], curve["mistakes"]) for curve in curves], axis=0)
    return {"rows": rows, "mistakes": total.round().astype(int).tolist()}


def outcome_of(fit: Fit[Model]) -> Outcome:
    plane = hyperplane_of(fit.model)
    outcome: Outcome = {
        "stop": str(fit.stop),
        "converged": bool(fit.converged),
        "updates": int(fit.updates),
        "epochs": int(fit.epochs),
        "weights": plane.weights.tolist() if plane else None,
        "bias": np.asarray(plane.bias).tolist() if plane else None,
        "details": fit.details,
    }
    if fit.mistakes is not None:
        outcome["mistakes"] = int(fit.mistakes)
    return outcome
