"""Lays a workflow's sweep out as setups and variants."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

from pla_flow.text.names import normalised, suggestion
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


def lay_out(root: Node, steps: Steps) -> tuple[list[Setup], list[Variant]]:
    """Each trainer is crossed with the shared axes and its own, so no other trainer's axis reruns it."""
    problems = steps.problems
    axes = _axes(root, problems)
    shared = {path: values for path, values in axes.items() if not path.startswith("train.")}
    trainers = root.value["train"].value if "train" in root.value else []
    own = [{p: values for p, values in axes.items() if p.startswith(f"train.{step_id(t)}.")} for t in trainers]
    if (size := _size(shared) * max(1, sum(map(_size, own)))) > _MOST_POINTS:
        message = f"sweep: the grid has {size:,} points, and the limit is {_MOST_POINTS:,}. Try fewer values."
        problems.add(root.value["sweep"].place, message)
        return [], []

    starts = [(params, _setup(point, steps)) for params, point in _points(root, shared, problems)]
    setups: list[Setup] = []
    numbers: dict[tuple[int, object], int] = {}
    variants: dict[str, Variant] = {}
    for position, (node, its_axes) in enumerate(zip(trainers, own, strict=True)):
        built = [
            (params, steps.build("trainer", point.value["train"].value[position], "train"))
            for params, point in _points(root, its_axes, problems)
        ]
        for count, ((number, (common, setup)), (params, trainer)) in enumerate(product(enumerate(starts), built), 1):
            id = f"{step_id(node)}-{count}" if shared or its_axes else step_id(node)
            if trainer is None:
                continue
            if normalised(id) in variants:
                problems.add(node.place, f"train: two steps are called {step_id(node)!r}. Give one another `id`.")
            start = trainer.continues_from()
            if setup and (number, start) not in numbers:
                numbers[number, start] = len(setups)
                setups.append(replace(setup, start=start))
            if setup and start and setup.split:
                message = "a saved model may have seen the rows that `split` holds out. Use `test` instead."
                problems.add(node.place, f"train.{step_id(node)}: {message}")
            settings = common | params
            ordered = {path: settings[path] for path in axes if path in settings}
            variants[normalised(id)] = Variant(id, step_id(node), ordered, trainer, numbers.get((number, start), 0))
    return setups, list(variants.values())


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
        place, section = node.key_place or node.place, path.partition(".")[0]
        if section not in _SWEPT or "." not in path or path.endswith(".id"):
            way_out = " For several seeds, use `repeat`." if path == "seed" else suggestion(section, _SWEPT)
            problems.add(place, f"sweep: {path!r} is not an option under {', '.join(_SWEPT)}.{way_out}")
        elif not isinstance(node.value, list) or not node.value:
            problems.add(node.place, f"sweep.{path}: expected a list of values, as in [0.1, 1]")
        elif len({repr(value.plain()) for value in node.value}) < len(node.value):
            problems.add(node.place, f"sweep.{path}: a value is listed twice. For repeats, use `repeat`.")
        else:
            axes[path] = [replace(value, key_place=place) for value in node.value]
            assign(root, path, axes[path][0], problems)
    return axes


def _points(root: Node, axes: Axes, problems: Problems) -> Iterator[tuple[dict[str, Any], Node]]:
    for values in product(*axes.values()):
        point = root
        for path, value in zip(axes, values, strict=True):
            point = assign(point, path, value, problems)
        yield {path: value.plain() for path, value in zip(axes, values, strict=True)}, point


def _setup(root: Node, steps: Steps) -> Setup | None:
    load_node, test_node, split_node = root.get("load"), root.get("test"), root.get("split")
    if test_node and split_node:
        steps.problems.add(test_node.key_place or test_node.place, "give `split` or `test`, not both")
    load = steps.build("loader", load_node, "load") if load_node else None
    test = steps.build_test(test_node, load_node, load) if test_node and load_node else None
    split = check(Split, split_node, "split", steps.problems) if split_node else None
    listed = root.get("transform")
    transforms = tuple(steps.build("transform", node, "transform") for node in (listed.value if listed else []))
    return Setup(load, test, split, transforms) if load else None
