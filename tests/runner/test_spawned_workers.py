"""Windows and macOS start each worker afresh, where Linux forks it."""

import concurrent.futures
import subprocess
import sys
from pathlib import Path

import pytest

from support import as_on_windows, latest, run_dir, workflow, write

SPAWNING = "import pla_flow.execution.local\npla_flow.execution.local.CAN_FORK = False\n"
PLUGIN = """
import multiprocessing, pathlib
from pla_flow import Fit, LinearModel, Trainer, hookimpl
from nearby import mean_gap

class Gap(Trainer, name="gap"):
    noise: float = 0

    def fit(self, data, context):
        if multiprocessing.parent_process():
            pathlib.Path(f"afresh-{IMPORTED_IN == multiprocessing.current_process().pid}").touch()
        return Fit(LinearModel(mean_gap(data) + self.noise * context.rng.normal(size=2)))

IMPORTED_IN = multiprocessing.current_process().pid

@hookimpl
def plaflow_components():
    return [Gap]
"""
UNGUARDED = """
from pla_flow import Fit, LinearModel, Trainer

def mean_gap(data):
    return data.y @ data.X

class Gap(Trainer, name="gap"):
    def fit(self, data, context):
        return Fit(LinearModel(mean_gap(data)))

print("begun")
flow = {"load": "line", "train": [Gap, "pla"], "repeat": 3}
print(pla_flow.run(flow, jobs=2).results == pla_flow.run(flow, jobs=1).results)
"""


def python(script, *arguments):
    done = subprocess.run([sys.executable, write("script.py", script), *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_they_select_among_a_local_plugin_s_models_to_the_same_bytes():
    write("project/nearby.py", "def mean_gap(data):\n    return data.y @ data.X\n")
    write("project/gap.py", PLUGIN)
    file = workflow(
        "project/flow.yaml",
        plugins="gap.py",
        load={"use": "line", "n": 80, "noise": 0.1},
        split={"test": 20},
        train=["gap", {"use": "pocket", "max_updates": 20}],
        sweep={"train.gap.noise": [0.5, 50]},
        select={"folds": 3},
        repeat=2,
    )
    alone = run_dir(file, "--jobs", 1, "--out", "alone")
    python(SPAWNING + "from pla_flow.cli import main\nmain()\n", "run", file, "--jobs", "2")
    assert [mark.name for mark in Path().glob("afresh-*")] == ["afresh-True"]
    assert (latest() / "metrics.json").read_bytes() == (alone / "metrics.json").read_bytes()


@pytest.mark.slow
def test_a_script_needs_no_main_guard():
    assert python(SPAWNING + UNGUARDED) == "begun\nTrue\n"


def test_windows_gets_no_more_than_it_can_wait_on(monkeypatch):
    asked = []

    def pool(workers, *rest):
        asked.append(workers)
        return real_pool(1, *rest)

    real_pool = concurrent.futures.ProcessPoolExecutor
    monkeypatch.setattr(concurrent.futures, "ProcessPoolExecutor", pool)
    as_on_windows(monkeypatch, "pla_flow.execution.local")
    run_dir(None, "--jobs", 64, load={"use": "line", "n": 10}, train="pla", repeat=70)
    assert asked == [61]
