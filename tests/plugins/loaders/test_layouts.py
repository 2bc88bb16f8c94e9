"""Header rows of surveys, padded lines, and new rows that have a single column."""

import openpyxl
import pytest

from support import inspect, plaflow, predictions, run_dir, write

ANSWERS = "Yes,Yes / No,No / Yes,No / No,Yes / Yes,Yes / No,No"
AGES = "30,Yes / 41,No / 25,No / 52,Yes / 33,Yes / 60,No"
IMPORT_IDS = '"{""ImportId"":""QID1"",""timeZone"":""UTC""}","{""ImportId"":""QID3""}"'
SURVEYS = {
    "answer kinds": f"Smokes?,Buys? / Response,Response / {ANSWERS}",
    "open-ended": f"Smokes?,Buys? / Open-Ended Response,Response / {AGES}",
    "import ids": f"Smokes?,Buys? / Do you smoke?,Would you buy it? / {IMPORT_IDS} / {ANSWERS}",
    "bare import ids": 'Smokes?,Buys? / Years,Buy / {"ImportId":"QID1"},{"ImportId":"QID3"} / ' + AGES,
    "a question of two lines": f'Smokes?,Buys? / "Years\nof smoking",Buy / {IMPORT_IDS} / {AGES}',
    "a title": f"Spring survey / Smokes?,Buys? / Years,Buy / {IMPORT_IDS} / {AGES}",
}


def csv(text, name="rows.csv"):
    return write(name, text.replace(" / ", "\n") + "\n")


def table(file, **options):
    found = inspect(file, **options)
    return [feature["name"] for feature in found["features"]], found["label"], found["classes"]


def trained(file, **keys):
    return run_dir(load={"use": "csv", "path": file}, train={"use": "pla", "max_epochs": 9}, **keys)


@pytest.mark.parametrize("options", [{}, {"header": "true"}])
@pytest.mark.parametrize("kind", SURVEYS)
def test_the_other_header_rows_of_a_survey_are_no_data(kind, options):
    file = csv(SURVEYS[kind])
    assert table(file, **options) == (["Smokes?"], "Buys?", {"No": 3, "Yes": 3})
    assert any("other header rows" in note for note in inspect(file)["notes"])
    assert len(predictions(trained(file), file)) == 6


@pytest.mark.parametrize("skipped", ["[2]", "[3]", "[2, 3]"])
@pytest.mark.parametrize("kind", ["import ids", "bare import ids"])
def test_skipping_some_header_rows_keeps_the_first(kind, skipped):
    file = csv(SURVEYS[kind])
    if skipped == "[3]":  # nothing then shows that line 2 belongs to the header
        assert "`skip_lines: [2" in plaflow("inspect", file, "--set", "skip_lines=[3]", code=2).stderr
    else:
        assert table(file, skip_lines=skipped) == (["Smokes?"], "Buys?", {"No": 3, "Yes": 3})


@pytest.mark.parametrize("second", ["Age in years,Buys", '"Age in\nyears",Buys'])
def test_a_skipped_line_does_not_make_the_next_one_the_header(second):
    file = csv(f"Q1,Q2 / {second} / years,choice / {AGES}")
    assert "column 'Q1'" in plaflow("inspect", file, "--set", "skip_lines=[2]", code=2).stderr


def test_a_survey_with_several_choices_for_a_question_in_a_sheet():
    book = openpyxl.Workbook()
    book.active.append(["Respondent ID", "Which pets?", None, None, "Buys?"])
    book.active.append([None, "Cat", "Dog", "Fish", "Response"])
    for at in range(8):
        book.active.append([at + 1, "Cat" * (at % 2), "Dog" * (at < 3), "Fish" * (at > 5), ["No", "Yes"][at % 2]])
    book.save("rows.xlsx")
    features, label, classes = table("rows.xlsx")
    assert (len(features), label, classes) == (3, "Buys?", {"No": 4, "Yes": 4})


@pytest.mark.parametrize("questions", ["Smokes?,Buys?", "Tell us whether you smoke,Say if you would buy it"])
def test_questions_under_short_names_are_asked_about(questions):
    file = csv(f"Q1,Q2 / {questions} / {ANSWERS}")
    said = plaflow("inspect", file, code=2).stderr
    assert "line 2" in said and "`skip_lines: [2]`" in said and "`header: true`" in said
    assert table(file, skip_lines="[2]") == (["Q1"], "Q2", {"No": 3, "Yes": 3})
    assert inspect(file, header="true")["rows"] == 7
    model = run_dir(load={"use": "csv", "path": file, "skip_lines": [2]}, train={"use": "pla", "max_epochs": 9})
    assert len(predictions(model, file)) == 6


@pytest.mark.parametrize(
    ("text", "label", "rows"),
    [
        (f"Campaign, / Age,Response / {AGES}", "Response", 6),
        ("sent,got / Response,Response / Request,Response / Response,Request / Request,Request", "got", 4),
        ("q,topic / Who is he?,person / Where is it?,place / Where am I?,place / Where to?,place", "topic", 4),
    ],
)
def test_a_table_that_only_resembles_a_survey_keeps_its_rows(text, label, rows):
    found = inspect(csv(text), features="[0]", label=1, **({"header": "true"} if "sent" in text else {}))
    assert (found["label"], found["rows"]) == (label, rows)


@pytest.mark.parametrize(
    "text",
    [
        "t;co;y,,, / 1,5;2,6;0 / 2,5;2;1, / 3;2,2;0,,",
        "t;co;y,, / 1,5;2,6;0 / 2,5;2;1, / 3;2,2;0,",
        "t;co;y / 1,5;2,6;0 / 2,5;2;1, / 3;2,2;0,",
        "1,5;2,6;0 / 2,5;2;1, / 3;2,2;0,,",
        "t,co,y;;; / 1.5,2.6,0;;; / 2.5,2,1;;; / 3,2.2,0;;; / ;;;",
        "t\tco\ty,,\r / 1,5\t2,6\t0\r / 2,5\t2\t1,\r / 3\t2,2\t0,\r",
    ],
)
def test_padding_by_another_separator_is_no_part_of_the_label(text):
    found = inspect(csv(text))
    assert found["classes"] == {"0": 2, "1": 1}
    assert [feature["mean"] for feature in found["features"]] == pytest.approx([7 / 3, 6.8 / 3])
    assert any("pads the ends" in note for note in found["notes"])


def test_padding_is_found_all_through_a_large_file():
    assert inspect(csv("t;y,, / " + "1,5;a, / 2;b,, / " * 100_000))["classes"] == {"a": 100_000, "b": 100_000}


@pytest.mark.parametrize("cells", [("so, well,", "no"), (",", "word")])
def test_a_comma_that_ends_a_real_cell_stays(cells):
    file = csv("x\ty / " + " / ".join(f"{at}\t{cells[at % 2]}" for at in range(6)))
    assert set(inspect(file)["classes"]) == set(cells)


@pytest.mark.parametrize(
    "texts",
    [
        ["the parcel was late", "the parcel was fine"],
        ["late, and broken", "fine, thanks"],
        ["late; so late", 'a 5" parcel was fine', "fine"],
        ["the parcel was late"],
    ],
)
@pytest.mark.parametrize("name", ["msg", "the message"])
def test_new_rows_of_one_text_column_are_not_cut(name, texts):
    rows = " / ".join(f"{at} the parcel was {['late,bad', 'fine,good'][at % 2]}" for at in range(30))
    model = trained(csv(f"{name},y / {rows}"), transform={"use": "words", "columns": [name]})
    expected = predictions(model, csv(f"n\t{name} / " + " / ".join(f"1\t{text}" for text in texts), "wide.csv"))
    assert predictions(model, csv(" / ".join([name, *texts]), "new.csv")) == expected and len(expected) == len(texts)


def test_new_rows_of_one_category_column_are_not_cut():
    model = trained(csv("city,y / " + "New York,a / San Jose,b / " * 5))
    for text in ("city / New York / San Jose", "New York / San Jose", '"city" / "1" "New York" / "2" "San Jose"'):
        assert [row["prediction"] for row in predictions(model, csv(text, "new.csv"))] == ["a", "b"]
