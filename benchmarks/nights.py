"""Plays good and bad nights against the guard on `latest`, and times `evaluate`."""

import contextlib
import tempfile
from collections import Counter
from pathlib import Path

import harness
import pandas as pd
from click.testing import CliRunner
from inputs import DATA, SEED, business_file, workflow

import pla_flow
from pla_flow.cli import cli
from pla_flow.store.run_folder import RunFolder
from pla_flow.store.run_store import RunStore

# Each set's label, and a column whose commonest value is one segment.
SETS = {
    "more/credit_data.csv": ("Status", "Home"),
    "more/mlc_churn.csv": ("churn", "area_code"),
    "more/attrition.csv": ("Attrition", "Department"),
    "more/lending_club.csv": ("Class", "term"),
    "titanic_train.csv": ("Survived", "Pclass"),
    "pima_diabetes.csv": ("Outcome", "Pregnancies"),
}
MOST_ROWS = 3000


class Job:
    """A workflow that is drafted on the first night's rows, and then runs on each night's export."""

    def __init__(self, name, rows, label, settings, tally):
        self.name, self.label, self.tally = name, label, tally
        self.settings = {"report": [], **settings}
        rows.to_csv(f"{name}.csv", index=False)
        drafted = CliRunner().invoke(cli, ["new", "workflow", f"{name}.csv", "--set", f"label={label}"])
        assert drafted.exit_code == 0, drafted.output
        self.good_run = self.run(rows)

    def run(self, rows, **edits):
        rows.to_csv(f"{self.name}.csv", index=False)
        return pla_flow.run(f"{self.name}.yaml", set=self.settings | edits, jobs=1)

    def count(self, kind, is_good, run):
        is_refused = run is None or run.status == "unmet"
        self.tally[is_good, kind, is_refused] += 1
        if is_refused == is_good:
            print(f"Wrong: {self.name}, {kind}. {run.notes[-1:]}", flush=True)

    def good(self, kind, rows):
        self.count(kind, True, run := self.run(rows))
        if run.status == "ok":
            self.good_run = run

    def bad_nights(self, rows):
        [model] = self.good_run.models.values()
        key = next(term.column for term in model.scorecards()[0].ranked() if term.column in rows)
        labels = rows[self.label]
        one, other = labels.unique()
        for kind, spoilt, edits in (
            ("swapped labels", rows.assign(**{self.label: labels.map({one: other, other: one})}), {}),
            ("shuffled labels", rows.assign(**{self.label: labels.sample(frac=1, random_state=SEED).to_numpy()}), {}),
            ("a key column 99% blank", rows.assign(**{key: rows[key][::100]}), {}),
            ("a short export, and an edit", rows[: len(rows) // 3], {"require": {"test.accuracy": 0.1}}),
        ):
            try:
                run = self.run(spoilt, **edits)
            except pla_flow.DataError:
                run = None
            self.count(kind, False, run)
            RunStore(self.good_run.run_dir.parent).promote(RunFolder(self.good_run.run_dir))


def play_table(file, label, segment, is_stable, tally):
    rows = pd.read_csv(DATA / file, dtype=str, keep_default_na=False).sample(frac=1, random_state=SEED)[:MOST_ROWS]
    size, step = len(rows) // 2, len(rows) // 40
    settings = {"split.stable": is_stable, "require": {"test.auc": {"max_drop": 0.02}}}
    job = Job(f"{Path(file).stem}-{is_stable}", rows[:size], label, settings, tally)
    for night in range(1, 8):
        job.good("appended rows", today := rows[: size + night * step])
    job.bad_nights(today)
    for night in range(1, 8):
        job.good("a rolling window", today := rows[night * step : size + (7 + night) * step])
    job.bad_nights(today)
    rest = rows[size + 14 * step :]
    rest = rest[rest[segment] == rest[segment].mode()[0]]
    for count in (len(rest) // 2, len(rest)):
        job.good("new rows of one segment", pd.concat([today, rest[:count]]))


def play_flights(tally):
    """The file has one year, so January and February of the next are its own, with the year changed."""
    rows = pd.read_csv(DATA / "more/flights.csv.gz", dtype=str)
    months = rows["sched_dep"].str[5:7].astype(int)
    again = rows[months <= 2].assign(sched_dep=lambda part: part["sched_dep"].str.replace("2013", "2014"))
    rows, months = pd.concat([rows, again], ignore_index=True), pd.concat([months, months[months <= 2] + 12]).to_numpy()
    job = Job("flights", rows[months <= 3], "late", {}, tally)
    for last in range(4, 15):
        today = rows[(last - 3 < months) & (months <= last)]
        job.good("later months" if last <= 12 else "a new year", today)
        if last == 7:
            job.bad_nights(today)


def nights():
    tally = Counter()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):  # other groups use the same names
        play_flights(tally)
        for file, (label, segment) in SETS.items():
            for is_stable in (True, False):
                play_table(file, label, segment, is_stable, tally)
    print("\n### The guard on `latest`\n\n| Night | Good | Played | Refused |\n|---|---|--:|--:|")
    for is_good, kind in sorted({key[:2] for key in tally}, reverse=True):
        refused, passed = tally[is_good, kind, True], tally[is_good, kind, False]
        print(f"| {kind} | {'yes' if is_good else 'no'} | {refused + passed} | {refused} |")
    for is_good, most_wrong, target in ((True, 0.01, "good nights refused"), (False, 0.05, "bad nights caught")):
        played = sum(count for key, count in tally.items() if key[0] == is_good)
        wrong = sum(count for key, count in tally.items() if key[0] == key[2] == is_good)
        if wrong > most_wrong * played:
            harness.misses.append(target)


def evaluate():
    load = {"use": "csv", "path": business_file(20_000)}
    model = pla_flow.run(workflow("judged", load=load, transform=["impute", "standardize"], train="logistic")).run_dir
    file = business_file(1_000_000)
    timings = harness.race(harness.plaflow("evaluate", model, file), harness.plaflow("predict", model, file, "-o", "o"))
    harness.heading("`evaluate`")
    harness.row("1,000,000 rows of the business file", "`predict`", *timings, 1 / 1.5)
