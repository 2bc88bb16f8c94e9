"""The guards on `latest` and on `predict`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support import latest, plaflow, predictions, refusal, run_dir, workflow


def export(night, count=600):
    rng = np.random.default_rng(night)
    rows = pd.DataFrame({"id": [f"{i:05}" for i in range(count)], "months": rng.integers(1, 70, count)})
    rows = rows.assign(charge=rng.uniform(18, 118, count).round(2), plan=rng.choice(["basic", "plus"], count))
    return rows.assign(churn=np.where(rows["charge"] - rows["months"] + rng.normal(0, 5, count) > 40, "Yes", "No"))


def save(rows, name="export.csv"):
    rows.to_csv(name, index=False)
    return name


STEPS = {"split": {"test": 0.2}, "transform": ["impute", "standardize"], "train": "logistic"}
LOAD = {"use": "csv", "path": "export.csv"}
BAD_NIGHTS = {
    3: (lambda rows: rows[:40], 3, "there are 40 rows"),
    5: (lambda rows: rows.assign(churn=["Unknown", *rows["churn"][1:]]), 3, "the classes are No, Unknown, Yes"),
    6: (lambda rows: rows.assign(charge=None), 3, "completely blank, or gone: charge"),
    9: (None, 2, "export.csv"),
    12: (lambda rows: rows.assign(churn=rows["churn"].to_numpy()[::-1]), 3, "close to guessing"),
}


@pytest.mark.slow
def test_two_weeks_of_nights_serve_a_good_model_every_morning():
    schedule, require = {"cron": "0 3 * * *", "timezone": "UTC", "keep": 3}, {"test.auc": {"max_drop": 0.05}}
    file, customers = workflow(load=LOAD, **STEPS, require=require, schedule=schedule), export(99)
    for night in range(1, 15):
        spoil, code, reason = BAD_NIGHTS.get(night, (lambda rows: rows, 0, ""))
        save(spoil(export(night))) if spoil else Path("export.csv").unlink()
        before = latest()
        said = plaflow("schedule", "tick", file, "--now", f"2027-06-{night:02}T03:00Z", code=code).stderr
        assert reason in said and reason in Path("runs/schedule.log").read_text()
        assert (latest() == before) == (night in BAD_NIGHTS)
        served = [row["prediction"] for row in predictions("runs/flow/latest", save(customers, "new.csv"))]
        assert np.mean(served == customers["churn"]) > 0.9


def test_promoting_accepts_a_held_run_and_rolls_back():
    file = workflow(load=LOAD, **STEPS)
    first = save(export(1)) and run_dir(file)
    save(export(2, 100))
    assert "runs promote" in plaflow("run", file, code=3).stderr
    plaflow("runs", "promote", held := max(Path("runs/flow").glob("2*")).resolve())
    assert run_dir(file, "--if-changed") == latest() == held
    newest = save(export(3, 100)) and run_dir(file)
    assert latest() == newest
    assert json.loads(plaflow("runs", "promote", first.name, "--json").stdout)["id"] == first.name
    plaflow("runs", "prune", "--keep", 1)
    assert latest() == first
    assert save(export(4)) and run_dir(file) == latest()


def test_pinned_classes_name_the_stray_line():
    save(BAD_NIGHTS[5][0](export(1)))
    assert "line 2: the label 'Unknown'" in refusal(load=LOAD | {"classes": ["No", "Yes"]}, **STEPS)


def test_a_listed_feature_that_is_blank_is_mentioned():
    save(export(1).assign(charge=None))
    assert "blank" in plaflow("run", workflow(load=LOAD | {"features": ["months", "charge"]}, **STEPS)).stderr


@pytest.mark.parametrize(
    "change",
    [
        {"charge": None},
        {"plan": None},
        {"plan": "gold"},
        {"charge": lambda r: r["charge"] * 100},
        {"charge": lambda r: r["charge"] / 100},
    ],
)
def test_predict_refuses_a_batch_that_has_drifted(change):
    rows = export(1)
    save(rows.assign(churn=rows["churn"].where(rows["plan"] == "basic", "Yes")))  # so that `plan` matters
    model, new, [column] = run_dir(load=LOAD, **STEPS), export(2).assign(**change), change
    done = plaflow("predict", model, save(new, "new.csv"), code=2)
    assert repr(column) in done.stderr and "--allow-drift" in done.stderr and not done.stdout
    assert len(predictions(model, "new.csv", "--allow-drift")) == 600
    assert repr(column) in plaflow("predict", model, save(new[:5], "few.csv")).stderr


def test_kept_cells_are_as_typed():
    model = save(export(1)) and run_dir(load=LOAD, **STEPS)
    new = export(2, 3).assign(note=["=1+1", 'a, "b"', "100%s"], charge=["20.50", "30", ""])
    rows = predictions(model, save(new, "new.csv"), "--keep", "id", "--keep", "charge", "--keep", "note")
    assert list(rows[0]) == ["prediction", "score", "probability", "id", "charge", "note"]
    kept = [list(row.values())[3:] for row in rows]
    assert kept == [["00000", "20.50", "'=1+1"], ["00001", "30", 'a, "b"'], ["00002", "", "100%s"]]
    assert "--keep" in plaflow("predict", model, "new.csv", "--keep", "absent", code=2).stderr
