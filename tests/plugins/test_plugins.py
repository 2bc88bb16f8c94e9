import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from formats import FRAME, SAVE
from pla_flow import Dataset, Fit, LinearModel, Loader, Reporter, Trainer, testing
from pla_flow.components.registry import Registry
from support import EXAMPLES, install, plaflow, predictions, process, refusal, result, run_dir, slow_if, workflow, write

CENTROID = (EXAMPLES / "centroid.py").read_text()
IRIS_ROWS = "sepal_length,sepal_width,petal_length,petal_width\n5.1,3.5,1.4,0.2\n7.7,3,6.1,2.3\n"


def test_a_short_trainer_gets_everything():
    write("centroid.py", CENTROID)
    file = workflow(plugins=["centroid.py"], load="iris", train="centroid", report=["metrics", "boundary", "playback"])
    plain, folder = result(file), run_dir(file, "--set", "train.centroid.shift=0.4")
    assert result(file, "--set", "train.centroid.shift=0.4")["bias"] != plain["bias"]
    assert (folder / "boundary-centroid.png").stat().st_size > 10_000
    assert "Did you mean 'shift'?" in plaflow("run", file, "--set", "train.centroid.shfit=1", code=2).stderr
    assert [row["prediction"] for row in predictions(folder, write("new.csv", IRIS_ROWS))] == ["setosa", "virginica"]


@pytest.mark.slow_except("rule")
@pytest.mark.parametrize("kind", ["rule", "kernel", "loader", "transform", "trainer", "reporter", "exporter"])
def test_a_scaffold_runs_unedited(kind):
    plaflow("new", "plugin", "mine", "--kind", kind)
    assert (run_dir("mine.yaml") / "metrics.json").exists()
    plaflow("new", "plugin", "mine", "--kind", kind, code=2)
    plaflow("new", "plugin", "my-own", "--kind", kind, "--package")
    subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd="plaflow-my-own", check=True, capture_output=True)


def test_a_model_of_a_plugin_needs_that_plugin_named():
    plaflow("new", "plugin", "clip", "--kind", "transform")
    folder, rows = run_dir("clip.yaml"), write("new.csv", IRIS_ROWS)
    assert "--plugin clip.py" in process("predict", folder, rows, code=2).stderr
    assert predictions(folder, rows, "--plugin", "clip.py")[0]["prediction"] == "setosa"


def test_a_broken_or_clashing_installed_plugin_stops_only_its_users():
    install("broken", "import a_library_that_is_absent\n")
    install("first", CENTROID)
    env = install("second", CENTROID)
    process("run", workflow(load="line", train="pla"), env=env)
    listed = process("plugins", env=env).stdout
    assert "first 1.0" in listed and "broken (broken) failed to load" in listed and "a_library_that_is_absent" in listed
    said = process("run", workflow(load="line", train="centroid"), env=env, code=2).stderr
    assert "first 1.0" in said and "second 1.0" in said


@pytest.mark.parametrize(
    ("old", "new", "code", "expected"),
    [
        ("def plaflow_components", "def plaflow_component", 2, "Did you mean 'plaflow_components'?"),
        ("@hookimpl\n", "", 2, "put @hookimpl above"),
        ("return [Centroid]", "return Centroid", 2, "must return a list"),
        ("return [Centroid]", "pass", 2, "must return a list"),
        ("return [Centroid]", "return [Centroid()]", 2, "List the classes themselves"),
        (', name="centroid"', "", 2, "give the class a name"),
        ('name="centroid"', 'name="pla"', 2, "both plaflow 0."),
        ("def fit(", "def train(", 2, "needs a method `fit`"),
        ("shift: float = 0.5", "shift: float = 0.5 +", 2, 'centroid.py", line 9'),
        ("return Fit(LinearModel(", "return (LinearModel(", 1, "must return Fit(model)"),
        ("weights = high - low", "weights = high - lo", 1, 'centroid.py", line 13, in fit'),
        ("weights = high - low", "data.X[0] = weights = high", 1, "read-only"),
    ],
)
def test_a_fault_in_a_plugin_names_it_and_the_fix(old, new, code, expected):
    write("centroid.py", CENTROID.replace(old, new))
    said = refusal(code, plugins=["centroid.py"], load="line", train="centroid")
    assert expected in said and "centroid" in said and "pla_flow/" not in said


LISTENER = """
from pla_flow import hookimpl

def note(text):
    print(text)
    with open("events", "a") as file:
        file.write(text + " ")

@hookimpl
def plaflow_run_started(workflow):
    note(workflow["name"])
    raise OSError("the tracker is down")

@hookimpl
def plaflow_trial_finished(result):
    note(str(result["repeat"]))

@hookimpl
def plaflow_run_finished(run_dir, status, summary):
    note(f"{status}:{summary[0]['trials']}:{(run_dir / 'metrics.json').exists()}")

@hookimpl
def plaflow_run_failed(error):
    note(type(error).__name__)
"""


def test_hooks_hear_of_each_stage_and_cannot_spoil_the_run():
    file = workflow(plugins=write("listener.py", LISTENER), load="line", train="pla", repeat=2)
    done = plaflow("run", file, "--json", "--jobs", 1)
    assert json.loads(done.stdout)["status"] == "ok" and "the tracker is down" in done.stderr
    plaflow("run", file, "--set", "load.positive=7", code=2)
    assert Path("events").read_text() == "flow 0 1 ok:2:True DataError "


BUILT_IN = [entry.cls for [entry] in Registry().entries.values() if hasattr(entry.cls, "method")]
BUILT_IN = [cls for cls in BUILT_IN if cls.name != "words"]  # it needs text, which its own tests give it
# These draw many pictures, or compile many loops.
SLOW = {"animation", "steps", "adaline", "arow", "ftrl", "mira", "passive_aggressive", "pegasos", "winnow"}


@pytest.mark.parametrize("cls", [slow_if(cls.name in SLOW, cls) for cls in BUILT_IN], ids=lambda cls: cls.name)
def test_every_built_in_conforms(cls, request, monkeypatch):
    options = {"rows": [[1, 0], [2, 1]]} if cls.name == "inline" else {}
    if cls.name == "database":
        monkeypatch.setenv("SHOP_URL", request.getfixturevalue("postgres").url)
        options = {"url_env": "SHOP_URL", "query": "SELECT x / 3.0 AS a, x > 9 AS y FROM generate_series(1, 20) x"}
    if cls.name == "idx":
        images = write("images", bytes([0, 0, 8, 2, 0, 0, 0, 4, 0, 0, 0, 2, *range(8)]))  # 4 rows of 2 bytes
        options = {"path": images, "labels": write("labels", bytes([0, 0, 8, 1, 0, 0, 0, 4, 0, 1, 0, 1]))}
    elif "path" in cls.model_fields:
        options = {"path": "rows.xlsx"}
        SAVE.get(cls.name, FRAME.to_csv)("rows.xlsx")
    if cls.name == "conll":
        options = {"path": write("rows.conll", "a X\nb Y\n")}
    getattr(testing, f"check_{cls.kind}")(cls(**options))


class Fickle(Trainer, name="fickle"):
    """Uses randomness of its own."""

    def fit(self, data, context):
        return Fit(LinearModel(np.frombuffer(os.urandom(4), np.uint8)))


class Restless(Loader, name="restless"):
    """Uses randomness of its own."""

    def load(self, context):
        return Dataset(np.random.default_rng().random((2, 2)), [0, 1])


class Idle(Reporter, name="idle"):
    """Writes nothing."""

    def report(self, run):
        pass


@pytest.mark.parametrize(("cls", "expected"), [(Fickle, "context.rng"), (Restless, "context.rng"), (Idle, "no file")])
def test_the_conformance_checks_catch_faults(cls, expected):
    with pytest.raises(AssertionError, match=expected):
        getattr(testing, f"check_{cls.kind}")(cls())


OWN_MODEL = """
from __future__ import annotations
import time
import numpy as np
from pla_flow import *

class Means(Model, name="means"):
    means: np.ndarray | None = None

    def decision_function(self, X):
        return np.zeros(len(X)) if self.means is None else X @ (self.means[1] - self.means[0]) / self.means.size

class Mine(Trainer, name="mine"):
    def fit(self, data, context):
        self._means = np.array([data.X[data.y == sign].mean(axis=0) for sign in (-1, 1)])
        time.sleep(0.02)
        return Fit(Means(self._means))

class Meddling(Reporter, name="meddling"):
    def report(self, run):
        run.summary[0]["train.accuracy"]["mean"] = run.results[0]["updates"] = 100

@hookimpl
def plaflow_trial_finished(result, run_dir=None):
    assert run_dir.exists()
    result.clear()

plaflow_components = hookimpl(lambda: [Mine, Means, Meddling])
"""


def test_what_a_plugin_does_to_itself_or_its_arguments_changes_no_result():
    file = workflow(plugins=write("mine.py", OWN_MODEL), load="iris", train="mine", report=["meddling", "metrics"])
    assert "failed" not in plaflow("run", file, "--jobs", 1).stderr
    assert result(file, "--jobs", 1) == result(file, "--jobs", 2) == result(file, "--set", "report=metrics")
    assert len(predictions("runs/flow/latest", write("new.csv", IRIS_ROWS), "--plugin", "mine.py")) == 2


def test_a_model_that_would_not_survive_saving_fails_the_run():
    forgetful = OWN_MODEL.replace(
        "means: np.ndarray | None = None", "def __init__(self, means=None): self.means = means"
    )
    said = refusal(1, plugins=write("mine.py", forgetful), load="iris", train="mine")
    assert "Means scores differently once it is saved" in said and not Path("runs/flow/latest").exists()


def test_helpers_elsewhere_and_every_path_option_are_watched():
    code = CENTROID.replace("shift: float = 0.5", "files: dict[str, Path]").replace("self.shift", "far_helper.SHIFT")
    code = code.replace("        low,", "        import far_helper\n        low,")
    write(
        "p/centroid.py",
        f"import sys\nfrom pathlib import Path\nsys.path.append({str(Path('lib').resolve())!r})\n{code}",
    )
    file = workflow(
        "p/flow.yaml", plugins="centroid.py", load="line", train={"use": "centroid", "files": {"a": "a.txt"}}
    )
    biases = []
    for shift, text in [(0.5, "a"), (0.5, "a"), (0.7, "a"), (0.7, "b")]:
        write("lib/far_helper.py", f"SHIFT = {shift}"), write("p/a.txt", text)
        biases.append(result(file, "--if-changed")["bias"])
    assert biases[0] == biases[1] != biases[2] and len(list(Path("runs/flow").glob("2*"))) == 3


def test_two_helpers_with_one_name_are_refused():
    for folder in "ab":
        write(f"{folder}/shared_helper.py", "")
        write(f"{folder}/{folder}.py", "import shared_helper\n" + CENTROID.replace('"centroid"', f'"{folder}"'))
    assert "both the module 'shared_helper'" in refusal(plugins=["a/a.py", "b/b.py"], load="line", train="a")
