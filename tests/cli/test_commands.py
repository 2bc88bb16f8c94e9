import json
import os
import select
import subprocess
import sys
from pathlib import Path

import pytest

import pla_flow
from support import COMMAND, EXAMPLES, WINDOWS, example, plaflow, process, result, run_dir, workflow, write


@pytest.mark.slow_except("centroid", "csv", "iris", "line", "mnist", "tagger", "why_not", "xor")
@pytest.mark.parametrize("name", sorted(file.name for file in EXAMPLES.glob("*.yaml")))
def test_an_example_runs_as_it_is(name):
    shown = plaflow("run", example(name)).stdout
    assert "train accuracy" in shown and "metrics.json" in shown


def test_new_examples_never_overwrites():
    write("workflows/line.yaml", "mine")
    plaflow("new", "examples")
    assert Path("workflows/line.yaml").read_text() == "mine"
    assert "is valid" in plaflow("validate", "workflows/iris.yaml").stdout


def test_a_new_workflow_runs_whatever_the_columns_are_called():
    rows = "".join(f"{i},{i % 5},{i % 2 or ''},{'no' if i < 10 else '5'}\n" for i in range(20))
    file = "my data/a #b.csv" if WINDOWS else "my data/a: b.csv"
    write(file, '2020,"x: #1, [y]",null,true\n' + rows)
    plaflow("new", "workflow", file, "-o", "flows/first.yaml", "--set", "header=true")
    linear = ["--set", "train=averaged", "--set", "transform={use: impute, flag: true}"]
    assert len(result("flows/first.yaml", *linear)["weights"]) == 4  # with the flag for gaps
    assert (
        "exists already"
        in plaflow("new", "workflow", file, "-o", "flows/first.yaml", "--set", "header=true", code=2).stderr
    )


def test_version_and_a_mistyped_command():
    assert plaflow("--version").stdout == f"plaflow {pla_flow.__version__}\n"
    assert "Did you mean 'validate'?" in plaflow("valdate", code=2).stderr


def test_plugins_shows_providers_options_and_an_example_that_is_valid():
    assert "plaflow 0." in plaflow("plugins").stdout
    shown = plaflow("plugins", "pocket").stdout
    assert "keep: first | last (default first)" in shown
    plaflow("validate", write("flow.yaml", "load: iris\n" + shown.splitlines()[-1].strip()))


@pytest.mark.parametrize(
    ("arguments", "allowed"),
    [
        (["--help"], set()),
        (["plugins"], set()),
        (["validate", EXAMPLES / "csv.yaml"], set()),
        (["run", EXAMPLES / "iris.yaml"], {"matplotlib"}),
    ],
)
def test_heavy_libraries_are_imported_only_when_needed(arguments, allowed):
    imports = process(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    names = {line.rpartition("|")[2].strip().partition(".")[0] for line in imports.splitlines()}
    assert "click" in names and names & {"pandas", "matplotlib", "scipy", "numba", "pyarrow"} == allowed


def test_control_characters_in_a_file_do_not_reach_the_terminal():
    shown = plaflow("inspect", write("rows.csv", "x,y\n1,\x1b]0;a\x07\n2,b\n")).stdout
    assert "\\x1b" in shown and "\x07" not in shown


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")
def test_long_work_shows_progress_on_a_terminal_only():
    write("napping.py", NAPPING)
    file = workflow(plugins="napping.py", load="line", train="napping", repeat=30)
    assert "trials" not in process("run", file, "--jobs", 1).stderr
    ours, theirs = os.openpty()
    command = [*COMMAND, "run", file, "--jobs", "1"]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, check=True, env=os.environ | {"TERM": "xterm"})
    shown = ""
    while select.select([ours], [], [], 0)[0]:
        shown += os.read(ours, 1 << 16).decode(errors="replace")
    assert "of 30 trials" in shown and "0:00:0" in shown


NAPPING = """
import time
from pla_flow import Fit, LinearModel, Trainer, hookimpl

class Napping(Trainer, name="napping"):
    def fit(self, data, context):
        time.sleep(0.04)
        return Fit(LinearModel([1, 1]))

@hookimpl
def plaflow_components():
    return [Napping]
"""


def test_a_new_workflow_for_many_classes_gives_a_good_model():
    write("rows.csv", "".join(f"{x},{x * 7 % 10},{'abc'[(x - 100) // 30]}\n" for x in range(100, 190)))
    plaflow("new", "workflow", "rows.csv")
    assert result("rows.yaml")["test"]["accuracy"] > 0.85


def test_the_terminal_says_which_column_an_unnamed_one_is_as_the_figures_do():
    write("plain.csv", "".join(f"{'ab'[row % 2]},{row % 2 + row / 50},{row % 7}.5\n" for row in range(40)))
    write("named.csv", "kind,c1,c2\n" + Path("plain.csv").read_text())
    for name, shown in (("plain", ["c1 (column 2)", "c2 (column 3)"]), ("named", ["c1", "c2"])):
        run = run_dir(load={"use": "csv", "path": f"{name}.csv", "label": 0}, train="least_squares")
        for output in (plaflow("inspect", f"{name}.csv", "--set", "label=0"), plaflow("explain", run)):
            assert sorted(line.split("  ")[0] for line in output.stdout.splitlines()[-2:]) == shown


def test_explain_finds_a_class_as_positive_does():
    run = run_dir(load="iris", train="least_squares")
    assert json.loads(plaflow("explain", run, "--class", "SETOSA", "--json").stdout)["class"] == "setosa"
