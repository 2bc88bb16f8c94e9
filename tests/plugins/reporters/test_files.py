"""The reporters that write tables and figures, and `plaflow report`."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pla_flow
from support import inline, plaflow, run_dir, stored, words_in, workflow, write

FIGURES = ["playback", "boundary", "learning_curve", "confusion", "weights", "comparison", "separability"]
LI_HANG = inline([[3, 3], [4, 3], [1, 1]], [1, 1, -1])


def table(path):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8").splitlines()))


def svg(name):
    return {"use": name, "format": "svg"}


def test_the_trace_of_li_hangs_example():
    folder = run_dir(
        load=LI_HANG, train=[{"use": name, "order": "restart"} for name in ("pla", "dual")], report="trace"
    )
    expected = [(3, 3, 1), (2, 2, 0), (1, 1, -1), (0, 0, -2), (3, 3, -1), (2, 2, -2), (1, 1, -3)]
    for name in ("pla", "dual"):
        rows = table(folder / f"trace-{name}.csv")
        assert [tuple(int(row[key]) for key in ("w_c0", "w_c1", "bias")) for row in rows] == expected
        assert [row["row"] for row in rows] == list("0222022")
    assert [rows[-1][f"alpha_{row}"] for row in range(3)] == ["2", "0", "5"]


def test_predictions_show_the_errors_and_no_formula():
    write("rows.csv", "@x,y\n" + "".join(f"{x},{'=1+1' if x % 7 < 3 else -1}\n" for x in range(30)))
    steps = {"split": {"test": 10}, "train": "pocket", "report": ["metrics", "predictions"]}
    folder = run_dir(load={"use": "csv", "path": "rows.csv"}, **steps)
    rows, [found] = table(folder / "predictions-pocket.csv"), stored(folder / "metrics.json")["results"]
    for part in ("train", "test"):
        assert sum(row["correct"] == "false" for row in rows if row["part"] == part) == found[part]["errors"]
    assert all(row["label"] == ("'=1+1" if (int(row["line"]) - 2) % 7 < 3 else "-1") for row in rows)


def test_the_playback_spans_the_updates_and_counts_errors():
    folder = run_dir(load=inline([[1], [2], [3], [4]], [0, 0, 0, 1]), train="pla", report=svg("playback"))
    titles = [text for text in words_in(folder / "playback-pla.svg") if text.startswith("update ")]
    assert [int(re.findall(r"\d+", title)[0]) for title in titles] == [1, 5, 9, 13, 17, 22, 26, 30, 34]
    assert titles[-1] == "update 34: 0 errors"


def test_a_long_walk_keeps_a_bounded_even_sample_that_shows_its_whole_cycle():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    history = pla_flow.fit("pla", X, y, max_updates=100_000, history="sample").history
    numbers = np.array([update.number for update in history])
    assert (numbers[0], numbers[-1]) == (1, 100_000) and 128 <= len(numbers) <= 257
    assert ((numbers[:-1] - 1) // 512).tolist() == list(range(len(numbers) - 1))
    assert np.bincount([update.row for update in history]).min() > len(numbers) / 8


def test_a_figure_says_when_the_returned_model_is_not_the_last_one_shown():
    steps = {"load": {"use": "line", "noise": 0.2}, "train": {"use": "rcd", "max_updates": 3, "searches": 50}}
    folder = run_dir(report=[svg("playback"), svg("learning_curve"), "metrics"], **steps)
    errors = stored(folder / "metrics.json")["results"][0]["train"]["errors"]
    assert f"makes {errors} training errors" in " ".join(words_in(folder / "learning_curve-rcd.svg"))
    assert f"the model returned: {errors} errors" in words_in(folder / "playback-rcd.svg")


def test_a_vertical_boundary_is_drawn_and_zero_weights_draw_none():
    def dark_columns(**options):
        folder = run_dir(load=inline([[-1, 0], [1, 0]], [-1, 1]), train={"use": "pla", **options}, report="boundary")
        pixels = np.asarray(Image.open(folder / "boundary-pla.png").convert("L"))
        return np.flatnonzero((pixels[:, 200:-100] < 60).mean(axis=0) > 0.6)

    assert 1 <= len(dark_columns()) <= 4 and not len(dark_columns(max_updates=0))


def test_labels_are_shown_as_typed():
    labels = ["$5-$10", "<b>", "=1+1", "_x"]
    load = inline([[x, x * x % 5] for x in range(12)], labels * 3)
    folder = run_dir(load=load, train={"use": "pla", "max_epochs": 2}, report=[svg("boundary"), svg("confusion")])
    for name in ("boundary", "confusion"):
        assert set(labels) <= set(words_in(folder / f"{name}-pla.svg"))
        assert "<b>" not in (folder / f"{name}-pla.svg").read_text()


def test_a_character_that_no_font_has_gets_one_line():
    load = inline([[1], [2]], ["a", "\U00013000\U00016fe1"])
    said = plaflow("run", workflow(load=load, train="pla", report=["boundary", "confusion"])).stderr
    assert said.count("No installed font") == 1 and "Glyph" not in said


def test_weights_are_in_the_original_units():
    X, y = [[100, 1], [300, 2], [700, 1], [900, 2]], [0, 0, 1, 1]
    folder = run_dir(load=inline(X, y), transform=["standardize", "impute"], train="pla", report=svg("weights"))
    at_zero, at_one = pla_flow.load_model(folder).decision_function([[0, 0], [1, 0]])
    assert {f"bias {at_zero:.4g}", f"{at_one - at_zero:.3g}"} <= set(words_in(folder / "weights-pla.svg"))


SHAPES = {
    "one feature": {"load": inline([[1], [2], [3], [4]], [0, 0, 1, 1]), "train": "pocket"},
    "all rows alike": {"load": inline([[1, 1, 1]] * 4, [0, 0, 1, 1]), "train": {"use": "pocket", "max_updates": 4}},
    "curved": {"load": "curve", "split": {"test": 0.2}, "train": {"use": "dual", "kernel": "rbf", "max_epochs": 9}},
    "transformed": {"load": "curve", "transform": ["polynomial", "minmax"], "train": "averaged"},
    "wide": {"load": {"use": "hyperplane", "dimensions": 40}, "split": {"folds": 2}, "train": "voted"},
    "three classes": {"load": "iris", "train": {"use": "pla", "max_epochs": 4}},
    "two by argmax": {"load": {"use": "iris", "positive": "setosa"}, "train": "multiclass"},
    "five classes": {
        "load": inline([[x % 5, x % 3, x % 7] for x in range(30)], [x % 5 for x in range(30)]),
        "train": {"use": "multiclass", "average": True, "max_epochs": 5},
    },
    "sparse": {"load": {"use": "libsvm", "path": "rows"}, "split": {"test": 4}, "train": "pocket"},
    "no updates": {"load": {"use": "hyperplane", "dimensions": 3}, "train": "max_margin"},
}


@pytest.mark.slow_except("all rows alike", "five classes", "sparse")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", SHAPES)
def test_every_reporter_copes_with_every_shape(shape):
    write("rows", "".join(f"{x % 2} {1 + x % 2}:1 {3 + x}:2\n" for x in range(20)))
    folder = run_dir(
        report=[*FIGURES, {"use": "animation", "frames": 3}, "trace", "predictions", "html"], **SHAPES[shape]
    )
    assert len(pictures := list(folder.glob("*.png"))) >= 5
    assert all(len(np.unique(Image.open(picture).convert("L"))) > 50 for picture in pictures)


def test_formats_and_the_animation():
    folder = run_dir(load=LI_HANG, train="pla", report=[{"use": "boundary", "format": "pdf"}, "animation"])
    assert (folder / "boundary-pla.pdf").read_bytes().startswith(b"%PDF")
    assert Image.open(folder / "animation-pla.gif").n_frames == 7


@pytest.mark.slow
def test_a_failing_reporter_loses_nothing_else():
    file = workflow(
        load=inline([[1], [1]], [0, 1]), train={"use": "pla", "max_updates": 200_001}, report=["trace", "metrics"]
    )
    assert "too many to list" in plaflow("run", file, code=1).stderr
    [folder] = Path("runs/flow").glob("2*")
    assert stored(folder / "metrics.json")["results"][0]["updates"] == 200_001
    assert (folder / "models/pla.json").exists() and not list(folder.glob("trace*"))


def test_report_adds_files_changes_none_and_refuses_changed_data():
    write("rows.csv", "1,a\n2,a\n8,b\n9,b\n")
    steps = {"load": {"use": "csv", "path": "rows.csv"}, "train": {"use": "pla", "order": "random"}}
    direct, folder = run_dir(report=["playback", "trace"], **steps), run_dir(**steps)
    before = {file: file.read_bytes() for file in folder.rglob("*.*")}
    plaflow("report", folder, "playback", "trace", "metrics", "boundary", "--set", "boundary.format=svg")
    assert (
        all(file.read_bytes() == content for file, content in before.items()) and (folder / "boundary-pla.svg").exists()
    )
    assert all(
        (folder / name).read_bytes() == (direct / name).read_bytes() for name in ("playback-pla.png", "trace-pla.csv")
    )
    write("rows.csv", "1,a\n3,a\n8,b\n9,b\n")
    assert "rows.csv changed" in plaflow("report", folder, "predictions", code=2).stderr
    Path("rows.csv").unlink()
    plaflow("report", folder, "comparison")
