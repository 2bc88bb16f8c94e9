import os
import signal
import time
from pathlib import Path

import pytest

from support import (
    latest,
    needs_posix,
    plaflow,
    process,
    run_dir,
    start,
    stored,
    wait_until,
    workflow,
    write,
)

PLUGIN = """
import os, time
from pla_flow import Fit, Model, Trainer, hookimpl
from nearby import mean_gap
import numpy as np

class Threshold(Model, name="threshold"):
    gap: np.ndarray

    def decision_function(self, X):
        return X @ self.gap

class Slow(Trainer, name="slow"):
    pause: float = 0.02
    power: int = 1

    def fit(self, data, context):
        time.sleep(self.pause)
        return Fit(Threshold(mean_gap(data) / self.power * (1 / self.power) + context.rng.normal(size=2)))

@hookimpl
def plaflow_components():
    return [Slow, Threshold]
"""
NO_PAUSE = ("--set", "train.slow.pause=0")


@pytest.fixture
def experiment():
    write("project/nearby.py", "def mean_gap(data):\n    return data.y @ data.X\n")
    write("project/slow.py", PLUGIN)
    write("project/rows.csv", "".join(f"{i % 7},{i * i % 11},{'ab'[i % 3 == 0]}\n" for i in range(40)))
    return workflow(
        "project/flow.yaml",
        plugins="slow.py",
        load={"use": "csv", "path": "rows.csv"},
        split={"folds": 3},
        train=["slow", {"use": "pocket", "max_updates": 20}],
        sweep={"train.pocket.eta": [1, 0.1]},
        repeat=40,
        report=["metrics", "boundary"],
    )


def metrics_bytes(folder):
    return (Path(folder) / "metrics.json").read_bytes()


def stored_lines(out):
    return sum(file.read_bytes().count(b"\n") for file in Path(out).glob("flow/2*/results.jsonl"))


@pytest.mark.slow
def test_jobs_change_no_byte(experiment):
    one = run_dir(experiment, "--jobs", 1, *NO_PAUSE)
    for more in (["--jobs", 2], []):
        process("run", experiment, *more)
        assert metrics_bytes(latest()) == metrics_bytes(one)


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_bytes_unless_something_changed(experiment):
    whole = run_dir(experiment, "--out", "whole", *NO_PAUSE)
    with start("run", experiment, "--jobs", 2) as running:
        wait_until(lambda: stored_lines("runs") > 30)
        running.kill()
        running.communicate()  # returns only when the workers, which share its pipes, are gone too
    [cut] = Path("runs/flow").glob("2*")
    with (cut / "results.jsonl").open("a") as file:
        file.write('{"trainer": "sl')
    rows = Path("project/rows.csv").read_text()
    write("project/rows.csv", rows + "1,1,a\n")
    assert "the data rows.csv changed" in plaflow("run", experiment, "--resume", code=2).stderr
    write("project/rows.csv", rows)
    assert "Resuming" in plaflow("run", experiment, "--resume").stderr
    assert latest() == cut.resolve()
    assert metrics_bytes(cut) == metrics_bytes(whole) and stored_lines("runs") == 360


@pytest.mark.slow
def test_a_cluster_gives_the_same_bytes_though_a_worker_dies(experiment, tmp_path_factory, monkeypatch):
    from distributed import Client, LocalCluster

    local, project = run_dir(experiment, "--jobs", 1, "--out", "local", *NO_PAUSE), Path.cwd()
    monkeypatch.chdir(tmp_path_factory.mktemp("workers"))
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**settings) as cluster, Client(cluster, set_as_default=False) as client:
        victim = next(iter(client.run(os.getpid).values()))
        monkeypatch.chdir(project)
        with start(
            "run", experiment, "--cluster", cluster.scheduler_address, "--set", "train.slow.pause=0.05"
        ) as running:
            wait_until(lambda: stored_lines("runs") > 10 or running.poll() is not None)
            # From here on, a worker that looked for the files would not find them.
            Path("project").rename("moved")
            os.kill(victim, 9)
            assert stored_lines("runs") < 360
            said = running.communicate()[1]
    assert running.returncode == 0, said
    assert metrics_bytes(latest()) == metrics_bytes(local)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_failing_trial_is_named_and_the_others_are_kept(experiment, jobs):
    changes = ["--set", "sweep={train.slow.power: [1, 0]}", "--set", "repeat=1", "--set", "report=metrics"]
    said = process("run", experiment, "--jobs", jobs, *changes, code=1).stderr
    assert "slow (power=0), fold 1" in said and "ZeroDivisionError" in said and 'slow.py", line' in said
    [folder] = Path("runs/flow").glob("2*")
    assert stored_lines("runs") == 6 and stored(folder / "manifest.json")["status"] == "failed"
    assert not Path("runs/flow/latest").exists()


@pytest.mark.slow_except("1-one fit")
@needs_posix("signals")
@pytest.mark.parametrize("load", [{"use": "iris", "positive": "versicolor"}, "iris"], ids=["one fit", "threads"])
@pytest.mark.parametrize("repeat", [1, 4])
def test_ctrl_c_stops_a_compiled_loop(load, repeat):
    always = {"PLAFLOW_JIT": "always"}
    process("run", workflow(load=load, train="pla"), "--out", "warm", env=always)
    endless = workflow(load=load, train={"use": "pla", "max_epochs": 10**12}, repeat=repeat)
    with start("run", endless, "--jobs", 2, env=os.environ | always) as running:
        [manifest] = wait_until(lambda: list(Path("runs").glob("flow/2*/manifest.json")))
        time.sleep(1.5)
        running.send_signal(signal.SIGINT)
        said = running.communicate(timeout=30)[1]
    assert running.returncode == 130 and "Traceback" not in said
    assert stored(manifest)["status"] == "interrupted"


@pytest.mark.slow
def test_a_first_run_moves_to_workers_while_its_threads_compile():
    file = workflow(load="iris", train={"use": "pocket", "max_updates": 3000}, repeat=3)
    done = process("run", file, env={"PLAFLOW_JIT": "always", "NUMBA_CACHE_DIR": "empty"}, timeout=120)
    assert "0 of 3" in done.stdout
