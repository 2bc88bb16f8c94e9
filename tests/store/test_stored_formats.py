"""Runs that a released plaflow stored. `predictions` has what that release printed."""

import json
import shutil
from pathlib import Path

import pytest

from support import ROOT, latest, plaflow, result, stored

FIXTURES = sorted((ROOT / "tests" / "store").glob("format-*"))


@pytest.fixture(params=FIXTURES, ids=lambda folder: folder.name)
def project(request, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, "project", symlinks=True))


def test_every_model_predicts_the_same_bytes(project):
    files = list(Path("predictions").iterdir())
    models = [model for runs in Path("runs").glob("*/") for model in latest(runs).glob("models/*.json")]
    assert len(files) == len(models) > 0
    for file in files:
        name, model = file.stem.split("-", 1)
        rows = "rows.csv" if name == "flow" else "mixed.csv"
        said = plaflow("predict", f"runs/{name}/latest", rows, "--model", model, "--plugin", "own.py")
        assert said.stdout == file.read_text(encoding="utf-8")


def test_every_run_is_listed_shown_and_takes_more_reports(project):
    runs = json.loads(plaflow("runs", "list", "--json").stdout)
    assert runs and all((run["status"], run["latest"]) == ("ok", True) for run in runs)
    for run in runs:
        assert "test accuracy" in plaflow("runs", "show", run["run_dir"]).stdout
        plaflow("report", run["run_dir"], "confusion", "predictions", "weights")


def test_a_run_that_scaled_no_category_is_reproduced(project):
    assert plaflow("reproduce", "runs/plain/latest").stdout.startswith("identical")


def test_the_changelogs_step_gives_format_1s_scaled_categories():
    folder = ROOT / "tests" / "store" / "format-1"
    steps = ["impute", {"use": "polynomial", "degree": 1}, "standardize", "polynomial"]
    found = result(load={"use": "csv", "path": folder / "rows.csv"}, split={"test": 6}, transform=steps, train="pla")
    assert found["weights"] == stored(folder / "runs/flow/latest/metrics.json")["results"][0]["weights"]
