"""How each part's time grows with its job."""

import shutil
import sqlite3
import struct
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import call, misses, plaflow, race
from inputs import csv_file, points, workflow

import pla_flow
from pla_flow.components.registry import Registry

FIGURES = ("playback", "boundary", "learning_curve", "confusion", "weights", "comparison", "separability", "animation")
# These would train to their own limits, which makes the work depend on the rows' noise.
LIMITS = {name: {"max_epochs": 20} for name in ("pla", "multiclass", "mira")}
LIMITS |= {name: {"max_updates": 2000} for name in ("dual", "voted")}


def compare(work, small, large, limit):
    factor = large / small
    if factor > limit:
        misses.append(work)
    print(f"| {work} | {small:.3g} s | {large:.3g} s | {factor:.1f}x{' **missed**' * (factor > limit)} |", flush=True)


def reporter_seconds(names, **steps):
    """Time reporters alone, from inside a run."""
    seconds = {}
    for name in names:
        cls = Registry().find("reporter", name).cls
        original = cls.report

        def timed(self, run, name=name, original=original):
            began = time.perf_counter()
            original(self, run)
            seconds[name] = min(seconds.get(name, np.inf), time.perf_counter() - began)

        cls.report = timed
        for _ in range(2):
            pla_flow.run({**steps, "report": name})
        cls.report = original
    return seconds


def figures():
    print("\n### Figures, for 150 and 1,000,000 rows (target: at most 3x)\n\n| Figure | 150 | 1,000,000 | Factor |")
    print("|---|--:|--:|--:|")
    train = {"use": "pla", "order": "shuffle", "max_updates": 200}
    small, large = (
        reporter_seconds([*FIGURES, "html"], load={"use": "line", "n": n, "slope": 0.5, "intercept": 0.2}, train=train)
        for n in (150, 10**6)
    )
    for name in small:
        compare(f"`{name}`", small[name], large[name], 3)


def _save(loader, rows):
    X, y = points(rows, 20, 0.05)
    frame, path = pd.DataFrame(X.round(4)).add_prefix("x").assign(y=y), Path(f"{loader}-{rows}.xlsx")
    if loader == "libsvm":
        lines = (
            f"{label} " + " ".join(f"{j}:{x}" for j, x in enumerate(row, 1))
            for row, label in zip(X.round(4), y, strict=True)
        )
        path.write_text("\n".join(lines))
    elif loader == "arff":
        head = "".join(f"@attribute {name} numeric\n" for name in frame)
        path.write_text(f"@relation r\n{head}@data\n" + frame.to_csv(index=False, header=False))
    elif loader == "json":
        frame.to_json(path, orient="records", lines=True)
    elif loader == "sqlite":
        with closing(sqlite3.connect(path)) as database:
            frame.to_sql("rows", database, index=False, if_exists="replace")
    elif loader == "conll":
        path.write_text("".join(f"word{at % 999} {label}\n" + "\n" * (at % 20 == 19) for at, label in enumerate(y)))
    elif loader == "idx":
        path = Path(f"{rows}-images-idx3-ubyte")
        path.write_bytes(struct.pack(">4I", 0x803, rows, 4, 5) + (X > 0).tobytes())
        Path(f"{rows}-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 0x801, rows) + (y > 0).tobytes())
    elif loader == "npy":
        np.save(path := path.with_suffix(".npy"), frame.to_numpy())
    elif loader == "csv":  # as a spreadsheet in Germany saves it, with a note at the end
        path.write_text(
            frame.assign(kind=np.where(X[:, 0] > 0, "ja", "nein")).to_csv(sep=";", decimal=",") + "# Ende\n"
        )
    elif loader == "feather":
        frame.to_feather(path)
    else:
        getattr(frame, f"to_{loader}")(path, index=False)
    return path


def _in_process(kind, name, rows):
    cls = Registry().find(kind, name).cls
    if kind == "loader":
        options = (
            {"n": rows} if "n" in cls.model_fields else {"path": _save(name, rows // 10 if name == "excel" else rows)}
        )
        return lambda: cls(**options).load(pla_flow.Context())
    if name in ("window", "structured"):
        load = {"use": "conll", "path": _save("conll", rows)}
        train = {"use": "structured", "max_epochs": 1 if name == "window" else 10}
        return partial(pla_flow.run, {"load": load, "transform": "window", "train": train})
    X, y = points(rows // 10 if name in ("dual", "voted", "rcd") else rows, 20, 0.05 * (name != "max_margin"))
    if kind == "transform":
        frame = pd.DataFrame(X)
        if name == "words":
            frame["own"] = [f"word{at % 999} and word{at % 77}" for at in range(len(X))]
        if name == "calendar":
            frame["own"] = pd.date_range("2000-01-01", periods=len(X), freq="h")
        step = {"use": name} | ({"columns": ["own"]} if "own" in frame else {})
        return partial(pla_flow.fit, "pla", frame, y, transform=step, max_epochs=1)
    return partial(pla_flow.fit, name, X, y, **LIMITS.get(name, {}))


def _commands(rows):
    data, out = csv_file(rows), f"runs-{rows}"
    file = workflow(
        f"w{rows}", load={"use": "csv", "path": data}, split={"test": 0.2}, transform="standardize", train="averaged"
    )
    plaflow("run", file, "--out", out)()
    run = next(Path(out).glob("*/2*"))
    for number in range(rows // 200):
        shutil.copytree(run, run.with_name(f"20200101-000000-{number:06}"))

    def new_workflow():
        Path("drafted.yaml").unlink(missing_ok=True)
        return plaflow("new", "workflow", data, "-o", "drafted.yaml")()

    return {
        "`inspect`": plaflow("inspect", data),
        "`new workflow`": new_workflow,
        "`run`": plaflow("run", file, "--out", out),
        "`run --if-changed`": plaflow("run", file, "--out", out, "--if-changed"),
        "`predict`": plaflow("predict", run, data),
        "`reproduce`": plaflow("reproduce", run),
        "`report`": plaflow("report", run, "confusion"),
        "`runs list`, of 100 and 1,000": plaflow("runs", "list", "--out", out),
        "`runs prune --dry-run`": plaflow("runs", "prune", "--keep", 1, "--dry-run", "--out", out),
    }


def tenfold():
    print("\n### 20,000 and 200,000 rows of 20 features\n\n| Part | Usual | Ten times | Factor |\n|---|--:|--:|--:|")
    sizes, limit = (20_000, 200_000), 20  # leaving the CPU's cache costs up to twice as much a row
    registry = Registry()
    for kind in ("loader", "transform", "trainer"):
        for name in sorted(set(registry.names(kind)) - {"iris", "inline", "database"}):  # see databases.py
            small, large = race(*(call(_in_process(kind, name, rows), warm=False) for rows in sizes), rounds=2)
            compare(f"{kind} `{name}`", small.seconds, large.seconds, limit)
    steps = [
        {"load": {"use": "hyperplane", "n": rows, "dimensions": 20}, "train": {"use": "pla", "max_epochs": 2}}
        for rows in sizes
    ]
    small, large = (reporter_seconds(registry.names("reporter"), **step) for step in steps)
    for name in small:
        compare(f"reporter `{name}`", small[name], large[name], limit)
    small, large = map(_commands, sizes)
    for name in small:
        compare(name, *(timing.seconds for timing in race(small[name], large[name], rounds=1)), limit)


def handover():
    file = workflow("handover", load={"use": "iris", "positive": "versicolor"}, train="pla")
    epochs = [250 * 2**power for power in range(8)]
    timings = race(*(plaflow("run", file, "--set", f"train.pla.max_epochs={count}") for count in epochs))
    steps = ", ".join(f"{timing.seconds:.2f}" for timing in timings)
    print(f"\nAcross the handover to compiled loops, doubling the epochs from 250 on iris gives {steps} s.")
