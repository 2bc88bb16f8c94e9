"""Folders that hold more than the table's rows, and folders whose names are a column."""

import gzip
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from support import inspect, plaflow, predictions, run_dir, write

FRAME = pd.DataFrame({"x": [1.5, 2.5, 3.5, 6.5], "y": list("abab")})
CSV = FRAME.to_csv(index=False)
SAVE = {
    "csv": lambda name: FRAME.to_csv(name, index=False),
    "jsonl": lambda name: FRAME.to_json(name, orient="records", lines=True),
    "xlsx": lambda name: FRAME.to_excel(name, index=False),
    "parquet": FRAME.to_parquet,
    "feather": FRAME.to_feather,
}


def save(name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    SAVE[name.rpartition(".")[2]](name)


def refused(path):
    return plaflow("inspect", path, code=2).stderr


@pytest.mark.parametrize("path", ["t", "t/data", "t/**/*.parquet"])
@pytest.mark.parametrize(
    ("marker", "kind"),
    [("_delta_log/0.json", "Delta Lake"), (".hoodie/1.commit", "Hudi"), ("metadata/v1.metadata.json", "Iceberg")],
)
def test_a_table_whose_files_hold_deleted_rows_is_refused(path, marker, kind):
    save("t/data/0.parquet")
    save("t/data/1.parquet")
    write(f"t/{marker}", "{}")
    assert kind in refused(path)
    assert inspect("t/data/0.parquet")["rows"] == 4


@pytest.mark.parametrize("path", ["out", "out/**/*.parquet", "out/*", "out/**"])
def test_unfinished_files_are_not_read(path):
    for name in ("part-0", "_temporary/0/part-1", ".staging/part-2"):
        save(f"out/{name}.parquet")
    write("out/_SUCCESS", "")
    assert inspect(path)["rows"] == 4


def test_a_pattern_reads_the_hidden_names_that_it_spells():
    for name in ("out/_raw/a.csv", "out/_raw/_b.csv", "out/_raw/_temporary/c.csv"):
        save(name)
    assert inspect("out/_r*/**/*.csv")["rows"] == inspect("*/_raw/*.csv")["rows"] == 8


def zipped(name, member, text):
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr(member, text)


@pytest.mark.parametrize("path", ["in", "in/jan*"])
@pytest.mark.parametrize("copy", ["jan.csv.gz", "jan.zip"])
def test_a_file_beside_its_compressed_copy_is_refused(path, copy):
    write("in/jan.csv", CSV)
    zipped(f"in/{copy}", "jan.csv", CSV) if copy.endswith("zip") else write(f"in/{copy}", gzip.compress(CSV.encode()))
    said = refused(path)
    assert copy in said and "count twice" in said and "`*.csv`" in said
    assert inspect("in/*.csv")["rows"] == 4


def test_files_of_one_name_may_be_different_parts():
    write("in/2023/data.csv", CSV)
    write("in/2024/data.csv.gz", gzip.compress(CSV.encode()))
    zipped("in/jan.zip", "data.csv", CSV)
    zipped("in/feb.zip", "data.csv", CSV + "7.5,a\n")
    assert inspect("in")["rows"] == 17


@pytest.mark.parametrize("ending", SAVE)
def test_a_folder_such_as_region_north_gives_a_column(ending):
    for region in ("n", "s%20w", "__HIVE_DEFAULT_PARTITION__"):
        save(f"t/year=2024/region={region}/part.{ending}")
    found = inspect("t")
    year, region, x = found["features"]
    assert (year["name"], year["mean"], x["name"], x["mean"], found["label"]) == ("year", 2024, "x", 3.5, "y")
    assert (region["name"], region["missing"]) == ("region", 4) and {"n", "s w"} <= set(region["values"])
    model = run_dir(load={"use": found["loader"], "path": "t"}, train={"use": "pla", "max_epochs": 3})
    kept = [row["region"] for row in predictions(model, "t", "--keep", "region")]
    assert kept == [""] * 4 + ["n"] * 4 + ["s w"] * 4
    assert [feature["name"] for feature in inspect("t/year=2024")["features"]] == ["region", "x"]


def test_a_folder_can_hold_the_label_and_a_file_can_repeat_its_folder():
    for kind in "ab":
        write(f"t/kind={kind}/part.csv", "x,z\n1,2\n2,5\n")
        write(f"u/kind={kind}/part.csv", f"x,Kind\n1,{kind}\n2,{kind}\n")
    assert inspect("t", label="kind")["classes"] == inspect("u")["classes"] == {"a": 2, "b": 2}
    assert len(inspect("u")["features"]) == 1


def test_a_late_key_and_a_row_of_totals_are_still_found_under_such_folders():
    write("t/k=a/1.jsonl", '{"x":1,"y":"a"}\n' * 300 + '{"x":2,"z":5,"y":"b"}\n')
    assert [feature["name"] for feature in inspect("t", text="k")["features"]] == ["k", "x", "z"]
    write("u/k=a/1.csv", "x,z,y\n1,2,a\n2,3,b\n3,1,a\n4,4,b\n10,10,Total\n")
    assert "line 6" in refused("u")


def test_files_with_no_header_get_no_column_from_their_folders():
    for region in "ns":
        write(f"t/region={region}/part.csv", FRAME.to_csv(index=False, header=False))
    assert any("no column (region)" in note for note in inspect("t")["notes"])


@pytest.mark.parametrize("path", ["reviews", "reviews/*/*.txt"])
def test_a_folder_of_texts_for_each_class_is_named(path):
    for at, text in enumerate(["A fine film, truly.", "Dull.\nI left early, and so did she.", "I loved it", "So bad"]):
        write(f"reviews/{['pos', 'neg'][at % 2]}/{at}.txt", text)
    assert "a folder of texts for each class" in refused(path)


@pytest.mark.parametrize("header", ["", "colour size y\n"])
def test_tables_of_words_in_several_folders_are_no_texts(header):
    write("t/2023/a.txt", header + "red big yes\nblue small no\nred small no\n" * 4)
    write("t/2024/a.txt", header + "blue big yes\nred small no\nblue small no\n" * 4)
    assert inspect("t")["rows"] == 24


def test_labelled_sentences_in_several_folders_are_a_table():
    write("t/2023/a.txt", "bad\tlate, and broken too\ngood\tfine, thank you\n" * 3)
    write("t/2024/a.txt", "good\tquick, and well packed\nbad\tlost, as always\n" * 3)
    assert inspect("t", label=0)["classes"] == {"bad": 6, "good": 6}
