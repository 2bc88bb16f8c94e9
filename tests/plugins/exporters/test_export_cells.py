"""How the SQL and ONNX exports read cells. They give `predict`'s answer or none, and never another."""

import csv
import math
import random
import unicodedata
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import onnx
import pytest

import pla_flow
from exported import DIALECTS, engine_named, onnx_answers, query, sql_answers
from support import plaflow, predictions, run_dir, write

STEPS = [{"use": "impute", "flag": True}, "standardize"]


def trained(rows, first=(), **options):
    """Train on several copies of these rows, or cells of the column `x`, with random labels."""
    rng = random.Random(0)
    rows = as_rows(rows)
    with Path("train.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow([*rows[0], "y"])
        writer.writerows([*row.values(), rng.choice("ab")] for row in rows * max(1, 150 // len(rows)))
    load = {"use": "csv", "path": "train.csv", "features": list(rows[0]), **options}
    return run_dir(load=load, transform=[*first, *STEPS], train={"use": "logistic", "max_epochs": 3})


def as_rows(cells):
    return [cell if isinstance(cell, dict) else {"x": cell} for cell in cells]


def by_predict(run, rows):
    model = pla_flow.load_model(run)
    answers = []
    for row in rows:
        try:
            answers.append((model.predict([row])[0], model.decision_function([row])[0]))
        except pla_flow.DataError:
            answers.append(None)
    return answers


def by_export(target, run, rows):
    if target == "onnx":
        plaflow("export", run, "--to", "onnx", "-o", "model.onnx")
        return onnx_answers("model.onnx", rows)
    return sql_answers(target, run, rows)


def check(target, run, *, scored=(), refused=(), odd=()):
    """The export must answer for the `scored` cells, must not for the `refused` ones, and may for the `odd` ones."""
    rows = as_rows([*scored, *refused, *odd])
    found = by_export(target, run, rows)
    answered = [row for row, answer in zip(rows, found, strict=True) if answer]
    assert [row for row in as_rows(scored) if row not in answered] == []
    assert not any(found[len(scored) : len(scored) + len(refused)]) and not any(by_predict(run, as_rows(refused)))
    for row, answer, expected in zip(answered, filter(None, found), by_predict(run, answered), strict=True):
        assert expected and answer[1] == pytest.approx(expected[1], rel=1e-9, abs=1e-9), row
        assert answer[0] == expected[0] or abs(answer[1]) < 1e-9, row
    return len(answered) - len(scored)


@pytest.fixture(params=[*DIALECTS, "onnx"])
def target(request):
    return engine_named(request, request.param)


def test_a_point_after_decimal_commas_marks_thousands_in_text_but_not_in_a_column_of_numbers(engine):
    cells = ["1.822,29", "12,5", "-3.000,00", "7", "1 234,5"]
    typed = [2.5, 2.125, -2.125, Decimal("2.500"), 7, 1e-7]
    check(engine, trained(cells), scored=[*cells, "2.500", "-2.500", " 2.500", *typed], refused=["1.2.3", "1,2,3"])


@pytest.mark.parametrize(
    "cells",
    [
        ["500.00-", "(12)", "−5", "+3", "1,262.02", "1e-07", ".5", "1'000'000", "12,34,567.5"],
        ["($1,262.02)", "$980", "-$5.50", "$ (12)", "$-3", "$7.25-"],
        ["55%", "0.5%", "-3 %", "(12)%", "100%"],
        ["1.822,29\xa0€", "-12,50 €", "1\u202f234,00 €", "3 €"],
        ["80 m²", "120.5 m²", "33m2", "75 m2"],
    ],
    ids=lambda cells: cells[0],
)
def test_sql_scores_the_signs_and_units_of_the_training_rows(engine, cells):
    check(engine, trained(cells), scored=[*cells, "12", 12, 12.5, "", None])


def test_a_cell_that_predict_refuses_is_null(engine):
    refused = ["10-20", "2024-01-05", "1.2.3", "1 2", "1_000", "1e", "--5", "five", "5 kg", "1e999", math.inf]
    check(engine, trained(["1.5", "2", "30"]), scored=["10"], refused=refused)


def test_a_share_after_percentages_has_no_answer(target):
    text = [] if target == "onnx" else ["0.55"]
    check(target, trained(["55%", "3%", "80%"]), scored=[55, 0, 1.5], refused=[0.55, 1, -0.2, math.inf, *text])


def test_missing_words_and_marks_are_missing(target):
    rows = [{"n": n, "c": c} for n, c in [("1", "a"), ("2.5", "b"), ("-999", "a"), ("4", "-999"), ("k.A.", "b")]]
    numbers = [None, math.nan, -999, -999.0] + ([] if target == "onnx" else ["NA", " n/a", "-", "K.A.", "-999.00"])
    cells = [{"n": n, "c": "a"} for n in numbers] + [{"n": 1, "c": c} for c in [None, "NULL", "k.a.", -999, -999.0]]
    check(target, trained(rows, missing=[-999, "k.A."]), scored=cells)


def test_a_known_category_is_never_taken_for_an_unseen_one(target):
    known = ["Bonn ", "Ulm", "New York", "Zürich", "Straße", "izmir", "北京", "Москва"]
    respelt = ["Bonn ", "New\xa0York", "New  York", " ULM\t"]
    unseen = ["Paris", "München", "上海", "омск", "10-20", "12"]
    odd = ["Zu\u0308rich", "New   York", "STRASSE", "Ｕｌｍ", "Ulm\u3000", "Ulm\n", "İzmir", "мОсква", "zÜrich"]
    scored = ["Bonn", *known[1:], "ZÜRICH", "bonn", *unseen]
    check(target, trained(known), scored=scored + ([] if target == "onnx" else respelt), odd=odd + respelt)


def test_categories_that_differ_only_in_letter_case_stay_apart(target):
    check(target, trained(["Ab", "ab", "c"], match_case=True), scored=["Ab", "ab", "C"], odd=["AB", "aB"])


def test_a_code_is_known_as_a_number(target):
    run = trained(["01234", "00501", "1.10", "2.5", "7"], text=["x"])
    decimals = [Decimal("1.10"), Decimal("2.50"), Decimal("7.00")]
    scored = [1234, 1234.0, "1234", 1.1, 7.0, 99999, 12340] + ([] if target == "onnx" else decimals)
    check(target, run, scored=scored, odd=["+7", "007", "7e0", "1.234e3", *decimals])


def test_a_boolean_stands_for_0_and_1(engine):
    check(engine, trained(["0", "1"]), scored=[True, False, 1, "t", "FALSE"])


@pytest.mark.parametrize("words", [("0", "1"), ("t", "f"), ("true", "false"), ("Yes", "No")])
def test_a_boolean_stands_for_a_category(target, words):
    check(target, trained(words, text=["x"]), scored=[True, False, 1, 0])


def test_a_postgresql_table_is_scored_as_its_dump_is(postgres):
    table = """
        SELECT setseed(0);
        CREATE TEMP TABLE data AS SELECT *, paid <> (code > 2) OR amount > 900 AS y FROM (SELECT
            random() < 0.5 AS paid, nullif(random() < 0.3, random() < 0.1) AS member,
            (1 + floor(random() * 4) / 2)::numeric(5, 2) AS code, (random() * 1000)::numeric(8, 2) AS amount,
            (ARRAY['north', 'south'])[1 + round(random())]::char(8) AS region, random() AS noise
        FROM generate_series(1, 1000)) AS cells;"""
    with postgres.connect() as connection, connection.execute(table).copy("COPY data TO STDOUT CSV HEADER") as dump:
        write("dump.csv", b"".join(dump).decode())
    plaflow("new", "workflow", "dump.csv", "--set", "text=[code]")
    run = run_dir("dump.yaml")
    found = query(postgres, table, plaflow("export", run, "--to", "sql", "--set", "dialect=postgres").stdout)
    expected = predictions(run, "dump.csv")
    assert [row[0] for row in found] == [row["prediction"] for row in expected]
    assert [row[1] for row in found] == pytest.approx([float(row["score"]) for row in expected], abs=1e-9)


def moments(count, seed=0):
    rng = random.Random(seed)
    return [datetime(1995, 1, 1) + timedelta(seconds=rng.randrange(10**9)) for _ in range(count)]


def trained_on_dates(format):
    pairs = zip(moments(300), moments(300, 1), strict=True)
    rows = [{"a": a.strftime(format), "b": b.strftime(format)} for a, b in pairs]
    calendar = {"use": "calendar", "between": [["a", "b"]]}
    return trained([*rows, {"a": "", "b": ""}], [calendar], dates={"a": format, "b": format}), rows


def test_typed_dates_give_their_calendar_parts_and_the_days_between(target):
    run, _ = trained_on_dates("%Y-%m-%d %H:%M:%S")
    edges = [datetime(1900, 2, 28, 23), date(1900, 3, 1), date(2000, 2, 29), datetime(1969, 12, 31, 23, 59, 59, 5000)]
    check(target, run, scored=[{"a": a, "b": date(2024, 3, 1)} for a in [*moments(60, 2), *edges, None]])


@pytest.mark.parametrize("format", ["%Y-%m-%dT%H:%M:%S", "%d.%m.%Y %H:%M", "%m/%d/%y", "%Y%m%d"])
def test_sql_reads_dates_in_iso_and_in_the_training_format(engine, format):
    run, rows = trained_on_dates(format)
    scored = ["2024-02-29", "2024-02-29 9:05", "2024-02-29T23:30:00.5+02:00", date(2024, 1, 2), "NA", "9999-12-31"]
    refused = ["2023-02-29", "2024-13-01", "2024-04-31", "2024-01-05 24:00", "soon", "31.02.2024", "2/30/24"]
    scored, refused = ([{"a": rows[0]["a"], "b": cell} for cell in cells] for cells in (scored, refused))
    check(engine, run, scored=rows[:30] + scored, refused=[*refused, {"a": "", "b": "soon"}])


def test_sql_reads_lists(engine):
    cells = ["Music, Sport", "Sport", "Live art;Music", "Bücher|Sport", ""]
    other = ["sport,MUSIC", '["Music", "Live art"]', "{Music,Sport}", "Music, Chess", "Music,Music", "NA", None]
    check(engine, trained(cells, lists=["x"]), scored=cells + other, odd=["Bu\u0308cher", "Music,   Sport"])
    cells = ["1,2", "3", "1,10", "2,3,10"]
    check(engine, trained(cells, lists=["x"]), scored=[*cells, 3, "10, 1"], odd=["01,2", "1.0", "1,7"])


def test_a_column_that_an_export_cannot_read_is_refused_by_name():
    def refusal(run, target):
        return " ".join(plaflow("export", run, "--to", target, code=2).stderr.split())

    assert "'x' into choices. Export to `python` or `sql`" in refusal(trained(["a,b", "b"], lists=["x"]), "onnx")
    assert "column 'a': SQL cannot read dates in the format" in refusal(trained_on_dates("%Y-%d-%m")[0], "sql")


def test_an_onnx_model_says_what_its_inputs_must_be():
    plaflow("export", trained([{"n": "5%", "c": "u"}, {"n": "7%", "c": "v"}]), "--to", "onnx", "-o", "model.onnx")
    notes = {note.key: note.value for note in onnx.load("model.onnx").metadata_props}
    assert "a double" in notes["n"] and "12 % is given as 12" in notes["n"] and "a string" in notes["c"]


NUMBER_SLIPS = [*"0019.,.,-+() '’e#_−\xa0%$€\t", "000"]
TEXT_SLIPS = [*"0015..,;-+ e \xa0\t\nİßſ\u212a\u0308ü海Ö−ｎ[]\"'", ".0"]
COLUMNS = {
    "no mark seen": (["12", "7", "-30"], {}, ["1,234", "1,234,567", "1.5", "1e-07", "NA"], NUMBER_SLIPS),
    "dollars": (["($1,262.02)", "$980", "$5.50-"], {}, ["1,23,456.5", "1.5E+3", ".5"], NUMBER_SLIPS),
    "euros": (["1.822,29 €", "-12,5 €"], {}, ["2.500", "1 234 567", "1,5e3"], NUMBER_SLIPS),
    "percent": (["55%", "0.5%", "-1"], {"missing": [-1]}, ["0.55", "12", "(3)%"], NUMBER_SLIPS),
    "places": (["Bonn", "New York", "Zürich", "Straße", "İzmir", "北京", ""], {}, ["Köln", "null"], TEXT_SLIPS),
    "codes": (["01234", "5", "05", "1.10", "-3", "0", "A1"], {"text": ["x"], "missing": [-9]}, ["-9"], TEXT_SLIPS),
    "truths": (["t", "f"], {}, ["true", "No", "1", "0"], TEXT_SLIPS),
}


def mistyped(cells, slips, count=300):
    """Give cells with one or two characters added, dropped or changed, or in another letter case or Unicode form."""
    rng = random.Random(0)
    found = []
    for cell in rng.choices(cells, k=count):
        for _ in range(rng.randint(1, 2)):
            at = rng.randint(0, len(cell))
            slipped = cell[:at] + rng.choice(["", *slips]) + cell[at + rng.randint(0, 1) :]
            cell = rng.choice([slipped] * 6 + [cell.swapcase(), unicodedata.normalize("NFD", cell)])
        found.append(cell)
    return list(dict.fromkeys(found))


@pytest.mark.parametrize("name", COLUMNS)
def test_a_mistyped_cell_gets_the_answer_of_predict_or_none(target, name):
    cells, options, more, slips = COLUMNS[name]
    odd = mistyped(cells + more, slips)
    if target == "onnx" and slips is NUMBER_SLIPS:
        odd = [round(random.Random(seed).gauss(), 1) * 10.0 ** (seed % 3) for seed in range(100)]
    assert check(target, trained(cells, **options), odd=odd) > 20


def test_a_mistyped_list_gets_the_answer_of_predict_or_null(engine):
    cells = ["Music, Live art", "Bücher;Music", "it's"]
    assert check(engine, trained(cells, lists=["x"]), odd=mistyped([*cells, '["Music", "Go"]'], TEXT_SLIPS)) > 20


@pytest.mark.parametrize("format", ["%d.%m.%Y %H:%M", "%m/%d/%y"])
def test_a_mistyped_date_gets_the_answer_of_predict_or_null(engine, format):
    run, rows = trained_on_dates(format)
    cells = [text for moment in moments(9) for text in (moment.strftime(format), f"{moment}.25+02:00", str(moment))]
    assert check(engine, run, odd=[{"a": cell, "b": rows[0]["b"]} for cell in mistyped(cells, "00123969 :-.TZ/")]) > 20
