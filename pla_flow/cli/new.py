"""`plaflow new`: the example workflows, a workflow for a data file, or a plugin to start from."""

import keyword
import re
from importlib import resources
from pathlib import Path
from string import Template

import click

from pla_flow.cli import options
from pla_flow.cli.terminal import command_line, progress_bar, show, tell
from pla_flow.errors import WorkflowError
from pla_flow.text.names import listing

_KINDS = ("rule", "kernel", "loader", "transform", "trainer", "reporter", "exporter")
_STEPS = {
    "rule": "load: {use: iris, features: [0, 2], positive: setosa}\ntransform: standardize\n"
    "train: {use: $name, rate: 1.0, max_epochs: 20}\nreport: [metrics, playback]\n",
    "kernel": "load: {use: iris, features: [0, 2], positive: versicolor}\ntransform: standardize\n"
    "train: {use: dual, kernel: {use: $name, width: 0.5}, max_epochs: 50}\nreport: [metrics, boundary]\n",
    "loader": "load: {use: $name, n: 200}\ntrain: pocket\nreport: [metrics, boundary]\n",
    "transform": "load: {use: iris, positive: setosa}\ntransform: {use: $name, share: 0.05}\ntrain: pla\n",
    "trainer": "load: iris\nsplit: {test: 0.3}\ntrain: {use: $name, shift: 0.5}\nreport: [metrics, boundary]\n",
    "exporter": "load: {use: iris, positive: setosa}\ntrain: pla\n",
    "reporter": "load: {use: iris, positive: setosa}\ntrain: [pla, pocket]\nreport: [metrics, $name]\n",
}


@click.group("new")
def command() -> None:
    """Write a starting point that runs as it is. Nothing is ever overwritten."""


@command.command()
@click.argument("folder", metavar="[DIR]", type=options.PATH, default="workflows")
def examples(folder: Path) -> None:
    """Copy the example workflows into DIR (default: workflows)."""
    shipped = sorted((file for file in resources.files("pla_flow_examples").iterdir() if file.is_file()), key=str)
    wanted = {folder / file.name: file.read_bytes() for file in shipped}
    there = [path for path in wanted if path.exists()]
    _create({path: content for path, content in wanted.items() if path not in there})
    if there:
        show(f"Left as they are: {listing(there)}")
    show(f"Try: {command_line('plaflow', 'run', folder / 'iris.yaml')}")


def _stem_of(path: Path) -> str:
    name = re.sub(r"\.(gz|bz2|xz|zst|zip)$", "", path.resolve().name, flags=re.IGNORECASE)
    return re.sub(r"[*?\[\]]", "", Path(name).stem).strip("-_ .") or path.resolve().parent.name


def _create(files: dict[Path, bytes]) -> None:
    if there := [path for path in files if path.exists()]:
        raise WorkflowError(f"{there[0]} exists already, and is left as it is. Move it, or choose another name.")
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
        show(f"Wrote {path}")


@command.command()
@click.argument("path", metavar="DATA", type=options.PATH)
@options.loader_settings
@options.plugin
@click.option("-o", "--output", type=options.PATH, metavar="FILE", help="Default: DATA's name with .yaml, here.")
def workflow(path: Path, settings: tuple[str, ...], plugins: tuple[Path, ...], output: Path | None) -> None:
    """Write a commented workflow that trains a good model on DATA: a file, or database:VARIABLE."""
    from pla_flow.cli.drafts import draft_workflow, with_text_and_dates
    from pla_flow.components.registry import Registry
    from pla_flow.experiment.notes.reading import about_reading
    from pla_flow.experiment.predict.files import options_from, read_labelled, url_variable
    from pla_flow.workflow.sections import safe_name

    given = options_from(settings)
    with progress_bar() as progress:
        loader, data = read_labelled([path], given, Registry(plugins), progress)
        data = with_text_and_dates(data, loader, progress)
    tell("\n".join(about_reading(data)))
    stem = _stem_of(path) if url_variable(path) is None else safe_name(dict(loader)["table"] or "query")
    output = output or Path(f"{stem}.yaml")
    _create({output: draft_workflow(output, loader, list(given), data, plugins).encode()})
    show(f"Next: {command_line('plaflow', 'run', output)}")


@command.command()
@click.argument("name")
@click.option("--kind", type=click.Choice(_KINDS), required=True)
@click.option("--package", is_flag=True, help="Write an installable project with a test, not a single file.")
def plugin(name: str, kind: str, package: bool) -> None:
    """Write a plugin called NAME, and a workflow that uses it."""
    from pla_flow.components.registry import Registry
    from pla_flow.workflow.sections import is_device

    if is_device(name):
        raise WorkflowError(f"{name!r} cannot name a file on Windows. Choose another, such as my_{name}.")
    module = name.replace("-", "_")
    if not re.fullmatch(r"[a-z][a-z0-9_]*", module) or keyword.iskeyword(module) or module in ("true", "false", "null"):
        raise WorkflowError(f"{name!r} cannot name a plugin. Use small letters, digits and _, as in my_{kind}.")
    base = "trainer" if kind == "rule" else kind
    if name in Registry().names(base):
        raise WorkflowError(f"there is a {base} called {name!r} already. Choose another name.")
    module = f"plaflow_{module}" if package else module
    title = "".join(part.title() for part in re.split("[-_]", name))
    # A class must not hide one of the names that its file imports.
    imports = _template(kind).partition("\n\n\n")[0]
    if title in re.findall(r"\w+", imports):
        title += kind.title()

    def filled(text: str) -> str:
        return Template(text).substitute(name=name, Name=title, kind=kind, base=base, module=module)

    code, steps = filled(_template(kind)), filled(_STEPS[kind])
    try_it = f"plaflow run {name}.yaml"
    if kind == "exporter":
        try_it += f" && plaflow export runs/{name}/latest --to {name}"
    if not package:
        files = {Path(f"{module}.py"): code, Path(f"{name}.yaml"): f"plugins: [{module}.py]\n{steps}"}
        try_it += f" --plugin {module}.py" if kind == "exporter" else ""
    else:
        folder = Path(f"plaflow-{name}")
        files = {
            folder / "pyproject.toml": filled(_template("pyproject")),
            folder / f"{module}.py": code,
            folder / f"{name}.yaml": steps,
            folder / "tests" / f"test_{module}.py": filled(_template("test")),
        }
        try_it = f'cd {folder} && pip install -e ".[test]" && pytest && {try_it}'
    _create({path: text.encode() for path, text in files.items()})
    show(f"Next: {try_it}")


def _template(name: str) -> str:
    return (Path(__file__).parent / "templates" / f"{name}.txt").read_text(encoding="utf-8")
