"""The manual's code runs, and the package works as it is installed."""

import doctest
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
import yaml

import pla_flow.toolkit
from support import DATA, EXAMPLES, ROOT, needs_posix, plaflow, write
from transcripts import PAGES, PUBLIC_FILE, replayed

DOCS = ROOT / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_the_reference_is_current():
    assert (DOCS / "reference.md").read_text(encoding="utf-8") == plaflow("plugins", "--markdown").stdout


def test_the_readme_shows_the_iris_workflow():
    [shown] = blocks(ROOT / "README.md", "yaml")
    assert yaml.safe_load(shown) | {"name": "iris"} == yaml.safe_load((EXAMPLES / "iris.yaml").read_text())


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *DOCS.glob("*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors_of(target)), (page.name, file, anchor)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in DOCS.glob("*.md") if f"](docs/{page.name}) |" not in readme] == []


@needs_posix("a POSIX shell")
@pytest.mark.parametrize("name", PAGES)
def test_a_page_shows_the_real_output(name):
    """After a wanted change of the output, run `python tests/transcripts.py`, and read the text around it again."""
    shown = (ROOT / name).read_text(encoding="utf-8")
    assert "```console" in shown
    assert replayed(ROOT / name) == shown
    if PUBLIC_FILE in shown and not DATA.is_dir():
        pytest.skip(f"all was checked but the example that needs {PUBLIC_FILE}")


@needs_posix("a POSIX shell")
def test_a_wrong_number_on_a_page_is_noticed():
    first_step = (DOCS / "proof.md").read_text(encoding="utf-8").partition("## 2.")[0]
    wrong = first_step.replace("bias -16", "bias -17")
    assert replayed(write("wrong.md", wrong)).count("bias -16") == 1 and "bias -16" not in wrong


@pytest.mark.parametrize("module", [pla_flow, pla_flow.toolkit])
def test_every_public_name_is_documented(module):
    manual = "".join((DOCS / page).read_text(encoding="utf-8") for page in ("plugins.md", "python.md"))
    names = [name for name in dir(module) if not name.startswith("_")]
    assert names and [name for name in names if not re.search(rf"(`|import .*|pla_flow\.){name}\b", manual)] == []


@pytest.mark.parametrize("name", ["python.md", "trainers.md"])
def test_the_python_examples_give_what_they_show(name):
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks(DOCS / name, "pycon")), {}, name, name, 0)
    failed, tried = doctest.DocTestRunner().run(examples)
    assert tried and not failed


@pytest.fixture
def python():
    """A new environment that borrows this one's packages, so that installing a plugin touches nothing else."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "../" + Path.cwd().name + "-venv"], check=True)
    folder = Path.cwd().with_name(Path.cwd().name + "-venv")
    site = sysconfig.get_path("purelib", vars={"base": folder})
    write(Path(site, "borrowed.pth"), f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n")
    return folder / Path(sys.executable).relative_to(sys.prefix)


def run_with(python, line):
    program, *words = shlex.split(line)
    command = [python, *(["-P", "-m", "pla_flow"] if program == "plaflow" else []), *words]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTEST_ADDOPTS": ""})
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
def test_the_tutorial_ends_with_an_installed_plugin(python):
    page = DOCS / "plugins.md"
    for name, code in re.findall(r"this as `(\S+)`:\n\n```\w+\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        write(name, code)
    for line in "".join(blocks(page, "sh")).splitlines():
        run_with(python, line)
    assert "plaflow-relaxation 0.1.0" in run_with(python, "plaflow plugins")


@pytest.mark.slow
def test_a_packaged_scaffold_installs_and_is_found(python):
    plaflow("new", "plugin", "clouds", "--kind", "loader", "--package")
    run_with(python, "python -m pip install ./plaflow-clouds")
    assert "pocket" in run_with(python, "plaflow run plaflow-clouds/clouds.yaml")


@pytest.mark.slow
def test_the_wheel_has_the_examples_and_no_stray_package():
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", ROOT], check=True, capture_output=True)
    [wheel] = Path().glob("*.whl")
    names = set(zipfile.ZipFile(wheel).namelist())
    assert {name.split("/")[0] for name in names if "dist-info" not in name} == {
        "pla_flow",
        "pla_flow_plugins",
        "pla_flow_examples",
    }
    assert {"pla_flow/py.typed", *(f"pla_flow_examples/{file.name}" for file in EXAMPLES.glob("*.*"))} <= names
