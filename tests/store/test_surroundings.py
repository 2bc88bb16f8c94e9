"""Runs among other programs, and under other systems' rules."""

import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pytest

from pla_flow.system import limits
from support import COMMAND, install, latest, needs_posix, plaflow, process, refusal, run_dir, stored, workflow, write

WRITER = """
import os, numpy as np
from pla_flow import hookimpl

@hookimpl
def plaflow_run_started():
    {}
"""
REWRITE = "np.lib.format.open_memmap('X.npy', 'r+')[::2, 0] *= -1"


def npy_flow(change, rows=2000):
    x = np.linspace(-1, 1, rows)
    np.save("X.npy", np.column_stack([x + np.sign(x), x > 0]))
    os.utime("X.npy", (0, 0))
    write("writer.py", WRITER.format(change))
    return workflow(plugins="writer.py", load={"use": "npy", "path": "X.npy"}, train="pla")


@pytest.mark.slow_except("2000]")
@pytest.mark.parametrize("rows", [2000, 5_000_000])
@pytest.mark.parametrize("change", [REWRITE, "np.save('X.npy', [0])"])
def test_an_npy_may_change_under_a_run(change, rows):
    process("run", npy_flow(change, rows))
    assert stored("runs/flow/latest/metrics.json")["results"][0]["train"]["accuracy"] == 1


@pytest.mark.slow
def test_with_no_room_for_a_copy_an_npy_may_be_replaced_but_not_written_to(monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("shutil.copyfileobj", full)
    assert "was written to during the run" in plaflow("run", npy_flow(REWRITE), code=2).stderr
    [folder] = Path("runs/flow").glob("2*")
    assert stored(folder / "manifest.json")["status"] == "failed" and not (folder / "results.jsonl").read_bytes()
    plaflow("run", npy_flow("np.save('new.npy', [0]), os.replace('new.npy', 'X.npy')"))


def test_bad_runs_do_not_push_good_ones_out():
    good = [run_dir(load="line", train="pla") for _ in range(3)]
    for _ in range(3):
        plaflow("run", workflow(load="line", train="pla", require={"updates": {"max": 0}}), code=3)
    plaflow("runs", "prune", "--keep", 2)
    assert [run.exists() for run in good] == [False, True, True] and len(list(Path("runs/flow").glob("2*"))) == 4


def test_output_replaces_nothing_that_a_run_is_made_of_or_from():
    for name in ("rows.csv", "new.csv"):
        write(name, "x,y\n1,a\n2,a\n8,b\n9,b\n")
    other, run = (run_dir(load={"use": "csv", "path": "rows.csv"}, train="pla") for _ in range(2))
    own = [run / "manifest.json", other / "models/pla.json", latest() / "metrics.json", "runs/flow/.owner.json"]
    for target in ("rows.csv", "flow.yaml", *own):
        for command in (["predict", run, "new.csv"], ["export", run, "--to", "python"]):
            assert "would overwrite" in plaflow(*command, "-o", target, code=2).stderr
    for _ in range(2):
        plaflow("predict", run, "new.csv", "-o", run / "mine.csv")


@needs_posix("file modes")
def test_output_keeps_a_private_file_private():
    write("rows.csv", "x,y\n1,a\n2,a\n8,b\n9,b\n")
    run = run_dir(load={"use": "csv", "path": "rows.csv"}, train="pla")
    for command in (["predict", run, "rows.csv"], ["export", run, "--to", "python"]):
        output = write("private", "")
        output.chmod(0o600)
        plaflow(*command, "-o", output)
        assert output.read_bytes() and output.stat().st_mode & 0o777 == 0o600


def test_if_changed_replaces_a_damaged_run():
    write(run_dir(load="line", train="pla") / "models/pla.json", "")
    assert "models/pla.json is not as" in plaflow("run", "flow.yaml", "--if-changed").stderr
    assert "Nothing has changed" in plaflow("run", "flow.yaml", "--if-changed").stderr


FORGETFUL = """
from pla_flow import Fit, Model, Trainer, hookimpl

class Forgetful(Model, name="forgetful"):
    def decision_function(self, X):
        return X[:, 0] * getattr(self, "scale", 1)

class Trains(Trainer, name="trains"):
    def fit(self, data, context):
        object.__setattr__(model := Forgetful(), "scale", -2)
        return Fit(model)

@hookimpl
def plaflow_components():
    return [Trains, Forgetful]
"""


def test_a_package_named_like_ours_has_its_models_checked():
    env = install("pla_flow_extra", FORGETFUL)
    assert "scores differently" in process("run", workflow(load="line", train="trains"), env=env, code=1).stderr


@pytest.mark.parametrize("how", [pytest.param("closed", marks=needs_posix("fork")), "broken"])
def test_a_run_needs_no_stderr(how):
    command = [*COMMAND, "run", workflow(load="line", train="pla"), "--if-changed", "--json"]
    reader, writer = os.pipe()
    os.close(reader)
    stderr = {"preexec_fn": lambda: os.close(2)} if how == "closed" else {"stderr": writer}
    done = subprocess.run(command, stdout=subprocess.PIPE, check=True, **stderr)
    os.close(writer)
    assert json.loads(done.stdout)["status"] == "ok"


@pytest.mark.skipif(sys.platform != "linux", reason="finds open files as Linux lists them")
@pytest.mark.parametrize("links", [True, False])
def test_the_store_keeps_to_windows_rules(monkeypatch, links):
    def refuse(*_, **__):
        raise PermissionError(13, "Access is denied")

    def as_on_windows(rename):
        def checked(source, target):
            open_files = [file.resolve() for file in Path("/proc/self/fd").iterdir()]
            if Path(target).is_dir() or any(file.is_relative_to(source.resolve()) for file in open_files):
                refuse()
            return rename(source, target)

        return checked

    monkeypatch.setattr(Path, "rename", as_on_windows(Path.rename))
    monkeypatch.setattr(Path, "replace", as_on_windows(Path.replace))
    run_dir(load="line", train="pla")
    if not links:
        monkeypatch.setattr(Path, "symlink_to", refuse)
    newest = run_dir(load="line", train="pla")
    plaflow("runs", "prune", "--keep", 1)
    assert {file.name for file in newest.parent.iterdir()} - {".lock"} == {newest.name, "latest", ".owner.json"}
    assert newest.name in plaflow("runs", "show", "runs/flow/latest").stdout


V1 = {
    "memory/a/memory.limit_in_bytes": "100000000",
    "cpu/a/b/cpu.cfs_quota_us": "50",
    "cpu/a/b/cpu.cfs_period_us": "100",
}
V2 = {"a/memory.max": "100000000", "a/b/memory.max": "max", "cpu.max": "100 100", "a/b/cpu.max": "max 100"}


@needs_posix("cgroups")
@pytest.mark.parametrize(("groups", "files"), [("4:memory:/a/b\n1:cpu,cpuacct:/a/b\n", V1), ("0::/a/b\n", V2)])
def test_a_container_s_limits_hold(monkeypatch, groups, files):
    for name, text in files.items():
        write(f"cgroup/{name}", text)
    monkeypatch.setattr(limits, "MEMBERSHIP", write("groups", groups))
    monkeypatch.setattr(limits, "MOUNT", Path("cgroup"))
    monkeypatch.setattr(limits, "_quota", limits._quota.__wrapped__)
    assert limits.cores() == 1
    assert "there is 0.1 GB" in refusal(load={"use": "hyperplane", "n": 10**8}, train="pla")


def test_the_schema_and_run_agree_on_empty_keys():
    schema = jsonschema.Draft202012Validator(json.loads(plaflow("schema").stdout))
    flow = {"load": "line", "train": "pla"} | dict.fromkeys(["split", "test", "report", "seed", "sweep", "require"])
    assert schema.is_valid(flow) and run_dir(**flow)
    assert not schema.is_valid(flow | {"splt": None}) and "Did you mean 'split'" in refusal(**flow, splt=None)
