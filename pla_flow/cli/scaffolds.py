"""The files that `plaflow new plugin` writes."""

import keyword
import re
from pathlib import Path
from string import Template

from pla_flow.components.registry import Registry
from pla_flow.errors import WorkflowError

_STEPS = {
    "rule": "load: {use: iris, features: [0, 2], positive: setosa}\ntransform: standardize\n"
    "train: {use: $name, rate: 1.0, max_epochs: 20}\nreport: [metrics, playback]\n",
    "loader": "load: {use: $name, n: 200}\ntrain: pocket\nreport: [metrics, boundary]\n",
    "transform": "load: {use: iris, positive: setosa}\ntransform: {use: $name, share: 0.05}\ntrain: pla\n",
    "trainer": "load: iris\nsplit: {test: 0.3}\ntrain: {use: $name, shift: 0.5}\nreport: [metrics, boundary]\n",
    "reporter": "load: {use: iris, positive: setosa}\ntrain: [pla, pocket]\nreport: [metrics, $name]\n",
}


def plugin_files(name: str, kind: str, *, package: bool) -> tuple[dict[Path, str], str]:
    """Give the files by path, and the command to try next."""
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
    if not package:
        files = {Path(f"{module}.py"): code, Path(f"{name}.yaml"): f"plugins: [{module}.py]\n{steps}"}
        return files, f"plaflow run {name}.yaml"
    folder = Path(f"plaflow-{name}")
    files = {
        folder / "pyproject.toml": filled(_template("pyproject")),
        folder / f"{module}.py": code,
        folder / f"{name}.yaml": steps,
        folder / "tests" / f"test_{module}.py": filled(_template("test")),
    }
    return files, f'cd {folder} && pip install -e ".[test]" && pytest && plaflow run {name}.yaml'


def _template(name: str) -> str:
    return (Path(__file__).parent / "templates" / f"{name}.txt").read_text(encoding="utf-8")
