"""An additive model, read as a scorecard, equals `predict`."""

import io
import json
import re
import runpy
from functools import cache

import numpy as np
import pandas as pd
import pytest

import pla_flow
from exported import onnx_answers, sql_answers
from pla_flow.toolkit import NumberTerm, PairTerm
from support import plaflow

pytestmark = pytest.mark.filterwarnings("ignore:In 'town'")

COMMON = 1234.5678901234567  # scaling it and undoing that changes its last digits
PAIRS = [["age", "sex"], ["age", "debt"], ["town", "weekday of day"], ["debt", "days from day to paid"]]
CALENDAR = {"use": "calendar", "parts": ["weekday"], "between": [["day", "paid"]]}
CHAINS = {
    "none": [],
    "scaled": ["standardize"],
    "filled and scaled": [{"use": "impute", "flag": True}, "minmax", "standardize"],
    "rare values shared": [{"use": "one_hot", "min_count": 40}, {"use": "impute", "strategy": "median"}],
    "bins": ["impute", {"use": "bins", "knots": 2}],
}


def people(rows, seed, classes=2):
    random = np.random.default_rng(seed)
    age = random.integers(18, 80, rows).astype(float)
    debt = random.gamma(2, 1000, rows).round(2)
    sex = random.choice(["male", "female"], rows)
    score = np.where(sex == "male", 1, -1) * (age - 50) / 15 + (debt - 2000) / 1500
    for share, code, effect in [(0.06, -9999, 3), (0.08, COMMON, -3), (0.1, np.nan, 2)]:
        chosen = random.random(rows) < share
        debt[chosen] = code
        score[chosen] += effect
    frame = pd.DataFrame({"age": age, "debt": debt, "sex": sex, "same": 1.0})
    frame["town"] = random.choice(["a", "b", "c", "d", None], rows, p=[0.5, 0.3, 0.03, 0.02, 0.15])
    frame["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 20, rows), "D")
    frame["paid"] = frame["day"] + pd.to_timedelta(np.where(age < 35, 25, random.integers(1, 500, rows)), "h")
    score += random.logistic(size=rows)
    return frame, np.digitize(score, [0] if classes == 2 else [-1, 1])


def new_rows():
    rows = people(150, 1)[0]
    rows.loc[:9, "age"], rows.loc[5:14, "town"], rows.loc[12:19, "day"] = np.nan, "new", pd.NaT
    rows.loc[20:21, "age"] = [-5, 200]
    return rows


@cache
def fitted(chain, classes=2):
    pairs = 3 if chain == "bins" else PAIRS
    frame, y = people(800, 0, classes)
    return pla_flow.fit(
        "additive", frame, y, transform=[CALENDAR, *CHAINS[chain]], load={"features": list(frame)}, pairs=pairs
    ).model


@pytest.mark.parametrize(("chain", "classes"), [*((chain, 2) for chain in CHAINS), ("scaled", 3)])
def test_the_terms_add_up_to_the_score(chain, classes):
    model = fitted(chain, classes)
    rows = new_rows()
    table = model.preparation.schema.align(model.table_of(rows))
    sums = [card.bias + sum(term.effect(table) for term in card.terms) for card in model.scorecards()]
    scores = model.decision_function(rows).reshape(len(rows), -1)
    np.testing.assert_allclose(np.transpose(sums), scores, atol=1e-10)
    assert [model.predict(rows[at : at + 1])[0] for at in range(40)] == model.predict(rows)[:40].tolist()


@pytest.mark.parametrize(("chain", "special"), [("none", [-9999, COMMON]), ("scaled", [COMMON])])
def test_terms_are_in_the_users_own_units_and_have_bands(chain, special):
    terms = {term.column: term for term in fitted(chain).scorecards()[0].terms}
    assert "same" not in terms
    debt, pair = terms["debt"], terms["age and sex"]
    assert isinstance(debt, NumberTerm)
    assert list(debt.curve.special) == special
    assert 0.1 < debt.margin.special[special[0]] < 2
    assert 0.1 < debt.margin.missing < 2
    assert (terms["town"].levels().margins >= 0).all()
    assert isinstance(pair, PairTerm)
    assert pair.axes[0].labels[0] == "18"
    assert pair.axes[1].labels == ["female", "male", "(other)"]
    assert pair.table.shape == pair.margins.shape == (pair.axes[0].size, 3)
    assert pair.spread == pytest.approx(1.1, abs=0.35)


EXPORTED = [("none", 2), ("filled and scaled", 2), ("rare values shared", 2), ("scaled", 3)]


def assert_as_predict(model, answers_to):
    frame = new_rows()
    cells = frame.astype(object).where(frame.notna(), None)
    labels, scores, chances = zip(*answers_to(cells.to_dict("records")), strict=True)
    assert list(map(int, labels)) == model.predict(frame).tolist()
    np.testing.assert_allclose(scores, model.decision_function(frame).reshape(len(frame), -1).max(axis=1), atol=1e-9)
    expected = model.predict_proba(frame)
    np.testing.assert_allclose(chances, expected[:, 1] if len(model.classes) == 2 else expected.max(axis=1), atol=1e-9)


@pytest.mark.parametrize(("chain", "classes"), EXPORTED)
def test_the_python_and_onnx_exports_equal_predict(chain, classes):
    model = fitted(chain, classes)
    pla_flow.export(model, "python", "model.py")
    module = runpy.run_path("model.py")
    functions = [module[name] for name in ("predict", "score", "probability")]
    assert_as_predict(model, lambda rows: [[function(row) for function in functions] for row in rows])
    assert "same" not in module["MODEL"]["columns"]
    pla_flow.export(model, "onnx", "model.onnx")
    assert_as_predict(model, lambda rows: onnx_answers("model.onnx", rows, probability=True))


@pytest.mark.parametrize(("chain", "classes"), [EXPORTED[0], *EXPORTED[2:]])
def test_the_sql_export_equals_predict(engine, chain, classes):
    model = fitted(chain, classes)
    assert_as_predict(model, lambda rows: sql_answers(engine, model, rows, probability=True))


def test_explain_gives_bands_gaps_special_values_and_pairs():
    pla_flow.save_model(fitted("none"), "model.json")
    text = plaflow("explain", "model.json").stdout
    assert re.search(r"\ndebt .*±.* if exactly -9,999.*±[\d.]+ if missing\n", text)
    assert re.search(r"\nage and sex .*together: \+[\d.]+±[\d.]+ at \d+ and (fe)?male", text)
    assert "The model does not use 'same'." in text
    columns = {one["column"]: one for one in json.loads(plaflow("explain", "model.json", "--json").stdout)["columns"]}
    debt, pair = columns["debt"], columns["age and sex"]
    assert debt["missing_band"][0] < debt["missing"] < debt["missing_band"][1]
    assert all(low < effect < high for (_, effect), (low, high) in zip(debt["points"], debt["bands"], strict=True))
    assert [one["value"] for one in debt["special"]] == [-9999, COMMON]
    np.testing.assert_allclose(np.mean(pair["bands"], axis=-1), pair["effects"], atol=1e-12)


def test_explain_ranks_the_columns_over_all_classes_and_can_show_one_class():
    pla_flow.save_model(fitted("scaled", 3), "model.json")
    text = plaflow("explain", "model.json").stdout
    assert text.index("Over all 3 classes") < text.index("speaks for")
    assert re.findall("speaks for '(.)'", plaflow("explain", "model.json", "--class", "1").stdout) == ["1"]
    assert "It has one for 0, 1" in plaflow("explain", "model.json", "--class", "x", code=2).stderr


def test_a_rows_reasons_name_pairs_and_add_up_to_its_score():
    pla_flow.save_model(fitted("none"), "model.json")
    new_rows().to_csv("new.csv", index=False)
    lines = pd.read_csv(io.StringIO(plaflow("predict", "model.json", "new.csv", "--explain", "2").stdout))
    total = lines[["effect_1", "effect_2", "other_effects", "constant"]].sum(axis=1)
    np.testing.assert_allclose(total, lines["score"], atol=1e-9)
    assert lines["reason_1"].str.fullmatch(r"age = \d+ and sex = male").any()


def test_the_scikit_learn_adapter_takes_an_array_with_gaps():
    from pla_flow.sklearn import Classifier

    frame, y = people(300, 0)
    X = frame[["age", "debt"]].to_numpy()
    assert Classifier("additive").fit(X, y).score(X, y) > 0.6
    with pytest.raises(ValueError, match="NaN"):
        Classifier("logistic").fit(X, y)


def test_reporters_draw_rows_with_gaps_or_say_why_not():
    frame, y = people(200, 0)
    frame[["age", "debt"]].assign(y=y).to_csv("rows.csv", index=False)
    load = {"use": "csv", "path": "rows.csv", "label": "y"}
    run = pla_flow.run({"load": load, "train": "additive", "report": ["boundary", "separability"]})
    assert list(run.figures) == ["boundary-additive"]
    assert any("a row with a gap" in note and "impute" in note for note in run.notes)


def test_words_beside_other_columns_have_bands_and_equal_predict():
    frame, y = people(200, 0)
    words = np.random.default_rng(0).choice(["late", "paid", "call", "letter"], (200, 3))
    notes = [
        " ".join([*own, "risky" * (label and at % 2)]) for at, (own, label) in enumerate(zip(words, y, strict=True))
    ]
    frame = frame[["age", "debt", "sex"]].assign(note=notes)
    steps = {"use": "words", "columns": ["note"], "char_ngrams": 3}
    model = pla_flow.fit("additive", frame, y, transform=steps, pairs=[["age", "sex"]]).model
    pla_flow.export(model, "python", "model.py")
    scores = list(map(runpy.run_path("model.py")["score"], frame.to_dict("records")))
    np.testing.assert_allclose(scores, model.decision_function(frame), atol=1e-9)
    pla_flow.save_model(model, "model.json")
    assert re.search(r"for '1': risky \+[\d.]+±[\d.]+", plaflow("explain", "model.json").stdout)
