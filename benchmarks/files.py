"""From a file to a model and to predictions, as whole commands, against scripts with polars and scikit-learn."""

import re
import subprocess
import time
from pathlib import Path

import polars as pl
from harness import PLAFLOW, heading, misses, plaflow, race, row, script
from inputs import business_file, csv_file, libsvm_file, metrics, workflow

PEER = "polars and scikit-learn"
STYLES = {
    "plain": "the business file",
    "semicolons": "with `;` and decimal commas",
    "dollars": "with `$` signs",
    "thousands": 'with `"1,234.56"` cells',
    "title": "with a title",
    "total": "with a skipped last row",
}


def business_workflow(rows, style="plain"):
    load = {"use": "csv", "path": business_file(rows, style), "skip_lines": [-1] * (style == "total")}
    steps = {"split": {"test": 0.2}, "transform": ["impute", "standardize"]}
    return workflow(f"{style}-{rows}", load=load, **steps, train={"use": "averaged", "max_epochs": 10})


def agreement():
    return (pl.read_csv("ours.csv")["prediction"] == pl.read_csv("theirs.csv")["prediction"]).mean()


def business():
    heading("The business file: 1,000,000 rows of an id, a date, 8 numbers and 6 categories")
    for style, title in STYLES.items():
        file, data = business_workflow(1_000_000, style), business_file(1_000_000, style)
        ours, theirs = race(plaflow("run", file, "--json"), script("business.py", "train", data, style), rounds=2)
        assert abs(metrics(ours.result)["results"][0]["test"]["accuracy"] - float(theirs.result.split()[1])) < 0.02
        row(title, PEER, ours, theirs, 3)
        misses.extend([f"memory, {title}"] * (ours.megabytes > 0.7 * theirs.megabytes))
    data = business_file(1_000_000)
    predict = plaflow("predict", "runs/plain-1000000/latest", data, "-o", "ours.csv")
    ours, theirs = race(predict, script("business.py", "predict", data, "plain"))
    assert agreement() > 0.95
    row("`predict`", PEER, ours, theirs, 2)


def numbers():
    heading("Files of numbers")
    data = csv_file(1_000_000)
    file = workflow("large", load={"use": "csv", "path": data}, train={"use": "pla", "max_epochs": 50})
    ours, theirs = race(plaflow("run", file, "--json"), script("train.py", data))
    assert metrics(ours.result)["results"][0]["train"]["errors"] == int(theirs.result)
    row("1,000,000 x 20, 50 epochs", PEER, ours, theirs, 2)
    ours, theirs = race(plaflow("predict", "runs/large/latest", data, "-o", "ours.csv"), script("predict.py", data))
    assert agreement() == 1
    row("`predict` on it", PEER, ours, theirs, 2)

    data = libsvm_file(200_000, 50_000)
    file = workflow("sparse", load={"use": "libsvm", "path": data}, train={"use": "pla", "max_epochs": 20})
    ours, theirs = race(plaflow("run", file, "--json"), script("libsvm.py", data))
    assert abs(metrics(ours.result)["results"][0]["train"]["accuracy"] - float(theirs.result)) < 0.03
    row("LIBSVM, 200,000 x 50,000, 20 epochs", "scikit-learn", ours, theirs, 2)


def anonymous_megabytes(*arguments):
    """The peak of the memory that the system cannot page out to a file, sampled every 5 ms."""
    with subprocess.Popen([*PLAFLOW, *map(str, arguments)], stdout=subprocess.PIPE, text=True) as running:
        peak = 0
        while running.poll() is None:
            found = re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{running.pid}/status").read_text())
            peak = max(peak, int(found[1]) if found else 0)
            time.sleep(0.005)
        assert running.returncode == 0
        return peak * 1024 / 1e6, running.stdout.read()


def at_most(what, value, limit):
    print(f"| {what} | {value:.3g} | {limit}{' **missed**' * (value > limit)} |", flush=True)
    misses.extend([what] * (value > limit))


def ten_times_the_rows(what, usual, long, most_times):
    """Compare two workflows' times, and run the long one again with little memory."""
    one, ten = race(plaflow("run", usual, "--json"), plaflow("run", long, "--json"), rounds=1)
    at_most(what, ten.seconds / one.seconds, most_times)
    megabytes, output = anonymous_megabytes("run", long, "--json", "--memory", "500MB")
    assert metrics(output) == metrics(ten.result)
    at_most("with `--memory 500MB`: MB of anonymous memory", megabytes, 800)


def large_files():
    print("\n### Long and wide files\n\n| Measure | Found | At most |\n|---|--:|--:|")
    usual, long = business_workflow(1_000_000), business_workflow(10_000_000)
    ten_times_the_rows("the business file at 10,000,000 rows: times the time", usual, long, 12)
    business_file(10_000_000).unlink()
    files = [
        workflow(f"wide{width}", load={"use": "csv", "path": csv_file(100, width)}, train="pla")
        for width in (10_000, 100_000)
    ]
    narrow, wide = race(*(plaflow("run", file, "--json") for file in files), rounds=1)
    what = f"100 rows of 100,000 columns ({wide.seconds:.2g} s): times the time of 10,000"
    at_most(what, wide.seconds / narrow.seconds, 12)
