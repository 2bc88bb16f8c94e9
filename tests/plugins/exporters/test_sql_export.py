"""The SQL export in each database: keys, typed tables, names, settings and size."""

from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import pla_flow
from exported import dialect_of, query, session, sql_answers, table_sql
from support import plaflow, predictions, run_dir

SLASHED, QUOTED = "C:\\new\\", 'it\'s `a` "b" 100%'


def fitted(columns, classes=2, transform=("impute", "bins"), count=300):
    rng = np.random.default_rng(0)
    labels = np.arange(count) % classes
    cells = rng.normal(size=(classes, len(columns)))[labels] + rng.normal(size=(count, len(columns)))
    rows = pd.DataFrame(cells.round(3), columns=columns)
    return pla_flow.fit("logistic", rows, labels, transform=list(transform), max_epochs=3).model, rows


def numbered(count):
    return [f"n{at}" for at in range(count)]


def assert_as_predict(model, rows, answers):
    labels, scores, probabilities = zip(*answers, strict=True)
    assert list(labels) == model.predict(rows).tolist()
    expected, chances = model.decision_function(rows), model.predict_proba(rows)
    assert scores == pytest.approx(expected.max(axis=1) if expected.ndim > 1 else expected, rel=1e-9, abs=1e-9)
    assert probabilities == pytest.approx(chances.max(axis=1) if expected.ndim > 1 else chances[:, 1], abs=1e-9)


def check(engine, model, rows, **options):
    assert_as_predict(model, rows, sql_answers(engine, model, rows.to_dict("records"), probability=True, **options))


@pytest.mark.parametrize("labels", [["no", "yes"], [SLASHED, QUOTED, "süß"]], ids=["two", "three"])
def test_a_typed_table_gets_the_answers_of_predict_by_key(engine, labels):
    rng = np.random.default_rng(0)
    types = {"id": "BIGINT PRIMARY KEY", QUOTED: "VARCHAR(9)", "visits": "INTEGER", "Price": "NUMERIC(9, 2)"}
    types |= {"ratio": "DOUBLE PRECISION", "paid": "BOOLEAN", "born": "DATE", "seen": "TIMESTAMP", "town": "TEXT"}
    rows = []
    for key in rng.permutation(200).tolist():
        cells = [int(rng.integers(-5, 90)), Decimal(int(rng.integers(10**6))) / 100, rng.lognormal(0, 9), key % 3 == 0]
        cells += [date(1950, 1, 1) + timedelta(key * 97), datetime(2024, 1, 1) + timedelta(seconds=key * 54321)]
        cells += [str(rng.choice(["Köln", "Koln", SLASHED, QUOTED, "東京", "🙂", "🙁"]))]
        rows.append([2**60 + key, f"r{key % 7}", *(None if rng.random() < 0.05 else cell for cell in cells)])
    frame = pd.DataFrame(rows, columns=list(types), dtype=object)
    frame.assign(y=rng.choice(labels, len(rows))).to_csv("rows.csv", index=False)
    run = run_dir(
        load={"use": "csv", "path": "rows.csv", "features": list(types)[2:]},
        transform=[{"use": "calendar", "between": [["born", "seen"]]}, {"use": "impute", "flag": True}, "bins"],
        train="logistic",
    )
    options = ["--keep", "id", "--keep", QUOTED, "--keep", "visits", "--set", f"dialect={dialect_of(engine)}"]
    text = plaflow("export", run, "--to", "sql", *options).stdout
    found = {row[0]: row[1:] for row in query(engine, table_sql(engine, "data", types, rows), text)}
    assert len(found) == len(rows)
    for row, expected in zip(rows, predictions(run, "rows.csv"), strict=True):
        assert found[row[0]][:3] == (row[1], row[2], expected["prediction"])
        assert found[row[0]][3:] == pytest.approx([float(expected["score"]), float(expected["probability"])], abs=1e-9)


def test_the_scores_can_be_stored_and_joined_by_their_key(engine):
    """MySQL's strict mode turns a warning about a cast into an error, but only in a statement that writes."""
    model, _ = fitted(["x"])
    text = pla_flow.export(model, "sql", keep="id", dialect=dialect_of(engine))
    setup = table_sql(engine, "data", {"id": "INTEGER", "x": "TEXT"}, enumerate(["1.5", "five", "", "1.2.3", "-2"]))
    setup += f"CREATE TEMPORARY TABLE scores AS {text};"
    found = query(engine, setup, "SELECT x, score FROM data JOIN scores USING (id) WHERE score IS NOT NULL ORDER BY id")
    expected = model.decision_function(pd.DataFrame({"x": [1.5, np.nan, -2]}))
    assert dict(found) == pytest.approx(dict(zip(["1.5", "", "-2"], expected, strict=True)))


def test_a_column_that_ignores_case_and_accents_is_still_read_exactly(engine):
    rows = pd.DataFrame({"x": ["Ab", "ab", "äb", SLASHED, "c"] * 20})
    labels = [SLASHED, "ü", "b", "ü", "b"] * 20
    model = pla_flow.fit("logistic", rows, labels, load={"match_case": True}).model
    loose = "CREATE COLLATION pg_temp.loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false);"
    first, kind = {
        "sqlite": ("", "TEXT COLLATE NOCASE"),
        "duckdb": ("", "TEXT COLLATE NOCASE.NOACCENT"),
        "postgres": (loose, "TEXT COLLATE pg_temp.loose"),
        "mysql": ("", "VARCHAR(20) CHARACTER SET latin1"),
    }[dialect_of(engine)]
    settings = {
        "postgres": ["SET standard_conforming_strings = off"],
        "mysql": [
            "SET sql_mode = 'ANSI,TRADITIONAL,NO_BACKSLASH_ESCAPES'",
            "SET NAMES utf8mb4 COLLATE utf8mb4_unicode_ci",
            "SET character_set_connection = latin1",
        ],
    }
    setup = first + table_sql(engine, "data", {"id": "INTEGER", "x": kind}, rows[:5].itertuples())
    text = pla_flow.export(model, "sql", keep="id", dialect=dialect_of(engine))
    for setting in ["", *settings.get(dialect_of(engine), [])]:
        assert_as_predict(model, rows[:5], [row[1:] for row in sorted(query(engine, setup + setting, text))])


def test_postgresql_reads_an_ip_address_as_it_shows_it(postgres):
    rows = pd.DataFrame({"host": ["10.0.0.1", "10.0.0.0/8", None] * 20})
    model = pla_flow.fit("logistic", rows, [1, 0, 1] * 20, load={"features": ["host"]}).model
    setup = table_sql(
        postgres, "data", {"id": "INTEGER", "host": "inet"}, [(0, "10.0.0.1"), (1, "10.0.0.0/8"), (2, None)]
    )
    found = query(postgres, setup, pla_flow.export(model, "sql", keep="id", dialect="postgres"))
    assert_as_predict(model, rows[:3], [row[1:] for row in sorted(found)])


@pytest.mark.parametrize("names", ["Id int, Age int, PAY int", '"Id" int, "Age" int, pay int'])
def test_postgresql_finds_a_column_whether_or_not_its_name_was_quoted(postgres, names):
    model, _ = fitted(["Age", "PAY"])
    text = pla_flow.export(model, "sql", keep="Id", dialect="postgres")
    setup = f"CREATE TEMP TABLE data ({names}); INSERT INTO data VALUES (7, 1, -1)"
    found = query(postgres, setup, f'SELECT * FROM ({text}) AS scores WHERE "Id" = 7')
    assert_as_predict(model, pd.DataFrame({"Age": [1], "PAY": [-1]}), [row[1:] for row in found])


@pytest.mark.parametrize("absent", ["Age", "Id"])
def test_an_absent_column_is_an_error_that_names_it(engine, absent):
    model, _ = fitted(["Age"])
    text = pla_flow.export(model, "sql", keep="Id", dialect=dialect_of(engine))
    setup = table_sql(engine, "data", {name: "INTEGER" for name in ("Age", "Id") if name != absent}, [[1]])
    with session(engine, setup) as rows_of, pytest.raises(Exception, match=f"(?i)column.*{absent}"):
        rows_of(text)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_confident_row_has_a_probability(engine, classes):
    model, _ = fitted(["x"], classes, ["standardize"])
    check(engine, model, pd.DataFrame({"x": [-1e6, -1e3, 1e3, 1e6]}))


@pytest.mark.slow_except("sqlite", "duckdb")
@pytest.mark.parametrize(("classes", "columns"), [(10, 10), (130, 2)])
def test_many_classes_of_binned_columns(engine, classes, columns):
    model, rows = fitted(numbered(columns), classes, count=1300)
    check(engine, model, rows[:40])


def test_the_query_grows_no_faster_than_the_model():
    def size(classes, columns):
        return len(pla_flow.export(fitted(numbered(columns), classes, ["standardize"], count=600)[0], "sql"))

    assert size(200, 1) < 11 * size(20, 1) and size(20, 10) < 11 * size(20, 1)


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["sqlite", "postgres", "mysql"], indirect=True)  # DuckDB takes seconds to plan it
def test_a_wide_model_runs_or_is_refused(engine):
    model, rows = fitted(numbered(840), transform=["standardize"], count=20)
    if dialect_of(engine) in ("postgres", "mysql"):
        with pytest.raises(pla_flow.DataError, match=r"840 columns .* in one SELECT, .* Export to `python`"):
            pla_flow.export(model, "sql", dialect=dialect_of(engine))
        widest = {"postgres": 831, "mysql": 179}[dialect_of(engine)]
        model, rows = fitted(numbered(widest), transform=["standardize"], count=20)
    check(engine, model, rows[:2])


def test_the_default_dialect_also_runs_in_duckdb_and_postgresql(postgres):
    model, rows = fitted(numbered(2), 3)
    for engine in ("duckdb", postgres):
        check(engine, model, rows[:20], dialect="sqlite")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["python", "--keep", "id"], "--to python does not take --keep"),
        (["sql", "--keep", "Score"], "cannot keep 'Score'"),
        (["sql", "--keep", ""], "empty name"),
        (["sql", "--set", "dialect=oracle"], "postgres"),
    ],
)
def test_a_wrong_option_is_refused(options, message):
    assert message in plaflow("export", run_dir(load={"use": "line"}, train="pla"), "--to", *options, code=2).stderr
