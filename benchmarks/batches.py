"""Plays good and bad batches from real data against the guard on `predict`."""

import logging
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from harness import PLAFLOW, misses
from inputs import DATA, SEED

import pla_flow

TABLES = {
    "more/credit_data.csv": "Status",
    "more/mlc_churn.csv": "churn",
    "more/attrition.csv": "Attrition",
    "more/lending_club.csv": "Class",
    "titanic_train.csv": "Survived",
    "pima_diabetes.csv": "Outcome",
}
FAULTS = {
    "times 100": lambda cells, rng: cells * 100,
    "over 100": lambda cells, rng: cells / 100,
    "times 12": lambda cells, rng: cells * 12,
    "95% blank": lambda cells, rng: cells.where(rng.random(len(cells)) < 0.05),
    "all 0": lambda cells, rng: cells * 0,
}
CHANGES = 0.02  # a bad batch counts if this share of its predictions differ from those of the sound rows


def drafted(name, rows, label):
    rows.to_csv(f"{name}.csv", index=False)
    subprocess.run(
        [*PLAFLOW, "new", "workflow", f"{name}.csv", "--set", f"label={label}"], check=True, capture_output=True
    )
    return pla_flow.load_model(pla_flow.run(f"{name}.yaml", set={"report": []}, jobs=1))


def good_batches(new, features, rng):
    yield "all new rows", new
    for size in (20, 20, 30, 50, 100, 300):
        start = rng.integers(max(1, len(new) - size))
        yield "rolling window", new[start : start + size]
        yield "random rows", new.sample(min(size, len(new)), random_state=rng)
    for column in features:
        if new[column].nunique() <= 15:
            segments = [rows for _, rows in new.groupby(column) if len(rows) >= 20]
            yield from ((f"one segment: {column}", rows) for rows in segments)


def bad_batches(new, features, rng):
    for column in features:
        sound = new.sample(min(len(new), rng.choice([50, 200, 1000])), random_state=rng)
        if not pd.api.types.is_numeric_dtype(new[column]):
            faults = {"95% blank": FAULTS["95% blank"], "recoded": lambda cells, rng: "code " + cells}
        else:
            faults = FAULTS
        for fault, change in faults.items():
            yield f"{fault}: {column}", sound, sound.assign(**{column: change(sound[column], rng)})


def tables(rng):
    """Train on the first 60% of each file."""
    for file, label in TABLES.items():
        rows = pd.read_csv(DATA / file).drop(columns="rownames", errors="ignore")
        cut = len(rows) * 6 // 10
        model = drafted(Path(file).stem, rows[:cut], label)
        features = model.preparation.schema.features
        yield file, model, good_batches(rows[cut:], features, rng), bad_batches(rows[cut:], features, rng)


def flights(rng):
    """Train on January to June. The file has one year, so the new year is its rows with the calendar moved on."""
    rows = pd.read_csv(DATA / "more/flights.csv.gz").drop(columns=["tailnum", "flight"])
    when = pd.to_datetime(rows.pop("sched_dep")).dt
    rows = rows.assign(year=when.year, month=when.month, day_number=when.dayofyear, hour=when.hour)
    model = drafted("flights", rows[rows["month"] <= 6], "late")
    later = rows[rows["month"] > 6]
    next_year = rows.assign(year=rows["year"] + 1, day_number=rows["day_number"] + 365)
    good = [("later month", month) for _, month in later.groupby("month")]
    good += [("later day", day) for number, day in later.groupby("day_number") if number % 10 == 0 and len(day) >= 20]
    good += [("new year", month) for _, month in next_year.groupby("month")]
    yield "flights", model, good, bad_batches(later, ["carrier", "origin", "dest", "distance"], rng)


def messages(rng):
    """Another language is played by moving each letter one place on in the alphabet."""
    rows = pd.read_csv(DATA / "more/sms.tsv", sep="\t", names=["label", "text"], quoting=3)
    model, new = drafted("sms", rows[:3000], "label"), rows[3000:]
    letters = "abcdefghijklmnopqrstuvwxyz"
    moved = str.maketrans(letters, letters[1:] + "a")
    good = [*good_batches(new, ["label"], rng)]
    bad = []
    for size in (30, 100, 1000):
        sound = new.sample(size, random_state=rng)
        bad.append(("other language: text", sound, sound.assign(text=sound["text"].str.lower().str.translate(moved))))
        bad.append(("95% blank: text", sound, sound.assign(text=FAULTS["95% blank"](sound["text"], rng))))
    yield "sms", model, good, bad


def refusal(model, rows):
    try:
        model.predict(rows)
    except pla_flow.DataError as error:
        if "expect_drift" not in str(error):
            raise
        return str(error)
    return None


def batches():
    logging.getLogger("plaflow").setLevel(logging.ERROR)
    rng, count = np.random.default_rng(SEED), Counter()
    for source in (tables, flights, messages):
        for name, model, good, bad in source(rng):
            for kind, rows in good:
                count["good"] += 1
                if why := refusal(model, rows):
                    count["refused"] += 1
                    print(f"Refused a good batch of {len(rows)} rows: {name}, {kind}. {why.partition(' Compared')[0]}")
            for kind, sound, broken in bad:
                count["bad"] += 1
                before, after = (model.predict(rows, allow_drift=True) for rows in (sound, broken))
                if (changed := np.mean(before != after)) < CHANGES:
                    continue
                count["harmful"] += 1
                if refusal(model, broken):
                    count["caught"] += 1
                else:
                    print(f"Passed a bad batch of {len(broken)} rows: {name}, {kind}. {changed:.0%} changed.")
    refused, caught = count["refused"] / count["good"], count["caught"] / count["harmful"]
    print(f"Good batches: {count['refused']} of {count['good']} refused ({refused:.1%}).")
    print(f"Bad batches: {count['harmful']} of {count['bad']} change the predictions.")
    print(f"Of those, {count['caught']} are caught ({caught:.1%}).")
    if refused > 0.01:
        misses.append("at most 1% of good batches refused")
    if caught < 0.95:
        misses.append("at least 95% of bad batches caught")
