"""Lays a workflow's sweep out as setups and variants."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from pla_flow.cells.spelling import normalised
from pla_flow.components.bases import Trainer
from pla_flow.text.names import suggestion
from pla_flow.workflow.nodes import Node, Problems
from pla_flow.workflow.options import check
from pla_flow.workflow.paths import assign, step_id
from pla_flow.workflow.plan import Setup, Variant
from pla_flow.workflow.sections import Split
from pla_flow.workflow.steps import Steps

MOST_TRIALS = 2_000_000
_MOST_POINTS = 100_000
_SWEPT = ("load", "test", "split", "transform", "train")

Axes = dict[str, list[Node]]


class _Point(NamedTuple):
    params: dict[str, Any]
    root: Node  # the workflow with those values set


class _SharedPoint(NamedTuple):
    params: dict[str, Any]
    setup: Setup | None  # None if it has problems


def lay_out(root: Node, steps: Steps) -> tuple[list[Setup], list[Variant]]:
    """Each trainer is crossed with the shared axes and its own, so no other trainer's axis reruns it."""
    problems = steps.problems
    axes = _axes(root, problems)
    shared_axes = {path: values for path, values in axes.items() if not path.startswith("train.")}
    nodes = root.items_of("train")
    own_axes = [_axes_of(step_id(node), axes) for node in nodes]
    if (size := _size(shared_axes) * max(1, sum(map(_size, own_axes)))) > _MOST_POINTS:
        message = f"sweep: the grid has {size:,} points, and the limit is {_MOST_POINTS:,}. Try fewer values."
        problems.add(root.value["sweep"].place, message)
        return [], []

    shared = [_SharedPoint(point.params, _setup(point.root, steps)) for point in _points(root, shared_axes, problems)]
    layout = _VariantCollector(shared, list(axes), problems)
    for position, node in enumerate(nodes):
        trainers = [
            (point.params, steps.build("trainer", point.root.items_of("train")[position], "train"))
            for point in _points(root, own_axes[position], problems)
        ]
        layout.add_step(node, trainers, numbered=bool(shared_axes or own_axes[position]))
    return layout.setups, list(layout.variants.values())


class _VariantCollector:
    """Collects the variants, and the setups that they need."""

    def __init__(self, shared: list[_SharedPoint], paths: list[str], problems: Problems) -> None:
        self.setups: list[Setup] = []
        self.variants: dict[str, Variant] = {}
        self._shared = shared
        self._paths = paths
        self._problems = problems
        self._setup_numbers: dict[tuple[int, Path | None], int] = {}

    def add_step(self, node: Node, trainers: list[tuple[dict[str, Any], Trainer | None]], *, numbered: bool) -> None:
        """`trainers` has the step's trainer at each point of its own axes, or None where it has problems."""
        step = step_id(node)
        for count, (at, (own_params, trainer)) in enumerate(product(range(len(self._shared)), trainers), 1):
            if trainer is None:
                continue
            id = f"{step}-{count}" if numbered else step
            if normalised(id) in self.variants:
                self._problems.add(node.place, f"train: two steps are called {step!r}. Give one another `id`.")
            shared_params, setup = self._shared[at]
            start = trainer.continues_from()
            if start and setup and setup.split:
                message = "a saved model may have seen the rows that `split` holds out. Use `test` instead."
                self._problems.add(node.place, f"train.{step}: {message}")
            params = shared_params | own_params
            ordered = {path: params[path] for path in self._paths if path in params}
            self.variants[normalised(id)] = Variant(id, step, ordered, trainer, self._setup_number(at, start))

    def _setup_number(self, at: int, start: Path | None) -> int:
        """A trainer that continues from a saved model needs a setup with that model's preparation."""
        if (setup := self._shared[at].setup) is None:
            return 0
        if (at, start) not in self._setup_numbers:
            self._setup_numbers[at, start] = len(self.setups)
            self.setups.append(replace(setup, start=start))
        return self._setup_numbers[at, start]


def _axes_of(step: str, axes: Axes) -> Axes:
    return {path: values for path, values in axes.items() if path.startswith(f"train.{step}.")}


def _size(axes: Axes) -> int:
    return math.prod(map(len, axes.values()))


def _axes(root: Node, problems: Problems) -> Axes:
    if (sweep := root.get("sweep")) is None:
        return {}
    if not isinstance(sweep.value, dict):
        problems.add(sweep.place, "sweep: expected paths with lists, as in {train.pla.eta: [0.1, 1]}")
        return {}
    axes = {}
    for path, node in sweep.value.items():
        section = path.partition(".")[0]
        if section not in _SWEPT or "." not in path or path.endswith(".id"):
            way_out = " For several seeds, use `repeat`." if path == "seed" else suggestion(section, _SWEPT)
            problems.add(node.start, f"sweep: {path!r} is not an option under {', '.join(_SWEPT)}.{way_out}")
        elif not isinstance(node.value, list) or not node.value:
            problems.add(node.place, f"sweep.{path}: expected a list of values, as in [0.1, 1]")
        elif len({repr(value.plain()) for value in node.value}) < len(node.value):
            problems.add(node.place, f"sweep.{path}: a value is listed twice. For repeats, use `repeat`.")
        else:
            axes[path] = [replace(value, key_place=node.start) for value in node.value]
            assign(root, path, axes[path][0], problems)
    return axes


def _points(root: Node, axes: Axes, problems: Problems) -> Iterator[_Point]:
    for values in product(*axes.values()):
        point = root
        for path, value in zip(axes, values, strict=True):
            point = assign(point, path, value, problems)
        yield _Point({path: value.plain() for path, value in zip(axes, values, strict=True)}, point)


def _setup(root: Node, steps: Steps) -> Setup | None:
    load_node, test_node, split_node = root.get("load"), root.get("test"), root.get("split")
    if test_node and split_node:
        steps.problems.add(test_node.start, "give `split` or `test`, not both")
    load = steps.build("loader", load_node, "load") if load_node else None
    test = steps.build_test(test_node, load_node, load) if test_node and load_node else None
    split = check(Split, split_node, "split", steps.problems) if split_node else None
    transforms = tuple(steps.build("transform", node, "transform") for node in root.items_of("transform"))
    return Setup(load, test, split, transforms) if load else None
