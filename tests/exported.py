"""Runs exported models in SQLite, DuckDB, PostgreSQL and ONNX Runtime.

A row is a dict of cells. An answer is (label, score), or None if the export gives none. With `probability=True`, the
model's probability follows the score, if it has one.
"""

import math
import sqlite3
from collections import defaultdict
from contextlib import closing
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pytest

_TYPES = {bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE PRECISION", datetime: "TIMESTAMP", date: "DATE"}


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def engine(request):
    return request.getfixturevalue("postgres") if request.param == "postgres" else request.param


def sql_answers(engine, sql_text, rows, *, types=None, table="data", probability=False):
    """`engine` is "sqlite", "duckdb" or the `postgres` fixture. `types` gives the SQL types of some columns.

    Any other column has the type of its cells. Rows whose cells differ in type go into different tables.
    """
    names = list(rows[0])
    rows = [[row[name].item() if isinstance(row[name], np.generic) else row[name] for name in names] for row in rows]
    usual = [
        next((_type_of(cell) for cell in column if cell is not None), "TEXT") for column in zip(*rows, strict=True)
    ]
    groups = defaultdict(list)
    for place, row in enumerate(rows):
        own = [kind if cell is None else _type_of(cell) for cell, kind in zip(row, usual, strict=True)]
        groups[tuple((dict(zip(names, own, strict=True)) | (types or {})).items())].append(place)
    answers = {}
    for kinds, places in groups.items():
        found = query(engine, _table(engine, table, dict(kinds), [rows[place] for place in places]), sql_text)
        answers.update(zip(places, found, strict=True))
    assert all((answer[0] is None) == (answer[1] is None) for answer in answers.values())
    return [None if row[0] is None else tuple(row[: 2 + probability]) for _, row in sorted(answers.items())]


def _table(engine, name, types, rows):
    name = _quoted(name, '"')
    columns = ", ".join(_quoted(column, '"') + " " + kind for column, kind in types.items())
    values = ", ".join(f"({', '.join(_literal(cell, engine) for cell in row)})" for row in rows)
    if isinstance(engine, str):
        return f"CREATE TABLE {name} ({columns}); INSERT INTO {name} VALUES {values};"
    # PostgreSQL puts a short row into a gap among earlier rows, so the table is sorted afterwards.
    return f"""CREATE TEMP TABLE {name} ({columns}, test_order SERIAL CONSTRAINT in_order PRIMARY KEY);
        INSERT INTO {name} VALUES {values}; CLUSTER {name} USING in_order;"""


def query(engine, setup, sql_text):
    """Run the statements of `setup` in a new session, and then give the rows of the query."""
    if engine == "sqlite":
        with closing(sqlite3.connect(":memory:")) as database:
            return database.executescript(setup).execute(sql_text).fetchall()
    if engine == "duckdb":
        import duckdb

        with duckdb.connect() as database:
            return database.execute(setup).execute(sql_text).fetchall()
    rows = engine.run("SET jit = off", setup, sql_text)
    return [tuple(float(cell) if isinstance(cell, Decimal) else cell for cell in row) for row in rows]


def _type_of(cell):
    if isinstance(cell, Decimal):
        return f"NUMERIC(30, {max(0, -cell.as_tuple().exponent)})"
    return next((name for kind, name in _TYPES.items() if isinstance(cell, kind)), "TEXT")


def _literal(cell, engine):
    if cell is None:
        return "NULL"
    if isinstance(cell, float) and not math.isfinite(cell) and engine == "sqlite":
        return "NULL" if math.isnan(cell) else str(cell).replace("inf", "9e999")
    return str(cell) if isinstance(cell, bool) else _quoted(str(cell), "'")


def _quoted(text, quote):
    return quote + text.replace(quote, quote + quote) + quote


def onnx_answers(path, rows, *, probability=False):
    """A row has no answer if it has text where the graph takes a number, since it cannot be given to the graph."""
    onnxruntime = pytest.importorskip("onnxruntime", reason="it has no build for the newest Python")
    session = onnxruntime.InferenceSession(str(path))
    inputs, unfit = {}, set()
    for given in session.get_inputs():
        name = given.name if given.name in rows[0] else given.name.rstrip("_")
        cells = [None if row[name] != row[name] or row[name] == "" else row[name] for row in rows]
        if given.type == "tensor(string)":
            inputs[given.name] = np.array([["" if cell is None else str(cell)] for cell in cells], dtype=object)
        else:
            unfit |= {place for place, cell in enumerate(cells) if isinstance(cell, str)}
            inputs[given.name] = np.array([[_double(cell)] for cell in cells])
    answers = zip(*(output.tolist() for output in session.run(None, inputs)), strict=True)
    return [None if at in unfit or math.isnan(row[1]) else row[: 2 + probability] for at, row in enumerate(answers)]


def _double(cell):
    if isinstance(cell, date):
        return (datetime.fromisoformat(str(cell)).replace(tzinfo=None) - datetime(1970, 1, 1)).total_seconds()
    return math.nan if cell is None or isinstance(cell, str) else float(cell)
