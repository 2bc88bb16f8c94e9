"""A split by time never trains on the future, and says which periods it uses."""

import pytest

from support import plaflow, refusal, run_dir, stored, workflow, write


def table(times, name="t", **options):
    """Each time has two rows, one of each class. The file is in reverse order."""
    lines = [f'"{time}",{at + sign},{sign}\n' for at, time in enumerate(times) for sign in (0, 1)]
    write("rows.csv", f"{name},x,y\n" + "".join(reversed(lines)))
    return {"use": "csv", "path": "rows.csv", **options}


def periods(load, **split):
    train = {"use": "pocket", "max_updates": 5}
    folder = run_dir(load=load, split={"time": "t", **(split or {"test": 2})}, train=train)
    [note] = [note for note in stored(folder / "manifest.json")["notes"] if note.startswith("Split by")]
    return note


@pytest.mark.parametrize(
    ("times", "last"),
    [
        (["11.2022", "12.2022", "01.2023"], "2023-01-01"),
        (["15112022", "20122022", "05012023"], "2023-01-05"),
        (["15112022", "20122022", "5012023"], "2023-01-05"),
        (["202311", "202312", "20241"], "2024-01-01"),
        (["2023.8", "2023.9", "2023.10"], "2023-10-01"),
        ([f"23-08-{day:02}" for day in range(1, 31)] + ["23-09-01"], "2023-09-01"),
        ([f"15-Mar-{year}" for year in range(65, 96)], "1995-03-15"),
        (["11/2022", "12/2022", "09/2023"], "2023-09-01"),
        (["Nov 2022", "Dec 2022", "Sep 2023"], "2023-09-01"),
        (["Nov-22", "Dec-22", "Sep-23"], "2023-09-01"),
        (["2022Q4", "2023Q1", "2023Q3"], "2023-07-01"),
        (["2022-W52", "2023-W9", "2023-W35"], "2023-08-28"),
        (["12/31/22 23:00", "08/31/23 00:00", "09/01/23 00:00"], "2023-09-01"),
        (["2024-01-01 09:00+02:00", "2024-01-01 08:00Z", "2024-01-01 04:30-05:00"], "2024-01-01 09:30"),
        (["2024-01-01 00:00:00.1", "2024-01-01 00:00:00.2", "2024-01-01 00:00:00.3"], "2024-01-01 00:00:00.300"),
        ([2021, 2022, 2023], "2023"),
        ([0, 0.25, 0.5], "0.5"),
        ([1.5, 2.5, 3.5], "3.5"),
        ([2022.5, 2022.75, 2023.25], "2023.25"),
        (range(100_090, 100_220), "100219"),
        (range(90, 1300), "1299"),
        (range(19_900, 20_300), "20299"),
        (range(41_100, 41_220), "41219"),
    ],
)
def test_the_last_period_is_tested(times, last):
    assert periods(table(times)).endswith(f"tests on {last} (2 rows).")


@pytest.mark.parametrize(
    ("times", "format", "last"),
    [
        (["01/02/2024", "02/01/2024", "03/01/2024"], "%d/%m/%Y", "2024-02-01"),
        (["22-12-05", "23-08-02", "23-09-01"], "%y-%m-%d", "2023-09-01"),
        (["151122", "201222", "050123"], "%d%m%y", "2023-01-05"),
        (["1122", "1222", "0123"], "%m%y", "2023-01-01"),
        (["11.22", "12.22", "01.23"], "%m.%y", "2023-01-01"),
        (["2023.9", "2023.1", "2023.11"], "%Y.%m", "2023-11-01"),
    ],
)
def test_a_doubtful_order_is_refused_with_a_format_that_works(times, format, last):
    assert f'dates: {{"t": "{format}"}}' in refusal(load=table(times), split={"time": "t", "test": 2}, train="pla")
    assert periods(table(times, dates={"t": format})).endswith(f"tests on {last} (2 rows).")


@pytest.mark.parametrize(
    ("times", "format"),
    [
        (["30.12", "31.12", "01.01"], "%d.%m"),
        (["30.12", "1.1", "29.2"], "%d.%m"),
        (["12.30", "12.31", "01.01"], "%m.%d"),
        (["1230", "1231", "0101"], "%m%d"),
        (["Dec 30", "Dec 31", "Jan 01"], "%b %d"),
    ],
)
def test_days_with_no_year_are_refused(times, format):
    split = {"time": "t", "test": 2}
    message = refusal(load=table(times), split=split, train="pla")
    assert "no year" in message and f'dates: {{"t": "{format}"}}' in message
    if "29.2" not in times:
        assert "past New Year" in refusal(load=table(times, dates={"t": format}), split=split, train="pla")


def test_days_of_one_year_need_only_their_format():
    assert periods(table(["30.05", "31.05", "01.06"], dates={"t": "%d.%m"})).endswith("-06-01 (2 rows).")


def test_a_minute_in_place_of_the_month_is_refused():
    load = table(["13/01/2024", "13/02/2024"], dates={"t": "%d/%M/%Y"})
    assert "Write %m for the month" in refusal(load=load, train="pla")


def test_a_pair_of_dates_with_too_few_brackets_is_refused_with_an_example():
    calendar = {"use": "calendar", "between": ["t", "x"]}
    assert "as in [[ordered, shipped]]" in refusal(load=table([1, 2]), transform=calendar, train="pla")


def test_any_format_can_be_given():
    times = ["week 50 of 2022", "week 2 of 2023"]
    assert "`dates: " in refusal(load=table(times), split={"time": "t", "test": 2}, train="pla")
    assert "tests on 2023-01-09" in periods(table(times, dates={"t": "week %V of %G"}))


def test_ambiguous_dates_will_do_for_a_share_if_their_order_is_plain_but_not_for_a_cut_off():
    load = table(["01/01/2024", "01/02/2024", "01/03/2024"])
    assert "ambiguous" in plaflow("run", workflow(load=load, split={"time": "t", "test": 2}, train="pla")).stderr
    assert "dates: " in refusal(load=load, split={"time": "t", "test_from": "2024-01-03"}, train="pla")


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        ([*(f"{month:02}.{year}" for year in (2022, 2023) for month in range(1, 13)), "13.2023"], "'13.2023'"),
        (["2024-01-01", "2024-01-02", "#N/A"], "a time in each row"),
        (["2024-01-01", "2024-01-02", "9999-12-31"], "a time in each row"),
        ([1, 2, 3, "soon"], "a number here"),
        ([1, 2, 3, -999], "a time in each row"),
    ],
)
def test_a_cell_that_is_no_time_is_named(times, cause):
    message = refusal(load=table(times, missing=["-999"]), split={"time": "t", "test": 2}, train="pla")
    assert "line 2, column 't'" in message and cause in message


DAYS = ["2013-09-29", "2013-09-30 23:59", "2013-10-01", "2013-10-02"]


@pytest.mark.parametrize(
    ("times", "start", "train", "test"),
    [
        (DAYS, "2013-10-01", "2013-09-29 to 2013-09-30 23:59 (4", "2013-10-01 to 2013-10-02 (4"),
        (DAYS, "2013-09-30 12:00", "2013-09-29 (2", "2013-09-30 23:59 to 2013-10-02 (6"),
        ([20130930, 20131001], "2013-10", "2013-09-30 (2", "2013-10-01 (2"),
        ([-2, -1, 0, 1], 0, "-2 to -1 (4", "0 to 1 (4"),
    ],
)
def test_a_cut_off(times, start, train, test):
    assert f"trains on {train} rows), and tests on {test} rows)." in periods(table(times), test_from=start)


@pytest.mark.parametrize(
    ("split", "cause"),
    [
        ({"test_from": "2014-01-01"}, "goes from 2013-09-29 to 2013-10-02, so no row is left to test on"),
        ({"test_from": "2013-09-29"}, "no row is left to train on"),
        ({"test_from": 2013}, "must be a date"),
        ({"test_from": "01/10/2013"}, "Write it as 2024-12-31"),
        ({"test_from": "2013-10-01", "test": 0.2}, "Remove `test`"),
        ({"test_from": "2013-10-01", "folds": 2}, "Remove `test` and `folds`"),
        ({"test_from": "2013-10-01", "time": None}, "needs a column"),
    ],
)
def test_a_wrong_cut_off_is_refused(split, cause):
    assert cause in refusal(load=table(DAYS), split={"time": "t", **split}, train="pla")


def test_a_column_of_plain_numbers_has_no_date_to_cut_at():
    assert "needs a date" in refusal(load=table([1, 2, 3]), split={"time": "t", "test_from": "2013-10-01"}, train="pla")


def test_the_terminal_the_stored_run_and_the_page_give_the_periods():
    write("flow.yaml", f"load: {table(DAYS)}\nsplit: {{time: t, test_from: 2013-10-01}}\ntrain: pla\nreport: html")
    said = "tests on 2013-10-01 to 2013-10-02"
    assert said in plaflow("run", "flow.yaml").output
    assert said in plaflow("runs", "show", folder := run_dir("flow.yaml")).output
    assert said in (folder / "report.html").read_text(encoding="utf-8")
    assert plaflow("reproduce", folder).stdout.startswith("identical")


def test_folds_give_their_periods():
    note = periods(table(range(2015, 2021)), folds=2)
    assert "test on 2017 to 2018, 2019 to 2020." in note and note.endswith("first trains on 2015 to 2016.")


@pytest.mark.parametrize(("word", "options"), [("NA", {}), ("#N/A", {}), ("unknown", {"missing": ["unknown"]})])
def test_rows_with_no_group_are_not_one_group(word, options):
    folder = run_dir(load=table([word] * 20, **options), split={"group": "t", "test": 10}, train="pocket")
    assert stored(folder / "metrics.json")["results"][0]["test"]["rows"] in (10, 11, 12)


@pytest.mark.parametrize("key", ["time", "group"])
def test_a_column_of_numbers_that_the_split_goes_by_is_no_feature(key):
    folder = run_dir(load=table(range(2000, 2020), features=["t", "x"]), split={key: "t", "test": 4}, train="pocket")
    assert stored(folder / "models/pocket.json")["features"] == ["x"]
