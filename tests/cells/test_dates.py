"""Finding the format of a column of dates, and reading it."""

import math
import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from pla_flow.toolkit import ColumnSpec, date_specs, read_dates

DATE = ColumnSpec("date")


def readings(cells, **options):
    return [
        [str(np.datetime64(int(seconds), "s")).removesuffix("T00:00:00") for seconds in read_dates(cells, spec).seconds]
        for spec in date_specs(cells, DATE, **options)
    ]


@pytest.mark.parametrize(
    ("cell", "meant"),
    [
        ("2024-01-05", "2024-01-05"),
        (" 2024/1/5 ", "2024-01-05"),
        ("2024-01-05T23:10:09.5+01:00", "2024-01-05T23:10:09"),
        ("25.01.2024 7:05", "2024-01-25T07:05:00"),
        ("1/25/2024 12:05 AM", "2024-01-25T00:05:00"),
        ("25. 1. 2024", "2024-01-25"),
        ("15-Mar-65", "1965-03-15"),
        ("15OCT2023 10:00", "2023-10-15T10:00:00"),
        ("Monday, 1st September 2025", "2025-09-01"),
        ("Sept. 5, 2023", "2023-09-05"),
        ("August 21st, 2023", "2023-08-21"),
        ("Mon, 04 Jan 2027 14:31:28 GMT", "2027-01-04T14:31:28"),
        ("Mon Jan  4 14:31:28 2027", "2027-01-04T14:31:28"),
        ("10/Oct/2000:13:55:36 -0700", "2000-10-10T13:55:36"),
        ("20240131T101500Z", "2024-01-31T10:15:00"),
        *[(month, "2023-09-01") for month in ("Sep 2023", "Sep-23", "09.2023", "9/2023", "2023.9", "2023-09")],
        *[(quarter, "2023-07-01") for quarter in ("2023Q3", "2023-q3", "Q3 2023")],
        ("2023-W35", "2023-08-28"),
        ("2024年1月5日", "2024-01-05"),
        ("2024年1月5日 09:30", "2024-01-05T09:30:00"),
        ("05/05/2024", "2024-05-05"),
    ],
)
def test_a_plain_date_has_one_reading(cell, meant):
    assert readings([cell]) == [[meant]]


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        (["20240131"], ["2024-01-31"]),
        (["15112022", "5012023"], ["2022-11-15", "2023-01-05"]),
        (["201109", "201110"], ["2011-09-01", "2011-10-01"]),
        (["45292", "45300.5"], ["2024-01-01", "2024-01-09T12:00:00"]),
        (["1704067200"], ["2024-01-01"]),
        (["1704067200000"], ["2024-01-01"]),
    ],
)
def test_digits_alone_are_dates_only_on_request(cells, meant):
    assert readings(cells) == [] and readings(cells, packed=True) == [meant]


@pytest.mark.parametrize(
    "cells",
    [[], ["", "NA"], ["red"], ["3.1415"], ["1.2.3"], ["10-20"], ["12:30"], ["555-12-1234"], ["2024-02-30"], ["7"]]
    + [["2024-01-05"] * 500 + [last] for last in ("soon", "2024-01-05 25:00")]
    + [[f"Sep-{day:02}" for day in range(1, 31)], list(map(str, range(100100, 100200)))],
)
def test_other_columns_have_no_format(cells):
    assert date_specs(cells, DATE, packed=True) == []


def test_one_late_cell_settles_the_order_of_day_and_month():
    cells = [f"{day}/{month}/2024 0:{minute:02}" for day in range(1, 13) for month in (1, 2) for minute in range(60)]
    assert [spec.date_format for spec in date_specs(cells, DATE)] == ["%d/%m/%Y", "%m/%d/%Y"]
    assert [spec.date_format for spec in date_specs([*cells, "", "13/2/2024"], DATE)] == ["%d/%m/%Y"]


def test_a_field_with_many_values_is_the_day():
    cells = [f"23-09-{day:02}" for day in range(1, 31)]
    assert [spec.date_format for spec in date_specs(cells, DATE)] == ["%y-%m-%d"]
    assert len(date_specs(cells[:5], DATE)) == 2


@pytest.mark.parametrize("years", [range(1965, 1996), range(1995, 2025), range(1935, 2006)])
def test_years_of_two_digits_lie_together(years):
    [spec] = date_specs([f"15-Mar-{year % 100:02}" for year in years], DATE)
    for year in (*years, years[-1] + 5):
        assert spec.read(f"15-Mar-{year % 100:02}") == datetime(year, 3, 15, tzinfo=UTC).timestamp()


@pytest.mark.parametrize("seed", range(40))
def test_a_column_is_read_as_its_cells_are(seed):
    rng = random.Random(seed)
    day = rng.choice(["%Y-%m-%d"] * 3 + ["%d/%m/%y", "%b %d, %Y"])
    clocks = ["", " %H:%M", "T%H:%M:%S", " %H:%M:%S.%f", "T%H:%M:%SZ", " %H:%M:%S-03:30", " %H:%M+02", " %I:%M %p"]
    clocks = rng.sample(clocks, 2)
    cells = ["", "NA", "9999-12-31", "0000-00-00", "0000-01-01", "1900-01-01", "2023-02-29", "été"]
    for _ in range(300):
        moment = datetime(1890, 1, 1) + timedelta(seconds=rng.uniform(0, 6e9))
        cell = moment.strftime(day + rng.choice(clocks))
        at = rng.randrange(len(cell))
        cells.append(rng.choice([cell, cell, cell[:at] + rng.choice("0123456789 :-x") + cell[at + 1 :], cell + " "]))
    spec = ColumnSpec("date", date_format=day, missing=("1900-01-01",))

    def alone(cell):
        try:
            return (*spec.moment(cell), False)
        except ValueError:
            return math.nan, 0, True

    np.testing.assert_array_equal(np.column_stack(read_dates(cells, spec)), [alone(cell) for cell in cells])
