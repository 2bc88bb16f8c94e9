"""Explanations and exports, held to `predict`."""

import json
import subprocess
import sys
from contextlib import chdir

import numpy as np
import onnx
import pandas as pd
import pytest

from exported import onnx_answers, sql_answers
from support import plaflow, predictions, run_dir, write

ODD = 'it\'s "odd"); --\\'
NUMBERS = ["age", "pay 'net'", "score"]


def table(seed, count=400, classes=2):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"age": rng.integers(18, 80, count) * 1.0, NUMBERS[1]: rng.lognormal(8, 1, count).round(2)})
    rows["score"] = rng.normal(size=count).round(3)
    rows[ODD] = rng.choice(["Yes", "No", ODD, "Köln", "7", ""], count)
    lean = abs(rows["age"] - 45) / 8 + (rows[ODD] == "Yes") * 2 + rows["score"] + rng.logistic(size=count)
    rows.loc[rng.random(count) < 0.1, "age"] = np.nan
    return rows.assign(y=np.array([ODD, "b", "c"])[(lean > 2) + (lean > 4) * (classes - 2)])


def new_rows():
    rows = table(1, 60).drop(columns="y")
    rows.loc[:7, ODD] = ["yes", "YES", "KÖLN", "unseen", "NA", "", "7.0", "no"]
    rows.loc[8:10, NUMBERS[1]] = [1e6, -999, np.nan]
    rows.to_csv("new.csv", index=False)
    return rows


FLAGGED = {"use": "impute", "flag": True}
BALANCED = {"use": "logistic", "class_weight": "balanced"}
STEPS = {
    "drafted": {"transform": [FLAGGED, "bins"], "train": "logistic"},
    "scaled": {"transform": ["impute", {"use": "one_hot", "min_count": 66}, "standardize"], "train": "averaged"},
    "all": {"transform": [FLAGGED, "minmax", "bins", "standardize"], "train": "pegasos", "calibrate": True},
    "threshold": {"transform": ["impute", "standardize"], "train": "logistic", "threshold": {"recall": 0.95}},
    "balanced": {"transform": [FLAGGED, "bins"], "train": BALANCED},
    "three classes": {"transform": [FLAGGED, "bins"], "train": "logistic"},
    "three balanced": {"transform": [FLAGGED, "bins"], "train": BALANCED},
    "three calibrated": {"transform": ["impute", "standardize"], "train": "averaged", "calibrate": True},
    "three balanced and calibrated": {"transform": [FLAGGED, "bins"], "train": BALANCED, "calibrate": True},
}


@pytest.fixture(scope="module", params=STEPS)
def model(request, tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("model")):
        table(0, classes=3 if request.param.startswith("three") else 2).to_csv("train.csv", index=False)
        return run_dir(load={"use": "csv", "path": "train.csv", "missing": [-999]}, **STEPS[request.param]).resolve()


def in_python(model):
    plaflow("export", model, "--to", "python", "-o", "model.py")
    code = """
import csv, json, model
def answer(row):
    return [model.predict(row), model.score(row)] + ([] if model.MODEL["slope"] is None else [model.probability(row)])
print(json.dumps([answer(row) for row in csv.DictReader(open("new.csv", encoding="utf-8"))]))
"""
    return json.loads(subprocess.check_output([sys.executable, "-S", "-E", "-c", code]))


def assert_as_predict(model, found):
    expected = [list(row.values()) for row in predictions(model, "new.csv")]
    assert [row[0] for row in found] == [row[0] for row in expected]
    numbers = np.array([row[1:] for row in expected], float)
    assert np.array([row[1:] for row in found]) == pytest.approx(numbers, abs=1e-9, rel=1e-11)


def test_the_python_export_answers_as_predict_does(model):
    new_rows()
    assert_as_predict(model, in_python(model))


def test_the_sql_export_answers_as_predict_does(model, engine):
    for rows in (new_rows(), pd.read_csv("new.csv", dtype=str, na_filter=False)):
        assert_as_predict(
            model, sql_answers(engine, model, rows.to_dict("records"), table="new rows", probability=True)
        )


def test_the_onnx_export_answers_as_predict_does(model):
    plaflow("export", model, "--to", "onnx", "-o", "model.onnx")
    onnx.checker.check_model("model.onnx", full_check=True)
    assert_as_predict(model, onnx_answers("model.onnx", new_rows().to_dict("records"), probability=True))


def test_a_rows_reasons_and_the_constant_add_up_to_its_score(model):
    new_rows()
    for row in predictions(model, "new.csv", "--explain", 2):
        parts = [float(row[name]) for name in ("effect_1", "effect_2", "other_effects", "constant")]
        assert sum(parts) == pytest.approx(float(row["score"]), abs=1e-8) and abs(parts[0]) >= abs(parts[1])
        assert row["reason_1"].startswith((*NUMBERS, ODD))


def test_explain_ranks_by_effect_and_speaks_in_the_datas_units():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"tiny": rng.normal(size=4000) / 1e3, "income": rng.normal(5e4, 1e4, 4000), "kind": "usual"})
    rows.loc[:3, "kind"] = "rare"
    rows["y"] = (rows["income"] - 5e4) / 5e3 + 500 * rows["tiny"] + rng.logistic(size=4000) > 0
    rows.to_csv("rows.csv", index=False)
    run = run_dir(load={"use": "csv", "path": "rows.csv"}, transform="standardize", train="logistic")
    columns = json.loads(plaflow("explain", run, "--json").stdout)["columns"]
    assert [column["column"] for column in columns] == ["income", "tiny", "kind"]
    assert columns[0]["per_unit"] == pytest.approx(1 / 5e3, rel=0.1) and columns[0]["importance"] == pytest.approx(
        2, rel=0.1
    )
    assert "for each unit" in plaflow("explain", run).stdout


def test_a_row_that_predict_refuses_is_null_in_sql(engine):
    run = run_dir(load={"use": "inline", "rows": [[1, "a"], [5, "b"]]}, train="pla")
    found = sql_answers(engine, run, [{"c0": x} for x in (5, None, "five")])
    assert [answer and answer[0] for answer in found] == ["b", None, None]


@pytest.mark.parametrize(("steps", "name"), [({"train": "voted"}, "voted"), ({"transform": "polynomial"}, "products")])
def test_what_is_no_sum_over_columns_is_refused_by_name(steps, name):
    run = run_dir(**{"load": "iris", "train": "pla"} | steps | {"load": {"use": "iris", "positive": "setosa"}})
    assert (
        name in plaflow("explain", run, code=2).stderr and name in plaflow("export", run, "--to", "sql", code=2).stderr
    )


def messages(seed, count):
    rng = np.random.default_rng(seed)
    words = ["FREE", "prize!", "call 0800123456", "£5", "see", "you", "at", "home,", "très", "bien", "免费", "回家"]
    drawn = [rng.choice(words, rng.integers(0, 12)) for _ in range(count)]
    labels = ["spam" if ("FREE" in own) + ("prize!" in own) + rng.random() > 1.7 else "ham" for own in drawn]
    return pd.DataFrame({"text": map(" ".join, drawn), "size": rng.integers(9, size=count), "y": labels})


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"value": "count", "ngrams": 3},
        {"value": "tfidf", "ngrams": 2, "min_count": 9},
        {"char_ngrams": 2},
        {"value": "tfidf", "ngrams": 2, "char_ngrams": 3},
    ],
)
def test_words_are_exported_to_python_and_refused_elsewhere(options):
    messages(0, 500).to_csv("train.csv", index=False)
    messages(1, 50).to_csv("new.csv", index=False)
    transform = [{"use": "words", "columns": ["text"], **options}, "standardize"]
    run = run_dir(load={"use": "csv", "path": "train.csv"}, transform=transform, train="logistic")
    rows = predictions(run, "new.csv", "--explain", 2)
    assert [row[1] for row in in_python(run)] == pytest.approx([float(row["score"]) for row in rows], abs=1e-9)
    sums = [sum(float(row[name]) for name in ("effect_1", "effect_2", "constant")) for row in rows]
    assert sums == pytest.approx([float(row["score"]) for row in rows], abs=1e-8)
    assert all("`words`" in plaflow("export", run, "--to", target, code=2).stderr for target in ("sql", "onnx"))


def test_a_plugin_can_be_an_exporter():
    code = """
from pla_flow import Exporter, hookimpl
class Names(Exporter, name="names"):
    glue: str = ","
    def export(self, model):
        return self.glue.join(term.column for term in model.scorecards()[0].terms)
plaflow_components = hookimpl(lambda: [Names])
"""
    run = run_dir(load={"use": "line"}, train="pla")
    assert (
        plaflow("export", run, "--to", "names", "--set", "glue=+", "--plugin", write("names.py", code)).stdout == "x+y"
    )
