"""A plugin's loader may give dates and free text, and `split` or `--keep` may name those columns."""

import pytest

from support import plaflow, refusal, run_dir, stored, write

PLUGIN = """
from pathlib import Path

import numpy as np

from pla_flow import DateColumn, Loader, Table, TextColumn, hookimpl
from pla_flow.toolkit import Labels, RowInfo, features_of


class Diary(Loader, name="diary"):
    path: Path

    def load(self, context):
        rows = np.arange(20)
        day = DateColumn("day", 86_400.0 * rows)
        note = TextColumn.of("note", [(["good day", "bad day"], rows % 2)])
        labels = Labels(rows % 2, ("no", "yes"))
        return Table(features_of(rows[:, None] % 2), ("x",), (), labels, RowInfo(20), (note,), dates=(day,))


@hookimpl
def plaflow_components():
    return [Diary]
"""


@pytest.fixture
def steps():
    write("diary.py", PLUGIN)
    write("rows.diary", "x\n")
    return {"plugins": ["diary.py"], "load": {"use": "diary", "path": "rows.diary"}, "train": "pocket"}


def test_a_split_goes_by_its_dates(steps):
    notes = stored(run_dir(**steps, split={"time": "day", "test": 4}) / "manifest.json")["notes"]
    assert any("tests on 1970-01-17 to 1970-01-20 (4 rows)" in note for note in notes)


def test_its_dates_are_copied_to_the_predictions(steps):
    options = ["--plugin", "diary.py", "--set", "use=diary", "--keep", "day"]
    lines = plaflow("predict", run_dir(**steps), "rows.diary", *options).stdout.splitlines()
    assert [line.split(",")[-1] for line in lines[:3]] == ["day", "1970-01-01", "1970-01-02"]


def test_a_split_by_its_free_text_is_refused(steps):
    assert "split: 'note' is free text" in refusal(**steps, split={"group": "note", "test": 4})
