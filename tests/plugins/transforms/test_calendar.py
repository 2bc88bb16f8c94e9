"""Dates become calendar parts and days between, and explanations speak of the user's own columns."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pla_flow
from pla_flow import DataError, DateColumn
from pla_flow.cells.dates import CALENDAR_VALUES, calendar_part
from pla_flow.toolkit import Origin, calendar_categories
from pla_flow_plugins.reporters.quality.effects.reporter import Effects, charts_of
from support import plaflow, predictions, refusal, run_dir

WEEKDAYS = list(CALENDAR_VALUES["weekday"])
FIRST, LAST = -62_135_596_800, 253_402_300_799  # the years 1 and 9999
SECONDS = st.one_of(
    st.floats(FIRST, LAST),
    st.floats(-4e9, 4e9),
    st.builds(lambda day, near: 86_400 * day + near, st.integers(-40_000, 40_000), st.sampled_from([-1, -0.001, 0])),
    st.just(math.nan),
)


def bookings(rows=900, days=270):
    """Weekend bookings, and those made long before the stay, are cancelled more often."""
    rng = np.random.default_rng(0)
    booked = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, days * 24, rows), "h")
    ahead = rng.integers(1, 60, rows)
    odds = 3 * (booked.day_of_week >= 5) + (ahead - 40) / 10 + rng.logistic(size=rows)
    frame = pd.DataFrame({"booked_at": booked, "stay": booked.normalize() + pd.to_timedelta(ahead, "D")})
    frame = frame.assign(price=rng.integers(50, 200, rows), room=rng.choice(["single", "double"], rows))
    frame.loc[::17, "stay"] = pd.NaT
    return frame.assign(cancelled=np.where(odds > 0, "yes", "no"))


def fitted(frame, transform=(), features=("booked_at", "price")):
    load = {"features": list(features)}
    return pla_flow.fit("logistic", frame.iloc[:, :-1], frame["cancelled"], transform=transform, load=load).model


def names(model):
    return [term.column for term in model.scorecards()[0].terms]


@pytest.fixture
def run():
    bookings().to_csv("rows.csv", index=False)
    calendar = {"use": "calendar", "columns": ["booked_at"], "between": [["booked_at", "stay"]]}
    steps = [{"use": "impute", "flag": True}, "bins", calendar]
    reports = ["effects", "html", "weights", "boundary"]
    return run_dir(load={"use": "csv", "path": "rows.csv"}, transform=steps, train="logistic", report=reports)


@given(st.lists(SECONDS, min_size=1), st.sampled_from(list(CALENDAR_VALUES)))
def test_a_column_has_the_parts_of_its_single_cells(seconds, part):
    column = calendar_categories(DateColumn("at", np.array(seconds, float)), part)
    expected = ["" if math.isnan(one) else calendar_part(one, part) for one in seconds]
    assert [column.values[code] for code in column.codes] == expected


@pytest.mark.parametrize(
    ("days", "parts"),
    [
        (2, ["hour"]),
        (10, ["hour", "weekday"]),
        (270, ["hour", "weekday", "day"]),
        (365, ["hour", "weekday", "month", "day"]),
    ],
)
def test_a_part_is_a_default_once_the_rows_span_its_cycle(days, parts):
    assert names(fitted(bookings(days=days))) == ["price", *(f"{part} of booked_at" for part in parts)]


def test_a_part_that_does_not_vary_is_no_default():
    assert names(fitted(bookings(), features=["stay"])) == ["weekday of stay", "day of stay"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"parts": ["month"]}, ["month of booked_at", "month of stay"]),
        ({"parts": {"Booked At": ["hour"]}}, ["hour of booked_at", "weekday of stay", "day of stay"]),
        ({"columns": ["booked_at"], "parts": ["hour"]}, ["hour of booked_at", "weekday of stay", "day of stay"]),
        ({"parts": [], "between": [["booked_at", "stay"]]}, ["days from booked_at to stay"]),
    ],
)
def test_parts_can_be_chosen(options, expected):
    assert names(fitted(bookings(), [{"use": "calendar", **options}, "impute"], ["booked_at", "stay"])) == expected


def test_a_date_with_no_useful_part_is_named(caplog):
    frame = bookings().assign(booked_at=pd.Timestamp("2024-05-01"))
    assert names(fitted(frame)) == ["price"]
    assert "'booked_at' gives no feature" in caplog.text
    with pytest.raises(DataError, match=r"'booked_at' gives no feature.*no other feature"):
        fitted(frame, features=["booked_at"])
    with pytest.raises(DataError, match="`parts` is empty"):
        fitted(frame, {"use": "calendar", "parts": []}, ["booked_at"])


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({}, "no feature is a date"),
        ({"columns": ["boked_at"]}, "Did you mean 'booked_at'"),
        ({"columns": ["room"]}, "'room'"),
        ({"parts": ["year"]}, "weekday"),
        ({"between": [["stay"]]}, "two different columns"),
        ({"columns": ["stay"]}, "already has a column 'day of stay'"),
    ],
)
def test_bad_options_are_refused(options, said):
    bookings().assign(**{"day of stay": [1, 2, 5] * 300}).to_csv("rows.csv", index=False)
    load = {"use": "csv", "path": "rows.csv", "label": "cancelled"}
    assert said in refusal(load=load, transform={"use": "calendar", **options}, train="logistic")


@pytest.mark.parametrize("later", [[], ["standardize"], ["bins", {"use": "one_hot", "min_count": 30}]])
def test_the_terms_add_up_to_the_score_on_later_rows(later):
    calendar = {"use": "calendar", "parts": ["month", "hour"], "between": [["booked_at", "stay"]]}
    model = fitted(bookings(), [calendar, "impute", *later], ["room", "booked_at", "stay", "price"])
    rows = bookings(200, days=700)
    rows.loc[::9, "booked_at"] = pd.NaT
    [card] = model.scorecards()
    table = model.preparation.schema.align(model.table_of(rows))
    assert card.bias + sum(term.effect(table) for term in card.terms) == pytest.approx(model.decision_function(rows))
    assert Origin(("booked_at", "stay"), "days") in [term.origin for term in card.terms]


def test_explain_gives_parts_in_calendar_order_with_their_shares(run):
    columns = {one["column"]: one for one in json.loads(plaflow("explain", run, "--json").stdout)["columns"]}
    assert set(list(columns)[:2]) == {"weekday of booked_at", "days from booked_at to stay"}
    frame = bookings()
    weekdays = columns["weekday of booked_at"]["values"]
    assert [value["value"] for value in weekdays] == WEEKDAYS
    shares = frame["booked_at"].dt.day_name().value_counts(normalize=True)[WEEKDAYS]
    assert [value["share"] for value in weekdays] == pytest.approx(shares.tolist(), abs=1e-4)
    assert [value["effect"] > 0 for value in weekdays] == [False] * 5 + [True] * 2
    assert [value["value"] for value in columns["hour of booked_at"]["values"]] == list(map(str, range(24)))
    days = (frame["stay"] - frame["booked_at"]) / pd.Timedelta(days=1)
    points = columns["days from booked_at to stay"]["points"]
    assert [points[0][0], points[-1][0]] == pytest.approx([days.min(), days.max()])
    assert "By weekday of booked_at: Monday: -" in plaflow("explain", run).stdout
    assert "weekday of booked_at" in (run / "report.html").read_text(encoding="utf-8")


def test_reasons_name_the_date_and_add_up(run):
    rows = predictions(run, "rows.csv", "--explain", 9)
    first = bookings().iloc[0]
    reasons = [cell for name, cell in rows[0].items() if name.startswith("reason")]
    assert f"weekday of booked_at = {first['booked_at'].day_name()}" in reasons
    assert "days from booked_at to stay is missing" in reasons
    for row in rows:
        total = sum(float(cell) for name, cell in row.items() if "effect" in name or name == "constant")
        assert total == pytest.approx(float(row["score"]), abs=1e-8)


def test_later_dates_are_no_drift_but_blank_ones_are(run):
    frame, years = bookings(), pd.Timedelta(days=3500)
    frame.assign(booked_at=frame["booked_at"] + years, stay=frame["stay"] + years).to_csv("later.csv", index=False)
    assert len(predictions(run, "later.csv")) == len(frame)
    frame.assign(booked_at=None).to_csv("blank.csv", index=False)
    assert "'booked_at' is all blank" in plaflow("predict", run, "blank.csv", code=2).stderr


def test_a_list_column_is_explained_by_its_choices():
    frame = pd.DataFrame({"likes": ["hip_hop, Sport", "Sport", "Music, hip_hop", "Music"] * 10, "y": [1, 0] * 20})
    frame.to_csv("rows.csv", index=False)
    run = run_dir(load={"use": "csv", "path": "rows.csv", "lists": ["likes"]}, train="logistic")
    assert "Choices of 'likes' for '1': hip_hop +" in plaflow("explain", run).stdout
    [column] = json.loads(plaflow("explain", run, "--json").stdout)["columns"]
    assert column["kind"] == "choices" and column["choices"][0]["choice"] == "hip_hop"
    reasons = [row["reason_1"] for row in predictions(run, "rows.csv", "--explain", 1)]
    assert reasons[0] == "likes has hip_hop"


def test_the_figure_draws_weekdays_in_calendar_order():
    frame = bookings()
    X, y = frame[["booked_at", "price"]], frame["cancelled"]
    fit = pla_flow.fit("logistic", X, y, transform=[{"use": "calendar", "columns": ["booked_at"]}, "standardize"])
    charts = []

    class KeepsCharts(Effects, name="keeps_charts"):
        def report(self, run):
            charts.extend(charts_of(next(run.kept()), 1).shown)
            super().report(run)

    pla_flow.draw(KeepsCharts(), fit, X, y)
    [first] = charts
    assert first.title == "weekday of booked_at" and first.in_order
    assert list(first.bars.names) == list(WEEKDAYS)
    assert list(first.bars.effects > 0) == [False] * 5 + [True] * 2
