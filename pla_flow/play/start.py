"""What the playground starts from: as much of a workflow as it can show, and notes on the rest."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from pla_flow.components.bases import Component, Transform
from pla_flow.components.context import Context
from pla_flow.data.arrays import dense
from pla_flow.data.labels import Labels
from pla_flow.data.table import Table
from pla_flow.errors import DataError, PlaflowError
from pla_flow.experiment.trials.runner import runner_for
from pla_flow.model.pipeline import prepare
from pla_flow.play.shapes import Point
from pla_flow.text.names import counted, listing
from pla_flow.workflow.plan import Plan, Setup, Workflow

MOST_POINTS = 500


class Step(NamedTuple):
    """A component by its name, so that it can be built again after its plugin is edited."""

    use: str
    options: dict[str, Any]

    @classmethod
    def of(cls, component: Component) -> "Step":
        return cls(component.name, component.model_dump(mode="json", exclude_unset=True))


@dataclass(frozen=True)
class Start:
    title: str | None = None
    points: list[Point] = field(default_factory=list)
    columns: tuple[str, str, str] = ("x", "y", "label")
    classes: tuple[str, str] = ("-1", "1")
    seed: int = 0
    transforms: list[Step] = field(default_factory=list)
    trainers: dict[str, Step] = field(default_factory=dict)  # by the step's id
    notes: list[str] = field(default_factory=list)


def start_from(workflow: Workflow) -> Start:
    """Take the rows that `run` trains its first saved model on."""
    plan = workflow.plan
    first = plan.variants[0]
    setup = plan.setups[first.setup]
    rows = runner_for(workflow).prepared(first.setup, repeat=0, fold=None)

    notes = _notes_on_trials(plan, setup, len(rows.raw_test or ()))
    table = rows.raw_train
    if len(table.class_names) > 2:
        one = table.class_names[0]
        notes.append(f"Of the {len(table.class_names):,} classes, only {one} against the rest is shown.")
        table = replace(table, labels=Labels((table.y == 0).astype(np.int64), (f"not {one}", one)))

    changes: list[str] = []  # each of these makes the numbers differ from those of `run`
    table = _drawable(table, changes)
    transforms = _usable_transforms(setup, table, changes)
    if transforms:
        names = listing(step.use for step in transforms)
        notes.append(f"The weights are for the features after the transforms ({names}).")
    trainers = _trainers(plan, changes)
    if plan.threshold is not None:
        changes.append("The threshold is not used: the boundary is where the score is 0.")
    if changes:
        changes.append("So the numbers differ from those of the workflow's run.")

    x, y = table.names
    label = table.source.label or "label"
    while label in (x, y):
        label += "_"
    negative, positive = table.class_names
    places = dense(table.numbers.whole()).tolist()
    return Start(
        title=workflow.name,
        points=[(*place, 2 * index - 1) for place, index in zip(places, table.y.tolist(), strict=True)],
        columns=(x, y, label),
        classes=(negative, positive),
        seed=plan.seed,
        transforms=transforms,
        trainers=trainers,
        notes=notes + changes,
    )


def _drawable(table: Table, changes: list[str]) -> Table:
    """Cut a table down to two number columns, and to the rows that can be drawn."""
    if len(table.number_names) < 2:
        raise DataError(
            f"the playground needs two columns of numbers, and {table.source.name} gives {len(table.number_names)}. "
            "Name two with `features` under `load`, or run `plaflow play` with no workflow."
        )
    shown = table.number_names[:2]
    if others := [name for name in table.names if name not in shown]:
        changes.append(f"Only {shown[0]} and {shown[1]} are used, without {listing(others, 4)}.")
        table = table.with_columns({name: position for position, name in enumerate(shown)})

    is_whole = np.isfinite(dense(table.numbers.whole())).all(axis=1)
    if not is_whole.any():
        raise DataError(f"no row has both {shown[0]} and {shown[1]}. Name two other `features` under `load`.")
    if not is_whole.all():
        changes.append(f"Rows with an empty cell are left out ({int((~is_whole).sum()):,} of {len(table):,}).")
        table = table.take(np.flatnonzero(is_whole))

    if len(table) > MOST_POINTS:
        count = MOST_POINTS * 4 // 5  # this leaves room to add points
        changes.append(f"Only {count} of the {len(table):,} rows are used.")
        table = table.take(np.sort(np.random.default_rng(0).choice(len(table), count, replace=False)))
    if table.info.weights is not None:
        changes.append("The weights of the rows are not used.")
    return replace(table, info=replace(table.info, weights=None))


def _usable_transforms(setup: Setup, table: Table, changes: list[str]) -> list[Step]:
    """Leave out a transform that needs a column that is not shown."""
    usable: list[Transform] = []
    for transform in setup.transforms:
        try:
            prepare(table, None, [*usable, transform], lambda stage: Context(stage=stage))
        except PlaflowError:
            changes.append(f"The transform {transform.name} is left out, because it fails on these two columns.")
        else:
            usable.append(transform)
    return list(map(Step.of, usable))


def _trainers(plan: Plan, changes: list[str]) -> dict[str, Step]:
    """Give each trainer at the first point of the sweep."""
    trainers: dict[str, Step] = {}
    for variant in plan.variants:
        if variant.step in trainers:
            continue
        trainers[variant.step] = step = Step.of(variant.trainer)
        if variant.trainer.continues_from():
            changes.append(f"{variant.step} does not continue from the saved model.")
            step.options.pop("init", None)
    return trainers


def _notes_on_trials(plan: Plan, setup: Setup, test_rows: int) -> list[str]:
    """Say which of the run's models the page shows."""
    notes = []
    if setup.folds:
        notes.append(f"The {setup.folds} folds are not shown. This is the model that trains on all rows.")
    elif test_rows:
        notes.append(f"The points are the training rows, without the {counted(test_rows, 'test row')}.")
    if plan.repeat > 1:
        notes.append(f"This is the first of {plan.repeat:,} repeats.")
    firsts: dict[str, Any] = {}
    for variant in plan.variants:
        firsts = variant.params | firsts
    if firsts:
        values = listing(f"{path} = {value}" for path, value in firsts.items())
        notes.append(f"Only the start of the sweep is shown: {values}.")
    if plan.select:
        notes.append("The best trainer is not selected for you.")
    if plan.calibrate:
        notes.append("The scores are not calibrated.")
    return notes
