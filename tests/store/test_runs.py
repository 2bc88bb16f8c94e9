import json
import os
import random
import shutil
import subprocess
import time
from pathlib import Path

import pytest

import pla_flow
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

ROWS = "x,y\n1,a\n2,a\n8,b\n9,b\n"
PLUGIN = """
from pla_flow import Fit, LinearModel, Trainer, hookimpl

class Cut(Trainer, name="cut"):
    def fit(self, data, context):
        from helpers.place import AT
        return Fit(LinearModel([1], -AT))

@hookimpl
def plaflow_components():
    return [Cut]
"""


@pytest.fixture
def project():
    write("project/rows.csv", ROWS)
    write("project/cut.py", PLUGIN)
    write("project/helpers/place.py", "AT = 5\n")
    return workflow("project/flow.yaml", plugins="cut.py", load={"use": "csv", "path": "rows.csv"}, train="cut")


def listed(*arguments):
    return json.loads(plaflow("runs", "list", "--json", *arguments).stdout)


def if_changed(file, *arguments, code=0):
    done = plaflow("run", file, "--if-changed", "--json", *arguments, code=code)
    return json.loads(done.stdout)["status"], done.stderr


@pytest.mark.parametrize(
    ("file", "old", "new", "reason"),
    [
        ("rows.csv", "2,a", "3,a", "the data rows.csv changed"),
        ("cut.py", "[1]", "[2]", "the code of cut.py changed"),
        ("helpers/place.py", "5", "6", "the code of helpers/place.py changed"),
        ("flow.yaml", "train: cut", "train: pla", "the workflow changed"),
    ],
)
def test_if_changed_goes_by_content(project, file, old, new, reason):
    path = Path("project", file)
    assert if_changed(project)[0] == "ok"
    path.touch()
    assert if_changed(project)[0] == "unchanged"
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    status, said = if_changed(project)
    assert status == "ok" and reason in said
    if file == "helpers/place.py":
        assert pla_flow.load_model("runs/flow/latest").bias == -6


@pytest.mark.parametrize("base", ["Loader", "Iris"])
def test_a_loader_with_unknown_inputs_is_judged_by_its_data(base):
    code = "import os\nfrom pla_flow import *\nfrom pla_flow_plugins.loaders.iris import Iris\n"
    code += f'class L({base}, name="env"):\n    def load(self, context):\n'
    code += (
        '        return Dataset([[0], [float(os.environ["AT"])]], [0, 1])\nplaflow_components = hookimpl(lambda: [L])\n'
    )
    file = workflow(plugins=write("env.py", code), load="env", train="pla")
    runs = [process("run", file, "--if-changed", "--json", env={"AT": at}).stdout for at in "112"]
    assert [json.loads(run)["status"] for run in runs] == ["ok", "unchanged", "ok"]


def test_a_file_named_latest_is_stored_as_typed():
    write("here/latest.csv", ROWS)
    workflow("here/flow.yaml", load={"use": "csv", "path": "latest.csv"}, train="pla")
    assert if_changed("here/flow.yaml")[0] == "ok"
    kept = next(latest().glob("*.yaml")).read_text()
    assert "path: latest.csv" in kept


def test_an_unmet_run_is_kept_but_is_not_latest(project):
    good = run_dir(project)
    bad = ["--set", "train={use: pla, max_updates: 1}", "--set", "require={pla.train.accuracy: 0.9, updates: {max: 5}}"]
    for _ in range(2):
        status, said = if_changed(project, *bad, code=3)
        assert status == "unmet" and "train.accuracy is 0.5, below the required 0.9" in said
    assert [(run["status"], run["latest"]) for run in listed()] == [("unmet", False), ("ok", True)]
    assert latest() == good


def test_reproduce_says_identical_or_what_changed(project, monkeypatch):
    id = run_dir(project, "--set", "train=[cut, pocket]", "--out", "project/runs").name
    shutil.move("project", "moved")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert plaflow("reproduce", f"../moved/runs/flow/{id}").stdout == "identical\n"
    write("../moved/rows.csv", ROWS.replace("2,a", "7,a"))
    shown = plaflow("reproduce", "../moved/runs/flow/latest", code=3).stdout
    assert "cut: " in shown and "train.errors 0 -> 1" in shown and "the data rows.csv changed" in shown


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_the_manifest_has_the_git_commit(project):
    git = ["git", "-C", "project", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for words in (["init"], ["add", "."], ["commit", "-m", "first"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    assert stored(run_dir(project) / "manifest.json")["git"] == {"commit": commit, "dirty": False}
    write("project/rows.csv", ROWS + "0,a\n")
    assert stored(run_dir(project) / "manifest.json")["git"]["dirty"]


def test_compare_shows_changed_settings_and_results():
    a, b = (run_dir(load="iris", train={"use": "pla", "max_epochs": epochs}) for epochs in (1, 2))
    found = json.loads(plaflow("runs", "compare", a, b.name, "--json").stdout)
    assert found["settings"] == [{"path": "train.pla.max_epochs", "a": 1, "b": 2}]
    assert {"trainer": "pla", "metric": "epochs", "a": 1, "b": 2} in found["results"]
    assert "train.pla.max_epochs" in plaflow("runs", "compare", a, b).stdout
    assert "train accuracy" in plaflow("runs", "show", "flow").stdout


def test_two_files_with_one_name_keep_apart():
    first = run_dir(workflow("a/flow.yaml", load="line", train="pla"))
    done = plaflow("run", workflow("b/flow.yaml", load="curve", train="pla"))
    assert str(Path("runs/flow-2")) in done.stderr and latest() == first
    plaflow("runs", "prune", "b/flow.yaml", "--keep", 0)
    assert len(listed()) == 2


def test_prune_spares_latest_runs_in_progress_and_strangers():
    file = workflow(load={"use": "iris", "positive": "versicolor"}, train={"use": "pla", "max_epochs": 1})
    with start("run", file, "--set", "train.pla.max_epochs=1000000000000") as running:
        wait_until(lambda: listed() and listed()[0]["status"] == "running")
        run_dir(file)
        newest = run_dir(file)
        for _ in range(2):
            plaflow("run", file, "--set", "require.converged=true", code=3)
        strangers = [
            write("runs/flow/notes/mine.txt", "x"),
            write("runs/flow/20200101-000000-000000/manifest.json", "{}"),
        ]
        assert len(json.loads(plaflow("runs", "prune", "--keep", 1, "--json").stdout)["removed"]) == 2
        assert [run["status"] for run in listed()] == ["unmet", "ok", "running"]
        running.kill()
    assert listed()[-1]["status"] == "incomplete"
    assert newest.exists() and all(path.exists() for path in strangers)


def assert_sound(expected):
    """Whatever is shown as complete is whole, and `latest` is one of those."""
    complete = [Path(run["run_dir"]) for run in listed() if run["status"] == "ok"]
    assert {run["status"] for run in listed()} <= {"ok", "incomplete", "failed"}
    for folder in complete:
        assert (folder / "metrics.json").read_bytes() == expected
        assert len(pla_flow.load_model(folder).weights) == 2
    assert latest() in complete
    return complete


@pytest.mark.slow
def test_eight_runs_at_once_are_all_kept():
    file = workflow(load="line", train="pla")
    for running in [start("run", file) for _ in range(8)]:
        assert running.communicate() and running.returncode == 0
    complete = assert_sound((latest() / "metrics.json").read_bytes())
    assert len(complete) == 8 and latest() == max(complete)


@pytest.mark.slow
def test_fifty_kills_damage_nothing():
    file = workflow(load={"use": "line", "n": 10}, train={"use": "pla", "max_epochs": 2}, repeat=20)
    expected, dice = (run_dir(file) / "metrics.json").read_bytes(), random.Random(0)
    for _ in range(50):
        before = set(Path("runs/flow").iterdir())
        with start("run", file, "--jobs", 1) as running:
            # Aim at the moments when it writes, and not at its imports.
            while set(Path("runs/flow").iterdir()) <= before and running.poll() is None:
                time.sleep(0.0005)
            time.sleep(dice.random() ** 2 * 0.06)
            running.kill()
        assert_sound(expected)
    assert any(run["status"] == "incomplete" for run in listed())
    assert run_dir(file) == latest()


@pytest.mark.slow_except("3000]")
@needs_posix("a limit on file size")
@pytest.mark.parametrize("room", [0, 700, 3000, 9000, 30_000])
def test_running_out_of_room_loses_nothing(room):
    import resource

    file = workflow(load="line", train="pla", repeat=20, report=["metrics", "boundary"])
    good = run_dir(file)
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))  # noqa: E731
    said = process("run", file, "--jobs", 1, code=1, preexec_fn=limit).stderr
    assert "too large" in said and '.py", line' not in said
    assert assert_sound((good / "metrics.json").read_bytes()) == [good]


def test_a_run_that_continues_from_its_own_latest_can_be_reproduced():
    for init in ("zeros", {"model": "runs/flow/latest"}):
        folder = run_dir(load="iris", train={"use": "pla", "max_epochs": 1, "init": init})
    assert plaflow("reproduce", folder).stdout == "identical\n"


def test_a_copied_project_and_its_original_keep_apart():
    run_dir(workflow("p/flow.yaml", load="line", train="pla"), "--out", "p/runs")
    shutil.copytree("p", "q", symlinks=True)
    assert [run_dir(f"{at}/flow.yaml", "--out", "q/runs").parent.name for at in "qp"] == ["flow", "flow-2"]


def test_a_file_that_changes_while_it_is_read_is_refused():
    code = 'from pathlib import Path\nfrom pla_flow import *\nclass L(Loader, name="racing"):\n    path: Path\n'
    code += '    def load(self, context):\n        self.path.write_text("new")\n'
    code += "        return Dataset([[0], [1]], [0, 1])\n"
    plugin = write("racing.py", code + "plaflow_components = hookimpl(lambda: [L])\n")
    file = workflow(plugins=plugin, load={"use": "racing", "path": write("rows", "")}, train="pla")
    assert "changed while it was being read" in plaflow("run", file, code=2).stderr
