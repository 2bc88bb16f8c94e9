"""A validated workflow, with every point of its sweep."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pla_flow.components.bases import Component, Loader, Trainer, Transform
from pla_flow.components.history import Detail
from pla_flow.components.registry import Registry, added_metrics
from pla_flow.components.report import Reporter
from pla_flow.components.results import Scores, StoredConfusion
from pla_flow.model.quality.calibration import Threshold
from pla_flow.text.summaries import title_of
from pla_flow.workflow.sections import Bounds, Schedule, Select, Split

SCORES = tuple(name for name in Scores.__annotations__ if name not in ("rows", *StoredConfusion.__annotations__))
_OF_TRAINING = ("converged", "updates", "epochs", "mistakes")


def metric_names() -> list[str]:
    return [*_OF_TRAINING, *(f"{part}.{name}" for part in ("train", "test") for name in (*SCORES, *added_metrics()))]


@dataclass(frozen=True)
class Setup:
    """One way to load, split and transform the rows."""

    load: Loader
    test: Loader | None
    split: Split | None
    transforms: tuple[Transform, ...]
    start: Path | None = None  # the saved model whose preparation is reused

    @property
    def folds(self) -> int | None:
        return self.split.folds if self.split else None

    @property
    def has_users_data(self) -> bool:
        """Whether the rows come from a file or a database, and are not generated, typed in or built in."""
        return any(self.load.paths()) or not self.load.self_contained


@dataclass(frozen=True)
class Variant:
    """One trainer at one sweep point."""

    id: str
    step: str
    params: dict[str, Any]
    trainer: Trainer
    setup: int

    @property
    def title(self) -> str:
        return title_of(self.step, self.params)


@dataclass(frozen=True)
class Plan:
    """All that a worker needs to know of a workflow."""

    seed: int
    repeat: int
    setups: tuple[Setup, ...]
    variants: tuple[Variant, ...]
    history: Detail
    select: Select | None = None
    calibrate: bool = False
    threshold: Threshold | None = None
    store_weights: bool = False
    mistake_curves: bool = False  # whether each result has its running count of mistakes

    @property
    def trials(self) -> int:
        """How many results there will be."""
        variants = self.variants[:1] if self.select else self.variants
        return self.repeat * sum(self.setups[variant.setup].folds or 1 for variant in variants)

    @property
    def needs_scores(self) -> bool:
        """Whether the decision depends on out-of-fold scores."""
        if self.threshold is None:
            return self.calibrate
        return self.calibrate or self.select is not None or not isinstance(self.threshold, float)

    @property
    def inner_folds(self) -> int:
        if self.select:
            return self.select.folds
        return Select().folds if self.needs_scores else 0

    @property
    def fits(self) -> int:
        """About how many models are trained."""
        return self.trials * (1 + self.inner_folds * (len(self.variants) if self.select else 1))


@dataclass(frozen=True)
class Requirement:
    step: str | None
    metric: str
    bounds: Bounds


@dataclass(frozen=True)
class Workflow:
    name: str
    file: Path | None
    base: Path
    plan: Plan
    reporters: tuple[Reporter, ...]
    requirements: tuple[Requirement, ...]
    schedule: Schedule | None
    resolved: dict[str, Any]  # with `--set` applied and all defaults written out
    registry: Registry

    def reporting_with(self, reporters: tuple[Reporter, ...]) -> "Workflow":
        history = history_for(reporters, self.plan.setups, self.plan.variants)
        plan = replace(self.plan, history=history, mistake_curves=need_mistake_curves(reporters))
        return replace(self, reporters=reporters, plan=plan)

    def components(self) -> list[Component]:
        found: list[Component] = [variant.trainer for variant in self.plan.variants]
        found += [part for trainer in found for part in trainer.inner_components()]
        for setup in self.plan.setups:
            found += filter(None, (setup.load, setup.test, *setup.transforms))
        return [*found, *self.reporters]


def need_mistake_curves(reporters: tuple[Reporter, ...]) -> bool:
    return any(reporter.reads_mistake_curves for reporter in reporters)


def history_for(reporters: tuple[Reporter, ...], setups: Sequence[Setup], variants: Sequence[Variant]) -> Detail:
    """Give the most detailed history that any of the reporters needs."""
    wanted = set[Detail]()
    for variant in variants:
        setup = setups[variant.setup]
        is_tested = setup.has_users_data and bool(setup.split or setup.test)
        wanted.update(reporter.history_of(variant.trainer, tests_users_data=is_tested) for reporter in reporters)
    most_first: tuple[Detail, ...] = ("all", "first", "sample")
    return next((detail for detail in most_first if detail in wanted), "none")
