"""Loads and prepares every setup once, so that bad data stops a run before it starts."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pla_flow.components.results import DataFacts
from pla_flow.errors import DataError, WorkflowError
from pla_flow.experiment.checks.guard import facts_of
from pla_flow.experiment.checks.leaks import about_leaks, refuse_testing_on_training_file
from pla_flow.experiment.trials.runner import TrialRunner
from pla_flow.experiment.trials.splitting import about_periods
from pla_flow.model.quality.metrics import is_uneven
from pla_flow.workflow import Workflow
from pla_flow.workflow.plan import Setup
from pla_flow.workflow.requirements import threshold_needs_two

_MOST_SETUPS_SEARCHED = 3  # how many setups are searched for leaks


@dataclass
class CheckedData:
    facts: list[DataFacts] = field(default_factory=list)  # of each setup
    notes: list[str] = field(default_factory=list)
    # The classes of each variant that gets the longer table of results: one with a user's data, or uneven classes.
    reported: dict[str, Sequence[str]] = field(default_factory=dict)
    draws_rows: bool = False  # whether each repeat gets new rows
    # The files that are read in place (memory-mapped), as they were at first. If one changes, so do the loaded rows.
    mapped: dict[Path, os.stat_result] = field(default_factory=dict)

    def require_unchanged(self) -> None:
        """Moving, deleting or replacing a mapped file does no harm. Only writing to it does."""
        for path, then in self.mapped.items():
            with suppress(OSError):
                now = path.stat()
                if os.path.samestat(then, now) and (now.st_mtime_ns, now.st_size) != (then.st_mtime_ns, then.st_size):
                    raise DataError(
                        f"{path} was written to during the run, which reads it in place. Run again. "
                        "To update it safely, write a new file and then give that the old file's name."
                    )


def check_data(workflow: Workflow, runner: TrialRunner, checked: CheckedData) -> None:
    plan, classes = workflow.plan, {}
    for number, setup in reversed(list(enumerate(plan.setups))):
        trainers = [variant.trainer for variant in plan.variants if variant.setup == number]
        takes_gaps = all(trainer.takes_gaps for trainer in trainers)
        (rows := runner.first_rows(number)).check(takes_gaps=takes_gaps)
        for trainer in trainers:
            if trainer.needs_sequences:
                rows.train.info.require_sequences(trainer)
        checked.facts.insert(0, facts := facts_of(runner.loaded(number, 0)[0]))
        _check_classes(workflow, setup, facts)
        if not rows.raw_test:
            continue
        if setup.split and setup.split.time:
            checked.notes.insert(0, about_periods(runner.loaded(number, 0)[0], setup.split))
        is_drawn = rows.raw_train.info.boundary is not None
        has_rare_class = is_uneven(facts["classes"].values()) and not is_drawn and len(rows.train) >= 150
        if setup.has_users_data or has_rare_class:
            classes[number] = list(facts["classes"])
        refuse_testing_on_training_file(setup, rows.raw_train, rows.raw_test)
        if setup.has_users_data and number < _MOST_SETUPS_SEARCHED:
            checked.notes += about_leaks(setup, rows.raw_train, rows.raw_test)
    checked.notes = list(dict.fromkeys(checked.notes))
    checked.reported = {v.title: classes[v.setup] for v in plan.variants if v.setup in classes}
    runner.with_intervals = set(checked.reported)
    checked.draws_rows = runner.draws_rows(0)
    for table in runner.sources.files():
        if isinstance(array := getattr(table.numbers, "array", None), np.memmap) and array.filename:
            with suppress(OSError):
                checked.mapped[Path(array.filename)] = Path(array.filename).stat()
    if plan.inner_folds:
        runner.first_rows(0, inner=0).check(takes_gaps=takes_gaps)


def _check_classes(workflow: Workflow, setup: Setup, facts: DataFacts) -> None:
    names, load = list(facts["classes"]), setup.load
    if workflow.plan.threshold is not None and len(names) > 2:
        raise DataError(threshold_needs_two(len(names)))
    if len(names) != 2 or load.positive is not None or load.negative is not None:
        return
    asked = [r.metric for r in workflow.requirements if r.metric.endswith((".precision", ".recall", ".f1"))]
    if asked and (share := facts["classes"][names[1]] / facts["rows"]) > 0.8:
        raise WorkflowError(
            f"require: {asked[0]} would be that of {names[1]!r}, which is {share:.0%} of the rows, so a model that "
            f"never finds {names[0]!r} would pass. Name the class that matters under `load`: `positive: {names[0]}`."
        )
