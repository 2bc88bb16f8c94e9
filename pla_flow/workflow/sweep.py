"""Expands a workflow's sweep into setups and variants."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from pla_flow.cells.spelling import normalised
from pla_flow.text.names import suggestion
from pla_flow.workflow.nodes import Node, Problems
from pla_flow.workflow.options import check
from pla_flow.workflow.paths import assign, step_id
from pla_flow.workflow.plan import Setup, Variant
from pla_flow.workflow.sections import Split
from pla_flow.workflow.steps import StepBuilder

MOST_TRIALS = 2_000_000
_MOST_POINTS = 100_000
_SWEPT = ("load", "test", "split", "transform", "train")

Axes = dict[str, list[Node]]


def expand_sweep(root: Node, steps: StepBuilder) -> tuple[list[Setup], list[Variant]]:
    """Give each trainer a variant for each point of the sweep. Options of other trainers do not count for it."""
    problems = steps.problems
    axes = _axes(root, problems)
    shared_axes = {path: values for path, values in axes.items() if not path.startswith("train.")}
    nodes = root.items_of("train")
    own_axes = [_axes_of(step_id(node), axes) for node in nodes]
    if (size := _size(shared_axes) * max(1, sum(map(_size, own_axes)))) > _MOST_POINTS:
        message = f"sweep: the grid has {size:,} points, and the limit is {_MOST_POINTS:,}. Try fewer values."
        problems.add(root.value["sweep"].place, message)
        return [], []

    shared = [(params, _setup(point, steps)) for params, point in _points(root, shared_axes, problems)]
    setups: list[Setup] = []
    setup_numbers: dict[tuple[int, Path | None], int] = {}
    variants: dict[str, Variant] = {}
    for position, (node, own) in enumerate(zip(nodes, own_axes, strict=True)):
        step = step_id(node)
        trainers = [
            (params, steps.build("trainer", point.items_of("train")[position], "train"))
            for params, point in _points(root, own, problems)
        ]
        for count, (at, (own_params, trainer)) in enumerate(product(range(len(shared)), trainers), 1):
            if trainer is None:  # it has problems
                continue
            id = f"{step}-{count}" if shared_axes or own else step
            if normalised(id) in variants:
                problems.add(node.place, f"train: two steps are called {step!r}. Give one another `id`.")
            shared_params, setup = shared[at]
            # A trainer that continues from a saved model needs its own setup, with that model's transforms.
            start = trainer.continues_from()
            if start and setup and setup.split:
                message = "a saved model may have seen the rows that `split` holds out. Use `test` instead."
                problems.add(node.place, f"train.{step}: {message}")
            if setup and (at, start) not in setup_numbers:
                setup_numbers[at, start] = len(setups)
                setups.append(replace(setup, start=start))
            params = shared_params | own_params
            ordered = {path: params[path] for path in axes if path in params}
            variants[normalised(id)] = Variant(id, step, ordered, trainer, setup_numbers.get((at, start), 0))
    return setups, list(variants.values())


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


def _points(root: Node, axes: Axes, problems: Problems) -> Iterator[tuple[dict[str, Any], Node]]:
    """Give the values of each sweep point, and the workflow with those values set."""
    for values in product(*axes.values()):
        point = root
        for path, value in zip(axes, values, strict=True):
            point = assign(point, path, value, problems)
        yield {path: value.plain() for path, value in zip(axes, values, strict=True)}, point


def _setup(root: Node, steps: StepBuilder) -> Setup | None:
    load_node, test_node, split_node = root.get("load"), root.get("test"), root.get("split")
    if test_node and split_node:
        steps.problems.add(test_node.start, "give `split` or `test`, not both")
    load = steps.build("loader", load_node, "load") if load_node else None
    test = steps.build_test(test_node, load_node, load) if test_node and load_node else None
    split = check(Split, split_node, "split", steps.problems) if split_node else None
    transforms = tuple(steps.build("transform", node, "transform") for node in root.items_of("transform"))
    return Setup(load, test, split, transforms) if load else None
