"""What `new workflow` does with dates."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import pla_flow
from support import plaflow, result

DAYS = pd.date_range("2024-01-01", periods=300)


def drafted(days, spelling="%Y-%m-%d", labels=None, **more):
    """The label says whether the day is in a weekend."""
    labels = np.where(days.day_of_week > 4, "yes", "no") if labels is None else labels
    noise = np.random.default_rng(0).normal(size=len(days)).round(2)
    pd.DataFrame({"date": days.strftime(spelling), "x": noise, **more, "y": labels}).to_csv("rows.csv", index=False)
    plaflow("new", "workflow", "rows.csv")
    return yaml.safe_load(Path("rows.yaml").read_text(encoding="utf-8"))


@pytest.mark.parametrize(("days", "spelling"), [(DAYS, "%Y-%m-%d"), (DAYS[::-1], "%d.%m.%y"), (DAYS, "%Y%m%d")])
def test_sorted_dates_give_features_and_the_split(days, spelling):
    assert drafted(days, spelling)["split"] == {"test": 0.2, "time": "date"}
    said = plaflow("run", "rows.yaml", "--set", "report=metrics").stderr
    assert "tests on 2024-08-28 to 2024-10-26" in " ".join(said.split())
    assert result("rows.yaml", "--set", "report=metrics")["test"]["accuracy"] == 1


@pytest.mark.parametrize(
    "days", [DAYS[np.random.default_rng(0).permutation(300)], DAYS[:9].repeat(30), DAYS.insert(5, pd.NaT)]
)
def test_other_dates_give_features_only(days):
    assert drafted(days)["split"] == {"test": 0.2, "stable": True}
    assert result("rows.yaml", "--set", "report=metrics")["test"]["accuracy"] == 1


@pytest.mark.parametrize(
    ("days", "labels"),
    [
        (DAYS, ["no"] * 250 + ["yes"] * 50),
        (DAYS, ["yes"] * 50 + ["no"] * 250),
        (DAYS, ["no"] * 100 + ["yes", "no"] * 100),
        (DAYS[:2].repeat(140).append(DAYS[2:22]), ["yes", "no"] * 150),
    ],
)
def test_a_draft_runs_though_the_rows_are_spread_unevenly_over_time(days, labels):
    drafted(days, labels=labels)
    assert result("rows.yaml", "--set", "report=metrics")["test"]["auc"] is not None


def test_the_day_of_the_month_is_kept_where_it_predicts_later_rows():
    drafted(DAYS.repeat(3), labels=np.where(DAYS.repeat(3).day < 8, "yes", "no"))
    assert result("rows.yaml", "--set", "report=metrics")["test"]["auc"] == 1


def test_ambiguous_and_constant_dates_stay_left_out():
    flow = drafted(DAYS, born=["01/02/1990", "03/04/1985", "05/06/1970"] * 100, exported="2025-01-01")
    assert sorted(flow["load"]["features"]) == ["date", "x"]
    assert 'dates: {"born": "%d/%m/%Y"}' in Path("rows.yaml").read_text(encoding="utf-8")
    assert result("rows.yaml", "--set", "report=metrics")["test"]["accuracy"] == 1


def test_only_a_date_with_a_time_of_day_is_given_an_hour():
    notes = [f"parcel {at} was sent to shop {at % 11} by van" for at in range(300)]  # so that `logistic` is drafted
    flow = drafted(DAYS, paid=pd.date_range("2024-02-01", periods=300, freq="25h"), note=notes)
    assert flow["sweep"]["transform.calendar.parts"] == [None, {"date": ["weekday"], "paid": ["hour", "weekday"]}]
    assert result("rows.yaml", "--set", "report=metrics")["test"]["accuracy"] == 1


def test_a_month_has_no_weekday():
    months = pd.DataFrame({"t": pd.date_range("2022-01-01", periods=24, freq="MS").strftime("%m/%Y")})
    [card] = pla_flow.fit("logistic", months, [0, 1] * 12, load={"dates": "t"}).model.scorecards()
    assert [term.column for term in card.terms] == ["month of t"]
