"""Whole commands against the plain scripts in peers/."""

import json
from pathlib import Path

from harness import HERE, heading, plaflow, race, row, script
from inputs import DATA, csv_file, metrics, workflow

IRIS = HERE.parent / "workflows" / "iris.yaml"


def iris():
    heading("The iris workflow")
    ours, unchanged, theirs = race(
        plaflow("run", IRIS, "--json"), plaflow("run", IRIS, "--if-changed", "--json"), script("iris_grid.py"), rounds=7
    )
    assert metrics(ours.result)["results"][0]["test"]["accuracy"] == json.loads(theirs.result)["accuracy"]
    assert json.loads(unchanged.result)["status"] == "unchanged"
    row("`run`, with its playback grid", "a scikit-learn script", ours, theirs, 2)
    row("`run --if-changed`, unchanged", "the same script", unchanged, theirs, 5)


def experiments():
    heading("Experiments")
    if DATA.is_dir():
        rows = DATA / "hw1_15_train.dat"
        train = {"use": "pla", "tie": "negative", "order": "shuffle_once"}
        file = workflow("q16", load={"use": "csv", "path": rows}, train=train, repeat=2000)
        ours, theirs = race(plaflow("run", file, "--json"), script("shuffles.py", rows))
        assert metrics(ours.result)["summary"][0]["train.accuracy"]["mean"] == 1 and float(theirs.result) > 0.99
        row("NTU question 16, 2,000 repeats", "a scikit-learn loop", ours, theirs, 2)
    seeds = plaflow("run", IRIS, "--json", "--set", "repeat=100", "--set", "report=metrics")
    ours, theirs = race(seeds, script("iris_seeds.py"))
    assert abs(metrics(ours.result)["summary"][0]["test.accuracy"]["mean"] - float(theirs.result)) < 0.02
    row("100 iris seeds", "a scikit-learn loop", ours, theirs, 2)

    load = {"use": "hyperplane", "n": 5000, "dimensions": 30, "noise": 0.05}
    sweep = {"train.pla.margin": [0, 0.5, 1, 2, 4, 8]}
    file = workflow("heavy", load=load, train={"use": "pla", "max_epochs": 8000}, sweep=sweep, repeat=4)
    ours, theirs = race(plaflow("run", file, "--json"), plaflow("run", file, "--json", "--jobs", 1), rounds=1)
    assert metrics(ours.result) == metrics(theirs.result)
    row("a heavy sweep on two cores", "one core", ours, theirs, 1.7)

    file = workflow("tiny", load={"use": "line", "n": 10}, train={"use": "pla", "max_epochs": 20})
    few, many = race(*(plaflow("run", file, "--set", f"repeat={count}") for count in (10_000, 100_000)), rounds=1)
    print(f"\n10,000 tiny trials take {few.seconds:.3g} s, and 100,000 take {many.seconds / few.seconds:.1f}x that.")


def selection():
    heading("`select` over 20 settings and 5 folds, on all cores")
    penalties = [round(1e-4 * 1.5**power, 8) for power in range(20)]
    steps = {"transform": ["impute", "standardize"], "train": {"use": "pegasos", "max_epochs": 10}}
    for rows in (2_000, 100_000):
        load, sweep = {"use": "csv", "path": csv_file(rows)}, {"train.pegasos.l2": penalties}
        file = workflow("select", load=load, **steps, sweep=sweep, select={"by": "auc", "folds": 5})
        ours, theirs = race(
            plaflow("run", file, "--json"), script("grid_search.py", load["path"], *penalties), rounds=2
        )
        assert abs(metrics(ours.result)["selection"][0]["value"] - float(theirs.result)) < 0.01
        row(f"{rows:,} x 20", "`GridSearchCV`", ours, theirs, 3)


def first_run():
    file = workflow("first", load={"use": "hyperplane", "n": 100_000, "dimensions": 20}, train="averaged")
    run = plaflow("run", file, env={"NUMBA_CACHE_DIR": str(Path("empty-cache").resolve())})
    first, second = run(), run()
    print(f"\nThe first run after installing takes {first.seconds - second.seconds:.2g} s longer (target: under 5).")
