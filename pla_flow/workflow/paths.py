"""Dotted paths into a workflow, as `--set` and `sweep` use them."""

from pla_flow.cells.spelling import normalised
from pla_flow.errors import WorkflowError
from pla_flow.text.names import listing, suggestion
from pla_flow.workflow.nodes import Node, Place, Problems
from pla_flow.workflow.sections import Heading
from pla_flow.workflow.yaml_text import parse_yaml

SECTIONS = {"loader": "load", "transform": "transform", "trainer": "train", "reporter": "report"}
STEP_LISTS = ("transform", "train", "report")


def spelt_out(root: Node) -> Node:
    """Expand the short forms: a name becomes a step, and a single step becomes a list."""

    def step(node: Node) -> Node:
        return node.holding({"use": node}) if isinstance(node.value, str) else node

    # An empty key counts as absent. But an unknown key is kept, so that it gets an error.
    entries = {
        key: node for key, node in root.value.items() if node.value is not None or key not in Heading.model_fields
    }
    entries.setdefault("report", Node("metrics", root.place, "metrics"))
    for key, node in entries.items():
        if key in ("load", "test"):
            entries[key] = step(node)
        elif key in (*STEP_LISTS, "plugins"):
            items = node.value if isinstance(node.value, list) else [node]
            entries[key] = node.holding(items if key == "plugins" else [step(item) for item in items])
    return root.holding(entries)


def step_id(step: Node) -> str:
    if named := step.get("id"):
        return named.text or ""
    return normalised(used.text or "") if (used := step.get("use")) else ""


def parse_setting(setting: str, problems: Problems) -> tuple[str, Node]:
    """Read one PATH=VALUE."""
    path, equals, text = setting.partition("=")
    if not equals or not path.strip():
        raise WorkflowError(f"--set {setting}: expected PATH=VALUE, as in train.pla.eta=0.5")
    source = f"--set {path}"
    is_bracketed = text.lstrip().startswith(("[", "{", '"', "'"))
    is_word_or_number = text.replace(".", "").replace("-", "").replace("+", "").isalnum()
    if is_bracketed or is_word_or_number:
        return path.strip(), parse_yaml(text, source, problems, lines=False)
    # Anything else is one value, even if it means something in YAML: `>50K`, `#`, `|`, `-`.
    return path.strip(), Node(text or None, Place(source), text)


def assign(root: Node, path: str, value: Node, problems: Problems) -> Node:
    """Give the workflow with one value set."""
    section, *rest = path.split(".")
    if section in ("sweep", "require") and rest:
        rest = [".".join(rest)]
    if section not in STEP_LISTS or not rest:
        return spelt_out(_put(root, [section, *rest], value))
    steps = root.items_of(section)
    ids = [step_id(step) for step in steps]
    if rest[0] not in ids:
        near = suggestion(rest[0], ids)
        problems.add(value.start, f"{section} has no step {rest[0]!r}.{near} Its steps are {listing(ids) or 'none'}.")
    elif len(rest) == 1:
        problems.add(value.start, f"{path} names a step. Add the option, as in {path}.OPTION.")
    else:
        steps = [_put(step, rest[1:], value) if id == rest[0] else step for id, step in zip(ids, steps, strict=True)]
        return root.holding(root.value | {section: root.value[section].holding(steps)})
    return root


def _put(node: Node, keys: list[str], value: Node) -> Node:
    key, *rest = keys
    if rest:
        inner = node.entries.get(key, value.holding({}))
        if key == "kernel" and isinstance(inner.value, str):  # a name is short for {use: NAME}
            inner = inner.holding({"use": inner})
        value = _put(inner, rest, value)
    changed = node.holding(node.entries | {key: value})
    return changed.without(key) if value.value is None else changed
