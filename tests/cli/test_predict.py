from pathlib import Path

import pytest

from support import plaflow, predictions, run_dir, write

TRAIN = "id,Size (cm),colour,kind\n1,1,red,small\n2,2,blue,small\n3,8,red,big\n4,9,,big\n"


@pytest.fixture
def model():
    return run_dir(load={"use": "csv", "path": write("train.csv", TRAIN)}, transform="standardize", train="pla")


@pytest.mark.parametrize(
    "text",
    [
        "id,Size (cm),colour,kind\n7,1,red,?\n8,9,blue,other\n",
        "note; COLOUR ;size (CM)\nx;Red;1,0\ny;blue;9,0\n",
        "7,1,red,big\n8,9,blue,big\n",
        "7,1,red\n8,9,blue\n",
    ],
)
def test_columns_are_matched_by_name_or_by_position(model, text):
    expected = predictions(model, write("plain.csv", "Size (cm),colour\n1,red\n9,blue\n"))
    assert [row["prediction"] for row in expected] == ["small", "big"]
    assert predictions(model, write("new.csv", text)) == expected


def test_an_unseen_category_is_scored_and_mentioned(model):
    done = plaflow("predict", model, write("new.csv", "Size (cm),colour\n1,7\n"))
    assert done.stdout.splitlines()[1].startswith("small,") and "never saw '7'" in done.stderr


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("size,colour\n1,red\n", "lacks columns that the model was trained on: Size (cm)"),
        ("Size (cm),colour\n1,red\n,blue\n", "new.csv, line 3, column 'Size (cm)'"),
        ("Size (cm),colour\n1,red\ntall,blue\n", "new.csv, line 3, column 'Size (cm)'"),
        ("1,red\n2,red\n", "has 2 columns"),
    ],
)
def test_a_row_that_cannot_be_scored_is_an_error_and_nothing_is_written(model, text, expected):
    assert expected in plaflow("predict", model, write("new.csv", text), "-o", "out.csv", code=2).stderr
    assert not Path("out.csv").exists()


def test_no_row_is_dropped_whatever_training_skipped():
    write("train.csv", "x,y\ncm,\n1,a\n2,a\n,a\n8,b\n")
    model = run_dir(load={"use": "csv", "path": "train.csv", "skip_lines": [2], "drop_missing": True}, train="pla")
    assert len(predictions(model, write("new.csv", "x\n1\n2\n3\n"))) == 3
    assert len(predictions(model, write("units.csv", "x,y\ncm,\n1,a\n"))) == 1
    assert "line 2" in plaflow("predict", model, write("bad.csv", "x\noops\n2\n"), code=2).stderr
    assert "line 3" in plaflow("predict", model, write("gap.csv", "x,y\n1,a\n,a\n"), code=2).stderr


def test_the_training_options_settle_an_ambiguous_file():
    write("train.csv", "x;y\n1.000;a\n2.000;a\n8.000;b\n")
    model = run_dir(load={"use": "csv", "path": "train.csv", "decimal": ","}, transform="standardize", train="pla")
    assert [row["prediction"] for row in predictions(model, "train.csv")] == ["a", "a", "b"]
    assert predictions(model, write("tabs.csv", "z\tx\n0\t8.000\n")) == predictions(model, "train.csv")[2:]
    # A file with commas comes from elsewhere, so its 8.000 may well be 8.
    assert "Set `decimal" in plaflow("predict", model, write("commas.csv", "z,x\n0,8.000\n"), code=2).stderr
    assert predictions(model, "commas.csv", "--set", "decimal=.")[0]["prediction"] == "a"


def test_a_first_row_of_unseen_words_is_not_taken_for_a_header():
    write("train.csv", "sunny,hot,no\nsunny,cold,no\nrain,hot,yes\nrain,cold,yes\n")
    model = run_dir(load={"use": "csv", "path": "train.csv"}, train="pla")
    for first in ("Sunny,Hot", "fog,mild", "sunny,"):
        assert len(predictions(model, write("new.csv", f"{first}\nrain,cold\n"))) == 2


@pytest.mark.parametrize("row", ["1000 g,10%", "1 kg,0.1", "1 kg,10%,0"])
def test_another_unit_or_a_cell_too_many_is_an_error(row):
    write("train.csv", "w,rate,y\n1 kg,10%,a\n2 kg,20%,a\n8 kg,80%,b\n")
    model = run_dir(load={"use": "csv", "path": "train.csv"}, train="pla")
    assert predictions(model, write("new.csv", "w,rate\n1,10\n")) == predictions(model, "train.csv")[:1]
    plaflow("predict", model, write("new.csv", f"w,rate\n{row}\n1 kg,{row[-3:]}\n"), code=2)


def test_several_models_need_a_choice():
    folder = run_dir(load={"use": "csv", "path": write("train.csv", TRAIN)}, train=["pla", "dual"])
    assert "--model: pla, dual" in plaflow("predict", folder, "train.csv", code=2).stderr
    assert predictions(folder, "train.csv", "--model", "dual") == predictions(folder / "models/dual.json", "train.csv")


def test_the_output_never_replaces_the_input(model):
    plaflow("predict", model, "train.csv", "-o", "train.csv", code=2)
    plaflow("predict", model, "train.csv", "-o", "out.csv")
    assert Path("train.csv").read_text() == TRAIN and len(Path("out.csv").read_text().splitlines()) == 5


@pytest.mark.parametrize("text", ["", "[]", '{"format": 1}', '{"format": 99}'])
def test_a_file_that_is_no_model_is_refused(text):
    assert "model.json" in plaflow("predict", write("model.json", text), write("train.csv", TRAIN), code=2).stderr


def test_one_column_of_decimal_commas_is_not_split():
    load = {"use": "csv", "path": write("train.csv", "x;y\n1,9;-\n2,1;-\n2,8;+\n2,9;+\n")}
    model = run_dir(load=load, transform="standardize", train="pla")
    for text in ("2,8\n", "x\n2,8\n"):
        assert [row["prediction"] for row in predictions(model, write("new.csv", text))] == ["+"]


def test_a_row_of_totals_is_refused_as_in_training(model):
    write("new.csv", "id,Size (cm),colour\n1,1,red\n2,9,red\nTotal,10,\n")
    assert "line 4 looks like a row of totals" in plaflow("predict", model, "new.csv", code=2).stderr
    assert len(predictions(model, "new.csv", "--set", "skip_lines=[-1]")) == 2
    assert len(predictions(model, "new.csv", "--set", "last_row_is_data=true")) == 3


def test_a_row_of_sums_with_no_title_is_known_after_many_batches(model):
    sizes = [1 + row % 9 for row in range(400_000)]
    rows = "Size (cm),colour\n" + "".join(f"{size},red\n" for size in sizes)
    assert len(predictions(model, write("plain.csv", rows))) == len(sizes)
    assert "row of totals" in plaflow("predict", model, write("new.csv", f"{rows}{sum(sizes)},red\n"), code=2).stderr
