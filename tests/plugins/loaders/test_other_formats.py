"""A file that no loader reads is called by its name, with a way out."""

import io
import pickle
import tarfile

import numpy as np
import pandas as pd
import pytest

from support import inspect, plaflow, write

FRAME = pd.DataFrame({"x": [1.5, 2.5, 3.5, 6.5], "y": list("abab")})
PAGE = "<html>\n<head><title>Sign in, please</title></head>\n<body><p>a, b</p></body>\n</html>\n"
FAST_TEXT = "__label__good what a fine film\n__label__bad dull, and far too long\n" * 3


def stata(version):
    FRAME.to_stata(stream := io.BytesIO(), version=version)
    return stream.getvalue()


def npz():
    np.savez(stream := io.BytesIO(), X=FRAME.x)
    return stream.getvalue()


def tar(mode):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode=mode) as archive:
        archive.add(write("rows.csv", FRAME.to_csv()))
    return stream.getvalue()


FILES = {
    "a.sav": (lambda: b"$FL2@(#) IBM SPSS STATISTICS" + bytes(200), "SPSS", "read_spss"),
    "a.sas7bdat": (lambda: bytes(12) + bytes.fromhex("c2ea8160b31411cf") + bytes(200), "SAS", "read_sas"),
    "a.xpt": (lambda: "HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!" + "0" * 32, "SAS", "read_sas"),
    "old.dta": (lambda: stata(114), "Stata", "read_stata"),
    "new.dta": (lambda: stata(118), "Stata", "read_stata"),
    "a.tar.gz": (lambda: tar("w:gz"), "tar archive", "tar -xf"),
    "a.npz": (npz, "NumPy arrays", "numpy.save"),
    "a.pkl": (lambda: pickle.dumps(FRAME), "pickle", "CSV"),
    "a.orc": (FRAME.to_orc, "ORC", "CSV"),
    "a.duckdb": (lambda: bytes(8) + b"DUCK@" + bytes(200), "DuckDB", "CSV"),
    "a.tar": (lambda: tar("w"), "tar archive", "tar -xf"),
    "page.csv": (lambda: "\n\n<!DOCTYPE html>\n" + PAGE, "web page", "download"),
    "bare page.csv": (lambda: PAGE, "web page", "download"),
    "page.json": (lambda: "<!doctype html>\n" + PAGE, "web page", "download"),
    "page.xlsx": (lambda: "<!doctype html>\n" + PAGE, "web page", "download"),
    "table.xls": (lambda: "<table><tr><td>1</td></tr></table>", "web page", "save that as CSV"),
    "a.xml": (lambda: FRAME.to_xml(parser="etree"), "XML", "CSV"),
    "a.txt": (lambda: FAST_TEXT, "fastText", "a tab"),
}


@pytest.mark.parametrize("name", FILES)
def test_the_format_and_a_way_out_are_named(name):
    content, kind, way_out = FILES[name]
    said = plaflow("inspect", write(name, content()), code=2).stderr
    assert name in said and kind in said and way_out in said


def test_the_way_out_of_fasttext_works():
    text = "".join(line.replace(" ", "\t", 1) for line in FAST_TEXT.splitlines(keepends=True))
    assert inspect(write("a.txt", text), label=0)["classes"] == {"__label__bad": 3, "__label__good": 3}


def test_a_table_of_web_pages_is_read():
    rows = "<html>buy</html>,spam\n<html>hello</html>,ham\n" * 3
    assert inspect(write("a.csv", "page,y\n" + rows), header="true")["rows"] == 6
    assert inspect(write("b.csv", rows), separator="comma", header="false")["rows"] == 6


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", '// rows\n[{"x": 1}]', "not valid JSON at '// rows"),
        ("a.json", '[{"x": 1},', "cut short"),
        ("a.xlsx", "", "is empty"),
    ],
)
def test_a_broken_file_gets_its_own_cause(name, text, cause):
    assert cause in plaflow("inspect", write(name, text), code=2).stderr
