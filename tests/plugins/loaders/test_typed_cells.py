"""Cells of the formats that have types: JSON, SQLite, workbooks, Parquet, Feather, ARFF and DataFrames."""

import datetime as dt
import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt

import pla_flow
from support import inspect, plaflow, predictions, run_dir, write

DAY, MINUTE = dt.date(2024, 12, 31), dt.datetime(2024, 12, 31, 23, 59)


@pytest.fixture
def model():
    return run_dir(load={"use": "csv", "path": write("train.csv", "amt,y\n1,a\n2,a\n130,b\n150,b\n")}, train="pla")


def kept(model, file):
    return [row["cell"] for row in predictions(model, file, "--keep", "cell")]


def means(file, **options):
    return {feature["name"]: (feature["mean"], feature["missing"]) for feature in inspect(file, **options)["features"]}


@pytest.mark.parametrize("before", [1, 300])
@pytest.mark.parametrize("other", ["AMT", " amt "])
def test_json_keys_that_differ_in_case_or_padding_are_one_column(model, before, other):
    rows = [{"amt": 130}] * before + [{other: 130}]
    found = predictions(model, write("new.json", json.dumps(rows)))
    assert found == [found[0]] * len(rows) and found[0]["prediction"] == "b"
    labelled = [{"amt": 2, "y": "a"}] * before + [{other: 2, "Y": "b"}]
    assert means(write("a.json", json.dumps(labelled))) == {"amt": (2, 0)}


@pytest.mark.parametrize("before", [1, 300])
def test_json_keys_stay_apart_if_a_row_has_both(before):
    rows = [{"a": 1, "y": 0}, {"A": 5, "y": 1}] * before + [{"a": 1, "A": 5, "y": 1}]
    assert means(write("a.json", json.dumps(rows))) == {"a": (1, before), "A": (5, before)}


def test_keys_in_python_follow_the_same_rule():
    rows = [{"a": 1, "A": 0, "unit price": 1}, {"a": 2, "A": 1, "Unit_Price": 9}]
    fit = pla_flow.fit("pla", rows, ["no", "yes"])
    assert len(fit.model.weights) == 3 and fit.model.predict(rows).tolist() == ["no", "yes"]


def database(script):
    with closing(sqlite3.connect("a.db")) as opened:
        opened.executescript(script)
    return "a.db"


def test_a_query_may_use_a_virtual_table_but_may_not_write():
    file = database("CREATE TABLE t (xs, y); INSERT INTO t VALUES ('[1, 2]', 'a'), ('[6]', 'b')")
    before = Path(file).read_bytes()
    assert means(file, query="SELECT value AS x, y FROM t, json_each(t.xs)") == {"x": (3, 0)}
    for query in ("UPDATE sqlite_master SET name = 'u' RETURNING *", "PRAGMA writable_schema = 1"):
        plaflow("inspect", file, "--set", f"query={query}", code=2)
    assert Path(file).read_bytes() == before


def test_a_table_of_full_text_search_is_read():
    file = database("CREATE VIRTUAL TABLE t USING fts5(x, y); INSERT INTO t VALUES (1, 'a'), (3, 'b')")
    assert means(file, table="t") == {"x": (2, 0)}


def test_a_table_may_be_named_like_those_of_sqlite_itself():
    table = "CREATE TABLE SQLiteData (id INTEGER PRIMARY KEY AUTOINCREMENT, x, y)"
    file = database(f"{table}; INSERT INTO SQLiteData (x, y) VALUES (1, 'a'), (3, 'b')")
    assert means(file) == means(file, table="sqlitedata") == {"x": (2, 0)}


@pytest.mark.parametrize("dtype", [">f8", ">f4", ">i4", ">u2", np.longdouble, np.float16])
def test_a_frame_may_have_any_type_of_number(dtype):
    x, y = np.array([1, 2, 8, 9]), np.array([0, 0, 1, 1])
    frame = pd.DataFrame({"x": x.astype(dtype)})
    fit = pla_flow.fit("pla", frame, y.astype(dtype))
    assert fit.model.weights == pla_flow.fit("pla", pd.DataFrame({"x": x}), y).model.weights
    assert fit.model.predict(frame).tolist() == y.tolist()


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table, dict, lambda columns: pl.DataFrame(columns).to_dicts()])
def test_a_long_code_beside_a_null_stays_exact(make):
    codes = [2**53, 2**53 + 1]
    file = write("a.csv", "code,y\n" + f"{codes[0]},a\n{codes[1]},b\n" * 3)
    run = pla_flow.run({"load": {"use": "csv", "path": file, "text": ["code"]}, "train": "pla"})
    assert run.models["pla"].predict(make({"code": [*codes, None]})).tolist()[:2] == ["a", "b"]


def xlsx(rows, formats=(), hidden=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell, number_format in zip(book.active["B"][1:], formats, strict=False):
        cell.number_format = number_format
    for row in hidden:
        book.active.row_dimensions[row].hidden = True
    book.save("a.xlsx")
    return "a.xlsx"


def xls(rows, formats=(), hidden=()):
    book = xlwt.Workbook()
    sheet = book.add_sheet("rows")
    for row, values in enumerate(rows):
        for column, value in enumerate(values):
            number_format = formats[row - 1] if formats and row and column == 1 else "General"
            sheet.write(row, column, value, xlwt.easyxf(num_format_str=number_format))
        sheet.row(row).hidden = row + 1 in hidden
    book.save("a.xls")
    return "a.xls"


@pytest.mark.parametrize("save", [xlsx, xls])
def test_hidden_rows_are_read_and_mentioned(save):
    rows = [["x", "y"], [1, "a"], [2, "b"], [3, "a"], [5, "b"]]
    found = inspect(save(rows, hidden=[3, 4]))
    assert found["rows"] == 4 and any("2 rows that the sheet hides" in n and "row 3, 4" in n for n in found["notes"])
    assert not any("hides" in note for note in inspect(save(rows))["notes"])


@pytest.mark.parametrize("save", [xlsx, xls])
def test_the_dates_of_a_workbook_are_iso_text(model, save):
    rows = [["amt", "cell"], [1, DAY], [2, MINUTE], [3, dt.datetime(2024, 12, 31)], [4, MINUTE], [5, dt.time(8, 30)]]
    file = save(rows, ["d/m/yy", "d/m/yy h:mm", "d/m/yy h:mm", "d/m/yy", "h:mm"])
    assert kept(model, file) == [str(DAY), str(MINUTE), "2024-12-31 00:00:00", str(MINUTE), "08:30:00"]


ARROW_CELLS = [
    (DAY, pa.date32(), "2024-12-31"),
    (DAY, pa.date64(), "2024-12-31"),
    (MINUTE, pa.timestamp("ns"), "2024-12-31 23:59:00"),
    (MINUTE.replace(microsecond=50_000), pa.timestamp("ms"), "2024-12-31 23:59:00.050"),
    (MINUTE.replace(tzinfo=ZoneInfo("Asia/Kolkata")), pa.timestamp("us", "Asia/Kolkata"), "2024-12-31 23:59:00+05:30"),
    (MINUTE.replace(tzinfo=dt.UTC), pa.timestamp("us", "-05:00"), "2024-12-31 18:59:00-05:00"),
    (["a", "ü"], pa.list_(pa.string()), '["a", "ü"]'),
    ([1, 2], pa.large_list(pa.int8()), "[1, 2]"),
]


def save_feather(table, name, writer=pa.ipc.new_file):
    with writer(name, table.schema) as opened:
        opened.write_table(table, max_chunksize=3)


@pytest.mark.parametrize("save", [pq.write_table, save_feather])
def test_arrow_dates_are_iso_text_and_lists_are_json(model, save):
    for value, kind, text in ARROW_CELLS:
        save(pa.table({"amt": [1, 2], "cell": pa.array([value, None], kind)}), "new")
        assert kept(model, "new") == [text, ""]


def test_a_json_list_is_json_text(model):
    rows = [{"amt": 1, "cell": ["a", "ü"]}, {"amt": 2, "cell": None}, {"amt": 3, "cell": "b"}]
    assert kept(model, write("new.json", json.dumps(rows))) == ['["a", "ü"]', "", "b"]


@pytest.mark.parametrize("make", [list, tuple, set, np.array])
def test_the_lists_of_a_frame_are_left_out(make):
    frame = pd.DataFrame({"x": [1, 2, 8, 9], "tags": [make(["a", "b"]), make(["a"]), None, make(["a"])]})
    assert len(pla_flow.fit("pla", frame, list("aabb")).model.weights) == 1


@pytest.mark.parametrize(
    ("declared", "cell", "text"),
    [
        ("", "2024-12-31T23:59:00", "2024-12-31 23:59:00"),
        ("yyyyMMdd", "20241231", "2024-12-31"),
        ('"dd/MM/yy HH:mm"', '"01/02/24 23:59"', "2024-02-01 23:59:00"),
        ("\"d MMM yyyy 'at' h a Z\"", "'1 Feb 2024 at 9 PM +0100'", "2024-02-01 21:00:00+01:00"),
        ("yyyy-ww", "2024-05", "2024-05"),
    ],
)
def test_an_arff_date_is_read_by_its_declared_format(model, declared, cell, text):
    head = f"@relation r\n@attribute amt real\n@attribute cell date {declared}\n@data\n"
    assert kept(model, write("new.arff", f"{head}1,{cell}\n2,?\n")) == [text, ""]


def test_feather_in_each_of_its_forms_is_read_as_parquet_is():
    frame = pd.DataFrame({"x": range(8), "grade": pd.Categorical([1, 2] * 4), "c": ["NA", "EU"] * 4, "y": [0, 1] * 4})
    frame.to_parquet("a.parquet")
    frame.to_feather("pandas.feather")
    pl.from_pandas(frame.astype({"grade": str})).write_ipc("polars.ipc")
    save_feather(pa.table(frame), "stream.arrow", pa.ipc.new_stream)
    write("a.feather.gz", gzip.compress(Path("pandas.feather").read_bytes()))
    for file in ("pandas.feather", "polars.ipc", "stream.arrow", "a.feather.gz"):
        found = inspect(file)
        assert (found["loader"], found["features"]) == ("feather", inspect("a.parquet")["features"])
    cut_short = write("short.feather", Path("pandas.feather").read_bytes()[:500])
    assert "cannot be read as Feather" in plaflow("inspect", cut_short, code=2).stderr


def test_dates_and_lists_mean_the_same_in_every_typed_form():
    times = pd.date_range("2024-03-25 23:30", periods=28, freq="D", tz="Europe/Berlin")
    columns = {"at": times, "tags": [["a", "b"], ["b"], [], None] * 7, "ns": [[1, 2], [3], [2], [1]] * 7}
    frame = pd.DataFrame(columns).assign(y=list("pqqpqpp") * 4)
    frame.to_parquet("a.parquet")
    frame.to_feather("a.feather")
    pl.from_pandas(frame).write_ipc("polars.feather")
    frame.astype({"at": str}).to_json("a.json", orient="records")
    as_text = {name: [",".join(map(str, cell or ())) for cell in frame[name]] for name in ("tags", "ns")}
    frame.assign(at=times.tz_localize(None), **as_text).to_csv("a.csv", index=False)
    options = {"dates": ["at"], "lists": ["tags", "ns"]}
    train = {"use": "pla", "max_epochs": 9}

    def trained(path):
        load = {"use": path.partition(".")[2], "path": path, **options}
        return pla_flow.run({"load": load, "train": train}).models["pla"]

    model = trained("a.csv")
    for path in ("a.parquet", "a.feather", "polars.feather", "a.json"):
        assert trained(path).weights.tolist() == model.weights.tolist()
    expected = model.decision_function(pd.read_csv("a.csv")).tolist()
    assert len(model.weights) >= 7 + 5 and len(set(expected)) > 1  # the weekdays, and the choices
    for rows in (frame, pl.from_pandas(frame), pa.table(frame), frame.to_dict("records")):
        assert model.decision_function(rows).tolist() == expected
