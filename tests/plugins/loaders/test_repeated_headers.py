"""Exports that were joined with cat, and reports with a header on each page."""

import itertools

import openpyxl
import pytest

from support import inspect, plaflow, predictions, run_dir, write

WORDS = [",".join(cells) for cells in itertools.product(["red", "blue"], ["big", "small"], ["yes", "no"])]
MIXED = [f"{at}.5,{'red' if at % 3 else 'blue'},{'yes' if at > 3 else 'no'}" for at in range(8)]
YEARS = [f"{at}.5,{at % 3}.25,1.5,{'yes' if at > 3 else 'no'}" for at in range(8)]
TABLES = {
    "text": ("colour,size,y", WORDS),
    "mixed": ("x,colour,y", MIXED),
    "years": ("2019,2020,2021,y", YEARS),
    "quoted": ('"x (m)","the, colour","y"', MIXED),
    "byte order marks": ('\ufeff"größe","size","y"', WORDS),
    "form feeds": ("\fx,colour,y", MIXED),
    "titles and rules": ("Sales report\nx,colour,y\n---,---,---", MIXED),
}


def pages(heading, rows, count):
    return "\n".join([heading, *rows] * count) + "\n"


def read(file):
    found = inspect(file)
    return {key: found[key] for key in ("rows", "label", "classes", "features")}


@pytest.mark.parametrize("count", [2, 3000])
@pytest.mark.parametrize("kind", TABLES)
def test_a_repeated_header_is_no_row(kind, count):
    heading, rows = TABLES[kind]
    joined = write("joined.csv", pages(heading, rows, count))
    assert read(joined) == read(write("clean.csv", pages(heading, rows * count, 1)))
    assert read(joined)["classes"] == {"no": 4 * count, "yes": 4 * count}
    second_page = heading.count("\n") + 1 + len(rows) + 1
    assert any(f"the repeated header: line {second_page}" in note for note in inspect(joined)["notes"])


@pytest.mark.parametrize("kind", ["text", "mixed"])
def test_predict_passes_over_a_repeated_header(kind):
    heading, rows = TABLES[kind]
    clean = write("clean.csv", pages(heading, rows * 2, 1))
    model = run_dir(load={"use": "csv", "path": clean}, train={"use": "pla", "max_epochs": 5})
    joined = write("joined.csv", pages(heading, rows, 2))
    assert predictions(model, joined) == predictions(model, clean)
    assert "repeated header: line 10" in plaflow("predict", model, joined).stderr


def test_joined_exports_of_pandas_each_count_their_rows():
    rows = [f"{at},{row}" for at, row in enumerate(WORDS)]
    assert inspect(write("a.csv", pages(",colour,size,y", rows, 3)))["classes"] == {"no": 12, "yes": 12}


def test_a_header_above_every_row_of_text_is_asked_about():
    file = write("a.csv", "".join(f"colour,size,y\n{row}\n" for row in WORDS))
    assert "`header: true`" in plaflow("inspect", file, code=2).stderr
    assert inspect(file, header="true")["classes"] == {"no": 4, "yes": 4}


def test_a_sheet_with_a_header_on_each_page():
    book = openpyxl.Workbook()
    for line in pages(*TABLES["text"], 3).splitlines():
        book.active.append(line.split(","))
    book.save("a.xlsx")
    assert inspect("a.xlsx")["classes"] == {"no": 12, "yes": 12}


def test_a_row_that_only_begins_like_the_header_is_data():
    file = write("a.csv", pages("colour,size,y", [*WORDS, "colour,size,yes"], 1))
    assert inspect(file, header="true")["rows"] == 9


def test_a_first_row_of_data_may_recur():
    assert inspect(write("a.csv", "\n".join(WORDS * 3)))["rows"] == 24


def test_a_row_that_could_be_a_repeated_header_or_data_is_asked_about():
    file = write("a.csv", "red,a\nblue,b\ngreen,c\n" * 4)
    assert "`header: false`" in plaflow("inspect", file, code=2).stderr
    assert inspect(file, header="false")["rows"] == 12
    assert inspect(file, header="true")["rows"] == 8


def test_a_row_of_numbers_is_data_though_it_equals_the_header():
    assert inspect(write("a.csv", "0,1,2\n1,1,0\n0,1,2\n2,0,0\n"), header="true")["rows"] == 3
