"""`--top`, `--unsure` and `--run-id`."""

import shutil

import numpy as np
import pandas as pd
import pytest

import pla_flow
from support import plaflow, predictions, run_dir


def trained(classes, train="logistic", **more):
    rng = np.random.default_rng(0)
    y = rng.integers(len(classes), size=300)
    rows = pd.DataFrame({"a": y + rng.normal(size=300), "b": y % 2 + rng.normal(size=300), "y": np.take(classes, y)})
    rows.to_csv("rows.csv", index=False)
    return run_dir(load={"use": "csv", "path": "rows.csv"}, train=train, **more), rows


@pytest.mark.parametrize("classes", [["no", "yes"], ["a, b", "100%s", "c", "d"]])
def test_top_lists_the_classes_by_their_probability(classes):
    run, rows = trained(classes)
    model, found = pla_flow.load_model(run), predictions(run, "rows.csv", "--top", 3)
    places = range(2, min(3, len(classes)) + 1)
    added = [f"{word}_{place}" for place in places for word in ("prediction", "probability")]
    assert list(found[0])[3:] == (["probability_1", *added] if len(classes) == 2 else added)
    for row, chances in zip(found, model.predict_proba(rows), strict=True):
        ranked = sorted(zip(chances, model.classes, strict=True), reverse=True)
        assert row["prediction"] == ranked[0][1]
        for place in places:
            chance, name = ranked[place - 1]
            assert (float(row[f"probability_{place}"]), row[f"prediction_{place}"]) == (pytest.approx(chance), name)


def test_the_second_class_is_never_the_predicted_one():
    run, _ = trained(["no", "yes"], threshold=0.9)
    found = predictions(run, "rows.csv", "--top", 2)
    assert all({row["prediction"], row["prediction_2"]} == {"no", "yes"} for row in found)
    assert any(float(row["probability_2"]) > 0.5 for row in found)


def test_with_two_classes_the_predicted_one_has_its_own_probability():
    run, rows = trained(["no", "yes"])
    chances = pla_flow.load_model(run).predict_proba(rows)
    found = predictions(run, "rows.csv", "--top", 2)
    expected = {"probability": chances[:, 1], "probability_1": chances.max(1), "probability_2": chances.min(1)}
    for column, values in expected.items():
        assert [float(row[column]) for row in found] == pytest.approx(values)


@pytest.mark.parametrize("classes", [["no", "yes"], ["a", "b", "c"]])
def test_unsure_leaves_unlikely_predictions_empty(classes):
    run, rows = trained(classes)
    model = pla_flow.load_model(run)
    expected = np.where(model.predict_proba(rows).max(axis=1) < 0.7, "", model.predict(rows)).tolist()
    assert set(expected) == {"", *classes}
    assert [row["prediction"] for row in predictions(run, "rows.csv", "--unsure", 0.7)] == expected
    assert f"left {expected.count('')} of 300" in plaflow("predict", run, "rows.csv", "--unsure", 0.7).stderr


def test_a_model_with_no_probabilities_gives_scores_and_cannot_be_unsure():
    run, _ = trained(["a", "b", "c"], "averaged")
    assert all(float(row["score"]) >= float(row["score_2"]) for row in predictions(run, "rows.csv", "--top", 2))
    assert "calibrate: true" in plaflow("predict", run, "rows.csv", "--unsure", 0.7, code=2).stderr


def test_the_run_id_is_that_of_the_run_behind_latest():
    run, _ = trained(["no", "yes"])
    [file] = (run / "models").iterdir()
    for source in (run, "runs/flow/latest", file):
        assert {row["run"] for row in predictions(source, "rows.csv", "--run-id")} == {run.name}
    shutil.copy(file, "alone.json")
    assert "not in a run's folder" in plaflow("predict", "alone.json", "rows.csv", "--run-id", code=2).stderr
