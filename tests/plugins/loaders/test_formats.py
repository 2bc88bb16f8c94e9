import datetime
import sys

import numpy as np
import openpyxl
import pytest

from formats import FRAME, SAVE
from support import inspect, metrics, plaflow, predictions, process, refusal, result, run_dir, workflow, write

TRAINERS = [{"use": name, "max_epochs": 4} for name in ("pla", "pocket", "averaged", "dual")]


@pytest.mark.parametrize("loader", SAVE)
def test_every_format_is_recognised_and_gives_the_results_of_csv(loader):
    FRAME.to_csv("rows.csv", index=False)
    SAVE[loader](name := "rows.xlsx" if loader == "excel" else "rows")
    assert inspect(name)["loader"] == loader
    steps = {"split": {"test": 10}, "train": TRAINERS}
    expected = metrics(load={"use": "csv", "path": "rows.csv"}, **steps)
    from_csv = predictions("runs/flow/latest", "rows.csv", "--model", "pla")
    assert metrics(load={"use": loader, "path": name}, **steps) == expected
    assert predictions("runs/flow/latest", name, "--model", "pla") == from_csv


@pytest.mark.parametrize("loader", SAVE)
def test_a_damaged_file_is_refused(loader):
    assert "rows" in refusal(load={"use": loader, "path": write("rows", "1 2:x\nnot data\n")}, train="pla")


def test_a_workbook_as_people_keep_one():
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("rows")
    for row in [[], [None, "Measurements"], [], [None, "when", "size", "typed", "ok"]]:
        sheet.append(row)
    for i in range(8):
        sheet.append([None, datetime.date(2024, 1, i + 1), 1.234 + i, f"{i},5", i > 3])
    book.save("rows.xlsx")
    found = inspect("rows.xlsx")
    assert [(f["name"], f["mean"]) for f in found["features"]] == [("size", 4.734), ("typed", 4)]
    assert found["classes"] == {"FALSE": 4, "TRUE": 4} and found["ignored"] == [
        {"name": "when", "why": "dates or times"}
    ]


def test_sparse_arff_and_nominal_numbers():
    head = "@relation r\n@attribute a real\n@attribute b {1,2}\n@attribute c {no,'oh, yes'}\n@data\n"
    found = inspect(write("rows.arff", head + "{0 3, 2 'oh, yes'}\n{1 2}\n?,1,no % why\n"))
    assert [(f["kind"], f["missing"], f["mean"]) for f in found["features"]] == [("number", 1, 1.5), ("text", 0, None)]
    assert found["classes"] == {"no": 2, "oh, yes": 1}


def test_libsvm_stays_sparse_and_refuses_an_absurd_index():
    write("wide", "".join(f"{i % 2} {1 + i % 2}:1 {100_000 - i}:2\n" for i in range(50_000)))
    folder = run_dir(load={"use": "libsvm", "path": "wide"}, transform=["impute", "standardize"], train="pla")
    assert len(predictions(folder, "wide")) == 50_000  # dense, these rows would be 40 GB
    assert "TB of memory" in plaflow("inspect", write("huge", "1 1:1\n0 99999999999:1\n"), code=2).stderr


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it limits memory the Linux way")
def test_a_mapped_file_twice_the_memory_allowed_trains():
    import resource

    rows, limit = 260_000, 1 << 29
    mapped = np.lib.format.open_memmap("X.npy", "w+", np.float64, (rows, 520))
    mapped[:, 0] = np.where(np.arange(rows) % 2, 1, -1)
    np.save("y.npy", mapped[:, 0])
    assert mapped.nbytes > 2 * limit
    del mapped
    file = workflow(
        load={"use": "npy", "path": "X.npy", "labels": "y.npy"}, split={"test": 0.1}, train=["pla", "pocket"]
    )
    done = process(
        "run",
        file,
        env={"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit)),
    )
    assert done.stdout.count("yes") == 2


def test_row_weights_come_from_a_column():
    write("rows.csv", "x,w,y\n1,3,a\n1,1,b\n5,0,a\n4,1,b\n")
    found = result(load={"use": "csv", "path": "rows.csv", "weight": "w"}, train="pocket")
    assert len(found["weights"]) == 1 and found["train"]["confusion"] == [[1, 1], [1, 1]]
