"""The Python export gives `predict`'s answer or raises an error, and never another answer."""

import ast
import json
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import pla_flow
from support import run_dir, write

ENGLISH = ["$1,822.29", "$12.50", "$980.00", "-$3.10"]
SIGNED = {"500.00-": -500, "(12)": -12, "−5": -5, "17.25": 17.25}
DOLLARS = {"($1,262.02)": -1262.02, "$980": 980, "$3.50": 3.5, "-$7": -7}
TOWNS = ["Bonn ", "Ulm", "New York", "München"]


def trained(cells, **load):
    """Give a model of one column x, and its export."""
    lines = "".join(f"{cell};{'ab'[at % 2]}\n" for at, cell in enumerate(cells))
    load |= {"use": "csv", "path": write("train.csv", f"x;y\n{lines * 5}")}
    model = pla_flow.load_model(run_dir(load=load, transform="standardize", train="logistic"))
    return model, exported(model)


def exported(model):
    exec(pla_flow.export(model, "python"), names := {})
    return names


@pytest.mark.parametrize(
    ("cells", "cell", "meaning"),
    [
        (["1.822,29", "3,50", "12.000,00", "7,25"], "2.500", 2500),
        *[(list(numbers), *pair) for numbers in (SIGNED, DOLLARS) for pair in numbers.items()],
        (["55%", "12%", "80%", "3%"], "55%", 55),
        (TOWNS, "Bonn ", "Bonn"),
        (TOWNS, "New\xa0York", "New York"),
        (TOWNS, "New  York", "New York"),
        (TOWNS, "Mu\u0308nchen", "München"),
        (["01234", "00501", "10115", "20095"], 1234, "01234"),
        (["t", "f"], True, "t"),
        (["t", "f"], False, "f"),
        (["1", "0"], True, 1),
    ],
)
def test_a_cell_is_read_as_in_training(cells, cell, meaning):
    model, export = trained(cells)
    [expected] = model.decision_function(pd.DataFrame({"x": [meaning] * 200}), allow_drift=True)[:1]
    assert export["score"]({"x": cell}) == pytest.approx(expected, abs=1e-12)
    assert export["predict"]({"x": cell}) == model.predict({"x": cell})[0]
    if isinstance(meaning, str):
        assert export["score"]({"x": "unseen"}) != pytest.approx(expected)


@pytest.mark.parametrize(
    ("cells", "cell"),
    [
        *[(ENGLISH, cell) for cell in ("10-20", "2024-01-05", "1.2.3", "1 2", "1_000", "12 kg", "inf", None)],
        (["55%", "12%", "80%", "3%"], "0.55"),
        (["55%", "12%", "80%", "3%"], 0.55),
    ],
)
def test_what_predict_refuses_is_an_error(cells, cell):
    model, export = trained(cells)
    with pytest.raises(pla_flow.DataError):
        model.predict({"x": cell})
    for function in ("score", "predict", "probability"):
        with pytest.raises(ValueError, match="column 'x'"):
            export[function]({"x": cell})


def test_columns_are_matched_as_in_predict():
    model = pla_flow.fit("pla", pd.DataFrame({"Net pay": [1.5, 4.5]}), ["a", "b"]).model
    export = exported(model)
    assert export["score"]({" NET_PAY": 3, "other": 1}) == model.decision_function({" NET_PAY": 3, "other": 1})[0]
    for row in ({"pay": 3}, {"net-pay": 3, "net_pay": 4}):
        with pytest.raises(KeyError, match="Net pay"):
            export["score"](row)


@pytest.mark.parametrize("transform", [(), "minmax", "standardize"])
@pytest.mark.parametrize("eta", [1, 0.1])
def test_a_row_on_the_boundary_never_gets_another_label(transform, eta):
    grid = pd.DataFrame([(a, b) for a in range(7) for b in range(7)], columns=["a", "b"])
    away = grid[abs(grid["a"] - grid["b"]) > 2]
    model = pla_flow.fit("pla", away, away["a"] > away["b"], transform=transform, eta=eta).model
    export, refused = exported(model), []
    for row, label, score in zip(
        grid.to_dict("records"), model.predict(grid), model.decision_function(grid), strict=True
    ):
        try:
            assert export["predict"](row) == label
        except ValueError:
            refused.append(score)
    assert np.abs(refused).max(initial=0) < 1e-12 and (transform or not refused)


def test_it_runs_with_only_the_standard_library_and_defines_each_name_once():
    model, _ = trained(ENGLISH)
    source = pla_flow.export(model, "python", "model.py")
    code = "import json, model; print(json.dumps([model.probability({'x': '$5'}), model.MODEL['slope']]))"
    found = json.loads(subprocess.check_output([sys.executable, "-S", "-E", "-c", code]))
    assert found == [pytest.approx(model.predict_proba({"x": "$5"})[0, 1]), 1]

    names = Counter()
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names[node.name] += 1
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            names[ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)] += 1
    assert names["predict"] and set(names.values()) == {1}


def test_text_from_the_training_file_stays_text():
    odd = "\"'''\\\nMODEL = 1"
    rows = pd.DataFrame({"it's": [odd, "plain"] * 5})
    model = pla_flow.fit("pla", rows, [odd, "no"] * 5).model
    assert exported(model)["predict"]({"it's": odd}) == odd


def test_words_of_a_loaders_categories_are_exported():
    notes = ["very late", "late again", "very fine", "fine again"]
    rows = pla_flow.Dataset([[0], [1], [2], [3]], list("aabb"), feature_names=["note"], categories={"note": notes})
    run = pla_flow.run({"load": rows, "transform": {"use": "words", "columns": ["note"]}, "train": "logistic"})
    model, new = run.models["logistic"], [{"note": note} for note in (*notes, "late")]
    assert list(map(exported(model)["score"], new)) == pytest.approx(model.decision_function(new * 30)[:5])


def test_calendar_parts_days_between_and_lists_are_exported():
    rng = np.random.default_rng(0)
    booked = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(9000, size=200), unit="h")
    left = booked + pd.to_timedelta(rng.integers(30, size=200), unit="D")
    rows = pd.DataFrame({"booked": booked.strftime("%d.%m.%Y %H:%M"), "left": left.strftime("%Y-%m-%d")})
    rows["extras"] = rng.choice(["Bag, Seat", "Seat", "Meal;Bag", ""], 200)
    rows.loc[:4, "left"] = ""
    steps = [{"use": "calendar", "between": [["booked", "left"]]}, "impute", "bins"]
    load = {"features": list(rows), "dates": ["booked", "left"], "lists": ["extras"]}
    model = pla_flow.fit("logistic", rows, (left - booked).days > 14, transform=steps, load=load).model
    terms = {term.column for term in model.scorecards()[0].terms}
    assert terms >= {"weekday of booked", "days from booked to left", "extras"}
    scores = list(map(exported(model)["score"], rows.to_dict("records")))
    assert scores == pytest.approx(model.decision_function(rows), abs=1e-9)
