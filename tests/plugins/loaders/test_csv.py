import re

import numpy as np
import pytest

import pla_flow
from pla_flow_plugins.loaders.csv import Csv
from support import inspect, plaflow, refusal, result, settings, write

HEADER = ["size", "price", "city", "kind"]
ROWS = [
    [f"{1.25 * i - 6:.2f}", f"{990.5 + 431 * i:.1f}", ["Köln", "New York", "Rome"][i % 3], ["no", "yes"][i % 2]]
    for i in range(14)
]


def table(separator=",", header=HEADER, cell=lambda text: text, rows=ROWS):
    return "".join(separator.join(map(cell, row)) + "\n" for row in [*([header] if header else []), *rows])


def number_as(spell):
    return lambda text: spell(float(text)) if text[-1].isdigit() else text


def contents(file, **options):
    found = inspect(file, **options)
    features = [(f["kind"], f["missing"], f["mean"], f.get("categories")) for f in found["features"]]
    return found["rows"], found["classes"], features


def swapped(text):
    return text.translate(str.maketrans(",.", ".,"))


CLEAN = table()
SAVED_AS = {
    "semicolons": table(";"),
    "tabs": table("\t"),
    "pipes": table("|"),
    "blanks": table("   ", cell=lambda text: f'"{text}"' if " " in text else text),
    "no header": table(header=None),
    "quoted": table(cell=lambda text: f'"{text}"'),
    "padded": table(" , "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": table("\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "title": "Sales, by city\n\n" + CLEAN,
    "padded title": "Sales,,,\nRows:,14,,\n,,,\n" + CLEAN,
    "title and no header": "Sales\n" + table(header=None),
    "comments": "# made, in, a, hurry\n" + CLEAN.replace("\n-1.00", "\n# checked\n-1.00"),
    "commented header": "# " + CLEAN,
    "sep line": "sep=;\n" + table(";"),
    "groups above": "measures,measures,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n-1.00", "\n\n,,,\n  \n-1.00") + ",,,\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "decimal commas": table(";", cell=number_as(lambda x: swapped(f"{x}"))),
    "thousands commas": table(cell=number_as(lambda x: f'"{x:,}"')),
    "thousands points": table(";", cell=number_as(lambda x: swapped(f"{x:,}"))),
    "currency": table(cell=number_as(lambda x: f"(${-x})" if x < 0 else f"${x}")),
    "minus sign": CLEAN.replace("-", "−"),
    "letter case": CLEAN.replace("yes", "Yes", 2).replace("Rome", "ROME", 1),
    "pandas index": table(header=["", *HEADER], rows=[[str(i), *row] for i, row in enumerate(ROWS)]),
    "r row names": table(rows=[[f'"{i + 1}"', *row] for i, row in enumerate(ROWS)]),
    "rule": CLEAN.replace("kind\n", "kind\n----,-----,----,----\n"),
    "pounds": table(cell=number_as(lambda x: f"£{x}" if x > 0 else f"-£{-x}")).encode("cp1252"),
    "numbered columns": table(header=["0", "1", "2", "3"]),
    "ids, dates and names": table(
        header=["OrderID", "day", "who", *HEADER],
        rows=[
            [str(7001 + 3 * i), f"{i + 1} Jan 2024", f"buyer {'abcdefghijklmn'[i]}", *row] for i, row in enumerate(ROWS)
        ],
    ),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(way):
    expected = (14, {"no": 7, "yes": 7}, [("number", 0, 2.125, None), ("number", 0, 3792, None), ("text", 0, None, 3)])
    assert contents(write("rows.csv", SAVED_AS[way])) == expected


@pytest.mark.parametrize(
    ("text", "place", "option"),
    [
        (CLEAN + "29.75,53088.0,Total,yes\n", "line 16", {"skip_lines": "[-1]"}),
        (CLEAN + "29.75,53088.0,Rome,yes\n", "line 16", {"skip_lines": "[-1]"}),
        (CLEAN + "29.75,53088.0,Rome,yes\n", "line 16", {"last_row_is_data": "true"}),
        (CLEAN + "Source: the shop\n", "line 16", {"skip_lines": "[16]"}),
        (CLEAN.replace("kind\n", "kind\ncm,EUR,,\n"), "line 2, column 'size'", {"skip_lines": "[2]"}),
        (CLEAN.replace("-3.50", "large"), "line 4, column 'size'", {"missing": "large"}),
        (CLEAN.replace("-3.50", "inf"), "line 4, column 'size'", {"missing": "inf"}),
        (CLEAN.replace("Rome,no", "Rome,?", 1), "line 4, column 'kind'", {"drop_missing": "true"}),
        ("x\ty\n950\ta\n1.250\tb\n", "line 3, column 'x'", {"decimal": ","}),
        ("0,1,2\n0,0,0\n1,1,2\n2,0,1\n", "line 1", {"header": "true"}),
        ("link,spam\nyes,spam\nno,ham\nyes,spam\nno,ham\n", "line 1", {"header": "true"}),
        ("x,y\n" + "".join(f"{'<' * (i < 30)}{i}.5,{i % 2}\n" for i in range(99)), "line 2", {"text": "x"}),
        ("x;y\n1,234;a\n5,678;b\n", "line 2, column 'x'", {"decimal": ","}),
        ("x,y\n1,y\n2,y\n3,Y\n4,n\n", "line 4, column 'y'", {"match_case": "false"}),
        ("kids,y\n0,a\n1,b\n2,a\nmany,b\n", "line 5, column 'kids'", {"text": "kids"}),
        ("big,2.5,7.5,c\n" + "1.5,2.5,3.5,a\n2.5,1.5,0.5,b\n" * 3, "line 1", {"header": "true"}),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_option_that_settles_it(text, place, option):
    said = plaflow("inspect", write("rows.csv", text), code=2).stderr
    assert f"rows.csv, {place}" in said and f"`{next(iter(option))}: " in said
    plaflow("inspect", "rows.csv", *settings(option))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "is empty"),
        ("a,b,c\n", "no rows"),
        (CLEAN.replace("-3.50,", ""), "line 4 has 3 cells"),
        (CLEAN.replace("-3.50", "-3,50"), "line 4 has 5 cells"),
        (CLEAN.replace("Rome,no", 'Rome,"no', 1), "line 4: a quote"),
        (CLEAN.replace("-3.50", "3 kg"), "another unit"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not text"),
    ],
)
def test_a_broken_file_is_refused(text, expected):
    assert expected in plaflow("inspect", write("rows.csv", text), code=2).stderr


def test_a_measurement_stays_though_it_is_unique_and_sorted():
    write("rows.csv", "hours,year,valid,y\n" + "".join(f"{i},{1990 + i},{i * 3},{i > 9}\n" for i in range(1, 40)))
    assert [feature["name"] for feature in inspect("rows.csv")["features"]] == ["hours", "year", "valid"]


def test_an_id_is_said_to_be_left_out_and_can_be_asked_for():
    write("rows.csv", "Id,x,y\n" + "".join(f"{i},{i % 3},{i > 5}\n" for i in range(1, 11)))
    assert inspect("rows.csv")["ignored"] == [{"name": "Id", "why": "row numbers"}]
    assert [f["name"] for f in inspect("rows.csv", features="[' ID ', 1]")["features"]] == ["Id", "x"]


def test_a_missing_number_needs_a_way_out():
    load = {"use": "csv", "path": write("rows.csv", CLEAN.replace("-3.50", "NA").replace("Köln", "", 1))}
    said = refusal(load=load, train="pla")
    assert "line 4, column 'size'" in said and "impute" in said and "drop_missing" in said
    assert result(load=load, transform="impute", train="pla")["train"]["rows"] == 14
    assert result(load=load | {"drop_missing": True}, train="pla")["train"]["rows"] == 12


@pytest.fixture(scope="module")
def many_lines():
    X = np.random.default_rng(0).normal(size=(120_000, 2))
    return X, [f"{x!r},{y!r},{'ab'[x > 0]}\n" for x, y in X.tolist()]


@pytest.mark.parametrize(
    "oddity",
    [
        "1,2\n",
        "1,2,a,3\n",
        "1,2,\n",
        "",
        "\n",
        ",,\n",
        "?,?,b\n",
        "1_0,2,a\n",
        '1,2,"a\nb"\n',
        "# note\n",
        '1, "2",a\n',
    ],
)
def test_a_large_file_reads_as_its_last_rows_do_alone(many_lines, oddity):
    """A large file takes a quicker way through, which must give the same values and lines."""
    X, lines = many_lines
    ending = "".join(lines[-300:]) + oddity + lines[0]

    def read(text):
        try:
            data = Csv(path=write("rows.csv", "x,y,z\n" + text)).load(pla_flow.Context()).dataset()
        except pla_flow.DataError as error:
            return re.sub(r"\d{3,}", "", str(error)), None
        labels = [data.class_names[label] for label in data.y[-300:]]
        return (str(data.X[-300:].tolist()), labels, (data.rows[-300:] - text.count("\n")).tolist()), data

    (small, _), (large, data) = read(ending), read("".join(lines[:-300]) + ending)
    assert large == small
    assert data is None or np.array_equal(data.X[:120_000], X)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("0,1,2,3,0\n" + "5.1,3.5,1.4,0.2,0\n6.3,3.3,6.0,2.5,1\n" * 2, 4),
        ("0,1,2\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n", 4),
        ("2019,2020,2021,rich\n1.5,2.5,3.5,yes\n2.5,1.5,0.5,no\n1.1,2.2,3.3,yes\n", 3),
        ("length,spam\n120,spam\n30,ham\n150,spam\n20,ham\n", 4),
        ("link,spam\n" + "yes,spam\nno,ham\n" * 20, 40),
        ("1,2,1\n2,3,1\n3,1,-1\n", 3),
        ("0,0,0\n0,1,1\n1,0,1\n1,1,0\n", 4),
        ("0,1,a\n1,1,b\n1,0,b\n", 3),
        (",colour,y\n0,red,no\n1,blue,yes\n2,red,no\n3,blue,yes\n", 4),
        (",colour,y\n7,red,no\n1,blue,yes\n4,red,no\n3,blue,yes\n", 4),
        (",0,1\n0,3,1\n1,4,1\n2,3,0\n", 3),
        ('"x" "y"\n"1" 5 "a"\n"2" 1 "a"\n"3" 7 "b"\n', 3),
        ("-1,0,1\n0.5,1.5,-1\n2.5,0.5,1\n1.5,1.5,-1\n", 4),
        ("T,T,T\nT,F,F\nF,T,F\nF,F,F\n", 4),
        ("x,y\n-2,0\n-1,0\n0,0\n1,1\n2,1\n3,1\n3,1\n", 7),
        (",,a\n1,2,a\n3,4,b\n", 3),
        ("#f00,warm,yes\n#00f,cold,no\n#f00,warm,yes\n#00f,warm,no\n", 4),
        ("# name: data\n# rows: 3\n 1 2 0\n 3 4 1\n 5 6 1\n", 3),
    ],
)
def test_a_header_is_told_from_data(text, rows):
    assert inspect(write("rows.csv", text))["rows"] == rows


@pytest.mark.parametrize("name", ["Roll No", "empid", "EmployeeNumber", "CLIENTNUM", "X", "Unnamed: 0"])
def test_an_id_goes_by_many_names(name):
    write("rows.csv", f"{name},x,y\n" + "".join(f"{i + 1},{i % 7},{i > 9}\n" for i in range(60)))
    assert [column["name"] for column in inspect("rows.csv")["ignored"]] == [name]


@pytest.mark.parametrize("name", ["revenue_to_date", "updated_salary", "ID (mm)", "uric_acid", "atomic number", "x"])
def test_a_measurement_may_have_a_misleading_name(name):
    write("rows.csv", f"{name},z,y\n" + "".join(f"{i * i + 20_000},{i % 7},{i > 9}\n" for i in range(60)))
    assert inspect("rows.csv")["ignored"] == []
