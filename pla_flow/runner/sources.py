"""Loads a plan's data: each file once, and each generator once a repeat."""

from pathlib import Path

from pla_flow.core.components import Loader
from pla_flow.core.context import Context
from pla_flow.core.dataset import Dataset
from pla_flow.core.layout import Layout
from pla_flow.core.predictor import Predictor
from pla_flow.runner.classes import chosen, relabelled, require_classes
from pla_flow.runner.loading import load
from pla_flow.workflow.plan import Plan


class Sources:
    def __init__(self, plan: Plan, starts: dict[Path, Predictor]) -> None:
        self.plan, self.starts = plan, starts
        self._fixed: dict[str, Dataset] = {}
        self._keys = [(_key(setup.load), _key(setup.test) if setup.test else "") for setup in plan.setups]

    def rows(self, number: int, repeat: int) -> tuple[Dataset, Dataset | None, bool]:
        """Give a setup's rows, its test loader's rows, and whether they differ between repeats."""
        setup, (key, test_key) = self.plan.setups[number], self._keys[number]
        start = self.starts[setup.start] if setup.start else None
        key, test_key = f"{key} {setup.start}", f"{key} {setup.start} {test_key}"
        like = start.preparation.layout if start else None
        data = self._load(key, setup.load, Context(self.plan.seed, repeat, "load", like=like))
        if start is None:
            require_classes(data, many=setup.load.many_classes or setup.load.positive is not None)
        elif setup.load.positive is None and setup.load.negative is None:
            data = relabelled(data, [str(name) for name in start.classes])
        test = None
        if setup.test:
            context = Context(self.plan.seed, repeat, "test", like=like or Layout.of(data))
            test = self._load(test_key, setup.test, context)
            test = chosen(relabelled(test, data.class_names), setup.load)
        random = key not in self._fixed or (test is not None and test_key not in self._fixed)
        return chosen(data, setup.load), test, random

    def _load(self, key: str, loader: Loader, context: Context) -> Dataset:
        if key in self._fixed:
            return self._fixed[key]
        data = load(loader, context)
        if not context.used_rng:
            self._fixed[key] = data
        return data

    def files(self) -> list[Dataset]:
        return list(self._fixed.values())


def _key(loader: Loader) -> str:
    return f"{loader.name} {loader.model_dump(exclude={'positive', 'negative'})}"
