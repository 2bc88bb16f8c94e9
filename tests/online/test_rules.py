"""Rules as plugins: the interface, and every way to hand one over."""

import math
import os
import subprocess
import sys
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import naive
import pla_flow
from pla_flow import Rule, testing
from problems import problems
from rule_checks import FORMS, RETURNS, assert_matches_naive
from support import install, metrics, process, result, run_dir, workflow, write

RELAXATION = '''
from pla_flow import Rule, Visit

class Relaxation(Rule, name="relaxation"):
    """Move just far enough to give the row a margin of 1."""

    rate: float = 1.0

    def step(self, row: Visit) -> float:
        gap = 1 - row.label * row.score
        return self.rate * row.label * gap / row.norm2 if gap > 0 else 0.0
'''
HOOK = "\nfrom pla_flow import hookimpl\nplaflow_components = hookimpl(lambda: [Relaxation])\n"
ALWAYS = {"PLAFLOW_JIT": "always"}
NOISY = {"use": "line", "n": 60, "noise": 0.1}


class Hinge(Rule, name="hinge"):
    """Uses a text option, a method of its own, and the visit's number."""

    rate: Literal["sqrt", "inverse"] = "sqrt"

    def size(self, t):
        return 1 / math.sqrt(t) if self.rate == "sqrt" else 1 / t

    def step(self, row):
        return self.size(row.t) * row.label / row.norm2 if row.label * row.score < 50 else 0


class Shrinking(Hinge, name="shrinking"):
    """Shrinks fast enough that the factor must often be multiplied in."""

    def shrink(self, row):
        return 0.0 if row.t == 7 else 0.6


class PerFeature(Shrinking, name="per_feature"):
    """Has a state for each feature."""

    def update(self, feature, step):
        state = feature.state + feature.value * feature.value / feature.rows
        return feature.weight + step * feature.value / math.sqrt(state) * (2 if feature.is_constant else 1), state


@pytest.mark.slow_except("interpreted")
@pytest.mark.parametrize("cls", [Hinge, Shrinking, PerFeature])
@settings(max_examples=30)
@given(
    problems(["reals"]),
    st.fixed_dictionaries(
        {"order": st.sampled_from(["cyclic", "shuffle", "random"]), "max_epochs": st.integers(1, 6)},
        optional={"x0": st.sampled_from([0, 0.5]), "init": st.just("random"), "rate": st.just("inverse")},
    ),
    st.sampled_from(FORMS),
    st.sampled_from(RETURNS),
    st.booleans(),
)
def test_a_rule_does_what_its_methods_say(either_way, cls, problem, options, form, returns, weighted):
    X, y = problem
    weights = [2.0 ** (row % 3 - 1) for row in range(len(X))] if weighted else None
    assert_matches_naive(cls, X, y, options, form, returns, weights)


@pytest.mark.slow_except("interpreted")
@pytest.mark.parametrize("returns", RETURNS)
def test_a_linear_kernel_gives_the_primal_model(either_way, returns):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, 3)), rng.integers(0, 2, 30)
    primal, *duals = (
        pla_flow.fit(Hinge, X, y, returns=returns, max_epochs=4, **more).model.decision_function(X)
        for more in ({}, {"kernel": "linear"}, {"kernel": "poly", "degree": 1, "coef0": 0})
    )
    assert all(scores == pytest.approx(primal) for scores in duals)


@pytest.mark.parametrize(("name", "returns"), [("averaged", "average"), ("voted", "vote"), ("pocket", "pocket")])
def test_the_relatives_are_pla_with_other_defaults(name, returns):
    shared = {"order": "shuffle", "max_epochs": 7}
    named, plain = metrics(load=NOISY, train=[{"use": name, **shared}, {"use": "pla", "returns": returns, **shared}])[
        "results"
    ]
    assert named | {"trainer": "pla"} == plain


def relaxed(rows, labels, epochs):
    w = [0.0] * (len(rows[0]) + 1)
    for x, label in list(zip(rows, labels, strict=True)) * epochs:
        if (gap := 1 - label * naive.score(x, w, 1)) > 0:
            w = naive.moved(w, x, label * gap / naive.score(x, [*x, 1], 1), 1)
    return w


def test_the_rule_of_the_manual_gives_a_plain_loops_bits(either_way):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(50, 45)), rng.choice([-1, 1], 50)
    plugin = write("relaxation.py", RELAXATION + HOOK)
    model = pla_flow.fit("relaxation", X, y, plugins=[plugin], max_epochs=3).model
    assert [*model.weights, model.bias] == relaxed(X.tolist(), y.tolist(), 3)


@pytest.mark.slow_except("load0", "options4")
@pytest.mark.parametrize(
    ("load", "options"),
    [
        *((NOISY, {"returns": returns}) for returns in RETURNS),
        *(("curve", {"kernel": "rbf", "returns": returns}) for returns in ("last", "vote")),
        ({"use": "libsvm", "path": "rows"}, {}),
        ("iris", {"returns": "average"}),
    ],
)
def test_a_rule_gets_every_picture_and_a_saved_model(load, options):
    write("rows", "".join(f"{x % 2} {1 + x % 2}:1 {3 + x}:2\n" for x in range(20)))
    pictures = ["playback", "boundary", "learning_curve", "confusion", "comparison"]
    folder = run_dir(
        plugins=write("relaxation.py", RELAXATION + HOOK),
        load=load,
        train={"use": "relaxation", "max_epochs": 3, **options},
        report=[*pictures, "weights", "separability", {"use": "animation", "frames": 2}, "trace", "html"],
    )
    assert all(len(np.unique(Image.open(next(folder.glob(f"{name}*.png"))).convert("L"))) > 50 for name in pictures)
    assert pla_flow.load_model(folder).classes


NOTEBOOK = """
import json, pla_flow
flow = {"load": {"use": "line", "n": 60, "noise": 0.1}, "train": Relaxation(rate=0.5, max_epochs=9), "repeat": 6}
runs = [pla_flow.run(flow, **how).results for how in ({"jobs": 1}, {"jobs": 2}, {"cluster": ADDRESS})]
assert runs[0] == runs[1] == runs[2]
assert pla_flow.run(flow, if_changed=True).status == "unchanged"
open("from-notebook.json", "w").write(json.dumps(runs[0]))
"""


@pytest.mark.slow
def test_a_file_a_package_and_a_notebook_cell_agree_in_workers_and_on_dask(monkeypatch):
    import nbclient
    import nbformat
    from distributed import LocalCluster

    from support import stored

    steps = {"load": NOISY, "train": {"use": "relaxation", "rate": 0.5, "max_epochs": 9}, "repeat": 6}
    local = workflow("local.yaml", plugins=write("own/rule.py", RELAXATION + HOOK), **steps)
    expected = metrics(local, "--jobs", 1)["results"]
    env = install("relaxing", RELAXATION + HOOK) | ALWAYS
    monkeypatch.syspath_prepend(env["PYTHONPATH"].split(os.pathsep)[0])
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        for how in (["--jobs", 2], ["--cluster", cluster.scheduler_address]):
            process("run", local, *how, env=ALWAYS)
            process("run", workflow("installed.yaml", **steps), *how, env=env)
            for name in ("local", "installed"):
                assert stored(f"runs/{name}/latest/metrics.json")["results"] == expected
        monkeypatch.setenv("PLAFLOW_JIT", "always")
        cells = [RELAXATION, f"ADDRESS = {cluster.scheduler_address!r}", NOTEBOOK]
        nbclient.execute(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells))), cwd=".")
    assert stored("from-notebook.json") == expected


EDITED = """
import sizes
from sizes import scaled
from pla_flow import Rule, hookimpl
FACTOR = 1

class Mine(Rule, name="mine"):
    def step(self, row):
        return 1 * FACTOR * scaled(row.label) * sizes.LAST * sizes.twice(1) * self.own()

    def own(self):
        return 1.0

plaflow_components = hookimpl(lambda: [Mine])
"""
SIZES = """
import numba
LAST = 1

@numba.njit(cache=True)
def inner(value):
    return 1.0 * value

def scaled(value):
    return inner(value)

def twice(value):
    return value + 0
"""


@pytest.mark.slow
def test_editing_a_rule_or_what_it_uses_never_runs_stale_code():
    file = workflow(
        plugins=write("mine.py", EDITED),
        load={"use": "inline", "rows": [[1, 1], [5, 0]]},
        train={"use": "mine", "max_steps": 1},
    )
    write("sizes.py", SIZES)
    edits = [
        ("mine.py", "", ""),
        ("mine.py", "return 1 *", "return 2 *"),
        ("mine.py", "FACTOR = 1", "FACTOR = 2"),
        ("mine.py", "return 1.0", "return 2.0"),
        ("sizes.py", "LAST = 1", "LAST = 2"),
        ("sizes.py", "1.0 * value", "2.0 * value"),
        ("sizes.py", "value + 0", "value + 1"),
    ]
    for doublings, (name, old, new) in enumerate(edits):
        write(name, Path(name).read_text().replace(old, new))
        done = process("run", file, env=ALWAYS | {"NUMBA_CACHE_DIR": str(Path("cache").resolve())})
        assert f"weights ({2**doublings})" in done.stdout and "cannot be compiled" not in done.stderr


@pytest.mark.slow
def test_a_changed_global_in_one_process_is_seen(monkeypatch):
    monkeypatch.setenv("PLAFLOW_JIT", "always")
    scope = {"Rule": Rule, "SIZES": np.ones(1), "__name__": __name__}
    exec("class Mine(Rule, name='mine'):\n  def step(self, row): return SIZES[0] * row.label", scope)
    for size in (1, 3):
        scope["SIZES"][0] = size
        assert pla_flow.fit(scope["Mine"], [[1], [2]], [1, 0], max_steps=1).model.weights == [size]


@pytest.mark.parametrize(
    "line", ["gap = {'a': 1, 2: 'b'}['a'] - row.label * row.score", "gap = LOG.get(0, 1) - row.label * row.score"]
)
def test_a_rule_that_cannot_be_compiled_runs_and_says_why_once(line):
    steps = {"plugins": "relaxation.py", "load": NOISY, "train": {"use": "relaxation", "max_epochs": 3}, "repeat": 4}
    write("relaxation.py", RELAXATION + HOOK)
    expected = metrics(**steps)
    write("relaxation.py", RELAXATION.replace("gap = 1 - row.label * row.score", line) + HOOK + "LOG = {}\n")
    said = process("run", workflow(**steps), "--jobs", 2).stderr
    assert said.count("runs as Python") == 1 and f"relaxation.py, line 10: {line}" in said
    assert metrics(**steps) == expected


def test_arithmetic_that_python_refuses_gives_what_compiled_code_gives():
    code = """
import math, pla_flow
class Sigmoid(pla_flow.Rule, name="sigmoid"):
    def step(self, row):
        return row.label / (1 + math.exp(row.label * row.score))
print(pla_flow.fit(Sigmoid, [[1000], [-1000], [2000]], [1, 0, 1], max_epochs=2).model.weights)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[500.]\n"


def test_a_row_of_zeros_is_no_update_for_a_rule_that_divides_by_its_length(either_way):
    fit = pla_flow.fit(Hinge, [[0], [1]], [0, 1], x0=0, max_epochs=1)
    assert (fit.updates, fit.converged) == (1, False)


@pytest.mark.slow_except("interpreted", "row.norm")
@pytest.mark.parametrize(
    ("old", "new", "code", "expected"),
    [
        ("def step", "def stop", 2, "needs a method `step`"),
        (" if gap > 0 else 0.0", " if gap > 0.5 else None", 1, "must return a number"),
        ("row.norm2", "row.norm", 1, "relaxation.py, line 11"),
        ("self.rate *", "1e200 *", 1, "lower the step size"),
    ],
)
def test_a_fault_in_a_rule_is_named(either_way, old, new, code, expected):
    plugin = write("relaxation.py", RELAXATION.replace(old, new) + HOOK)
    assert expected in process("run", workflow(plugins=plugin, load=NOISY, train="relaxation"), code=code).stderr


def test_options_that_do_not_fit_together_are_refused():
    with pytest.raises(pla_flow.WorkflowError, match="only adds rows"):
        pla_flow.fit(Shrinking, [[0], [1]], [0, 1], kernel="rbf")


class Boastful(Hinge, name="boastful"):
    """Says that it acts only on mistakes."""

    mistakes_only: ClassVar[bool] = True


class Overflowing(Rule, name="overflowing"):
    """Whole numbers wrap round when compiled, and not in Python."""

    def step(self, row):
        return row.label * 0.1 * (row.t * 4_000_000_007 * 4_000_000_009 % 7)


@pytest.mark.slow
@pytest.mark.parametrize(("cls", "expected"), [(Boastful, "mistakes_only"), (Overflowing, "when compiled")])
def test_check_trainer_catches_a_rules_faults(cls, expected):
    testing.check_trainer(Hinge(max_epochs=3))
    with pytest.raises(AssertionError, match=expected):
        testing.check_trainer(cls(max_epochs=3))


def test_a_subclass_with_its_own_step_is_asked_about_every_row():
    from pla_flow_plugins.trainers.pla import Pla

    class Always(Pla, name="always"):
        def step(self, row):
            return row.label

    assert (
        result(load=NOISY, train="pla")["updates"]
        and pla_flow.fit(Always, [[1], [-1]], [1, 0], max_epochs=3).updates == 6
    )
