"""Runs exported models in SQLite, DuckDB, PostgreSQL, MySQL and ONNX Runtime.

A row is a dict of cells. An answer is (label, score), or None if the export gives none. With `probability=True`, the
model's probability follows the score, if it has one.
"""

import math
import sqlite3
from collections import defaultdict
from contextlib import closing, contextmanager
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

import pla_flow

_TYPES = {bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE PRECISION", datetime: "TIMESTAMP", date: "DATE"}
DIALECTS = ["sqlite", "duckdb", "postgres", "mysql"]


@pytest.fixture(params=DIALECTS)
def engine(request):
    return engine_named(request, request.param)


def engine_named(request, name):
    """An engine is a server, or the name of one that runs in this process."""
    return request.getfixturevalue(name) if name in ("postgres", "mysql") else name


def dialect_of(engine):
    return getattr(engine, "dialect", engine)


def sql_answers(engine, model, rows, *, table="data", probability=False, dialect=None):
    """Export a model or a run, and score a table of these rows. The answers are matched to the rows by a key.

    Each column has the type of its cells. Rows whose cells differ in type go into different tables.
    """
    model = pla_flow.load_model(model) if isinstance(model, Path) else model
    sql_text = pla_flow.export(model, "sql", table=table, keep=["test key"], dialect=dialect or dialect_of(engine))
    names = list(rows[0])
    rows = [[row[name].item() if isinstance(row[name], np.generic) else row[name] for name in names] for row in rows]
    if dialect_of(engine) == "mysql":  # it holds an infinite number only as text
        rows = [[str(cell) if cell in (math.inf, -math.inf) else cell for cell in row] for row in rows]
    usual = [
        next((_type_of(cell) for cell in column if cell is not None), "TEXT") for column in zip(*rows, strict=True)
    ]
    groups = defaultdict(list)
    for key, row in enumerate(rows):
        kinds = tuple(kind if cell is None else _type_of(cell) for cell, kind in zip(row, usual, strict=True))
        groups[kinds].append([key, *row])
    answers = []
    for kinds, own in groups.items():
        types = {"test key": "INTEGER"} | dict(zip(names, kinds, strict=True))
        answers += query(engine, table_sql(engine, table, types, own), sql_text)
    answers.sort()
    assert [answer[0] for answer in answers] == list(range(len(rows)))
    assert all((answer[1] is None) == (answer[2] is None) for answer in answers)
    return [None if answer[1] is None else tuple(answer[1 : 3 + probability]) for answer in answers]


def table_sql(engine, name, types, rows):
    """Give the statements that make a table for one session."""
    dialect = dialect_of(engine)
    quote = "`" if dialect == "mysql" else '"'
    if dialect == "mysql":  # its TIMESTAMP begins in 1970, and has whole seconds
        types = {column: kind.replace("TIMESTAMP", "DATETIME(6)") for column, kind in types.items()}
    name = _quoted(name, quote)
    columns = ", ".join(f"{_quoted(column, quote)} {kind}" for column, kind in types.items())
    values = ", ".join(f"({', '.join(_literal(cell, dialect) for cell in row)})" for row in rows)
    return f"CREATE TEMPORARY TABLE {name} ({columns}); INSERT INTO {name} VALUES {values};"


@contextmanager
def session(engine, setup):
    """Run the statements of `setup` in a new session. Then give a function that gives the rows of a query."""
    if engine == "sqlite":
        with closing(sqlite3.connect(":memory:")) as database:
            database.executescript(setup)
            yield lambda text: database.execute(text).fetchall()
    elif engine == "duckdb":
        import duckdb

        with duckdb.connect() as database:
            database.execute(setup)
            yield lambda text: database.execute(text).fetchall()
    else:
        with closing(engine.connect()) as connection, connection.cursor() as cursor:

            def rows_of(text):
                cursor.execute(text)
                return list(cursor.fetchall())

            cursor.execute(setup)
            while cursor.nextset():
                pass
            yield rows_of


def query(engine, setup, sql_text):
    with session(engine, setup) as rows_of:
        return rows_of(sql_text)


def _type_of(cell):
    if isinstance(cell, Decimal):
        return f"NUMERIC(30, {max(0, -cell.as_tuple().exponent)})"
    return next((name for kind, name in _TYPES.items() if isinstance(cell, kind)), "TEXT")


def _literal(cell, dialect):
    if cell is None:
        return "NULL"
    if isinstance(cell, float) and not math.isfinite(cell) and dialect in ("sqlite", "mysql"):
        return "NULL" if math.isnan(cell) else str(cell).replace("inf", "9e999")
    if isinstance(cell, bool):
        return str(cell)
    return _quoted(str(cell).replace("\\", "\\\\") if dialect == "mysql" else str(cell), "'")


def _quoted(text, quote):
    return quote + text.replace(quote, quote + quote) + quote


def onnx_answers(path, rows, *, probability=False):
    """A row has no answer if it has text where the graph takes a number, since it cannot be given to the graph."""
    onnxruntime = pytest.importorskip("onnxruntime", reason="it has no build for the newest Python")
    runtime = onnxruntime.InferenceSession(str(path))
    inputs, unfit = {}, set()
    for given in runtime.get_inputs():
        name = given.name if given.name in rows[0] else given.name.rstrip("_")
        cells = [None if row[name] != row[name] or row[name] == "" else row[name] for row in rows]
        if given.type == "tensor(string)":
            inputs[given.name] = np.array([["" if cell is None else str(cell)] for cell in cells], dtype=object)
        else:
            unfit |= {place for place, cell in enumerate(cells) if isinstance(cell, str)}
            inputs[given.name] = np.array([[_double(cell)] for cell in cells])
    answers = zip(*(output.tolist() for output in runtime.run(None, inputs)), strict=True)
    return [None if at in unfit or math.isnan(row[1]) else row[: 2 + probability] for at, row in enumerate(answers)]


def _double(cell):
    if isinstance(cell, date):
        return (datetime.fromisoformat(str(cell)).replace(tzinfo=None) - datetime(1970, 1, 1)).total_seconds()
    return math.nan if cell is None or isinstance(cell, str) else float(cell)
