"""Trains on a page's points. A request can set points and plain options, and nothing else."""

import time
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, ValidationError

from pla_flow.components.bases import Options, Trainer
from pla_flow.components.context import Context
from pla_flow.components.fit import Fit
from pla_flow.components.registry import Registry
from pla_flow.components.report import KeptModel
from pla_flow.errors import DataError, WorkflowError
from pla_flow.model.loading import load
from pla_flow.model.pipeline import fit_predictor, kept_model, prepare
from pla_flow.play.controls import controls_of
from pla_flow.text.names import counted
from pla_flow.workflow.steps import component_from
from pla_flow.workflow.yaml_text import yaml_text

MOST_POINTS = 500
_MOST_SECONDS = 5
_LARGEST_COUNT = 10_000

Limits = tuple[tuple[float, float], tuple[float, float]]
Coordinate = Annotated[float, Field(ge=-1e12, le=1e12)]


class Request(Options):
    points: list[tuple[Coordinate, Coordinate, Literal[-1, 1]]] = Field(max_length=MOST_POINTS)
    trainer: str
    options: dict[str, bool | int | float | str | None]
    steps: bool = True  # whether to send each update, or only the result


class Session:
    def __init__(self, registry: Registry, display: Any, limits: Limits) -> None:
        self._registry, self._display, self._limits = registry, display, limits
        self.controls = {name: controls_of(registry.find("trainer", name).cls) for name in registry.names("trainer")}

    def answer(self, body: bytes) -> dict[str, Any]:
        try:
            request = Request.model_validate_json(body)
        except ValidationError as error:
            first = error.errors()[0]
            raise WorkflowError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error
        if len({label for _, _, label in request.points}) < 2:
            raise DataError("Add a point of each label.")
        inline = {"columns": ["x", "y", "label"], "rows": list(map(list, request.points))}
        kept = self._trained(request, inline)
        plugins = {"plugins": [str(plugin.path) for plugin in self._registry.local]} if self._registry.local else {}
        steps = {"load": {"use": "inline", **inline}, "train": {"use": request.trainer, **request.options}}
        workflow = yaml_text(plugins | steps | {"report": ["metrics", "playback", "separability"]})
        return {"outcome": _outcome(kept.fit), "workflow": workflow, **self._display.view(kept, self._limits)}

    def _trainer(self, request: Request) -> Trainer:
        if request.trainer not in self.controls:
            raise WorkflowError(f"there is no trainer {request.trainer!r}")
        offered = {control.name: control for control in self.controls[request.trainer]}
        for name, value in request.options.items():
            if name not in offered or not offered[name].takes(value):
                raise WorkflowError(f"{name} cannot be set to {value!r} here")
            if offered[name].is_count and isinstance(value, int | float) and value > _LARGEST_COUNT:
                raise WorkflowError(f"{name} is at most {_LARGEST_COUNT:,} here. For more, download the workflow.")
        trainer: Trainer = component_from(self._registry, "trainer", request.trainer, dict(request.options))
        return trainer

    def _trained(self, request: Request, inline: dict[str, Any]) -> KeptModel:
        trainer = self._trainer(request)
        deadline = time.monotonic() + _MOST_SECONDS

        def progress(share: float) -> None:
            if time.monotonic() > deadline:
                raise WorkflowError(f"Training took over {_MOST_SECONDS} s. Lower the trainer's limits, or try again.")

        table = load(component_from(self._registry, "loader", "inline", inline), Context(stage="load"))
        rows = prepare(table, None, [], lambda stage: Context(stage=stage))
        context = Context(history="sample" if request.steps else "none", progress=progress)
        return kept_model(trainer, fit_predictor(trainer, rows, context, {}), rows, [])


def _outcome(fit: Fit[Any]) -> str:
    text = f"{'Converged' if fit.converged else 'Did not converge'}: "
    text += f"{counted(fit.updates, 'update')} in {counted(fit.epochs, 'epoch')}."
    cycle = fit.details.get("cycle")
    return (
        f"{text} It cycles every {counted(cycle['updates'], 'update')}, so it will never converge." if cycle else text
    )


def limits_around(points: list[list[float]]) -> Limits:
    low, high = np.min(points, axis=0)[:2], np.max(points, axis=0)[:2]
    pad = np.where(high > low, 0.3 * (high - low), 1)
    (left, bottom) = (low - pad).tolist()
    (right, top) = (high + pad).tolist()
    return (left, right), (bottom, top)
