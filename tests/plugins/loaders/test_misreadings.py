"""Files that a careless reader gets wrong without a word, or refuses for the wrong cause."""

import uuid

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io

import pla_flow
from support import inspect, plaflow, predictions, result, run_dir, settings, write


def lines(text):
    return text.replace(" / ", "\n") + "\n"


def features(file, **options):
    return {feature["name"]: feature for feature in inspect(file, **options)["features"]}


def refused(file, **options):
    return plaflow("inspect", file, *settings(options), code=2).stderr


def trained(text, name="train.csv", **options):
    return run_dir(load={"use": "csv", "path": write(name, text), **options}, train={"use": "pla", "max_epochs": 20})


def scores(model, text, name="new.csv"):
    return [float(row["score"]) for row in predictions(model, write(name, text))]


def workbook(name, rows, number_format=None, merged=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell in book.active["A"][1:] if number_format else ():
        cell.number_format = number_format
    if merged:
        book.active.merge_cells(merged)
    book.save(name)
    return name


@pytest.mark.parametrize("count", [5, pytest.param(500_000, marks=pytest.mark.slow)])
def test_a_heading_on_two_lines_loses_no_row(count):
    text = '"Amount\n(EUR)",b,label\n' + "".join(f"{i % 97}.5,{i % 7},{'ab'[i % 97 > 2]}\n" for i in range(count))
    model = trained(text)
    found = scores(model, text)
    assert len(found) == count and found[0] == scores(model, "Amount (EUR),b\n0.5,0\n")[0]


@pytest.mark.parametrize("before", [5, 250, 100_000])
def test_a_late_decimal_comma_is_read_as_an_early_one(before):
    model = trained(lines("kg;z;y / 0,5;0;a / 1,5;1;a / 2,5;0;b / 3,5;1;b"))
    assert (
        scores(model, "kg;z\n" + "1;0\n3;1\n" * (before // 2) + "1,250;0\n")[-1] == scores(model, "kg,z\n1.25,0\n")[0]
    )
    said = refused(write("late.csv", "kg;y\n" + "2;a\n" * before + "1,250;b\n"))
    assert f"line {before + 2}" in said and "`decimal: " in said


@pytest.mark.parametrize("quote", ['"', ""])
def test_a_semicolon_inside_cells_is_no_separator(quote):
    text = lines('x,tags,y / 1,"red;big",a / 2,"blue;big",b / 3,"red;small",a / 4,"blue;small",b')
    found = inspect(write("tags.csv", text.replace('"', quote)))
    assert (found["rows"], found["label"], found["classes"]) == (4, "y", {"a": 2, "b": 2})


@pytest.mark.parametrize(
    ("text", "cause", "options", "rows"),
    [
        ("size\tbuy / d\td / \tclass / s\tno / l\tyes / s\tno / l\tyes", "Orange", {"skip_lines": "[2, 3]"}, 4),
        ("id,price,side / 1,0.68,sell,0 / 2,0.67,buy,0 / 3,0.66,sell,1", "3 names", {"row_names": "false"}, 3),
        ("x,region / 1,NA / 2,EU", "label is missing", {"not_missing": "[NA]"}, 2),
        ("id,x,y / 1,2,a / 2,3,b / 3,1,a / Total,6,", "line 5", {"skip_lines": "[-1]"}, 3),
        ("x,z,y / cm,kg, / 1,2,a / 2,3,b / 3,1,a", "line 2", {"skip_lines": "[2]"}, 3),
    ],
)
def test_the_way_out_that_a_refusal_names_works(text, cause, options, rows):
    said = refused(write("rows.csv", lines(text)))
    assert cause in said and f"`{next(iter(options))}: " in said and "`missing" not in said
    assert inspect("rows.csv", **options)["rows"] == rows


def test_a_header_that_is_one_name_short_can_be_read_either_way():
    file = write("rows.csv", lines("id,price,side / 1,0.68,sell,0 / 2,0.67,buy,0 / 3,0.66,sell,1"))
    assert sorted(features(file, row_names="false")["side"]["values"]) == ["buy", "sell"]
    as_r_writes = write("r.csv", lines('"price","side" / "1",0.68,"sell" / "2",0.67,"buy" / "3",0.66,"sell"'))
    assert inspect(as_r_writes)["label"] == "side" and list(features(as_r_writes)) == ["price"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.vw", lines("1 |f a:1 b:2 / -1 |f a:2 b:1 / 1 |f a:0 b:5"), "Vowpal Wabbit"),
        ("a.svm", lines("1,2 1:1 2:1 / 2 1:3 / 1 2:4"), "several labels"),
        ("a.csv", lines("p,y / 5 mW,a / 7 MW,b / 6 mW,a"), "line 3"),
        ("a.csv", "y,x,,\n" + "a,1,,\nb,2,,\n" * 150 + "a,3,p,q\n", "label is missing"),
    ],
)
def test_a_refusal_names_the_true_cause(name, content, cause):
    assert cause in refused(write(name, content))


def test_late_cells_in_nameless_columns_are_read():
    file = write("rows.csv", "y,x,,\n" + "a,1,,\nb,2,,\n" * 150 + "a,3,p,q\n")
    assert inspect(file, label="y")["rows"] == 301


def test_a_matlab_file_is_called_one():
    scipy.io.savemat("rows.mat", {"X": np.eye(3)})
    assert "MATLAB" in refused("rows.mat")


def test_a_short_row_is_no_comment():
    model = trained(lines("ticket,x,z,y / #1,2,0,a / #2,5,1,b / #3,1,1,a"), features=["x", "z"])
    new = write("new.csv", lines("ticket,x,z / #1,2 / #2,5,1 / #3,1,1"))
    assert "line 2" in plaflow("predict", model, new, code=2).stderr


def test_two_stray_quotes_swallow_no_rows():
    rows = [f"{i},plain,{'ab'[i % 2]}" for i in range(399)]
    rows[100], rows[150] = '100,"open,a\n', '150,5",a'
    file = write("rows.csv", "x,note,y\n" + "\n".join(rows) + "\n")
    assert "line 102" in refused(file) and "`quotes: false`" in refused(file)
    assert inspect(file, quotes="false")["rows"] == 399


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ('note,x,y / "Dear team, / it broke, again",1,a / ok,2,b / ok,3,a', 3),
        ('y\tx\tmessage / a\t1\t"Hi there / b\t2\tshe said "no" / a\t3\t"Yes" it is / b\t4\tbye"', 4),
        ('"x,z,y" / "1,2,a" / "2,1,b" / "3,0,a"', 3),
    ],
)
def test_quotes_are_read_as_their_writer_meant_them(text, rows):
    assert inspect(write("rows.csv", lines(text)), label="y")["rows"] == rows


@pytest.mark.parametrize("pair", [("1.1", "1.10"), ("01", "001"), (str(2**53), str(2**53 + 1)), ("007", "7")])
def test_labels_stay_as_typed(pair):
    text = "x,y\n" + "".join(f"{i},{pair[i > 2]}\n" for i in range(6))
    assert [row["prediction"] for row in predictions(trained(text), "train.csv")] == [pair[0]] * 3 + [pair[1]] * 3


def test_only_spellings_of_one_whole_number_are_one_label():
    assert inspect(write("rows.csv", lines("x,y / 1,5 / 2,5.0 / 3,+5 / 4,6")))["classes"] == {"5": 3, "6": 1}


def test_codes_are_categories():
    codes = ["123456789012345678", "123456789012345679"]
    text = "code,zip,branch,y\n" + "".join(f"{codes[i % 2]},{12345 + i % 3},0{i % 2}7,{i % 2}\n" for i in range(12))
    found = features(write("rows.csv", text), text="code")
    assert sorted(found["code"]["values"]) == codes
    assert len(found["zip"]["values"]) == 3 and sorted(found["branch"]["values"]) == ["007", "017"]


def test_row_names_and_repeated_ids_are_left_out():
    order = np.random.default_rng(0).permutation(900)[:400]
    text = "rownames,customer_id,x,y\n" + "".join(f"{n},C{i % 100},{i % 9}.5,{i % 2}\n" for i, n in enumerate(order))
    assert list(features(write("rows.csv", text))) == ["x"]


@pytest.mark.parametrize(
    ("training", "new", "cause"),
    [
        ("pay,y / 10,a / 20,a / 80,b", "pay / 90k", "line 2"),
        ("p,y / 1 mW,a / 2 mW,a / 8 mW,b", "p / 9 MW", "MW"),
        ("1,30,n / 5,3,p / 2,40,n / 6,1,p", "0,1,30 / 1,5,3", "'30'"),
    ],
)
def test_new_rows_that_are_unlike_the_training_rows_are_refused(training, new, cause):
    assert cause in plaflow("predict", trained(lines(training)), write("new.csv", lines(new)), code=2).stderr


def test_the_training_files_reading_comes_first():
    text = "rozmiar,wynik\n" + "małe,nie\nśredni,tak\nduże,tak\n" * 9
    model = trained(text.encode("cp1250"), encoding=None)
    assert scores(model, "rozmiar\nmałe\n".encode("cp1250")) == scores(model, text.encode("cp1250"))[:1]
    model = trained(lines('x,z,y / "1,200.5",0,a / 10.5,1,b / "2,000.5",0,a'))
    assert scores(model, 'x,z\n"1,234",0\n') == scores(model, "x,z\n1234,0\n")


def test_a_skipped_line_is_skipped_by_predict_too():
    text = lines("x,z,y / 1,2,a / unknown,3,a / 5,1,b / 6,0,b")
    assert len(scores(trained(text, skip_lines=[3]), text)) == 3


def test_a_header_with_no_rows_gives_a_header():
    model = trained(lines("x,z,y / 1,2,a / 5,1,b"))
    assert plaflow("predict", model, write("new.csv", "x,z\n")).stdout == "prediction,score\n"


def test_a_merged_value_stands_in_each_of_its_rows():
    file = workbook("m.xlsx", [["x", "y"], [4, "a"], [None, "a"], [None, "b"], [8, "b"]], merged="A2:A4")
    assert (features(file)["x"]["missing"], features(file)["x"]["mean"]) == (0, 5)


def test_a_percentage_is_what_the_sheet_shows():
    def sheet(name, scale, number_format):
        return workbook(name, [["x", "y"], [12.5 * scale, "a"], [50 * scale, "b"]], number_format)

    model = run_dir(load={"use": "excel", "path": sheet("train.xlsx", 0.01, "0.0%")}, train="pla")
    expected = predictions(model, "train.xlsx")
    assert predictions(model, sheet("sections.xlsx", 0.01, "0.0%;(0.0%)")) == expected
    assert predictions(model, sheet("literal.xlsx", 1, r"0.0\%")) == expected
    assert features("literal.xlsx")["x"]["mean"] == 31.25


def test_formulas_with_no_saved_values_are_named():
    file = workbook("f.xlsx", [["x", "twice", "y"], [1, "=A2*2", "a"], [2, "=A3*2", "b"]])
    assert "row 2, column 'twice' holds a formula" in refused(file)
    assert list(features(file, ignore="twice")) == ["x"]


ARFF = """@relation r
@attribute region {NA,EU} % a note
@attribute gene {AA,Aa,aa}
@attribute version {1.1,1.10}
@attribute day date yyyyMMdd
@attribute x numeric
@attribute y {no,yes}
@data
NA,AA,1.1,20200101,1,no
EU,Aa,1.10,20200102,?,yes,{5}
{1 aa, 3 20200103, 4 3, 5 yes} % sparse
"""


def test_arff_is_read_as_weka_reads_it():
    found = features(write("a.arff", ARFF))
    categories = {name: sorted(feature.get("values") or []) for name, feature in found.items()}
    assert categories == {"region": ["EU", "NA"], "gene": ["AA", "Aa", "aa"], "version": ["1.1", "1.10"], "x": []}
    assert [feature["missing"] for feature in found.values()] == [0, 0, 0, 1]
    assert "line 9, column 'y': 'maybe'" in refused(write("b.arff", ARFF.replace("1,no", "1,maybe")))
    load = {"use": "arff", "path": write("c.arff", "@attribute x real\n@attribute y {a,b}\n@data\n2,b,{5}\n-1,a\n")}
    assert result(load=load, train={"use": "pla", "x0": 0})["weights"] == [10]


def test_the_types_of_parquet_are_believed():
    columns = {
        "key": pa.array([uuid.UUID(int=i).bytes for i in range(4)], pa.uuid()),
        "grade": pa.array([1, 2, 30, 2]).dictionary_encode(),
        "region": ["NA", "EU", "NA", None],
        "y": [0, 1, 0, 1],
    }
    pq.write_table(pa.table(columns), "a.parquet")
    for options in ({}, {"ignore": "key"}):
        found = features("a.parquet", **options)
        assert list(found) == ["grade", "region"] and sorted(found["grade"]["values"]) == ["1", "2", "30"]
        assert found["region"]["missing"] == 1 and "NA" in found["region"]["values"]


def test_a_frame_gives_what_its_file_gives():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "id": np.arange(200),
            "day": pd.date_range("2020-01-01", periods=200).strftime("%Y-%m-%d"),
            "member": rng.choice(["Yes", "yes", "No"], 200),
            "x": rng.normal(size=200).round(3),
        }
    )
    y = np.where(frame["x"] > 0, "up", "down")
    frame.assign(y=y).to_csv("rows.csv", index=False)
    from_file = result(load={"use": "csv", "path": "rows.csv"}, train="pla")["weights"]
    assert pla_flow.fit("pla", frame, y).model.weights.tolist() == from_file and len(from_file) == 3
    with pytest.raises(pla_flow.DataError, match="classes"):
        pla_flow.fit("pla", frame[:50], rng.random(50))


def test_a_model_in_python_knows_the_marks_for_missing_cells():
    file = write("rows.csv", lines("x,y / 1,a / 2,a / -999,b / 8,b / 9,b"))
    run = pla_flow.run({"load": {"use": "csv", "path": file, "missing": [-999]}, "transform": "impute", "train": "pla"})
    expected = [row["prediction"] for row in predictions("runs/workflow/latest", file)]
    assert run.models["pla"].predict(pd.read_csv(file)).tolist() == expected and expected[2] == "b"


@pytest.mark.parametrize("transform", ["standardize", "minmax", "impute"])
def test_a_row_of_no_weight_shapes_nothing(transform):
    rows = "x,w,y / 1,1,a / 2,1,a / 8,1,b / 9,1,b" + " / ,1,b" * (transform == "impute")
    found = [
        result(
            load={"use": "csv", "path": write("r.csv", lines(text)), "weight": "w"}, transform=transform, train="pla"
        )
        for text in (rows, rows + " / 1e9,0,a")
    ]
    assert found[0]["weights"] == found[1]["weights"] and found[0]["bias"] == found[1]["bias"]


def test_a_long_rule_above_the_table_is_a_title():
    assert inspect(write("rows.csv", "-" * 100_000 + " report\n" + lines("x,z,y / 1,2,a / 2,1,b")))["rows"] == 2


def column_of(cells, separator=","):
    rows = [("p", "k", "y"), *((cell, at % 3, "ab"[at % 2]) for at, cell in enumerate(cells))]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("cell", ["1,250", "1.250", "1,000", "1.000"])
@pytest.mark.parametrize("at", [0, 1, 299])
def test_a_doubtful_mark_among_whole_numbers_is_asked_wherever_it_stands(cell, at):
    file = write("a.csv", column_of([cell if row == at else 20 for row in range(300)], ";"))
    assert f"line {at + 2}, column 'p': {cell!r} could have a decimal mark" in refused(file)
    thousands = features(file, decimal='","' if "." in cell else '"."')["p"]
    assert thousands["mean"] == pytest.approx((299 * 20 + int(cell[0] + cell[2:])) / 300)


def test_a_late_hexadecimal_cell_is_no_number():
    assert "'0x1F' is not a number" in refused(write("a.csv", column_of([*range(299), "0x1F"])))


@pytest.mark.parametrize("form", ["₩{}", "{} ₽", "kr. {}", "{} kr.", "SEK {}", "Â£{}", "â‚¬{}", "{} â‚¬", "\ufffd{}"])
def test_prices_in_any_currency_are_numbers(form):
    file = write("a.csv", column_of(form.format(f"{at}.50") for at in range(30)))
    assert features(file)["p"]["mean"] == 15


@pytest.mark.parametrize("form", ["$ ({})", "({})%", "(${})"])
def test_brackets_beside_a_sign_are_a_minus(form):
    assert features(write("a.csv", column_of(form.format(f"{at}.50") for at in range(30))))["p"]["mean"] == -15


@pytest.mark.parametrize("count", [30, 5000])
@pytest.mark.parametrize(("form", "sign"), [("S/ {}.50", "S/"), ("?{}.50", "?"), ("Ж{}", "Ж")])
def test_prices_with_an_unknown_sign_do_not_vanish_as_free_text(form, sign, count):
    file = write("a.csv", column_of(map(form.format, range(count))))
    message = refused(file)
    assert "line 2, column 'p'" in message
    assert f"{sign!r} is no known currency" in message
    assert list(features(file, ignore="[p]")) == ["k"]


def test_a_pound_sign_alone_needs_no_encoding():
    assert features(write("a.csv", column_of(f"£{at}.50" for at in range(30)).encode("cp1252")))["p"]["mean"] == 15


def test_the_encoding_settles_a_misread_currency_sign():
    file = write("a.csv", column_of(f"£{at}.50" for at in range(30)).encode("cp1252"))
    assert "set `encoding`" in refused(file, encoding="cp850")
    assert features(file, encoding="cp1252")["p"]["mean"] == 15


@pytest.mark.parametrize("form", ["TX-{}", "v1.{}", "№{}", "第{}"])
def test_codes_are_not_taken_for_prices(form):
    assert list(features(write("a.csv", column_of(map(form.format, range(30)))))) == ["k"]


def test_a_code_keeps_the_leading_zeros_that_the_sheet_shows():
    file = workbook("a.xlsx", [["branch", "y"], [7, "a"], [12, "b"], [7, "a"], [12, "b"]], "00000")
    assert features(file)["branch"]["values"] == ["00007", "00012"]


def test_a_new_row_with_no_value_at_all_is_mentioned():
    load = {"use": "csv", "path": write("train.csv", lines("x,c,y / 1,u,a / 5,v,b / 2,u,a / 6,v,b"))}
    model = run_dir(load=load, transform="impute", train={"use": "pla", "max_epochs": 20})
    said = plaflow("predict", model, write("new.csv", lines("x,c / ,u / -, / 3,"))).stderr
    assert "Line 3 is the first row with no value in any feature" in said
