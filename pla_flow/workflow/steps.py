"""Turns a workflow's steps into components."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pla_flow.components.bases import Component, Loader
from pla_flow.components.registry import Registry
from pla_flow.errors import WorkflowError
from pla_flow.workflow.nodes import Node, Place, Problems
from pla_flow.workflow.options import check
from pla_flow.workflow.paths import step_id
from pla_flow.workflow.sections import StepName

_CLASS_OPTIONS = ("features", "positive", "negative")


@dataclass(frozen=True)
class StepBuilder:
    """Builds components, and adds whatever is wrong to `problems`."""

    registry: Registry
    problems: Problems
    base: Path

    def build(self, kind: str, node: Node, section: str) -> Any:
        """Give a step's component, or None if it has problems."""
        if not node.get("use"):
            first = next(iter(node.entries), "NAME")
            example = first if first in self.registry.names(kind) else "NAME"
            self.problems.add(node.place, f"{section}: expected a {kind}'s name, or {{use: {example}, OPTION: VALUE}}")
            return None
        names = node.holding({key: node.value[key] for key in ("use", "id") if key in node.value})
        if (named := check(StepName, names, section, self.problems)) is None:
            return None
        try:
            cls = self.registry.find(kind, named.use).cls
        except WorkflowError as error:
            self.problems.add(node.value["use"].place, f"{section}: {error}")
            return None
        path = section if kind == "loader" else f"{section}.{step_id(node)}"
        return check(cls, node.without("use", "id"), path, self.problems, self.base, self.registry)

    def build_test(self, node: Node, load_node: Node, load: Loader | None) -> Loader | None:
        """Give the test loader. It takes the options that it shares with `load` from there."""
        if not isinstance(node.value, dict):
            return self.build("loader", node, "test")  # type: ignore[no-any-return]
        for key in _CLASS_OPTIONS:
            own, of_load = node.get(key), load_node.get(key)
            if own and (of_load is None or own.plain() != of_load.plain()):
                self.problems.add(own.place, f"test.{key}: the test rows take this from `load`. Remove it here.")
        shared = {}
        if load and (not node.get("use") or step_id(node) == step_id(load_node)):
            shared = {key: item for key, item in load_node.value.items() if key in ("use", *load.shared_with_test)}
        test: Loader | None = self.build("loader", node.holding(shared | node.without(*_CLASS_OPTIONS).value), "test")
        return test


def component_from(registry: Registry, kind: str, name: str | type[Component], options: dict[str, Any]) -> Any:
    """Build one component, from its name or class, outside a workflow. The options may be Python values or nodes."""
    cls = name if isinstance(name, type) else registry.find(kind, str(name)).cls
    problems, place = Problems(), Place(cls.name or cls.__name__)
    nodes = {key: value if isinstance(value, Node) else Node.of(value, place) for key, value in options.items()}
    component = check(cls, Node(nodes, place), "options", problems, Path.cwd(), registry)
    problems.raise_any()
    return component


def _goes_through_latest(typed: Any) -> bool:
    if isinstance(typed, dict):
        typed = list(typed.values())
    if isinstance(typed, list):
        return any(map(_goes_through_latest, typed))
    return isinstance(typed, str) and "latest" in Path(typed).parts


def described(component: Component, node: Node) -> dict[str, Any]:
    """Write out a step with all its options. Paths stay as they were typed."""
    options = component.model_dump(mode="json")
    for key, value in component:
        if key not in node.value:
            continue
        typed = node.value[key].plain()
        has_paths = any(component.model_construct(**{key: value}).paths())
        if has_paths and not _goes_through_latest(typed):
            options[key] = typed
    step = {"use": component.name}
    if node.get("id"):
        step["id"] = step_id(node)
    return step | {key: value for key, value in options.items() if value is not None or key in node.value}
