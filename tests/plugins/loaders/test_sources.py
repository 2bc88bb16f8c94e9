"""Several files as one table, compressed files, standard input, and tables that are larger than the memory."""

import bz2
import gzip
import json
import lzma
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xlwt

from support import inspect, peak_megabytes, plaflow, predictions, process, result, run_dir, workflow, write

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"x": RNG.normal(size=60).round(3), "z": RNG.integers(9, size=60), "city": ["Köln", "Rome"] * 30})
TABLE["y"] = np.where(TABLE["x"] + 0.1 * TABLE["z"] > 0.4, "yes", "no")
CSV = TABLE.to_csv(index=False, lineterminator="\n").encode()
TRAIN = {"use": "pla", "max_epochs": 9}


def trained(path, use="csv", **options):
    found = result(load={"use": use, "path": path, **options}, train=TRAIN)
    return found["weights"], found["bias"], found["train"]


def save_parts():
    write("parts/1.csv", TABLE[:20].to_csv(index=False))
    write("parts/2.csv", TABLE[20:40][["y", "city", "z", "x"]].rename(columns=str.upper).to_csv(index=False))
    write("parts/3.csv.gz", gzip.compress(TABLE[40:].to_csv(index=False, sep=";", decimal=",").encode()))
    write("parts/README.md", "About these files")


def zipped(name, members):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in members.items():
            archive.writestr(member, content)
    return name


def as_sqlite(name, **more):
    with closing(sqlite3.connect(name)) as database:
        for title, table in {"rows": TABLE, **more}.items():
            table.to_sql(title, database, index=False)
    return name


def as_xls(name):
    book = xlwt.Workbook()
    sheet = book.add_sheet("rows")
    for row, values in enumerate([list(TABLE), *TABLE.to_numpy().tolist()]):
        for column, value in enumerate(values):
            sheet.write(row, column, value)
    book.save(name)
    return name


SAVED_AS = {
    "gz": ("csv", lambda: write("a.csv.gz", gzip.compress(CSV))),
    "bz2": ("csv", lambda: write("a.csv.bz2", bz2.compress(CSV))),
    "xz": ("csv", lambda: write("a.csv.xz", lzma.compress(CSV))),
    "zst": ("csv", lambda: write("a.csv.zst", pa.compress(CSV, "zstd", asbytes=True))),
    "zip": ("csv", lambda: zipped("a.csv.zip", {"a.csv": CSV, "__MACOSX/._a.csv": "\0"})),
    "json lines": ("json", lambda: write("a.jsonl", TABLE.to_json(orient="records", lines=True))),
    "json array": ("json", lambda: write("a.json", TABLE.to_json(orient="records", indent=2))),
    "json in an object": ("json", lambda: write("a.json", json.dumps({"data": TABLE.to_dict("records")}))),
    "json gz": ("json", lambda: write("a.json.gz", gzip.compress(TABLE.to_json(orient="records").encode()))),
    "sqlite": ("sqlite", lambda: as_sqlite("a.db")),
    "xls": ("excel", lambda: as_xls("a.xls")),
}


@pytest.mark.parametrize("kind", SAVED_AS)
def test_each_kind_of_file_is_recognised_and_gives_the_results_of_csv(kind):
    use, save = SAVED_AS[kind]
    file = save()
    assert trained(file, use) == trained(write("plain.csv", CSV))
    assert predictions("runs/flow/latest", file) == predictions("runs/flow/latest", "plain.csv")
    assert inspect(file)["rows"] == 60


@pytest.mark.parametrize("kind", ["gz", "bz2", "xz", "zst", "zip", "json array", "sqlite", "xls"])
def test_a_file_that_is_cut_short_is_refused(kind):
    file = Path(SAVED_AS[kind][1]())
    write(file, file.read_bytes()[: file.stat().st_size * 2 // 3])
    assert file.name in plaflow("inspect", file, code=2).stderr


@pytest.mark.parametrize("path", ["parts", "parts/*.csv*", ["parts/1.csv", "parts/[23]*"]])
def test_several_files_are_one_table_whose_columns_are_matched_by_name(path):
    save_parts()
    assert trained(path) == trained(write("plain.csv", CSV))
    assert predictions("runs/flow/latest", "parts") == predictions("runs/flow/latest", "plain.csv")


def test_a_message_names_the_file_and_its_own_line():
    save_parts()
    for row, place in (("1,oops,Rome,no", "line 3, column 'z'"), ("1,2,Rome,", "line 3"), (",2,Rome,no", "line 3")):
        write("parts/4.csv", f"x,z,city,y\n1,2,Rome,no\n{row}\n")
        said = plaflow("run", workflow(load={"use": "csv", "path": "parts"}, train=TRAIN), code=2).stderr
        assert f"4.csv, {place}" in said
    write("parts/4.csv", "x,city,y\n1,Rome,no\n")
    assert "4.csv lacks columns" in plaflow("inspect", "parts", code=2).stderr


def test_if_changed_notices_a_file_that_joins_a_pattern():
    save_parts()
    file = workflow(load={"use": "csv", "path": "parts/*.csv"}, train=TRAIN)
    first = run_dir(file)
    assert run_dir(file, "--if-changed") == first
    write("parts/9.csv", CSV)
    assert run_dir(file, "--if-changed") != first


def test_a_partitioned_folder_gives_its_files_a_column():
    TABLE.to_parquet("rows", partition_cols=["city"], index=False)
    found = inspect("rows", label="y")
    assert found["rows"] == 60 and sorted(found["features"][0]["values"]) == ["Köln", "Rome"]


def test_a_key_that_first_comes_in_a_late_object_is_a_column():
    rows = [{"x": i, "at": {"z": i % 3}, "y": i % 2} for i in range(900)] + [{"x": 1, "late": 2.5, "y": 0}]
    found = inspect(write("a.jsonl", "\n".join(map(json.dumps, rows))))
    assert {feature["name"]: feature["missing"] for feature in found["features"]} == {"x": 0, "at.z": 1, "late": 900}


def test_a_database_is_only_read():
    file = as_sqlite("a.db", other=TABLE[:5])
    before = Path(file).read_bytes()
    assert "`table`" in plaflow("inspect", file, code=2).stderr
    assert inspect(file, table="other")["rows"] == 5
    assert inspect(file, query="SELECT x, y FROM rows LIMIT 30")["rows"] == 30
    for query in ("DELETE FROM rows RETURNING *", "VACUUM INTO 'copy.db'", "ATTACH 'new.db' AS new"):
        plaflow("inspect", file, "--set", f"query={query}", code=2)
    assert Path(file).read_bytes() == before and not {"copy.db", "new.db"} & {path.name for path in Path().iterdir()}


def test_standard_input_is_read_like_a_file():
    model = run_dir(load={"use": "csv", "path": write("plain.csv", CSV)}, train=TRAIN)
    assert process("predict", model, "-", input=CSV.decode()).stdout == plaflow("predict", model, "plain.csv").stdout
    assert json.loads(process("inspect", "-", "--json", input=CSV.decode()).stdout)["rows"] == 60
    failed = process("predict", model, "-", input=CSV.decode() + "oops,1,Rome,no\n", code=2)
    assert "standard input, line 62" in failed.stderr and not failed.stdout


@pytest.mark.slow
def test_a_table_that_spills_to_disk_gives_the_same_bits():
    large = pd.concat([TABLE] * 3000).assign(x=lambda rows: rows["x"].where(np.arange(len(rows)) % 50 > 0))
    large.to_csv("large.csv", index=False)
    file = workflow(
        load={"use": "csv", "path": "large.csv"},
        split={"test": 0.2},
        transform=["impute", "standardize"],
        train={"use": "averaged", "max_epochs": 2},
    )
    assert result(file, "--memory", "1MB") == result(file)

    resource = pytest.importorskip("resource", reason="the rest needs a limit on file size, which Windows lacks")

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 19, 1 << 19))

    assert "TMPDIR" in process("run", file, "--memory", "1MB", preexec_fn=small_disk, code=2).stderr


@pytest.mark.slow
def test_many_categories_and_classes_need_little_memory():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({name: rng.integers(200, size=400_000) for name in "abc"}).map("v{}".format)
    rows.assign(y=rng.integers(2, size=len(rows))).to_csv("rows.csv", index=False)
    file = workflow(load={"use": "csv", "path": "rows.csv"}, train={"use": "pla", "max_epochs": 1})
    assert peak_megabytes("run", file) < 500
    assert peak_megabytes("predict", "runs/flow/latest", "rows.csv", "-o", "out.csv") < 400
    rows[:3000].assign(y=[f"k{i % 1000}" for i in range(3000)]).to_csv("few.csv", index=False)
    model = run_dir(load={"use": "csv", "path": "few.csv"}, train={"use": "multiclass", "max_epochs": 1})
    assert peak_megabytes("predict", model, "rows.csv", "-o", "out.csv") < 500
