"""Trains on a page's points, as `run` does. A request can set points and plain options, and nothing else."""

import hashlib
import inspect
import json
from collections.abc import Callable
from dataclasses import asdict
from functools import lru_cache
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, JsonValue, ValidationError

from pla_flow.components.bases import Options, Trainer
from pla_flow.components.history import Detail
from pla_flow.components.registry import Registry
from pla_flow.components.report import KeptModel
from pla_flow.components.results import Result, TrialKey
from pla_flow.errors import DataError, PlaflowError, WorkflowError, describe_crash
from pla_flow.experiment.trials.runner import Trial, TrialRunner, result_of
from pla_flow.model.pipeline import Prepared, kept_model
from pla_flow.play.controls import LARGEST_COUNT, all_controls, controls_for
from pla_flow.play.shapes import Point, decimals_for, limits_around, shapes_within
from pla_flow.play.start import MOST_POINTS, Start, Step
from pla_flow.play.time_limit import time_limit
from pla_flow.text.names import listing
from pla_flow.workflow.plan import Plan, Setup, Variant
from pla_flow.workflow.steps import component_from
from pla_flow.workflow.yaml_text import yaml_text

_SHOWN_RESULTS = ("updates", "epochs", "converged", "weights", "bias")

Coordinate = Annotated[float, Field(ge=-1e100, le=1e100)]


class Request(Options):
    points: tuple[tuple[Coordinate, Coordinate, Literal[-1, 1]], ...] = Field(max_length=MOST_POINTS)
    trainer: str
    options: dict[str, JsonValue]
    update: int | None = Field(None, ge=1)  # the update to show; None is the model that was returned
    quick: bool = False  # True during a drag, when no history is needed


class Job(NamedTuple):
    """All that decides a training, as a key for the cache."""

    points: tuple[Point, ...]
    trainer: str
    options: str  # as JSON
    history: Detail


class _Refused(DataError):
    """A trainer cannot train on these points."""

    def __init__(self, error: DataError, trainer: Trainer, rows: Prepared) -> None:
        super().__init__(str(error))
        self.trainer, self.rows = trainer, rows


class Session:
    def __init__(self, registry: Registry, start: Start) -> None:
        self._start = start
        self._limits = limits_around(start.points)
        own = {"workflow": start.points} if start.points else {}
        self.shapes = own | shapes_within(self._limits, registry)
        self._use(registry)

    def _use(self, registry: Registry) -> None:
        self._registry = registry
        self._display = registry.playground()
        names = [name for name, cls in registry.classes("trainer").items() if not cls.needs_sequences]
        others = sorted(names, key=lambda name: name != "pla")
        own = {id: step for id, step in self._start.trainers.items() if step.use in others}
        self.trainers = own | {name: Step(name, {}) for name in others if name not in own}
        # These are cached, so that stepping through the updates and dragging a point stay quick.
        self._shown: Callable[[Job], tuple[Result, Any]] = lru_cache(2)(self._show)
        self._controls = lru_cache(16)(self._find_controls)
        self._offer = lru_cache(32)(self._try_offer)

    def _reload_edited_plugins(self) -> bool:
        plugins = self._registry.local
        sources = [source for plugin in plugins for source in plugin.sources.items()]
        if all(file.is_file() and file.read_bytes() == text for file, text in sources):
            return False
        self._use(Registry(plugin.path for plugin in plugins))
        return True

    def page(self, token: str) -> str:
        start = self._start
        identity = repr((start.title, start.columns, start.classes))
        setup = {
            "token": token,
            "key": f"plaflow-{hashlib.sha256(identity.encode()).hexdigest()[:16]}",
            "title": start.title,
            "notes": start.notes,
            "axes": start.columns[:2],
            "classes": start.classes,
            "limits": self._limits,
            "decimals": [decimals_for(*axis) for axis in self._limits],
            "most_points": MOST_POINTS,
            "shapes": [{"name": name, "points": points} for name, points in self.shapes.items()],
            "trainers": self._described_trainers(),
            "download": self._download(),
        }
        return str(self._display.page(setup))

    def _described_trainers(self) -> list[dict[str, Any]]:
        described, classes = [], self._registry.classes("trainer")
        for id, step in self.trainers.items():
            about = inspect.cleandoc(classes[step.use].__doc__ or "").partition("\n")[0]
            described.append({"id": id, **step._asdict(), "about": about, "in_workflow": id in self._start.trainers})
        return described

    def _download(self) -> dict[str, Any]:
        """The page adds `train` and the rows itself, so that a download needs no engine."""
        start = self._start
        keys = {
            "plugins": [str(plugin.path) for plugin in self._registry.local],
            "transform": [{"use": step.use, **step.options} for step in start.transforms],
        }
        document = {key: value for key, value in keys.items() if value}
        document |= {"seed": start.seed, "report": ["metrics", "playback", "separability"]}
        document["load"] = {"use": "inline", **self._load_options()}
        return {
            "name": "play.yaml",
            "head": f"{yaml_text(document)}  rows:\n",
            "labels": [json.dumps(name, ensure_ascii=False) for name in start.classes],
        }

    def _load_options(self) -> dict[str, Any]:
        return {"columns": list(self._start.columns), "positive": self._start.classes[1]}

    def answer(self, body: bytes) -> dict[str, Any]:
        """Answer one request. After an error, the answer still has the controls, so that the page can show them."""
        answer: dict[str, Any] = {}
        try:
            request = _parsed(body)
            if self._reload_edited_plugins():
                answer["trainers"] = self._described_trainers()
            if request.trainer not in self.trainers:
                raise WorkflowError(f"There is no trainer {request.trainer!r}. Choose another.")
            options = json.dumps(request.options)
            answer["controls"] = self._controls(request.trainer, options)
            if refusal := self._unknown_options(request):
                return answer | refusal
            self._check_options(request)
            job = Job(request.points, request.trainer, options, "none" if request.quick else "first")
            return answer | self._view(job, request)
        except PlaflowError as error:
            return answer | {"error": str(error)}
        except Exception as error:  # a student's own rule may fail in any way, and the page should say how
            return answer | {"error": describe_crash(error)}

    def _class_of(self, id: str) -> type[Trainer]:
        cls: type[Trainer] = self._registry.find("trainer", self.trainers[id].use).cls
        return cls

    def _find_controls(self, id: str, options: str) -> list[dict[str, Any]]:
        return list(map(asdict, controls_for(self._class_of(id), self._registry, json.loads(options))))

    def _unknown_options(self, request: Request) -> dict[str, Any] | None:
        """An edit of a plugin may remove an option that the page still has. No control shows it, so offer a button."""
        fields = self._class_of(request.trainer).model_fields
        if not (unknown := [name for name in request.options if name not in fields]):
            return None
        text = f"{request.trainer} has no option {listing(unknown)}."
        known = {name: value for name, value in request.options.items() if name in fields}
        offer = {"label": "Train without it", "trainer": request.trainer, "options": known}
        return {"error": text, "verdict": {"kind": "wrong", "text": text, "rows": [], "offer": offer}}

    def _check_options(self, request: Request) -> None:
        """Allow what a control can set, and whatever the workflow has."""
        controls = all_controls(self._class_of(request.trainer), self._registry)
        for name, value in request.options.items():
            if (name, value) in self.trainers[request.trainer].options.items():
                continue
            if name not in controls or not controls[name].takes(value):
                raise WorkflowError(f"{name} cannot be set to {value!r} here.")
            if controls[name].is_count and isinstance(value, int | float) and value > LARGEST_COUNT:
                raise WorkflowError(f"{name} is at most {LARGEST_COUNT:,} here. For more, download the workflow.")

    def _view(self, job: Job, request: Request) -> dict[str, Any]:
        try:
            result, shown = self._shown(job)
        except _Refused as refused:
            rows = refused.rows
            explained = self._display.refusal(refused.trainer, rows.train.against_rest(1), rows.preparation.transforms)
            view: dict[str, Any] = explained or {"error": str(refused)}
        else:
            view = shown.view(request.update)
            view["result"] = {key: value for key, value in result.items() if key in _SHOWN_RESULTS}
            view["result"]["errors"] = result["train"]["errors"]
        if request.quick:
            view["curve"] = None
        if verdict := view.get("verdict"):
            offers = verdict.pop("offers")
            tried = (self._offer(job.points, label, use, json.dumps(options)) for label, use, options in offers)
            verdict["offer"] = None if request.quick else next(filter(None, tried), None)
        return view

    def _show(self, job: Job) -> tuple[Result, Any]:
        kept = self._train(job)
        return kept.results[0], self._display.training(kept, self._limits)

    def _try_offer(self, points: tuple[Point, ...], label: str, use: str, options: str) -> dict[str, Any] | None:
        """Give the offer as the page needs it, if it gets every point right."""
        if (id := next((id for id, step in self.trainers.items() if step.use == use), None)) is None:
            return None
        try:
            [result] = self._train(Job(points, id, options, "none")).results
        except PlaflowError:
            return None
        return {"label": label, "trainer": id, "options": json.loads(options)} if result["converged"] else None

    def _train(self, job: Job) -> KeptModel:
        """Run the one trial of the workflow that the page would download."""
        registry, start = self._registry, self._start
        trainer = component_from(registry, "trainer", self._class_of(job.trainer), json.loads(job.options))
        labels = {label for _, _, label in job.points}
        if missing := [name for label, name in zip((-1, 1), start.classes, strict=True) if label not in labels]:
            raise DataError(f"Add a point of {'each class' if len(missing) == 2 else f'the class {missing[0]}'}.")
        rows = [[x, y, start.classes[label > 0]] for x, y, label in job.points]
        loader = registry.find("loader", "inline").cls(rows=rows, **self._load_options())
        transforms = tuple(component_from(registry, "transform", *step) for step in start.transforms)
        variant = Variant(job.trainer, job.trainer, {}, trainer, 0)
        runner = TrialRunner(Plan(start.seed, 1, (Setup(loader, None, None, transforms),), (variant,), job.history), {})
        prepared = runner.first_rows(0)
        try:
            with time_limit() as progress:
                fit = runner.fit(Trial(0, 0, None), prepared, progress, threads=1)
        except DataError as error:
            raise _Refused(error, trainer, prepared) from error
        result = result_of(TrialKey(trainer=job.trainer, params={}, repeat=0, fold=None), fit, prepared, trainer)
        return kept_model(trainer, fit, prepared, [result])


def _parsed(body: bytes) -> Request:
    try:
        return Request.model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        raise WorkflowError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error
