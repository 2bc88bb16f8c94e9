"""A cell means one thing: each way to score a row gives the same answer, or none.

To try more tables, set PLAFLOW_SEEDS to a range such as 100:300.
"""

import csv
import io
import os
import runpy
from contextlib import suppress
from decimal import Decimal
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import pla_flow
from exported import DIALECTS, engine_named, onnx_answers, sql_answers
from pla_flow.cli import cli
from random_tables import ROWS, random_columns
from support import run_dir

SEEDS = range(*map(int, os.environ.get("PLAFLOW_SEEDS", "0:10").split(":")))
USUAL_ROWS, SAMPLED_ODD_ROWS = 4, 20
MANY = 150  # more than are read cell by cell
STEPS = [["impute", "standardize"], [{"use": "impute", "flag": True}, "bins"]]
ADDITIVE_STEPS = [[], [], [{"use": "impute", "flag": True}, "standardize", {"use": "one_hot", "min_count": 20}]]
CASES = [*((seed, "logistic") for seed in SEEDS), *((seed, "additive") for seed in SEEDS[::2])]
LACKS = {"sqlite": (list, bool, Decimal), "mysql": (list, bool)}  # they store these as plain numbers
FORMS = {
    "dict": lambda row: row,
    "many dicts": lambda row: [row] * MANY,
    "frame": lambda row: pd.DataFrame([row]),
    "long frame": lambda row: pd.DataFrame([row] * MANY),
    "array": lambda row: pd.DataFrame([row]).to_numpy(object),
    "long array": lambda row: pd.DataFrame([row] * MANY).to_numpy(object),
}


@pytest.fixture
def engines(request):
    found = {}
    for name in DIALECTS:
        with suppress(pytest.skip.Exception):  # the others are still worth testing without it
            found[name] = engine_named(request, name)
    return found


def write_csv(name, rows, separator):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)


class Case:
    """A trained model, some of its training rows, and copies of those in which one cell is odd."""

    def __init__(self, seed, trainer):
        rng = np.random.default_rng(seed)
        columns, decimal = random_columns(rng)
        self.separator = ";" if decimal == "," else ","
        rows = [{name: str(column.cells[at]) for name, column in columns.items()} for at in range(ROWS)]
        lean = sum(column.lean for column in columns.values()) + rng.logistic(size=ROWS)
        cuts = np.quantile(lean, [0.3, 0.7] if rng.random() < 0.3 else [0.5])
        labels = np.array(["low", "mid", "top"])[np.digitize(lean, cuts)]
        write_csv("train.csv", [row | {"y": y} for row, y in zip(rows, labels, strict=True)], self.separator)

        load = {"use": "csv", "path": "train.csv", "features": list(columns), "missing": [-999]}
        load |= {column.option: [name] for name, column in columns.items() if column.option}
        if trainer == "logistic":
            self.run = run_dir(load=load, transform=STEPS[seed % 2], train={"use": "logistic", "max_epochs": 5})
        else:
            train = {"use": "additive", "pairs": 6}
            self.run = run_dir(load=load, transform=ADDITIVE_STEPS[seed % 3], train=train)
        self.model = pla_flow.load_model(self.run, allow_drift=True)  # its batches repeat one row
        self.usual = [rows[at] for at in rng.choice(ROWS, USUAL_ROWS)]
        self.odd = [rows[rng.integers(ROWS)] | {name: cell} for name, column in columns.items() for cell in column.odd]
        rng.shuffle(self.odd)

    def by_command(self, row):
        if not all(isinstance(cell, str) for cell in row.values()):  # a file holds only text
            return None
        write_csv("new.csv", [row], self.separator)
        done = CliRunner().invoke(cli, ["predict", str(self.run), "new.csv", "--allow-drift"], catch_exceptions=False)
        assert done.exit_code in (0, 2), done.output
        answers = [(line["prediction"], float(line["score"])) for line in csv.DictReader(io.StringIO(done.stdout))]
        return None if done.exit_code else answers[0]

    def by_predictor(self, X):
        try:
            return self.model.predict(X)[0], self.model.decision_function(X)[0].max()
        except pla_flow.DataError:
            return None


def by_python_export(module, row):
    try:
        return module["predict"](row), module["score"](row)
    except ValueError:
        return None


def disagreements(way, rows, answers, expected):
    """Give each answer that is not the expected one. To give no answer is allowed."""
    return [
        f"{way}: {row} gives {found}, and not {right}"
        for row, found, right in zip(rows, answers, expected, strict=True)
        if found and (not right or found[0] != right[0] or found[1] != pytest.approx(right[1], rel=1e-9, abs=1e-8))
    ]


@pytest.mark.slow_except("[0-")
@pytest.mark.parametrize(("seed", "trainer"), CASES)
def test_the_command_and_each_form_of_rows_in_python_agree(seed, trainer):
    case = Case(seed, trainer)
    rows = case.usual + case.odd[:SAMPLED_ODD_ROWS]
    answers = {name: [case.by_predictor(form(row)) for row in rows] for name, form in FORMS.items()}
    answers["command"] = list(map(case.by_command, rows))
    expected = [next(filter(None, of_row), None) for of_row in zip(*answers.values(), strict=True)]
    faults = [fault for way in answers for fault in disagreements(way, rows, answers[way], expected)]
    assert not faults, "\n".join(faults)
    assert [way for way in answers if not all(answers[way][:USUAL_ROWS])] == []


@pytest.mark.slow_except("[0-")
@pytest.mark.parametrize(("seed", "trainer"), CASES)
def test_each_export_gives_the_answer_of_predict_or_none(seed, trainer, engines):
    case = Case(seed, trainer)
    rows = case.usual + case.odd
    expected = list(map(case.by_predictor, rows))
    pla_flow.export(case.model, "python", "model.py")
    module = runpy.run_path("model.py")
    answers = [by_python_export(module, row) for row in rows]
    faults = disagreements("python", rows, answers, expected)
    assert all(answers[:USUAL_ROWS])

    def check(way, answers_to, lacks):
        """`lacks` has the types of cell that it cannot be given."""
        fits = [not any(isinstance(cell, lacks) for cell in row.values()) for row in rows]
        own = list(compress(rows, fits))
        faults.extend(disagreements(way, own, answers_to(own), list(compress(expected, fits))))

    with suppress(pla_flow.DataError):  # an export may refuse the whole model
        for name, engine in engines.items():
            check(name, partial(sql_answers, engine, case.model), LACKS.get(name, list))
    with suppress(pla_flow.DataError):
        pla_flow.export(case.model, "onnx", "model.onnx")
        check("onnx", partial(onnx_answers, "model.onnx"), list)
    assert not faults, "\n".join(faults)
