"""The shapes in which programs write a table as JSON."""

import json

import pandas as pd
import pytest

from support import inspect, plaflow, write

FRAME = pd.DataFrame({"x": [1, 2, 3, 6], "y": list("abab")})
ROWS = FRAME.to_dict("records")


@pytest.mark.parametrize(
    "text",
    [
        *(FRAME.to_json(orient=orient) for orient in ("columns", "split", "records")),
        json.dumps(FRAME.to_dict("list")),
        json.dumps({"count": 4, "data": ROWS}),
        json.dumps({"ok": True, "result": {"rows": ROWS}}, indent=2),
    ],
)
def test_one_table_in_many_shapes(text):
    found = inspect(write("a.json", text))
    assert (found["rows"], found["label"], found["classes"]) == (4, "y", {"a": 2, "b": 2})
    assert [(feature["name"], feature["mean"]) for feature in found["features"]] == [("x", 3)]


def test_a_list_in_the_first_of_several_rows_is_not_the_table():
    text = "".join(json.dumps({"parts": [{"n": 1}] * 12} | row) + "\n" for row in ROWS)
    assert inspect(write("a.jsonl", text))["rows"] == 4


def test_a_first_row_without_its_label_does_not_change_the_label():
    file = write("a.json", json.dumps([{"k": 1, "x": 2}, *({"k": 2} | row for row in ROWS)]))
    assert "row 1, column 'y': the label is missing" in plaflow("inspect", file, code=2).stderr


def test_empty_objects_are_no_rows():
    assert "has no rows" in plaflow("inspect", write("a.json", "[{}, {}]"), code=2).stderr
