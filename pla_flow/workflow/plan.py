"""A validated workflow, with its sweep laid out."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pla_flow.components.bases import Component, Loader, Trainer, Transform
from pla_flow.components.history import Detail
from pla_flow.components.registry import Registry
from pla_flow.components.report import Reporter
from pla_flow.workflow.sections import Bounds, Schedule, Split

SCORES = ("errors", "error_rate", "accuracy", "precision", "recall", "f1")
METRICS = ("converged", "updates", "epochs", *(f"{part}.{name}" for part in ("train", "test") for name in SCORES))


@dataclass(frozen=True)
class Setup:
    """One way to the rows that trainers see."""

    load: Loader
    test: Loader | None
    split: Split | None
    transforms: tuple[Transform, ...]
    start: Path | None = None  # the saved model whose preparation is reused

    @property
    def folds(self) -> int | None:
        return self.split.folds if self.split else None


@dataclass(frozen=True)
class Variant:
    """One trainer at one sweep point."""

    id: str
    step: str
    params: dict[str, Any]
    trainer: Trainer
    setup: int


@dataclass(frozen=True)
class Plan:
    """All that a worker needs to know of a workflow."""

    seed: int
    repeat: int
    setups: tuple[Setup, ...]
    variants: tuple[Variant, ...]
    history: Detail

    @property
    def trials(self) -> int:
        return self.repeat * sum(self.setups[variant.setup].folds or 1 for variant in self.variants)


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
    resolved: dict[str, Any]  # with overrides applied and defaults spelt out
    registry: Registry

    def reporting_with(self, reporters: tuple[Reporter, ...]) -> "Workflow":
        return replace(self, reporters=reporters, plan=replace(self.plan, history=history_for(reporters)))

    def components(self) -> list[Component]:
        found: list[Component] = [variant.trainer for variant in self.plan.variants]
        for setup in self.plan.setups:
            found += [setup.load, *([setup.test] if setup.test else []), *setup.transforms]
        return [*found, *self.reporters]


def history_for(reporters: tuple[Reporter, ...]) -> Detail:
    wanted = {reporter.history for reporter in reporters}
    return "all" if "all" in wanted else "sample" if "sample" in wanted else "none"
