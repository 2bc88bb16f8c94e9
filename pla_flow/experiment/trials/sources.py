"""Loads a plan's data. A file is read only once, and a generator is run once for each repeat."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pla_flow.components.bases import Loader
from pla_flow.components.context import Context
from pla_flow.data.row_hashes import row_hashes
from pla_flow.data.schema import Schema
from pla_flow.data.split_keys import with_groups, with_times, with_whole_sequences
from pla_flow.data.table import Table
from pla_flow.model.classes import chosen, for_training, relabelled, with_rare_labels
from pla_flow.model.loading import load, loading_context
from pla_flow.model.predictor import Predictor
from pla_flow.workflow.plan import Plan
from pla_flow.workflow.sections import Split


class Sources:
    def __init__(self, plan: Plan, warm_starts: dict[Path, Predictor]) -> None:
        self.plan, self.warm_starts = plan, warm_starts
        self.progress: Callable[[float], None] | None = None  # takes the share of a file that has been read
        self._fixed: dict[str, Table] = {}  # the tables that are the same in every repeat
        self._keys = [(_key(setup.load), _key(setup.test) if setup.test else "") for setup in plan.setups]
        # For each setup, the number of classes whose first weights all of its trainers are given.
        self._with_weights: dict[int, int] = {}
        for variant in plan.variants:
            count = variant.trainer.classes_with_given_weights()
            self._with_weights[variant.setup] = min(count, self._with_weights.get(variant.setup, count))

    def rows(self, number: int, repeat: int) -> tuple[Table, Table | None, bool]:
        """Give a setup's rows, its test loader's rows, and whether they differ between repeats."""
        setup, (key, test_key) = self.plan.setups[number], self._keys[number]
        start = self.warm_starts[setup.start] if setup.start else None
        like = start.preparation.schema if start else None
        context = loading_context(setup.transforms, like, self.plan.seed, repeat)
        # Two setups share a table only if all that shapes it is the same.
        key += f" {setup.start} {context.as_text} {context.as_dates}"
        key += f" {bool(setup.split and setup.split.stable)}"
        if setup.split and (column := setup.split.group or setup.split.time):
            key += f" {setup.split.group} {setup.split.time} {isinstance(setup.split.test_from, str)}"
            context.carried = (column,)
        test_key = f"{key} {test_key}"
        data = self._load(key, setup.load, context, setup.split)
        data = for_training(data, setup.load, start.class_names if start else None, self._with_weights.get(number, 0))
        test = None
        if setup.test:
            context = Context(self.plan.seed, repeat, "test", like=like or Schema.of(data))
            test = self._load(test_key, setup.test, context)
            if (classes := with_rare_labels(test, data.class_names)) != data.class_names:
                data = relabelled(data, classes)
            test = chosen(relabelled(test, classes), setup.load)
        random = key not in self._fixed or (test is not None and test_key not in self._fixed)
        return chosen(data, setup.load), test, random

    def _load(self, key: str, loader: Loader, context: Context, split: Split | None = None) -> Table:
        if key in self._fixed:
            return self._fixed[key]
        context.progress = self.progress or context.progress
        data = load(loader, context)
        if split and split.group:
            data = replace(data, info=with_groups(data.info, split.group, row_hashes(data) if split.stable else None))
        elif split and split.time:
            data = replace(data, info=with_times(data.info, split.time, needs_dates=isinstance(split.test_from, str)))
        if data.info.sequences:
            hashes = row_hashes(data) if split and split.stable else None
            data = replace(data, info=with_whole_sequences(data.info, hashes))
        if not context.used_rng:
            self._fixed[key] = data
        return data

    def unlisted_inputs(self) -> dict[str, list[Table]]:
        """Load the data of each loader that may read more than the files that its options name."""
        return {
            f"loaded by {setup.load.name} ({number + 1})": [table for table in self.rows(number, 0)[:2] if table]
            for number, setup in enumerate(self.plan.setups)
            if not (setup.load.self_contained and (setup.test is None or setup.test.self_contained))
        }

    def files(self) -> list[Table]:
        return list(self._fixed.values())


def _key(loader: Loader) -> str:
    return f"{loader.name} {loader.model_dump(exclude={'positive', 'negative'})}"
