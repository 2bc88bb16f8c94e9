"""Checks a whole workflow before any work, and reports every problem at once."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from pla_flow.components.registry import Registry
from pla_flow.errors import WorkflowError
from pla_flow.system.paths import in_real_folder
from pla_flow.workflow.nodes import Node, Place, Problems
from pla_flow.workflow.options import check, missing_file
from pla_flow.workflow.paths import SECTIONS, STEP_LISTS, assign, parse_setting, spelt_out, step_id
from pla_flow.workflow.plan import Plan, Workflow, history_for, need_mistake_curves
from pla_flow.workflow.python_values import by_name
from pla_flow.workflow.requirements import check_choosing, check_classes, read_requirements
from pla_flow.workflow.sections import Heading, safe_name
from pla_flow.workflow.steps import StepBuilder, described
from pla_flow.workflow.sweep import MOST_TRIALS, expand_sweep
from pla_flow.workflow.yaml_text import read_yaml

WorkflowSource = str | PathLike[str] | Mapping[str, Any]
Settings = Iterable[str] | Mapping[str, Any]
_EXAMPLES = {"load": "load: iris", "train": "train: pla"}


def read_workflow(source: WorkflowSource, settings: Settings = (), *, check_files: bool = True) -> Workflow:
    """Read a file or a mapping. `settings` are PATH=VALUE texts, or a mapping from paths to values."""
    problems = Problems(check_files=check_files)
    given: list[type] = []  # component classes that came from Python
    if isinstance(settings, Mapping):
        settings = by_name(settings, given)
    root = _root(_parsed(source, given, problems), settings, problems)
    heading = check(Heading, root, "", problems)
    for key, example in _EXAMPLES.items():
        if not (node := root.get(key)) or node.value == []:
            problems.add(root.place, f"`{key}` is missing. Add it, as in `{example}`.")

    file = file_of(source)
    base = _base(root, file)
    steps = StepBuilder(_registry(root, base, problems), problems, base)
    for cls in given:
        steps.registry.add_class(cls)
    setups, variants = expand_sweep(root, steps)
    reporters = tuple(steps.build("reporter", node, "report") for node in root.items_of("report"))
    ids = [step_id(node) for node in root.items_of("train")]
    tested = any(setup.split or setup.test for setup in setups) or bool(root.get("split") or root.get("test"))
    requirements = read_requirements(root.get("require"), ids, tested, problems)
    if heading:
        check_choosing(root, heading, variants, requirements, problems)
        check_classes(root, heading, setups, problems)
    problems.raise_any()
    assert heading is not None

    plan = Plan(
        seed=heading.seed,
        repeat=heading.repeat,
        setups=tuple(setups),
        variants=tuple(variants),
        history=history_for(reporters, setups, variants),
        mistake_curves=need_mistake_curves(reporters),
        select=heading.select,
        calibrate=heading.calibrate,
        threshold=heading.threshold,
        store_weights=heading.store_weights,
    )
    _refuse_too_many_trials(plan, root)
    name = _name(heading, file)
    return Workflow(
        name=name,
        file=file,
        base=base,
        plan=plan,
        reporters=reporters,
        requirements=tuple(requirements),
        schedule=heading.schedule,
        resolved={"name": name, "seed": heading.seed, "base": str(base)} | _resolved(root, steps),
        registry=steps.registry,
    )


def read_heading(file: Path) -> tuple[str, Heading]:
    """Give a workflow's name and its simple keys. This checks no steps and imports no plugins."""
    problems = Problems()
    heading = check(Heading, _root(read_yaml(file, problems), (), problems), "", problems)
    problems.raise_any()
    assert heading is not None
    return _name(heading, file), heading


def read_plugins(source: WorkflowSource) -> Registry:
    """Import as many of a workflow's plugins as possible, even if the workflow has other problems."""
    problems = Problems()
    if isinstance(source, Mapping):
        source = {key: source.get(key) for key in ("base", "plugins")}
    root = _root(_parsed(source, [], problems), (), problems)
    return _registry(root, _base(root, file_of(source)), problems)


def _parsed(source: WorkflowSource, classes: list[type], problems: Problems) -> Node:
    if isinstance(source, Mapping):
        return Node.of(by_name(source, classes), Place("workflow"))
    return read_yaml(Path(source), problems)


def file_of(source: WorkflowSource) -> Path | None:
    return None if isinstance(source, Mapping) else in_real_folder(Path(source))


def _base(root: Node, file: Path | None) -> Path:
    folder = file.parent if file else Path.cwd()
    typed = root.get("base")
    return (folder / typed.text).resolve() if typed and typed.text else folder


def _refuse_too_many_trials(plan: Plan, root: Node) -> None:
    if plan.fits > MOST_TRIALS:
        place = (root.get("repeat") or root.get("split") or root).place
        raise WorkflowError(
            f"{place}: this makes {plan.fits:,} trials, and the limit is {MOST_TRIALS:,}. "
            "Use fewer repeats, folds or sweep values."
        )


def _name(heading: Heading, file: Path | None) -> str:
    return heading.name or (safe_name(file.stem) if file else "workflow")


def _root(root: Node, settings: Settings, problems: Problems) -> Node:
    if not isinstance(root.value, dict):
        what = "is empty" if root.value is None else "is not a mapping of `key: value` lines"
        raise WorkflowError(f"{root.place}: the workflow {what}. It needs at least `load: iris` and `train: pla`.")
    root = spelt_out(root)
    if isinstance(settings, Mapping):
        changes = [(path, Node.of(value, Place(f"set {path}"))) for path, value in settings.items()]
    else:
        changes = [parse_setting(setting, problems) for setting in settings]
    for path, value in changes:
        root = assign(root, path, value, problems)
        # A value that is set replaces any sweep of that value. Otherwise the sweep would silently override it.
        if (sweep := root.get("sweep")) and isinstance(sweep.value, dict):
            replaced = [swept for swept in sweep.value if f"{swept}.".startswith(f"{path}.")]
            root = root.holding(root.value | {"sweep": sweep.without(*replaced)})
    return root


def _registry(root: Node, base: Path, problems: Problems) -> Registry:
    registry = Registry()
    for node in root.items_of("plugins"):
        try:
            if not node.text:
                raise WorkflowError("expected the name of a Python file")
            file = base / Path(node.text).expanduser()
            if trouble := missing_file(file):
                raise WorkflowError(trouble)
            registry.add_file(file)
        except WorkflowError as error:
            problems.add(node.place, f"plugins: {error}")
    return registry


def _resolved(root: Node, steps: StepBuilder) -> dict[str, Any]:
    """Write out each step with its defaults. A step that is incomplete without the sweep stays as it was typed."""
    quiet = StepBuilder(steps.registry, Problems(check_files=False), steps.base)
    kinds = {section: kind for kind, section in SECTIONS.items()}
    swept = list(sweep.value) if (sweep := root.get("sweep")) else []

    def step(section: str, node: Node) -> Any:
        replaced = any(path in (f"{section}.use", f"{section}.{step_id(node)}.use") for path in swept)
        component = None if replaced else quiet.build(kinds[section], node, section)
        return described(component, node) if component else node.plain()

    resolved = {}
    for key in Heading.model_fields:
        if key in ("name", "seed", "base") or (node := root.get(key)) is None:
            continue
        if key in STEP_LISTS:
            resolved[key] = [step(key, item) for item in node.value]
        else:
            resolved[key] = step(key, node) if key == "load" else node.plain()
    return resolved
