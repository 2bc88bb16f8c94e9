"""Public data sets as they are found, against an independent record of their contents."""

import re
from pathlib import Path

import pytest

from support import TRUTHS, inspect, metrics, plaflow, predictions, result, settings, stored


@pytest.mark.parametrize("name", TRUTHS)
def test_a_file_loads_to_its_true_contents(data, name):
    truth = TRUTHS[name]
    sparse = truth["label"] == "label"
    found = inspect(data / name, **({} if sparse else {"label": truth["label"]}))
    numbers = [feature for feature in found["features"] if feature["kind"] == "number"]
    assert found["rows"] == truth["rows"]
    assert found["classes"] == {label.removesuffix(".0"): count for label, count in truth["classes"].items()}
    assert len(found["features"]) == (119 if name == "a1a" else truth["features"])  # its last four never occur
    assert sum(feature["missing"] for feature in found["features"]) == truth["missing_cells"]
    total = sum(feature["mean"] * (found["rows"] - feature["missing"]) for feature in numbers)
    assert total == pytest.approx(truth["sum_of_numeric_features"], rel=1e-9)


@pytest.mark.slow_except("titanic")
@pytest.mark.parametrize(
    ("name", "options", "column", "accuracy"),
    [
        ("titanic_train.csv", {"label": "Survived"}, 1, 0.75),
        ("adult.data", {}, -1, 0.83),
        ("watermelon_gbk.csv", {}, -1, 0.5),
    ],
)
def test_three_commands_from_a_file_to_predictions(data, name, options, column, accuracy):
    plaflow("new", "workflow", data / name, *settings(options))
    repeats = 40 if TRUTHS[name]["rows"] < 100 else 1  # one split of a few rows says little
    everything = metrics(f"{Path(name).stem}.yaml", "--set", f"repeat={repeats}")
    found = everything["results"][0]
    assert everything["summary"][0]["test.accuracy"]["mean"] >= accuracy
    lines = (data / name).read_text(encoding="gbk").strip().splitlines()[-TRUTHS[name]["rows"] :]
    rows = predictions(f"runs/{Path(name).stem}/latest", data / name)
    wrong = sum(row["prediction"] != line.split(",")[column].strip() for row, line in zip(rows, lines, strict=True))
    assert wrong == found["train"]["errors"] + found["test"]["errors"]


def test_a1a_trains_and_its_wider_test_file_tests(data):
    steps = {"load": {"use": "libsvm", "path": data / "a1a"}, "test": {"use": "libsvm", "path": data / "a1a.t"}}
    found = result(train="pocket", **steps)
    assert found["test"]["rows"] == 30956 and found["test"]["accuracy"] > 0.8
    assert len(predictions("runs/flow/latest", data / "a1a.t")) == 30956


@pytest.mark.slow
def test_the_adult_test_file_matches_despite_its_full_stops(data):
    steps = {
        "load": {"use": "csv", "path": data / "adult.data"},
        "test": {"use": "csv", "path": data / "adult-test.csv"},
    }
    found = result(transform="standardize", train={"use": "pocket", "max_updates": 2000}, **steps)
    assert [sum(row) for row in found["test"]["confusion"]] == [12435, 3846] and found["test"]["accuracy"] > 0.8


@pytest.mark.slow
def test_the_draft_for_flights_tests_on_the_latest_period(data):
    plaflow("new", "workflow", data / "more" / "flights.csv.gz")
    said = " ".join(plaflow("run", "flights.yaml", "--set", "report=metrics").stderr.split())
    assert re.search(r"Split by 'sched_dep': it trains on 2013-01-01 .* tests on 2013-10-\d\d .* to 2013-12-31", said)
    assert stored("runs/flights/latest/metrics.json")["results"][0]["test"]["auc"] >= 0.60
