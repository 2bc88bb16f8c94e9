"""The drafted workflow on long files, as a whole command with all its reports, against polars with LightGBM."""

import subprocess

from files import at_most, ten_times_the_rows
from harness import PLAFLOW, heading, misses, plaflow, race, row, script
from inputs import business_file, curves_file, metrics


def drafted(data):
    if not (file := data.with_suffix(".yaml")).exists():
        subprocess.run([*PLAFLOW, "new", "workflow", data, "-o", file], check=True, capture_output=True)
    return file


def drafts():
    heading("The drafted workflow on long files")
    files = {
        "the business file, 1,000,000 rows": business_file(1_000_000),
        "curves and a pair, 700,000": curves_file(700_000),
    }
    for title, data in files.items():
        ours, theirs = race(plaflow("run", drafted(data), "--json"), script("boosting.py", data), rounds=2)
        auc, their_auc = metrics(ours.result)["results"][0]["test"]["auc"], float(theirs.result)
        row(f"{title}: AUC {auc:.4f} / {their_auc:.4f}", "polars and LightGBM", ours, theirs, 2)
        misses.extend(
            [f"memory, {title}"] * (ours.megabytes > theirs.megabytes) + [f"AUC, {title}"] * (auc < their_auc)
        )


def drafted_page():
    print("\n### The page of a drafted run\n\n| Measure | Found | At most |\n|---|--:|--:|")
    for title, data in (("the business file", business_file(1_000_000)), ("curves and a pair", curves_file(1_000_000))):
        file = drafted(data)
        plain, whole = race(plaflow("run", file, "--set", "report=[metrics, effects]"), plaflow("run", file), rounds=3)
        at_most(f"{title}, 1,000,000 rows: seconds that `html` adds", whole.seconds - plain.seconds, 1)


def long_drafts():
    print("\n### The drafted workflow on ten times the rows\n\n| Measure | Found | At most |\n|---|--:|--:|")
    usual, long = drafted(curves_file(700_000)), drafted(curves_file(7_000_000))
    ten_times_the_rows("7,000,000 rows: times the time of 700,000", usual, long, 10)
    curves_file(7_000_000).unlink()
