"""Columns that look like one kind of thing and are another."""

import datetime
import json
import sqlite3
from contextlib import closing

import openpyxl
import pandas as pd
import pytest
import xlwt

from support import inspect, plaflow, predictions, run_dir, write

ROWS = range(120)
SHUFFLED = [at * 7 % 40 for at in ROWS]
DAYS = [f"2024{1 + at % 12:02}{1 + at % 28:02}" for at in SHUFFLED]


def table(name, cells):
    """The label does not follow the cells, so only the name can make the column an id."""
    rows = [f"{at % 7}.5,{cell},{'ab'[(at + at // 40) % 2]}\n" for at, cell in enumerate(cells)]
    return write("a.csv", f"x,{name},y\n" + "".join(rows))


def feature(file, name, **options):
    return {feature["name"]: feature for feature in inspect(file, **options)["features"]}[name]


@pytest.mark.parametrize(
    ("name", "cells", "why"),
    [
        ("phone", [4155550100 + 37 * at for at in SHUFFLED], "phone numbers"),
        ("Fax No", [5550100 + 37 * at for at in SHUFFLED], "phone numbers"),
        ("customerMobile", [f"+4915112345{at:03}" for at in SHUFFLED], "phone numbers"),
        ("agent_phone", [4155550100 + 37 * at for at in SHUFFLED], "phone numbers"),
        ("tel", [f"020 7946 0{at:03}" for at in SHUFFLED], "phone numbers"),
        ("day", DAYS, "dates"),
        ("shipped", [0, "", 99991231, *DAYS], "dates"),
        ("week_start", [20240101, 20240108] * 60, "dates"),
        ("month", [202401 + at % 12 for at in ROWS], "dates"),
        ("when", [45300 + at for at in SHUFFLED], "dates"),
        ("patient", [f"P{at:03}" for at in SHUFFLED], "an id"),
        ("Customer", [f"C-{at}" for at in SHUFFLED], "an id"),
        ("subject", SHUFFLED, "an id"),
        ("user", [f"{at * 2654435761:012x}" for at in SHUFFLED], "an id"),
    ],
)
def test_what_only_names_a_row_is_left_out_unless_asked_for(name, cells, why):
    file = table(name, cells)
    assert inspect(file)["ignored"] == [{"name": name, "why": why}]
    assert feature(file, name, features=f"[x, {name}]")


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("phone", [at % 2 for at in ROWS], "number"),
        ("mobile_revenue", [4155550100 + 37 * at for at in SHUFFLED], "number"),
        ("revenue_mobile", [5550100 + 37 * at for at in SHUFFLED], "number"),
        ("hotel", [4155550100 + 37 * at for at in SHUFFLED], "number"),
        ("day", [1 + at % 28 for at in ROWS], "number"),
        ("steps_per_day", [12000 + 500 * at for at in SHUFFLED], "number"),
        ("population", [20240101 + 977 * at for at in SHUFFLED], "number"),
        *((name, [f"K{at:03}" for at in SHUFFLED], "text") for name in ("item", "line", "card", "account")),
        ("subject", [f"{['CS', 'MA', 'PH'][at % 3]}{100 + at}" for at in SHUFFLED], "text"),
        ("customer", [f"C{at % 4}" for at in ROWS], "text"),
        ("level", ["A1.1", "A1.2", "A2.1"] * 9, "text"),
        ("group", ["Б1", "Б2", "Б3"] * 9, "text"),
        ("dose", ["≤0.25", "≤0.50"] * 9, "text"),
    ],
)
def test_a_measure_or_category_under_a_like_name_is_kept(name, cells, kind):
    assert feature(table(name, cells), name)["kind"] == kind


@pytest.mark.parametrize("prices", [["S/ 9.90", "S/ 19.90", "S/ 5.00"], ["Ж10", "Ж25", "Ж5"]])
def test_a_few_prices_with_an_unknown_sign_are_no_categories(prices):
    file = table("price", prices * 9)
    message = plaflow("inspect", file, code=2).stderr
    assert "line 2, column 'price'" in message and "`text: ['price']`" in message
    assert feature(file, "price", text="price")["values"] == prices


@pytest.mark.parametrize(
    ("number_format", "hours"), [("[h]:mm:ss", [1.5, 36, 0]), ("[mm]:ss", [1.5, 36, 0]), ("mm:ss", [0.25, 0.5, 0])]
)
@pytest.mark.parametrize("file", ["a.xlsx", "a.xls"])
def test_a_duration_in_a_workbook_is_a_number_of_hours(file, number_format, hours):
    rows = [["took", "y"], *([value / 24, "ab"[at % 2]] for at, value in enumerate(hours))]
    if file == "a.xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cell in book.active["A"]:
            cell.number_format = number_format
    else:
        book = xlwt.Workbook()
        sheet = book.add_sheet("rows")
        for at, (took, label) in enumerate(rows):
            sheet.write(at, 0, took, xlwt.easyxf(num_format_str=number_format))
            sheet.write(at, 1, label)
    book.save(file)
    assert feature(file, "took")["mean"] == sum(hours) / 3


def test_a_duration_in_parquet_is_a_number_of_hours():
    took = [datetime.timedelta(minutes=90), datetime.timedelta(days=1.5), None]
    pd.DataFrame({"took": took, "y": list("aba")}).to_parquet("a.parquet")
    found = feature("a.parquet", "took")
    assert (found["mean"], found["missing"]) == (18.75, 1)


REGIONS = pd.DataFrame({"x": [1, "NA", 3] * 4, "region": ["NA", "EU", None] * 4, "y": list("abb") * 4})


def save_regions(file):
    if file.endswith(".json"):
        write(file, REGIONS.to_json(orient="records"))
    else:
        with closing(sqlite3.connect(file)) as database:
            REGIONS.to_sql("rows", database, index=False)
    return file


@pytest.mark.parametrize("file", ["a.json", "a.db"])
def test_in_a_format_with_nulls_na_is_a_value_among_text_only(file):
    found = inspect(save_regions(file))
    x, region = found["features"]
    assert (x["mean"], x["missing"]) == (2, 4)
    assert (sorted(region["values"]), region["missing"]) == (["EU", "NA"], 4)
    assert "`missing: ['NA']`" in found["notes"][0]
    assert feature(file, "region", missing="NA")["missing"] == 8


@pytest.mark.parametrize(("use", "file"), [("json", "a.json"), ("csv", "a.csv")])
def test_new_rows_read_na_as_training_did_in_any_format(use, file):
    save_regions("a.json")
    REGIONS.to_csv("a.csv", index=False)
    model = run_dir(load={"use": use, "path": file}, transform="impute", train={"use": "pla", "max_epochs": 9})
    assert predictions(model, "a.json") == predictions(model, "a.csv")


def test_an_empty_json_file_is_a_failed_export_and_an_empty_array_is_not():
    rows = write("a.json", json.dumps([{"x": 1, "y": "a"}, {"x": 5, "y": "b"}]))
    model = run_dir(load={"use": "json", "path": rows}, train="pla")
    for text in ("", " \n"):
        assert "new.json is empty" in plaflow("predict", model, write("new.json", text), code=2).stderr
    assert plaflow("predict", model, write("new.json", "[]")).stdout == "prediction,score\n"


def test_a_full_stop_after_some_labels_makes_no_new_class():
    def classes(labels, **options):
        rows = "".join(f"{at}.5,{label}\n" for at, label in enumerate(labels * 5))
        return inspect(write("a.csv", f"x,y\n{rows}"), **options)["classes"]

    assert classes(["yes", "no", "yes.", "no."]) == classes(["yes", "no", "yes", "no"])
    assert len(classes(["yes", "no", "yes.", "no."], match_case=True)) == 4
    assert len(classes(["yes.", "no.", ".", ".."])) == 4
