"""Which kind a column gets, and that new rows are read by the same spec."""

import random
import sqlite3
from contextlib import closing
from datetime import date, timedelta

import pandas as pd
import pytest

import pla_flow
from support import inspect, plaflow, predictions, refusal, run_dir, settings, stored, write


def table(**columns):
    """Write these columns, and a label that alternates."""
    frame = pd.DataFrame(columns)
    frame["y"] = ["ab"[row % 2] for row in range(len(frame))]
    return write("rows.csv", frame.to_csv(index=False))


def spec_of(name, file="rows.csv", **options):
    return next(feature["spec"] for feature in inspect(file, **options)["features"] if feature["name"] == name)


def left_out(file="rows.csv", **options):
    return {column["name"]: column["why"] for column in inspect(file, **options)["ignored"]}


def refused(file="rows.csv", **options):
    return plaflow("inspect", file, *settings(options), code=2).stderr


def days(count, format, step=1):
    return [(date(2023, 1, 2) + timedelta(step * day)).strftime(format) for day in range(count)]


def test_inspect_gives_each_columns_spec():
    write("rows.csv", "price;town;member;day;y\n1.822,29 €;Bonn;1;13.01.2023;a\n5 €;Ulm;0;14.01.2023;b\n")
    assert spec_of("price") == {"kind": "number", "reason": "its cells", "decimal": ",", "unit": "€"}
    assert spec_of("member")["is_flag"] and spec_of("town")["kind"] == "category"
    assert spec_of("day", dates="day") == {"kind": "date", "reason": "`dates`", "date_format": "%d.%m.%Y"}
    said = plaflow("inspect", "rows.csv").stdout
    assert "number in €, with a decimal comma" in said and "`plaflow new workflow` uses the dates in 'day'" in said


def test_inspect_says_that_the_draft_uses_left_out_text():
    table(size=[row % 5 for row in range(30)], note=[f"the parcel {'very ' * row}late once again" for row in range(30)])
    assert "`plaflow new workflow` uses the words of 'note'" in plaflow("inspect", "rows.csv").stdout


@pytest.mark.parametrize(
    "bands",
    [
        ["12years", "13-15years", "<9years", "12years"],
        ["2", "3", "4", "5more"],
        ["0", "1", "2", "3+"],
        ["1", "2", "3", "4 or more"],
        ["17", "18", "19", "20-24", "over 24"],
    ],
)
@pytest.mark.parametrize("repeats", [1, 50])
def test_a_few_bands_are_categories(bands, repeats):
    table(x=bands * repeats)
    assert set(inspect("rows.csv")["features"][0]["values"]) == set(bands)


@pytest.mark.parametrize("cells", [[*map(str, range(40)), "<5"], ["0.7", "1.2", "<0.5"], ["1", "2", "2", "two"]])
def test_one_odd_cell_among_measurements_is_still_refused(cells):
    table(x=cells)
    assert f"{cells[-1]!r} is not a number" in refused()


@pytest.mark.parametrize("name", ["Kundennummer", "订单号", "asiakas", "رقم"])
@pytest.mark.parametrize("first, step", [(1, 1), (1001, 1), (100_234, 1), (70_000, 3)])
def test_a_counter_is_left_out_under_any_name(name, first, step):
    numbers = [first + step * row for row in range(300)]
    table(**{name: random.Random(0).sample(numbers, 300)}, size=[row % 7 for row in range(300)])
    assert list(left_out()) == [name]


@pytest.mark.parametrize("name, low, high", [("_input_hash", -(2**31), 2**31), ("h", 0, 2**32), ("h", 0, 2**63)])
def test_a_hash_is_left_out(name, low, high):
    chance = random.Random(0)
    table(size=[row % 7 for row in range(300)], **{name: [chance.randrange(low, high) for _ in range(300)]})
    assert left_out() == {name: "an id"}


def test_whole_measurements_that_are_all_different_are_kept():
    chance = random.Random(0)
    table(
        year=range(1900, 2000),
        income=chance.sample(range(20_000, 900_000), 100),
        assets=[int(chance.lognormvariate(20, 1)) for _ in range(100)],
    )
    assert left_out() == {}


def test_a_spreadsheets_day_numbers_are_dates_under_the_name_of_an_event():
    numbers = [44_000 + 37 * row % 500 for row in range(40)]
    table(joined=numbers, salary=numbers)
    assert left_out() == {"joined": "dates"}
    assert spec_of("joined", dates="joined")["date_format"] == "spreadsheet days"


def test_dates_under_features_are_dates_and_not_categories():
    table(at=days(60, "%d/%m/%Y 08:30"), size=[row % 7 for row in range(60)])
    assert left_out() == {"at": "dates or times"}
    assert spec_of("at", features="[at, size]")["date_format"] == "%d/%m/%Y"
    assert spec_of("at", features="[at, size]", text="at")["kind"] == "category"


def test_dates_that_could_have_the_day_or_the_month_first_are_refused_with_advice_that_works():
    table(at=days(10, "%d/%m/%Y"))
    assert '`dates: {"at": "%d/%m/%Y"}` or `dates: {"at": "%m/%d/%Y"}`' in refused(dates="at")
    assert spec_of("at", dates="{'at': '%m/%d/%Y'}")["date_format"] == "%m/%d/%Y"


@pytest.mark.parametrize("options", [{"dates": "at"}, {"features": "[at]"}, {"dates": "{at: '%d.%m.%Y'}"}])
def test_a_cell_that_is_no_date_is_named(options):
    table(at=[*days(40, "%d.%m.%Y"), "31.02.2023"])
    assert "line 42, column 'at': '31.02.2023' is not a date in the format '%d.%m.%Y'" in refused(**options)
    assert inspect("rows.csv", missing="31.02.2023", **options)["features"][0]["missing"] == 1


def test_new_dates_may_have_another_format_if_it_is_plain_or_stated():
    table(at=days(90, "%Y-%m-%d"))
    model = run_dir(load={"use": "csv", "path": "rows.csv", "dates": "at"}, train="logistic")

    def scores(count, format, *arguments):
        return predictions(model, write("new.csv", "\n".join(["at", *days(count, format)])), *arguments)

    assert len({row["score"] for row in scores(20, "%Y-%m-%d")}) > 5
    assert scores(20, "%m/%d/%Y") == scores(20, "%d %b %Y") == scores(20, "%Y-%m-%d")
    serials = write("serials.csv", "at\n44928\n44929\n")
    assert predictions(model, serials) == scores(2, "%Y-%m-%d")
    assert scores(5, "%Y-%m-%d") == scores(5, "%m/%d/%Y", "--set", "dates={at: '%m/%d/%Y'}")
    said = plaflow("predict", model, "new.csv", code=2).stderr
    assert "is not a date in the format" in said and '`dates: {"at": "%m/%d/%Y"}`' in said


LISTS = 'q1,age,y\n"1,2",30,a\n3,41,b\n"1,10",25,a\n"2,4",52,b\n'


def test_cells_that_could_be_lists_or_decimals_are_refused():
    write("rows.csv", LISTS)
    assert "'1,2' could be a list" in refused()
    assert "`lists: ['q1']` or `decimal: \",\"`" in refused()
    assert spec_of("q1", lists="q1")["kind"] == "list"
    assert spec_of("q1", decimal="','")["kind"] == "number"


@pytest.mark.parametrize("cells", [["1,5", "2,5", "3"], ["1,10", "1,25", "2,30"], ["1,2", "1,10", "5,3"]])
def test_plain_decimal_commas_are_not_taken_for_lists(cells):
    table(x=cells)
    assert spec_of("x")["decimal"] == ","


def test_each_choice_of_a_list_is_a_feature(caplog):
    frame = pd.DataFrame(
        {"likes": ["Music, Sport", "sport;Film noir", None, "Music", "Sport,Sport"], "y": list("ababb")}
    )
    fit = pla_flow.fit("logistic", frame[["likes"]], frame["y"], load={"lists": "likes"})
    plain = pd.DataFrame({"Film noir": [0, 1, 0, 0, 0], "Music": [1, 0, 0, 1, 0], "Sport": [1, 1, 0, 0, 1]})
    same = pla_flow.fit("logistic", plain, frame["y"])
    assert fit.model.weights == pytest.approx(same.model.weights)
    new = fit.model.decision_function([{"likes": "SPORT | music. | Chess"}, {"likes": "NA"}])
    assert "training never saw 'Chess'" in caplog.text
    assert new == pytest.approx(same.model.decision_function([[0, 1, 1], [0, 0, 0]]))


def test_a_model_stores_no_category_or_choice_that_only_the_test_rows_have():
    write("rows.csv", "day,town,likes,y\n1,Bonn,a;b,x\n2,Ulm,b,y\n3,Bonn,a,x\n4,Hidden,Secret,y\n")
    load = {"use": "csv", "path": "rows.csv", "lists": "likes"}
    [file] = (run_dir(load=load, split={"test": 1, "time": "day"}, train="pla") / "models").iterdir()
    assert stored(file)["specs"]["likes"]["values"] == ["a", "b"]
    assert "Hidden" not in file.read_text() and "Secret" not in file.read_text()


SURVEY = "eats,cooked,age\nYes,rare,30\nNo,,25\nNo,,52\n,,33\nYes,well,60\nSome,well,41\n"


def test_the_advice_for_a_missing_label_loses_no_class():
    write("rows.csv", SURVEY)
    assert "`drop_missing: label`" in refusal(load={"use": "csv", "path": "rows.csv", "label": "eats"}, train="pla")
    assert inspect("rows.csv", label="eats", drop_missing="label")["classes"] == {"No": 2, "Some": 1, "Yes": 2}
    assert "every row of the class 'No'" in inspect("rows.csv", label="eats", drop_missing=True)["notes"][1]


def test_true_and_false_stand_for_a_column_of_0_and_1_and_for_no_other():
    table(member=[0, 1, 0, 1], visits=[0, 2, 1, 3])
    model = run_dir(load={"use": "csv", "path": "rows.csv"}, train="logistic")
    plain = predictions(model, write("new.csv", "member,visits\n1,1\n0,1\n1,1\n"))
    assert predictions(model, write("new.csv", "member,visits\nt,1\nFALSE,1\n1,1\n")) == plain
    assert "'t' is not a number" in plaflow("predict", model, write("new.csv", "member,visits\n1,t\n"), code=2).stderr


def test_a_columns_own_decimal_mark_holds_while_the_other_columns_keep_theirs():
    write("rows.csv", "a\tb\ty\n0.5\t1,5\tx\n0.25\t7,25\ty\n")
    model = run_dir(load={"use": "csv", "path": "rows.csv"}, train="logistic")
    plain = predictions(model, write("new.csv", "a\tb\n0.5\t1,2340\n"))
    assert predictions(model, write("new.csv", "a\tb\n0.5\t1,234\n")) == plain


def test_a_date_that_is_a_category_is_found_in_any_programs_spelling():
    table(at=["2024-12-30 00:00:00.000000000", "2024-12-31 08:30:00.000000000"] * 2)
    model = run_dir(load={"use": "csv", "path": "rows.csv", "text": "at"}, train="logistic")
    pd.DataFrame({"at": pd.to_datetime(["2024-12-30 00:00", "2024-12-31 08:30"] * 2)}).to_parquet("new.parquet")
    assert predictions(model, "new.parquet") == predictions(model, "rows.csv")
    assert predictions(model, write("new.csv", "at\n2024-12-30\n")) == predictions(model, "rows.csv")[:1]


def test_a_final_full_stop_does_not_make_another_category_or_choice():
    table(town=["Bonn", "bonn.", "St.", "Bonn"], likes=["a1|b1", "b1.", "a1", "b1"])
    found = inspect("rows.csv", lists="likes")
    assert found["features"][0]["values"] == ["Bonn", "St."] and found["features"][1]["words"] == 2
    assert "In 'town', 'bonn.' is read as 'Bonn'" in found["notes"][0]
    assert len(inspect("rows.csv", match_case=True)["features"][0]["values"]) == 3
    model = run_dir(load={"use": "csv", "path": "rows.csv", "lists": "likes"}, train="logistic")
    plain = predictions(model, write("new.csv", "town,likes\nBonn,a1\nSt.,b1\n"))
    assert predictions(model, write("new.csv", "town,likes\nBonn.,a1.\nSt,b1\n")) == plain
    assert "never saw 'c1'" in plaflow("predict", model, write("new.csv", "town,likes\nBonn,a1|c1\n")).stderr


def test_times_in_utc_are_refused_after_training_on_local_times():
    times = pd.Series(pd.date_range("2024-03-01", periods=400, freq="7h", tz="America/New_York"), name="at")
    model = pla_flow.fit("logistic", times.to_frame(), times.dt.hour > 11, load={"dates": "at"}).model
    local = model.predict(times.to_frame())
    assert (model.predict(times.dt.tz_localize(None).to_frame()) == local).all()
    in_utc = times.dt.tz_convert("UTC")
    for rows in (in_utc.to_frame(), {"at": in_utc[0]}, {"at": "2024-03-01T05:00:00.000Z"}):
        with pytest.raises(pla_flow.DataError, match="is in UTC, and training had local times"):
            model.predict(rows)
    with closing(sqlite3.connect(":memory:")) as database:
        pd.DataFrame({"at": [str(times[0]), str(in_utc[0])]}).to_sql("data", database)
        assert [row[0] for row in database.execute(pla_flow.export(model, "sql"))] == [local[0], None]
