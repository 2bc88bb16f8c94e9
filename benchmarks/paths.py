"""Each documented path as a user takes it, with the drafted workflow and its reports, on a small and a large file."""

import sys

from harness import command, plaflow
from inputs import DATA, business_file

ROWS = 300_000
EXPORTS = ("python", "sql", "onnx", "points")


def python(code):
    return command(sys.executable, "-c", f"import pla_flow; {code}")


def steps(data, label):
    """They run in this order, since each may need the files of those before it."""
    draft, run = f"{data.stem}-draft.yaml", f"runs/{data.stem}-draft/latest"
    model = f"model = pla_flow.load_model({run!r})"
    frame = f"import pandas; rows = pandas.read_csv({str(data)!r}); y = rows.pop({label!r})"
    labelled = ("--set", f"label={label}")
    exports = {f"`export --to {to}`": plaflow("export", run, "--to", to, "-o", f"model.{to}") for to in EXPORTS}
    return {
        "`inspect`": plaflow("inspect", data, *labelled),
        "`new workflow`": plaflow("new", "workflow", data, *labelled, "-o", draft),
        "`run`": plaflow("run", draft),
        "`run --if-changed`": plaflow("run", draft, "--if-changed"),
        "`explain`": plaflow("explain", run),
        "`predict`": plaflow("predict", run, data, "-o", "ours.csv"),
        "`predict --explain 3`": plaflow("predict", run, data, "--explain", 3, "-o", "ours.csv"),
        "`evaluate`": plaflow("evaluate", run, data),
        **exports,
        "`report`": plaflow("report", run, "confusion"),
        "`reproduce`": plaflow("reproduce", run),
        "`pla_flow.run`": python(f"pla_flow.run({draft!r})"),
        "`pla_flow.load_model`": python(model),
        "`pla_flow.evaluate`": python(f"pla_flow.evaluate({run!r}, {str(data)!r})"),
        "`pandas.read_csv` alone": python(frame),
        "the same, and `pla_flow.fit`": python(f"{frame}; pla_flow.fit('additive', rows, y)"),
        "the same, and `model.predict`": python(f"{frame}; {model}; model.predict(rows)"),
    }


def paths():
    inputs = {"Titanic": steps(DATA / "titanic_train.csv", "Survived")} if DATA.is_dir() else {}
    inputs[f"{ROWS:,} business rows"] = steps(business_file(ROWS), "label")
    print("\n### The paths that users take\n")
    print(f"| Whole process | {' | MB | '.join(inputs)} | MB |\n|---|{'--:|--:|' * len(inputs)}")
    for name in next(iter(inputs.values())):
        timings = [own[name]() for own in inputs.values()]
        print(f"| {name} | {' | '.join(f'{t.seconds:.2f} s | {t.megabytes:.0f}' for t in timings)} |", flush=True)
