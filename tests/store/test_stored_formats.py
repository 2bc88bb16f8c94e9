"""Runs that a released plaflow stored. `predictions` has what that release printed."""

import csv
import json
import runpy
import shutil
from pathlib import Path

import pytest
import yaml

from support import ROOT, latest, plaflow, result, stored, write

FIXTURES = sorted((ROOT / "tests" / "store").glob("format-*"))
# The models whose one score is a sum over the columns.
SCORECARDS = {"plain-averaged", "plain-pocket", "chosen-logistic-2", "paired-additive"}


@pytest.fixture(params=FIXTURES, ids=lambda folder: folder.name)
def project(request, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, "project", symlinks=True))
    return request.param.name


def data_of(name):
    return Path(yaml.safe_load(Path(f"{name}.yaml").read_bytes())["load"]["path"])


def models():
    """Give each model's file of predictions, its data, and the arguments that choose it."""
    files = sorted(Path("predictions").iterdir())
    saved = [model for runs in Path("runs").glob("*/") for model in latest(runs).glob("models/*.json")]
    assert len(files) == len(saved) > 0
    for file in files:
        name, model = file.stem.split("-", 1)
        yield file, data_of(name), [f"runs/{name}/latest", "--model", model, "--plugin", "own.py"]


def runs_that_train_alike():
    """`report` trains again, and needs the same bits. `additive` gives those only on the machine that stored it."""
    return [latest(runs) for runs in Path("runs").glob("*/") if runs.name != "paired"]


def rows_of(file):
    lines = file.read_text(encoding="utf-8").splitlines()
    return list(csv.DictReader(lines, delimiter=";" if ";" in lines[0] else ","))


def test_every_model_predicts_the_same_bytes(project):
    for file, data, model in models():
        assert plaflow("predict", *model, data).stdout == file.read_text(encoding="utf-8")


def test_every_model_makes_the_errors_that_its_run_counted(project):
    for file, data, model in models():
        name, trainer = file.stem.split("-", 1)
        results = stored(f"runs/{name}/latest/metrics.json")["results"]
        [then] = [one for one in results if len(results) == 1 or one["trainer"] == trainer]
        [now] = json.loads(plaflow("evaluate", *model, data, "--json").stdout)["models"]
        assert now["errors"] == then["train"]["errors"] + then["test"]["errors"], file


def test_a_scorecard_is_explained_and_its_export_gives_the_same_scores(project):
    scorecards = [one for one in models() if one[0].stem in SCORECARDS]
    assert len(scorecards) >= 2
    for file, data, model in scorecards:
        assert "price" in plaflow("explain", *model).stdout
        exported = runpy.run_path(write("exported.py", plaflow("export", *model, "--to", "python").stdout))
        scores = [exported["score"](row) for row in rows_of(data)]
        assert scores == pytest.approx([float(row["score"]) for row in rows_of(file)], rel=1e-5, abs=1e-9), file


def test_the_guard_compares_a_new_run_with_the_stored_latest(project):
    data, before = data_of("plain"), latest("runs/plain")
    header, *lines = data.read_bytes().splitlines(keepends=True)
    write(data, b"".join([header, *lines[:11]]))
    command = "run", "plain.yaml", "--set", "split.test=3"
    if project == "format-1":
        assert "`latest` has no record of them" in " ".join(plaflow(*command).stderr.split())
    else:
        assert f"there are 11 rows, and `latest` had {len(lines)}" in plaflow(*command, code=3).stderr
        assert latest("runs/plain") == before


def test_every_run_is_listed_shown_and_takes_more_reports(project):
    runs = json.loads(plaflow("runs", "list", "--json").stdout)
    assert runs and all((run["status"], run["latest"]) == ("ok", True) for run in runs)
    for run in runs:
        assert "test accuracy" in plaflow("runs", "show", run["run_dir"]).stdout
    for run in runs_that_train_alike():
        plaflow("report", run, "confusion", "predictions", "weights")


@pytest.mark.slow
def test_every_run_gets_the_report_page(project):
    for run in runs_that_train_alike():
        plaflow("report", run, "html")
        assert "accuracy" in (run / "report.html").read_text(encoding="utf-8")


def test_a_run_that_scaled_no_category_is_reproduced(project):
    assert plaflow("reproduce", "runs/plain/latest").stdout.startswith("identical")


def test_the_changelogs_step_gives_format_1s_scaled_categories():
    folder = ROOT / "tests" / "store" / "format-1"
    steps = ["impute", {"use": "polynomial", "degree": 1}, "standardize", "polynomial"]
    found = result(load={"use": "csv", "path": folder / "rows.csv"}, split={"test": 6}, transform=steps, train="pla")
    assert found["weights"] == stored(folder / "runs/flow/latest/metrics.json")["results"][0]["weights"]
